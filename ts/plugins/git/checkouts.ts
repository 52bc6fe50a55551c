/** Keeps apart the checkouts that one call makes in different repositories. The branch tracker has only the latest. */

import { cuedBy, ON_DISK } from "../../runtime/tracker-extras.js";
import type { Tracker, WhenWalkerState } from "../../types/index.js";
import { CHANGES_BRANCH, followGit, NO_CHECKOUT_IN_CHAIN, UNKNOWN } from "./branch-tracker.js";
import { repositoryAt } from "./head.js";

type Checkouts = [repository: string, branch: string][];

/**
 * Oldest first, or undefined where they may not be the whole story, as when another plugin extends the branch tracker.
 * They are tracked as JSON, since a tracker's values are compared with `===`.
 */
function checkoutsIn({ gitCheckouts, branch }: Readonly<Record<string, unknown>>): Checkouts | undefined {
  if (typeof gitCheckouts !== "string" || gitCheckouts === UNKNOWN) return undefined;
  const checkouts: Checkouts = JSON.parse(gitCheckouts);
  return (checkouts.at(-1)?.[1] ?? NO_CHECKOUT_IN_CHAIN) === branch ? checkouts : undefined;
}

export const checkoutsTracker: Tracker<string> = {
  initial: "[]",
  unknown: UNKNOWN,
  ...{ [ON_DISK]: true },
  modifiers: {
    git: {
      scope: "sequential",
      apply: cuedBy(CHANGES_BRANCH, (words, current, state) => {
        const branch = followGit(words, NO_CHECKOUT_IN_CHAIN, state);
        if (branch === NO_CHECKOUT_IN_CHAIN) return current;
        const isRelocated = words.some(({ value }) => /^--(?:git-dir|work-tree)/.test(value));
        const repository = isRelocated ? undefined : repositoryAt(String(state.cwd));
        const earlier = checkoutsIn(state)?.filter(([other]) => other !== repository);
        if (!earlier || repository === undefined || typeof branch !== "string") return undefined;
        return JSON.stringify([...earlier, [repository, branch]]);
      }),
    },
  },
};

/** The state, with the `branch` of the command's own repository where that can be told. */
export function withOwnBranch(state: WhenWalkerState): WhenWalkerState {
  const checkouts = checkoutsIn(state);
  const repository = checkouts?.length ? repositoryAt(state.cwd) : undefined;
  if (repository === undefined) return state;
  return { ...state, branch: new Map(checkouts).get(repository) ?? NO_CHECKOUT_IN_CHAIN };
}
