/** How this program is started on this machine. */

import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { canonical } from "../../config/places.js";

export function findOnPath(program: string): string[] {
  const endings = process.platform === "win32" ? [".exe", ".cmd"] : [""];
  const folders = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  return folders.flatMap((folder) => endings.map((ending) => join(folder, program + ending))).filter(existsSync);
}

/** Whether a hook in the project's settings would find this program. */
export function isInstalledFor(project: string): boolean {
  return existsSync(join(project, "node_modules/.bin/pi-steering")) || findOnPath("pi-steering").length > 0;
}

/** Node and our script, by their full paths, since an agent's hooks may get another `PATH`. */
export function ourProgram(): [node: string, script: string] {
  const script = fileURLToPath(new URL("../../cli/main.js", import.meta.url));
  // Windows' shells differ on how to start a quoted path, and agree on a bare name.
  if (process.platform === "win32") return ["node", script.replaceAll("\\", "/")];
  // A link such as /opt/homebrew/bin/node outlasts an upgrade. fnm's links last for one shell.
  const isLasting = (path: string): boolean => canonical(path) === process.execPath && !path.includes("multishells");
  return [findOnPath("node").find(isLasting) ?? process.execPath, script];
}

export function quoted(word: string): string {
  if (/^[\w@+:./-]+$/.test(word)) return word;
  return process.platform === "win32" ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
}

/** What the user can type to run one of our subcommands. What npx and npm put on `PATH` is gone in their own shell. */
export function commandForUser(args: string): string {
  const isOnPath = findOnPath("pi-steering").some((path) => !path.includes("node_modules"));
  return `${isOnPath ? "pi-steering" : ourProgram().map(quoted).join(" ")} ${args}`;
}
