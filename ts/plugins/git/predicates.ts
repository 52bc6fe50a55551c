/** The git plugin's `when` keys. A value of the wrong shape makes a key false. */

import { isRecord, listOf } from "../../config/values.js";
import type { PredicateContext, PredicateHandler, PredicateModifiers } from "../../types/index.js";
import { NO_CHECKOUT_IN_CHAIN, UNKNOWN } from "./branch-tracker.js";
import { withOwnBranch } from "./checkouts.js";
import {
  getBranch,
  getCommitsAhead,
  getRemoteUrl,
  getStagedChanges,
  getUpstream,
  getWorkingTreeClean,
} from "./queries.js";

export type WalkerStringResult = { kind: "value"; value: string } | { kind: "unknown" } | { kind: "missing" };

/** Reads a tracker whose values are strings. It is `missing` when absent, or still at its `initial` value. */
export function walkerString(ctx: PredicateContext, key: string, initial: string): WalkerStringResult {
  if (initial === UNKNOWN) {
    throw new Error(
      '[pi-steering] walkerString: initialSentinel cannot be "unknown", which marks an unreadable change',
    );
  }
  const value = ctx.walkerState?.[key];
  if (typeof value !== "string" || value === initial) return { kind: "missing" };
  return value === UNKNOWN ? { kind: "unknown" } : { kind: "value", value };
}

/** The branch that earlier commands of the call have checked out in this command's repository. */
export function trackedBranch(ctx: PredicateContext): WalkerStringResult {
  const walkerState = ctx.walkerState && withOwnBranch(ctx.walkerState);
  return walkerString({ ...ctx, walkerState }, "branch", NO_CHECKOUT_IN_CHAIN);
}

type Query<Answer> = (ctx: PredicateContext) => Promise<Answer | null>;

/** git would answer for the wrong repository if it were asked anywhere but in the command's own directory. */
function inKnownDirectory<Args>(handler: PredicateHandler<Args>): PredicateHandler<Args> {
  return async (args, ctx) => (ctx.walkerState?.cwd === UNKNOWN ? UNKNOWN : handler(args, ctx));
}

function isPattern(value: unknown): value is string | RegExp {
  return typeof value === "string" || value instanceof RegExp;
}

function matching(query: Query<string>): PredicateHandler {
  return async (args, ctx) => {
    const { pattern, onUnknown } = isRecord(args) ? args : { pattern: args, onUnknown: undefined };
    const patterns = listOf(pattern);
    if (patterns.length === 0 || !patterns.every(isPattern)) return false;
    const answer = await query(ctx);
    // `search` ignores `lastIndex`, so a pattern with the `g` flag keeps no state between calls.
    return answer === null ? onUnknown !== "allow" : patterns.some((one) => answer.search(one) !== -1);
  };
}

function equalTo(query: Query<boolean>): PredicateHandler<boolean | ({ value: boolean } & PredicateModifiers)> {
  return async (args, ctx) => {
    const wanted = isRecord(args) ? args.value : args;
    return typeof wanted === "boolean" && (await query(ctx)) === wanted;
  };
}

export const branch: PredicateHandler = matching(async (ctx) => {
  const tracked = trackedBranch(ctx);
  if (tracked.kind === "missing") return getBranch(ctx);
  return tracked.kind === "value" ? tracked.value : null;
});

export const upstream = inKnownDirectory(matching(getUpstream));
export const remote = inKnownDirectory(matching(getRemoteUrl));
export const isClean = inKnownDirectory(equalTo(getWorkingTreeClean));
export const hasStagedChanges = inKnownDirectory(equalTo(getStagedChanges));

/** Every comparison that is given must hold. */
export interface CommitsAheadArgs {
  /** What to count from. Default: `@{upstream}`. */
  wrt?: string;
  eq?: number;
  gt?: number;
  lt?: number;
}

export const commitsAhead = inKnownDirectory<number | CommitsAheadArgs>(async (args, ctx) => {
  const { wrt, eq, gt, lt }: CommitsAheadArgs = typeof args === "number" ? { eq: args } : Object(args);
  if ((eq ?? gt ?? lt) === undefined) return false;
  const count = await getCommitsAhead(ctx, wrt);
  return count !== null && count === (eq ?? count) && count > (gt ?? -1) && count < (lt ?? Infinity);
});
