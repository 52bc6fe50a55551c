/** Follows `git checkout` and `git switch`, so that a later command of the same call is judged on its real branch. */

import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { cuedBy, ON_DISK, oneOf } from "../../runtime/tracker-extras.js";
import type { Modifier, Tracker } from "../../types/index.js";
import { type Argument, afterGlobalOptions, resolved } from "./arguments.js";

/** The tracker's value until a command changes branch. No branch can have this name, because of the colon. */
export const NO_CHECKOUT_IN_CHAIN = "pi-steering:no-checkout-in-chain";

export const UNKNOWN = "unknown";

/** Captures the new branch's name where it is attached to the option. */
const CREATES = /^(?:-[qfm]*[bBcC](.*)|--(?:create|force-create|orphan)(?:=(.*))?)$/s;
const STAYS = /^(?:-h|--help|-p|--patch|--ours|--theirs|--pathspec-from-file.*)$/s;
const DETACHES = /^(?:-d|--detach)$/;
const TRACKS = /^(?:-t|--track(?:=.*)?)$/s;

/** Spellings that git allows in a path but not in a branch's name. */
const ONLY_A_PATH = /^[./:]|\/\.|\/$|[*?[\s]/;
/** An extension, or a name that files have far more often than branches. */
const LIKELY_A_PATH = /\.[A-Za-z]\w*$|(?:^|\/)(?:[A-Z]\w*file|README|LICEN[CS]E|CHANGELOG)$/;

function mayBePath(name: string, cwd: unknown): boolean {
  return LIKELY_A_PATH.test(name) || (typeof cwd === "string" && isAbsolute(cwd) && existsSync(join(cwd, name)));
}

function branchAfter(subcommand: string, given: readonly Argument[], current: string, cwd: unknown): Argument {
  const separator = given.indexOf("--");
  const args = separator === -1 ? given : given.slice(0, separator);
  const rest = separator === -1 ? [] : given.slice(separator + 1);
  const has = (option: RegExp): boolean => args.some((arg) => arg !== undefined && option.test(arg));
  if (has(STAYS) || (subcommand === "checkout" && rest.length > 0)) return current;
  for (const [index, arg] of args.entries()) {
    const created = CREATES.exec(arg ?? "");
    if (created) return created[1] || created[2] || args[index + 1];
  }
  const operands = [...args.filter((arg) => arg === undefined || arg === "-" || !arg.startsWith("-")), ...rest];
  const [name] = operands;
  if (has(DETACHES) || operands.includes(undefined) || name === "-" || name?.startsWith("@{")) return undefined;
  if (name === undefined || operands.length > 1 || name === "HEAD" || name === "@") return current;
  if (has(TRACKS)) return name.replace(/^(?:refs\/)?(?:remotes\/)?[^/]+\//, "");
  if (subcommand === "switch" || separator !== -1) return name;
  if (ONLY_A_PATH.test(name)) return current;
  return mayBePath(name, cwd) ? oneOf(name, current) : name;
}

export const CHANGES_BRANCH = ["checkout", "switch"];

/** The branch after one git command. */
export const followGit = cuedBy<Modifier<string>["apply"]>(CHANGES_BRANCH, (words, current, state) => {
  const [first, ...rest] = afterGlobalOptions(words);
  const subcommand = first && resolved(first, state);
  if (subcommand === undefined || !CHANGES_BRANCH.includes(subcommand)) return current;
  const args = rest.map((word) => resolved(word, state));
  return branchAfter(subcommand, args, current, state?.cwd);
});

export const branchTracker: Tracker<string> = {
  initial: NO_CHECKOUT_IN_CHAIN,
  unknown: UNKNOWN,
  subshellSemantics: "isolated",
  ...{ [ON_DISK]: true },
  modifiers: { git: { scope: "sequential", apply: followGit } },
};
