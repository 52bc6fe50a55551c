/** Finds pi's session files, and streams their entries. */

import { createReadStream, lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../config/values.js";
import { encodingOf } from "../../terminal/encoding.js";

type Line = { number: number } & ({ entry: Record<string, unknown> } | { damage: string });

/** The files themselves, and every `.jsonl` file below the folders, each once. pi's names sort by time. */
export function sessionFiles(paths: string[]): { path: string; bytes: number }[] {
  const found = new Map<string, { path: string; bytes: number }>();
  const visit = (path: string): void => {
    const isNamed = paths.includes(path);
    if (isNamed && !lstatSync(path, { throwIfNoEntry: false })) throw new Error(`${path}: no such file or folder`);
    try {
      const stats = statSync(path);
      // A pipe is read only when it is named: one that lies in a folder would wait for a writer.
      if (stats.isFile()) found.set(realpathSync(path), { path, bytes: stats.size });
      else if (stats.isDirectory()) visitFolder(path);
      else if (isNamed) found.set(path, { path, bytes: 0 });
    } catch {
      // A dead link or a closed folder is reported when it is read, and does not stop the other files.
      found.set(path, { path, bytes: 0 });
    }
  };
  const folders = new Set<string>();
  const visitFolder = (folder: string): void => {
    const real = realpathSync(folder);
    if (folders.has(real)) return;
    folders.add(real);
    const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    for (const entry of entries)
      if (entry.isDirectory() || entry.name.endsWith(".jsonl")) visit(join(folder, entry.name));
  };
  for (const path of paths) visit(path);
  return [...found.values()];
}

export async function* readEntries(path: string, onBytes: (count: number) => void): AsyncGenerator<Line> {
  let number = 0;
  for await (const text of readLines(path, onBytes)) {
    number++;
    if (text.trim() !== "") yield { number, ...parseEntry(text) };
  }
}

function parseEntry(text: string): { entry: Record<string, unknown> } | { damage: string } {
  try {
    const entry = JSON.parse(text.trim());
    return typeof entry?.type === "string" ? { entry } : { damage: 'not a session entry: it has no "type"' };
  } catch (error) {
    return { damage: `not JSON (${messageOf(error)})` };
  }
}

/** `readline` also breaks at U+2028, which JSON allows inside a string. */
async function* readLines(path: string, onBytes: (count: number) => void): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let unfinished = "";
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 }) as AsyncIterable<Buffer>) {
    decoder ??= new TextDecoder(encodingOf(chunk));
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    yield* lines;
    onBytes(chunk.length);
  }
  yield unfinished + (decoder?.decode() ?? "");
}
