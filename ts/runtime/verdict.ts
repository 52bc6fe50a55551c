/** A verdict in brief. */

import type { Action, Finding, Verdict } from "./api.js";

export const ALLOWED: Verdict = { warnings: [], overrides: [] };

/** The one rule that stops the call, or else each warning. */
export function findingsOf({ block, warnings }: Verdict): Finding[] {
  return block ? [block] : warnings;
}

export function actionOf(verdict: Verdict): Action | "allow" {
  return findingsOf(verdict)[0]?.action ?? "allow";
}

export function tagOf({ rule, source }: Finding): string {
  return `[steering:${rule}@${source}]`;
}
