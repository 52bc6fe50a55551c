/** The list of checkpoints, and what an undo does. */

import { head, prose, tail, widthOf } from "./columns.js";
import { lineWidth, type Style } from "./style.js";
import { localTime, longest, printable } from "./text.js";

export interface Checkpoint {
  id: number;
  /** Milliseconds since 1970. */
  time: number;
  project: string;
  command: string;
  finished: boolean;
  files: { path: string; fate: "removed" | "reverted" | "changed"; saved: boolean }[];
  branches: string[];
  stashes: string[];
}

interface UndoStep {
  kind: "file" | "staged" | "branch" | "stash";
  name: string;
  action: "restore" | "overwrite" | "none" | "skip";
  reason?: string;
  copy?: string;
}

export interface Undo {
  checkpoint: Checkpoint;
  steps: UndoStep[];
  savedAs: number | null;
}

export const NOTHING_TO_UNDO = "No call has removed or changed saved files in this project.";

const ORDER: UndoStep["action"][] = ["skip", "overwrite", "restore", "none"];
const PLANNED = { restore: "restore", overwrite: "overwrite", none: "unchanged", skip: "skip" };
const DONE = { restore: "restored", overwrite: "overwritten", none: "unchanged", skip: "skipped" };
const TONES = { restore: "success", overwrite: "warning", none: "muted", skip: "error" } as const;
const KINDS = { file: "", staged: "staged version of ", branch: "branch ", stash: "stash " };

function when(time: number): string {
  const minutes = Math.max(0, Math.floor((Date.now() - time) / 60_000));
  if (minutes < 60) return minutes === 0 ? "just now" : `${minutes} min ago`;
  return localTime(time).slice("2026-".length);
}

const oneLine = (command: string): string => command.trim().replace(/\s*\n\s*/g, " ↵ ");

/** As many names as fit, and a count of the others. */
function fitNames(names: string[], columns: number): string {
  const text = (shown: number): string =>
    names.slice(0, shown).map(printable).join(", ") + (shown < names.length ? ` +${names.length - shown}` : "");
  let shown = 1;
  while (shown < names.length && widthOf(text(shown + 1)) <= columns) shown++;
  return tail(text(shown), columns);
}

function groupsOf({ files, branches, stashes }: Checkpoint): [string, string[]][] {
  const paths = (fate: string): string[] => files.filter((it) => it.saved && it.fate === fate).map((it) => it.path);
  const groups: [string, string[]][] = [
    ["removed", paths("removed")],
    ["reverted", paths("reverted")],
    ["changed", paths("changed")],
    ["branches", branches],
    ["stashes", stashes],
    ["not saved", files.filter((file) => !file.saved).map((file) => file.path)],
  ];
  return groups.filter(([, names]) => names.length > 0);
}

function leadsOf(checkpoints: Checkpoint[]): string[] {
  const ids = checkpoints.map(({ id }) => String(id));
  const times = checkpoints.map(({ time }) => when(time));
  const idWidth = longest(ids);
  const timeWidth = longest(times);
  return ids.map((id, at) => `${id.padStart(idWidth)}  ${times[at]?.padEnd(timeWidth)}  `);
}

const commandOf = ({ finished, command }: Checkpoint): string => (finished ? "" : "(unfinished) ") + oneLine(command);

export function renderList(checkpoints: Checkpoint[], style: Style): string {
  const leads = leadsOf(checkpoints);
  const rows = checkpoints.flatMap((checkpoint, at) => {
    const lead = leads[at] ?? "";
    const room = lineWidth(style) - lead.length;
    const files = groupsOf(checkpoint).map(([label, names]) => `${label}: ${fitNames(names, room - label.length - 2)}`);
    return [
      style.paint("accent", lead) + style.paint("text", head(commandOf(checkpoint), room)),
      ...files.map((line) => " ".repeat(lead.length) + style.paint("muted", line)),
    ];
  });
  return rows.length > 0 ? rows.join("\n") : NOTHING_TO_UNDO;
}

/** One row for each, to pick from. */
export function renderChoices(checkpoints: Checkpoint[], columns: number): string[] {
  const leads = leadsOf(checkpoints);
  const room = columns - (leads[0]?.length ?? 0);
  const commands = checkpoints.map((checkpoint) => head(commandOf(checkpoint), Math.floor(room / 2)));
  const commandWidth = Math.max(...commands.map(widthOf));
  return checkpoints.map((checkpoint, at) => {
    const command = commands[at] ?? "";
    const names = groupsOf(checkpoint).flatMap(([, names]) => names);
    const gap = " ".repeat(commandWidth - widthOf(command) + 2);
    return leads[at] + command + gap + fitNames(names, room - commandWidth - 2);
  });
}

export const changesSomething = ({ steps }: Undo): boolean =>
  steps.some(({ action }) => action === "restore" || action === "overwrite");

interface UndoView {
  isPlan: boolean;
  /** How the user starts an undo here. */
  program: string;
  maxRows?: number;
}

/** The lines of each step, the gravest first. */
function stepLines({ steps }: Undo, { isPlan }: UndoView, style: Style): string[][] {
  const verbs = isPlan ? PLANNED : DONE;
  const verbWidth = longest(steps.map(({ action }) => verbs[action]));
  const indent = " ".repeat(verbWidth + 4);
  const sorted = steps.toSorted((a, b) => ORDER.indexOf(a.action) - ORDER.indexOf(b.action));
  return sorted.map(({ kind, name, action, reason, copy }) => {
    const verb = style.paint(TONES[action], verbs[action].padEnd(verbWidth));
    const lines = [`  ${verb}  ${style.paint("text", tail(KINDS[kind] + name, lineWidth(style) - indent.length))}`];
    if (reason !== undefined) lines.push(...prose(reason, indent, style));
    // Not cut, so that it can be copied.
    if (copy !== undefined && !isPlan) lines.push(`${indent}its copy: ${printable(copy)}`);
    return lines;
  });
}

function notesOn({ checkpoint, steps, savedAs }: Undo, { isPlan, program }: UndoView): string[] {
  const overwrites = steps.some(({ action }) => action === "overwrite");
  const notes: string[] = [];
  if (!checkpoint.finished) notes.push("This call's end was not seen, so later changes may be among these.");
  if (isPlan && overwrites) notes.push("What is overwritten is saved first. Nothing is deleted.");
  if (savedAs !== null) notes.push(`To get back what was overwritten: ${program} ${savedAs}`);
  if (steps.every(({ action }) => action === "none")) notes.push("All is as it was before this call.");
  return notes;
}

export function renderUndo(undo: Undo, view: UndoView, style: Style): string {
  const { id, time, command } = undo.checkpoint;
  const { maxRows = Number.POSITIVE_INFINITY } = view;
  const blocks = stepLines(undo, view, style);
  const notes = notesOn(undo, view).flatMap((note) => prose(note, "", style));
  const rows = [style.paint("text", head(`Checkpoint ${id}, ${when(time)}: ${oneLine(command)}`, lineWidth(style)))];
  for (const [at, block] of blocks.entries()) {
    const isLast = at === blocks.length - 1;
    if (rows.length + block.length + notes.length + (isLast ? 0 : 1) > maxRows) {
      rows.push(`  and ${blocks.length - at} more`);
      break;
    }
    rows.push(...block);
  }
  return [...rows, ...notes].join("\n");
}
