/** How the git plugin's exports, which are ordinary functions and patterns, are handed to the engine. */

import { addon } from "../addon.js";
import type { Policy } from "../config/policy.js";
import type { BashRule } from "../types/index.js";
import type { Host } from "./api.js";

/** On one of the plugin's predicates: the name under which the engine knows it. */
export const GIT_KEY = Symbol.for("pi-steering.gitKey");

/** On a context: gives what the engine knows of the branch at that command. */
export const GIT_HEADS = Symbol.for("pi-steering.gitHeads");

/** On an `exec` that runs programs on this machine, so that the engine may read a repository's files itself. */
export const IS_LOCAL = Symbol("isLocal");

/** A test's host is not marked, and so is asked every question. */
export function onThisMachine(exec: Host["exec"]): Host["exec"] {
  return Object.assign(exec, { [IS_LOCAL]: true });
}

const PLAIN_WORD = String.raw`\s+[^\s-]\S*`;

/**
 * `git commit`, after any global options. A word is an option or a value by its first character and never both, so
 * matching is linear. As the `pattern` of a rule it stands for the subcommand itself, however that is written.
 */
export const GIT_COMMIT_PATTERN: string = String.raw`^git\b(?:\s+-\S*(?:${PLAIN_WORD}|\s+user\.name=\S*(?:${PLAIN_WORD})+)?)*\s+commit(?!\S)`;

const COMMIT = { program: "git", subcommand: "commit", except: [{ flag: ["--dry-run", "--help"] }] };

type Matchers = Pick<BashRule, "command" | "pattern">;

export function withCommitParsed(matchers: Matchers): Matchers {
  const isCommit = matchers.command === undefined && matchers.pattern === GIT_COMMIT_PATTERN;
  return isCommit ? { command: COMMIT, pattern: undefined } : matchers;
}

/** The engine's own test, if `handler` is one of the plugin's and no other plugin has a say in it. */
export function gitLeaf(handler: object, value: unknown, policy: Policy): object | undefined {
  const key: string | undefined = Reflect.get(handler, GIT_KEY);
  if (key === undefined || !new (addon().GitKey)(key, value).isWellFormed) return undefined;
  const isOurs = policy.trackers.branch === undefined || policy.trackers.gitCheckouts !== undefined;
  return key === "branch" && (!isOurs || policy.trackerExtensions.branch) ? undefined : { $git: key, value };
}
