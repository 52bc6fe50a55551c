/** Questions put to git through `ctx.exec`. Each gives `null` when git cannot answer, and asks in `ctx.cwd` by default. */

import type { GitKey } from "../../../index.js";
import { addon } from "../../addon.js";
import type { PredicateContext } from "../../types/index.js";

type Fact = ReturnType<GitKey["read"]>;

export async function factFor(key: GitKey, ctx: PredicateContext, cwd = ctx.cwd): Promise<Fact> {
  try {
    const { exitCode, stdout } = await ctx.exec("git", key.arguments(), { cwd });
    return key.read(exitCode, stdout ?? "");
  } catch {
    return null;
  }
}

function ask<Answer extends Fact>(key: string, ctx: PredicateContext, cwd?: string, value?: object) {
  return factFor(new (addon().GitKey)(key, value), ctx, cwd) as Promise<Answer | null>;
}

/** Also `null` on a detached HEAD. */
export function getBranch(ctx: PredicateContext, cwd?: string): Promise<string | null> {
  return ask("branch", ctx, cwd);
}

/** Such as `origin/main`. */
export function getUpstream(ctx: PredicateContext, cwd?: string): Promise<string | null> {
  return ask("upstream", ctx, cwd);
}

/** The URL of `origin`. */
export function getRemoteUrl(ctx: PredicateContext, cwd?: string): Promise<string | null> {
  return ask("remote", ctx, cwd);
}

/** How many commits HEAD has that `wrt` lacks. Default: its upstream. */
export function getCommitsAhead(ctx: PredicateContext, wrt?: string, cwd?: string): Promise<number | null> {
  return ask("commitsAhead", ctx, cwd, { wrt });
}

/** True when nothing is modified, staged or untracked. */
export function getWorkingTreeClean(ctx: PredicateContext, cwd?: string): Promise<boolean | null> {
  return ask("isClean", ctx, cwd);
}

/** True when something is staged. */
export function getStagedChanges(ctx: PredicateContext, cwd?: string): Promise<boolean | null> {
  return ask("hasStagedChanges", ctx, cwd);
}
