/** Finds the configs below a folder. Layers are only looked for upwards, which surprises people in a monorepo. */

import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, relative } from "node:path";
import { canonical, entryFiles, placesFor } from "./places.js";

/** The search goes level by level, so a large build folder hides no package near the top. */
const MAX_FOLDERS = 5000;
const SHOWN = 5;

/** Hidden folders, `node_modules` and links are not entered. */
export async function configsBelow(cwd: string): Promise<string[]> {
  const globals = placesFor(cwd).global.map(canonical);
  const found: string[] = [];
  const queue = [cwd];
  for (const folder of queue) {
    // A folder that cannot be listed holds no config that a session could be started beside.
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    const place = join(folder, ".pi");
    if (folder !== cwd && entries.some(({ name }) => name === ".pi") && !globals.includes(canonical(place))) {
      found.push(...entryFiles(place).filter(existsSync).slice(0, 1));
    }
    const inner = entries.filter(
      (one) => one.isDirectory() && !one.name.startsWith(".") && one.name !== "node_modules",
    );
    queue.push(...inner.slice(0, MAX_FOLDERS - queue.length).map(({ name }) => join(folder, name)));
  }
  return found.sort();
}

/** Nothing when there are no such configs. */
export function notInForceLines(files: readonly string[], cwd: string): string[] {
  if (files.length === 0) return [];
  return [
    "Not in force here, because a config applies only to sessions started in or below its folder:",
    ...files.slice(0, SHOWN).map((file) => `  ${relative(cwd, file)}`),
    ...(files.length > SHOWN ? [`  and ${files.length - SHOWN} more`] : []),
  ];
}
