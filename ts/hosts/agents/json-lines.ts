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
  return readFileSync(file, "utf8")
    .split("\n")
    .flatMap((line) => {
      try {
        const entry: unknown = line && JSON.parse(line);
        return isRecord(entry) ? [entry as Entry] : [];
      } catch {
        return [];
      }
    });
}
