/** The project that a directory belongs to. */

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { ancestorsOf, canonical } from "./places.js";
import { addonIfLoadable } from "./shape.js";

/** The enclosing git work tree, or else the directory itself. A link that `cwd` reaches it through is kept. */
export function projectOf(cwd: string): string {
  const folder = resolve(cwd);
  const root = addonIfLoadable()?.projectRoot(folder);
  if (root === undefined) return ancestorsOf(folder).find((above) => existsSync(join(above, ".git"))) ?? folder;
  if (root === folder) return root;
  return ancestorsOf(folder).find((above) => canonical(above) === root) ?? root;
}
