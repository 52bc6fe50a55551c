/** The project that a directory belongs to. */

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { ancestorsOf } from "./places.js";

/** The enclosing git work tree, or else the directory itself. */
export function projectOf(cwd: string): string {
  return ancestorsOf(resolve(cwd)).find((folder) => existsSync(join(folder, ".git"))) ?? resolve(cwd);
}
