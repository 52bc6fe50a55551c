/** From the paths that callers write to absolute ones. */

import { homedir } from "node:os";
import { resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";

export function resolvePath(cwd: string, path: string): string {
  if (typeof path !== "string") throw new TypeError(`A path must be a string, not ${typeof path}`);
  return resolve(cwd, expand(path));
}

/** Reads a leading `~` and a `file:` URL. */
export function expand(path: string): string {
  if (path === "~" || path.startsWith("~/") || path.startsWith(`~${sep}`)) return homedir() + path.slice(1);
  if (!path.startsWith("file://")) return path;
  try {
    return fileURLToPath(path);
  } catch {
    // Not a URL after all, so a relative path.
    return path;
  }
}
