/** The list of checkpoints, and what an undo does. */

import { head, tail, widthOf, wrap } from "./columns.js";
import { lineWidth, type Style } from "./style.js";
import { printable } from "./text.js";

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

export interface UndoStep {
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
  const local = new Date(time - new Date(time).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(5, 16).replace("T", " ");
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
  const widest = (texts: string[]): number => texts.reduce((most, text) => Math.max(most, text.length), 0);
  const ids = checkpoints.map(({ id }) => String(id));
  const times = checkpoints.map(({ time }) => when(time));
  const [idWidth, timeWidth] = [widest(ids), widest(times)];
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
    return (
      leads[at] + command + " ".repeat(commandWidth - widthOf(command) + 2) + fitNames(names, room - commandWidth - 2)
    );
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

export function renderUndo(
  undo: Undo,
  { isPlan, program, maxRows = Number.POSITIVE_INFINITY }: UndoView,
  style: Style,
): string {
  const { checkpoint, savedAs } = undo;
  const width = lineWidth(style);
  const prose = (text: string, indent = ""): string[] =>
    wrap(text, (style.columns ?? Number.POSITIVE_INFINITY) - indent.length).map((line) => indent + line);
  const verbs = isPlan ? PLANNED : DONE;
  const steps = undo.steps.toSorted((a, b) => ORDER.indexOf(a.action) - ORDER.indexOf(b.action));
  const verbWidth = steps.reduce((most, { action }) => Math.max(most, verbs[action].length), 0);
  const indent = " ".repeat(verbWidth + 4);
  const blocks = steps.map(({ kind, name, action, reason, copy }) => [
    `  ${style.paint(TONES[action], verbs[action].padEnd(verbWidth))}  ${style.paint("text", tail(KINDS[kind] + name, width - indent.length))}`,
    ...(reason === undefined ? [] : prose(reason, indent)),
    // Not cut, so that it can be copied.
    ...(copy === undefined || isPlan ? [] : [`${indent}its copy: ${printable(copy)}`]),
  ]);
  const overwrites = steps.some(({ action }) => action === "overwrite");
  const notes = [
    ...(checkpoint.finished ? [] : ["This call's end was not seen, so later changes may be among these."]),
    ...(isPlan && overwrites ? ["What is overwritten is saved first. Nothing is deleted."] : []),
    ...(savedAs === null ? [] : [`To get back what was overwritten: ${program} ${savedAs}`]),
    ...(steps.every(({ action }) => action === "none") ? ["All is as it was before this call."] : []),
  ].flatMap((note) => prose(note));
  const rows = [
    style.paint(
      "text",
      head(`Checkpoint ${checkpoint.id}, ${when(checkpoint.time)}: ${oneLine(checkpoint.command)}`, width),
    ),
  ];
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
