/** Keeps what TypeScript configs compile to. The cache only saves time: any fault in it is a miss. */

import { rmSync } from "node:fs";
import { join, normalize } from "node:path";
import { readTextFile, writeFileSafely } from "./files.js";
import { cacheDir } from "./places.js";

/** What is compiled, and how. An entry is used only when all of it is equal, so none is ever stale. */
interface Source {
  filename: string;
  text: string;
  /** The compiler's options. */
  recipe: string;
}

export function sourceOf(filename: string, text: string, options: { ts?: boolean; async?: boolean }): Source {
  // jiti spells a path on Windows with forward slashes, and keeps a byte-order mark.
  const recipe = `${options.ts ? "ts" : "js"} ${options.async ? "import" : "require"}`;
  return { filename: normalize(filename), text: text.replace(/^\ufeff/, ""), recipe };
}

/** FNV-1a. It names an entry and reveals damage to one, and loading `node:crypto` would take longer than all the rest. */
export function checksum(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(16);
}

function entryFile({ filename, recipe }: Source): string {
  return join(cacheDir(), "configs", `${checksum(filename + recipe)}.json`);
}

export function cachedCode(source: Source): string | undefined {
  try {
    const { filename, text, recipe, code, sum } = JSON.parse(readTextFile(entryFile(source)));
    const isSame = filename === source.filename && text === source.text && recipe === source.recipe;
    return isSame && sum === checksum(code) ? code : undefined;
  } catch {
    return undefined;
  }
}

export function keepCode(source: Source, code: string): void {
  try {
    rmSync(entryFile(source), { force: true, recursive: true });
    writeFileSafely(entryFile(source), JSON.stringify({ ...source, code, sum: checksum(code) }), { mode: 0o600 });
  } catch {
    // The disk is full, or the cache is not ours to write.
  }
}
