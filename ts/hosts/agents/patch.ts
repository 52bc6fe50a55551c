/** Reads the `*** Begin Patch` format of Codex, Copilot and opencode. */

import type { ToolCall } from "../../runtime/api.js";
import * as pi from "./pi-calls.js";

interface Section {
  action: string;
  path: string;
  movedTo?: string;
  lines: string[];
}

const HEADER = /^\*\*\* (Add File|Update File|Delete File|Move to):/;

/** The agents pass over white space around a header, so this does too. */
function sectionsOf(patch: string): Section[] {
  const sections: Section[] = [];
  for (const line of patch.split(/\r?\n/)) {
    const [header, action] = HEADER.exec(line.trim()) ?? [];
    const path = line.trim().slice(header?.length).trim();
    const last = sections.at(-1);
    if (action === undefined) last?.lines.push(line);
    else if (action === "Move to" && last) last.movedTo = path;
    else sections.push({ action, path, lines: [] });
  }
  return sections;
}

function marked(lines: string[], mark: string): string[] {
  return lines.filter((line) => line.startsWith(mark)).map((line) => line.slice(1));
}

/** One edit for each run of changed lines. */
function editsOf(lines: string[]): pi.Edit[] {
  const runs: string[][] = [[]];
  for (const line of lines) {
    if (/^[+-]/.test(line)) runs.at(-1)?.push(line);
    else runs.push([]);
  }
  return runs
    .filter((run) => run.length > 0)
    .map((run) => ({ oldText: marked(run, "-").join("\n"), newText: marked(run, "+").join("\n") }));
}

function added(lines: string[]): string {
  return marked(lines, "+")
    .map((line) => `${line}\n`)
    .join("");
}

export function patchCalls(patch: string): ToolCall[] {
  const sections = sectionsOf(patch);
  if (sections.length === 0) throw new Error("the patch names no file");
  return sections.flatMap(({ action, path, movedTo, lines }): ToolCall[] => {
    if (action === "Delete File") return [pi.remove(path)];
    if (action === "Add File") return [pi.write(path, added(lines))];
    const edit = pi.edit(path, editsOf(lines));
    if (movedTo === undefined) return [edit];
    return [{ ...edit, file: { path, kind: "move" } }, pi.write(movedTo, added(lines))];
  });
}
