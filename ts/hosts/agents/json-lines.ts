/** Files of JSON lines that several processes add to at once. */

import { appendFileSync, existsSync, readFileSync, statSync } from "node:fs";
import { isRecord } from "../../config/values.js";

/** One write in append mode lands whole. The first line break keeps the entry apart from one that a crash cut short. */
export function appendLine(file: string, entry: object): void {
  appendFileSync(file, `\n${JSON.stringify(entry)}\n`, { mode: 0o600 });
}

/** A missing file has no lines, and a damaged line is passed over. */
export function readLines<Entry>(file: string): Entry[] {
  if (!existsSync(file) || !statSync(file).isFile()) return [];
  const entries: Entry[] = [];
  for (const line of readFileSync(file, "utf8").split("\n")) {
    if (line === "") continue;
    try {
      const entry: unknown = JSON.parse(line);
      if (isRecord(entry)) entries.push(entry as Entry);
    } catch {
      // A crash cut the line short.
    }
  }
  return entries;
}
