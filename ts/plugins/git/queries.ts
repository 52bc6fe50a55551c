/** Questions put to git through `ctx.exec`. Each gives `null` when git cannot answer, and asks in `ctx.cwd` by default. */

import type { ExecResult, PredicateContext } from "../../types/index.js";
import { BRANCH_QUERY, ORIGIN_QUERY } from "./fast-exec.js";

async function git(ctx: PredicateContext, args: string[], cwd = ctx.cwd): Promise<ExecResult | null> {
  try {
    return await ctx.exec("git", [...args], { cwd });
  } catch {
    return null;
  }
}

async function output(ctx: PredicateContext, args: string[], cwd: string | undefined): Promise<string | null> {
  const result = await git(ctx, args, cwd);
  return result?.exitCode === 0 ? result.stdout.trim() : null;
}

/** Also `null` on a detached HEAD. */
export async function getBranch(ctx: PredicateContext, cwd?: string): Promise<string | null> {
  return (await output(ctx, BRANCH_QUERY, cwd)) || null;
}

/** Such as `origin/main`. */
export async function getUpstream(ctx: PredicateContext, cwd?: string): Promise<string | null> {
  return (await output(ctx, ["rev-parse", "--abbrev-ref", "@{upstream}"], cwd)) || null;
}

/** The URL of `origin`. */
export async function getRemoteUrl(ctx: PredicateContext, cwd?: string): Promise<string | null> {
  return (await output(ctx, ORIGIN_QUERY, cwd)) || null;
}

/** How many commits HEAD has that `wrt` lacks. */
export async function getCommitsAhead(
  ctx: PredicateContext,
  wrt = "@{upstream}",
  cwd?: string,
): Promise<number | null> {
  const count = await output(ctx, ["rev-list", "--count", `${wrt}..HEAD`], cwd);
  return count !== null && /^\d+$/.test(count) ? Number(count) : null;
}

/** True when nothing is modified, staged or untracked. */
export async function getWorkingTreeClean(ctx: PredicateContext, cwd?: string): Promise<boolean | null> {
  const status = await output(ctx, ["status", "--porcelain"], cwd);
  return status === null ? null : status === "";
}

/** True when something is staged. */
export async function getStagedChanges(ctx: PredicateContext, cwd?: string): Promise<boolean | null> {
  const code = (await git(ctx, ["diff", "--cached", "--quiet"], cwd))?.exitCode;
  return code === 0 || code === 1 ? code === 1 : null;
}
