/** The git plugin's rules against committing straight to a protected branch. */

import { walkerUnknownCwdReason } from "../../config/reasons.js";
import type { PredicateContext, Rule } from "../../types/index.js";
import { UNKNOWN } from "./branch-tracker.js";
import { trackedBranch } from "./predicates.js";

const PLAIN_WORD = String.raw`\s+[^\s-]\S*`;

/**
 * `git commit`, after any global options. A word is an option or a value by its first character and never both, so
 * matching is linear. Quotes are gone from the text, so the value in `-c user.name="A B"` is several words.
 */
export const GIT_COMMIT_PATTERN: string = String.raw`^git\b(?:\s+-\S*(?:${PLAIN_WORD}|\s+user\.name=\S*(?:${PLAIN_WORD})+)?)*\s+commit\b`;

export const PROTECTED_BRANCH_PATTERN = /^(main|master|mainline|trunk)$/;

function whereabouts(ctx: PredicateContext): string {
  const tracked = trackedBranch(ctx);
  if (tracked.kind === "value") return `You are on '${tracked.value}', which is a protected branch.`;
  if (tracked.kind === "unknown")
    return "Could not verify the current branch after the checkout, so it may be protected.";
  if (ctx.walkerState?.cwd === UNKNOWN)
    return "This commit's directory is not a literal path, so its branch may be protected.";
  return "This commit would go straight onto a protected branch.";
}

const commitToProtectedBranch = {
  tool: "bash",
  field: "command",
  pattern: GIT_COMMIT_PATTERN,
  noOverride: false,
} as const;

const NOT_ON_MAIN = [
  "git switch -c fix-login && git commit -m fix",
  "git switch main && git log --grep commit",
] as const;

export const noMainCommit = {
  name: "no-main-commit",
  ...commitToProtectedBranch,
  when: { branch: PROTECTED_BRANCH_PATTERN },
  reason: (ctx: PredicateContext): string => `${whereabouts(ctx)} Create a feature branch first: git switch -c <name>.`,
  examples: {
    block: ["git switch main && git commit -m fix", "git checkout master && git -c user.name='A B' commit -m fix"],
    allow: NOT_ON_MAIN,
  },
} as const satisfies Rule;

/** Comes first, to give advice that fits GitHub. Where the remote cannot be told, it gives way to `noMainCommit`. */
export const noMainCommitGithub = {
  name: "no-main-commit-github",
  ...commitToProtectedBranch,
  when: { branch: PROTECTED_BRANCH_PATTERN, remote: { pattern: /github\.com[/:]/, onUnknown: "allow" } },
  reason: (ctx: PredicateContext): string =>
    `${ctx.walkerState?.cwd === UNKNOWN ? walkerUnknownCwdReason(ctx, "branch") : whereabouts(ctx)} ` +
    "This repository is on GitHub: commit to a feature branch and push that. Open a PR for review.\n\n" +
    "Merging the pull request, or taking it out of draft, is for the user to decide.",
  examples: { allow: NOT_ON_MAIN },
} as const satisfies Rule;
