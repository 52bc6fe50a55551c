/** Judges a table of calls and reports on all of them, where an assertion would stop at the first failure. */

import type { AnyCall } from "./events.js";
import { mismatch, sceneOf } from "./expect.js";
import type { Harness } from "./harness.js";

export interface MatrixCase {
  readonly name: string;
  readonly event: AnyCall;
  readonly expect: "block" | "allow" | { readonly block: true; readonly rule?: string };
  /** Takes the place of the event's own. */
  readonly cwd?: string;
}

export interface MatrixCaseResult {
  readonly case: MatrixCase;
  readonly passed: boolean;
  readonly actual: "block" | "allow";
  /** The block's message. */
  readonly reason?: string;
  /** Why the case failed. */
  readonly errorMessage?: string;
}

export interface MatrixResult {
  readonly total: number;
  readonly passed: number;
  readonly failed: number;
  readonly cases: readonly MatrixCaseResult[];
}

function wantedOf({ expect }: MatrixCase): { verdict: "block" | "allow"; rule?: string } {
  return typeof expect === "string" ? { verdict: expect } : { verdict: "block", rule: expect.rule };
}

async function runCase(harness: Harness, one: MatrixCase): Promise<MatrixCaseResult> {
  const block = await harness.evaluate(...sceneOf(one.event, one.cwd));
  const { verdict, rule } = wantedOf(one);
  if (!block) {
    if (verdict === "allow") return { case: one, passed: true, actual: "allow" };
    return { case: one, passed: false, actual: "allow", errorMessage: `expected ${verdict}, got allow` };
  }
  const { reason } = block;
  const errorMessage = verdict === "block" ? mismatch(reason, { rule }) : `expected ${verdict}, got block: ${reason}`;
  if (errorMessage === undefined) return { case: one, passed: true, actual: "block", reason };
  return { case: one, passed: false, actual: "block", reason, errorMessage };
}

export async function runMatrix(harness: Harness, cases: readonly MatrixCase[]): Promise<MatrixResult> {
  const results: MatrixCaseResult[] = [];
  for (const one of cases) results.push(await runCase(harness, one));
  const passed = results.filter((result) => result.passed).length;
  return { total: results.length, passed, failed: results.length - passed, cases: results };
}

export function formatMatrix({ total, passed, failed, cases }: MatrixResult): string {
  const rows = cases.map((result) => {
    const { verdict, rule } = wantedOf(result.case);
    const row = `[${result.case.name}]  expect:${verdict}${rule ? `:${rule}` : ""}  actual:${result.actual.toUpperCase()}`;
    return result.passed ? row : `${row}  FAIL\n    ${result.errorMessage}`;
  });
  return [`MATRIX — ${total} cases. ${passed} pass, ${failed} fail.`, ...rows, `PASS: ${passed}/${total}`].join("\n");
}
