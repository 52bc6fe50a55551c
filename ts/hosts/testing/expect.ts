/** Assertions on one call, judged in loop 0 with an empty history. They throw, so any test runner can use them. */

import { type AnyCall, DEFAULT_CWD, expand, summarize } from "./events.js";
import type { Block, Harness, Verdict } from "./harness.js";
import { mockExtensionContext } from "./host.js";

export interface ExpectBlocksOptions {
  /** The name of the rule that must fire. */
  readonly rule?: string;
  /** A string must equal the whole message, tag included. */
  readonly reason?: string | RegExp;
}

/** The arguments for `evaluate` or `judge`. */
export function sceneOf(call: AnyCall, cwd?: string): Parameters<Harness["evaluate"]> {
  const expanded = expand(call);
  return [expanded.event, mockExtensionContext(cwd ?? expanded.cwd ?? DEFAULT_CWD), 0];
}

/** How a message falls short of what was expected, if it does. */
export function mismatch(message: string, { rule, reason }: ExpectBlocksOptions): string | undefined {
  const [, fired, source] = /^\[steering:([^@\]]+)@([^\]]+)\]/.exec(message) ?? [];
  if (rule !== undefined && rule !== fired && rule !== `${fired}@${source}`) {
    return `expected rule "${rule}" to fire, got "${fired}": ${message}`;
  }
  if (reason === undefined) return undefined;
  const matches = typeof reason === "string" ? message === reason : message.search(reason) >= 0;
  return matches ? undefined : `reason did not match\n  expected: ${reason}\n  actual:   ${message}`;
}

function failure(call: AnyCall, text: string): Error {
  return new Error(`${summarize(expand(call).event)}: ${text}`);
}

/** Also passes for an `ask`, which blocks when no user is there. */
export async function expectBlocks(
  harness: Harness,
  call: AnyCall,
  expected: ExpectBlocksOptions = {},
): Promise<Block> {
  const block = await harness.evaluate(...sceneOf(call));
  if (!block) throw failure(call, "expected block, got allow");
  const fault = mismatch(block.reason, expected);
  if (fault !== undefined) throw failure(call, fault);
  return block;
}

export async function expectRuleFires(harness: Harness, call: AnyCall, rule: string): Promise<void> {
  await expectBlocks(harness, call, { rule });
}

/** Also passes for a call that runs with a warning. */
export async function expectAllows(harness: Harness, call: AnyCall): Promise<void> {
  const block = await harness.evaluate(...sceneOf(call));
  if (block) throw failure(call, `expected allow, got block: ${block.reason}`);
}

async function expectAction(action: Verdict["action"], harness: Harness, call: AnyCall, expected: ExpectBlocksOptions) {
  const verdicts = await harness.judge(...sceneOf(call));
  const [first] = verdicts;
  if (first?.action !== action) {
    throw failure(call, `expected ${action}, got ${first ? `${first.action}: ${first.reason}` : "allow"}`);
  }
  const found = verdicts.find(({ reason }) => mismatch(reason, expected) === undefined);
  if (!found) throw failure(call, String(mismatch(first.reason, expected)));
  return found;
}

/** The call would be put to the user. */
export function expectAsks(harness: Harness, call: AnyCall, expected: ExpectBlocksOptions = {}): Promise<Verdict> {
  return expectAction("ask", harness, call, expected);
}

/** The call would run, with a warning added to its result. */
export function expectWarns(harness: Harness, call: AnyCall, expected: ExpectBlocksOptions = {}): Promise<Verdict> {
  return expectAction("warn", harness, call, expected);
}
