/**
 * The branch as `ctx.walkerState` shows it to users' functions, and as other plugins can extend it. The plugin's own keys
 * go by the engine, which also tells repositories apart and knows which commands git would refuse.
 */

import { isAbsolute } from "node:path";
import { addon } from "../../addon.js";
import { cuedBy, ON_DISK, oneOf } from "../../runtime/tracker-extras.js";
import { resolveWord } from "../../runtime/words.js";
import type { Modifier, Tracker, Word } from "../../types/index.js";

/** The tracker's value until a command changes branch. No branch can have this name, because of the colon. */
export const NO_CHECKOUT_IN_CHAIN = "pi-steering:no-checkout-in-chain";

export const UNKNOWN = "unknown";

const FOLLOWED = ["checkout", "switch", "branch"];

/** Undefined for a word that is only decided when the command runs. */
export function resolved(word: Word, state: Readonly<Record<string, unknown>> | undefined): string | undefined {
  return resolveWord(word, state?.env instanceof Map ? state.env : new Map());
}

const follow = cuedBy<Modifier<string>["apply"]>(FOLLOWED, (words, current, state) => {
  const args = words.map((word) => resolved(word, state) ?? null);
  if (!FOLLOWED.some((subcommand) => args.includes(subcommand))) return current;
  const cwd = typeof state?.cwd === "string" && isAbsolute(state.cwd) ? state.cwd : null;
  const branches = addon()
    .gitHeadsAfter(args, cwd)
    .map((head) => (head.kind === "Branch" ? head.name : head.kind === "Unchanged" ? current : undefined));
  return branches.length === 1 ? branches[0] : oneOf(...branches);
});

export const branchTracker: Tracker<string> = {
  initial: NO_CHECKOUT_IN_CHAIN,
  unknown: UNKNOWN,
  subshellSemantics: "isolated",
  ...{ [ON_DISK]: true },
  modifiers: { git: { scope: "sequential", apply: follow } },
};

/** The same, but nobody extends it. So where the two differ, another plugin has had the last word on the branch. */
export const checkoutsTracker: Tracker<string> = { ...branchTracker };
