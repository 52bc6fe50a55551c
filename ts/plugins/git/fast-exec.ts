/** Answers the git plugin's commonest questions without starting git. Only a real host's `exec` is wrapped in this. */

import type { Host } from "../../runtime/api.js";
import { readBranch, readOrigin } from "./head.js";

export const BRANCH_QUERY = ["branch", "--show-current"];
export const ORIGIN_QUERY = ["config", "--get", "remote.origin.url"];

/** A reader gives the line that git would print, null where git would exit with 1, or undefined when unsure. */
const READERS: [args: string[], read: (cwd: string) => string | null | undefined][] = [
  [BRANCH_QUERY, readBranch],
  [ORIGIN_QUERY, readOrigin],
];

export function withBranchFromFiles(exec: Host["exec"]): Host["exec"] {
  return async (command, args, options) => {
    const reader = READERS.find(([query]) => query.length === args.length && query.every((arg, i) => arg === args[i]));
    const answer = command === "git" && options?.cwd !== undefined ? reader?.[1](options.cwd) : undefined;
    if (answer === undefined) return exec(command, args, options);
    return { stdout: answer ? `${answer}\n` : "", stderr: "", code: answer === null ? 1 : 0, killed: false };
  };
}
