/** Makes `--git-dir=` and `--work-tree=` move a git command's directory, as `git -C` does. */

import { isAbsolute, join } from "node:path";
import { cuedBy } from "../../runtime/tracker-extras.js";
import type { Modifier } from "../../types/index.js";
import { resolved } from "./branch-tracker.js";

const LOCATION = /^--(?:git-dir|work-tree)=/;

export const gitCwdExtensions: readonly Modifier<unknown>[] = [
  {
    scope: "per-command",
    apply: cuedBy(["--git-dir=", "--work-tree="], (args, current, state) => {
      let cwd = String(current);
      for (const word of args.filter(({ value }) => LOCATION.test(value))) {
        const target = resolved(word, state)?.replace(LOCATION, "");
        if (target === undefined || !(isAbsolute(target) || isAbsolute(cwd))) return undefined;
        cwd = isAbsolute(target) ? target : join(cwd, target);
      }
      return cwd;
    }),
  },
];
