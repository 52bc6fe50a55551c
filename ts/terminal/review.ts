/** What a session did: first what needs the user, and then each prompt. */

import type {
  Checkpoint,
  Review,
  ReviewedFile,
  ReviewedPrompt,
  SessionSummary,
  StoredStop,
} from "../types/timeline.js";
import { fold, head, prose, tail, widthOf } from "./columns.js";
import { lineWidth, type Style, type Tone } from "./style.js";
import { count, localTime, longest, oneLine, paragraphs, printable, printableLines, type Spelling } from "./text.js";
import { fitNames } from "./undo.js";

const NO_SESSIONS = "No session is on record for this project.";

/** A wider page would put a prompt's figures too far from its text. */
const MAX_WIDTH = 110;
const MAX_FILE_ROWS = 5;
const MAX_UNFOLDED = 8;
const MAX_COMMAND_ROWS = 20;
const GAP = "    ";
const ALERT_INDENT = " ".repeat("  for good  ".length);
const LETTERS = {
  added: { letter: "A", tone: "success" },
  changed: { letter: "M", tone: "warning" },
  removed: { letter: "D", tone: "error" },
  renamed: { letter: "R", tone: "accent" },
} as const;

type Ref = ReviewedPrompt["refs"][number];

const pageWidth = (style: Style): number => Math.min(lineWidth(style), MAX_WIDTH);

function spanOf(started: number, ended: number): string {
  const today = localTime(Date.now()).slice(0, 10);
  const yesterday = localTime(Date.now() - 86_400_000).slice(0, 10);
  const [from = "", to = ""] = [started, ended].map((time) =>
    localTime(time).replace(today, "today").replace(yesterday, "yesterday"),
  );
  if (from === to) return from;
  return `${from} to ${from.slice(0, -5) === to.slice(0, -5) ? to.slice(-5) : to}`;
}

export function titleOf({ text }: { text: string }): string {
  return oneLine(text) || "(no prompt was seen)";
}

/** `right` ends at the margin, and `left` is cut to leave room for it. */
function spread(left: string, right: string, columns: number): [string, string] {
  const shown = head(left, Math.max(columns - right.length - 2, 8));
  return [shown, " ".repeat(Math.max(columns - widthOf(shown) - right.length, 2)) + right];
}

/** The remedy stands beside a short text, and below any other. */
function alert(label: string, tone: Tone, rows: string[], remedy: string, style: Style): string[] {
  const lead = `  ${style.paint(tone, label)}`.padEnd(ALERT_INDENT.length + style.paint(tone, "").length);
  const lines = rows.map((row, at) => (at === 0 ? lead : ALERT_INDENT) + style.paint("text", row));
  if (remedy === "") return lines;
  const fits = rows.length === 1 && widthOf(ALERT_INDENT + rows[0] + GAP + remedy) <= lineWidth(style);
  return fits
    ? [lines[0] + GAP + style.paint("muted", remedy)]
    : [...lines, ALERT_INDENT + style.paint("muted", remedy)];
}

/** The user decides on a refused command, and so has to see all of it. */
export function commandRows(command: string, style: Style): string[] {
  if (style.columns === undefined) return printableLines(command.trim()).split("\n");
  const rows = fold(command.trim(), lineWidth(style) - ALERT_INDENT.length, MAX_COMMAND_ROWS + 1);
  return rows.length > MAX_COMMAND_ROWS ? [...rows.slice(0, -1), "[…] --json has the rest"] : rows;
}

/** Where there are many, a folder at the top stands for its files. */
function byFolder(paths: string[]): string[] {
  if (paths.length <= MAX_UNFOLDED) return paths;
  const groups = new Map<string, { first: string; files: number }>();
  for (const path of paths) {
    const top = /^[^/]+\//.exec(path)?.[0] ?? path;
    const { first = path, files = 0 } = groups.get(top) ?? {};
    groups.set(top, { first, files: files + 1 });
  }
  return [...groups].map(([top, { first, files }]) => (files > 1 ? `${top} (${files} files)` : first));
}

function lossAlerts({ id, files, branches, stashes }: Checkpoint, spell: Spelling, style: Style): string[] {
  const room = lineWidth(style) - ALERT_INDENT.length;
  const paths = (saved: boolean): string[] =>
    byFolder(files.filter((file) => file.saved === saved).map(({ path }) => path));
  const saved = [...paths(true), ...branches.map((name) => `branch ${name}`), ...stashes.map((it) => `stash ${it}`)];
  const unsaved = paths(false);
  const lines = unsaved.length > 0 ? alert("lost", "error", [fitNames(unsaved, room)], "it was not saved", style) : [];
  if (saved.length === 0 && unsaved.length > 0) return lines;
  const names = fitNames(saved.length > 0 ? saved : ["commits"], room);
  return [...lines, ...alert("lost", "error", [names], `to bring it back: ${spell(`undo ${id}`)}`, style)];
}

function lastOfEach<T>(items: T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

/** Losses, refusals, and what cannot be undone. */
export function alertsOf(prompts: ReviewedPrompt[], spell: Spelling, style: Style): string[] {
  const losses = prompts.flatMap(({ losses }) => losses).filter(({ undone }) => !undone);
  const stopped = prompts.flatMap(({ stopped }) => stopped).filter(({ ranLater }) => !ranLater);
  const irreversible = prompts.flatMap(({ irreversible }) => irreversible);
  const room = lineWidth(style) - ALERT_INDENT.length;
  return [
    ...losses.flatMap((loss) => lossAlerts(loss, spell, style)),
    ...lastOfEach(stopped, ({ command, passId }) => `${passId} ${command}`).flatMap(({ command, rule, passId }) => {
      const remedy = passId === null ? `by ${printable(rule)}` : `to let it run: ${spell(`allow ${passId}`)}`;
      return alert("refused", "warning", commandRows(command, style), remedy, style);
    }),
    ...lastOfEach(irreversible, ({ part }) => part).flatMap(({ part }) =>
      alert("for good", "accent", [head(oneLine(part), room)], "", style),
    ),
  ];
}

/** A file that stays in its folder is given its new name alone. */
function nameOf({ path, from, unsure }: ReviewedFile): string {
  const folder = path.slice(0, path.lastIndexOf("/") + 1);
  const staysIn = from?.startsWith(folder) && !from.includes("/", folder.length);
  const name =
    from === undefined
      ? path
      : `${from} -> ${staysIn ? path.slice(folder.length) : folder === "" ? `./${path}` : path}`;
  return unsure ? `${name} (?)` : name;
}

function fileRows(files: ReviewedFile[], columns: number, { paint }: Style): string[] {
  const rows: string[] = [];
  let room = 0;
  for (const [at, file] of files.entries()) {
    const { letter, tone } = LETTERS[file.change];
    const name = tail(nameOf(file), columns - 2);
    const cell = `${paint(tone, letter)} ${paint("text", name)}`;
    const width = widthOf(name) + 2;
    if (width + GAP.length <= room) {
      rows.push(rows.pop() + GAP + cell);
      room -= width + GAP.length;
    } else if (rows.length < MAX_FILE_ROWS || at === files.length - 1) {
      rows.push(cell);
      room = columns - width;
    } else {
      return [...rows, paint("muted", `and ${files.length - at} more`)];
    }
  }
  return rows;
}

function refPhrase({ name, from, to, commits }: Ref): string {
  const short = (ref: string): string =>
    ref.replace(/^refs\/(heads|tags)\//, "").replace(/^([\da-f]{7})[\da-f]{33,}$/, "$1");
  if (name === "HEAD") return to === null ? "" : `switched to ${short(to)}`;
  if (name === "refs/stash") return to === null ? "a stash taken or dropped" : "a stash made";
  const what = name.startsWith("refs/heads/") ? "branch " : name.startsWith("refs/tags/") ? "tag " : "";
  if (commits > 0) return `${count(commits, "commit")} on ${from === null ? "new branch " : ""}${short(name)}`;
  if (from === null) return `new ${what}${short(name)}`;
  return `${what}${short(name)} ${to === null ? "deleted" : "moved"}`;
}

function figuresOf({ calls, files, lines, rewound }: ReviewedPrompt): string {
  const figures = [calls.length > 0 ? count(calls.length, "call") : "no calls"];
  if (files.length > 0) figures.push(count(files.length, "file"));
  if (lines && lines.added + lines.removed > 0) figures.push(`+${lines.added} -${lines.removed}`);
  return (rewound ? ["rewound", ...figures] : figures).join(", ");
}

function headings(prompts: ReviewedPrompt[], columns: number): [string, string, string][] {
  const width = longest(prompts.map(({ number }) => String(number)));
  return prompts.map((prompt) => [
    `${String(prompt.number).padStart(width)}  `,
    ...spread(titleOf(prompt), figuresOf(prompt), columns - width - 2),
  ]);
}

/** One row for each, to pick from. */
export function renderPromptChoices(prompts: ReviewedPrompt[], columns: number): string[] {
  return headings(prompts, Math.min(columns, MAX_WIDTH)).map((parts) => parts.join(""));
}

function promptBlocks(prompts: ReviewedPrompt[], style: Style): string[] {
  const { paint } = style;
  return headings(prompts, pageWidth(style)).flatMap(([number, title, figures], at) => {
    const { files, refs, calls, cut, rewound } = prompts[at] as ReviewedPrompt;
    const heading = paint("accent", number) + paint(rewound ? "muted" : "text", title) + paint("muted", figures);
    if (rewound) return [heading];
    const indent = " ".repeat(number.length + 2);
    const bySubagents = calls.filter(({ subagent }) => subagent !== undefined);
    const subagents = new Set(bySubagents.map(({ subagent }) => subagent)).size;
    const isImplied = (ref: Ref): boolean =>
      ref.name === "HEAD" && refs.some(({ name, from }) => name === ref.to && !from);
    const phrases = [...new Set(refs.filter((ref) => !isImplied(ref)).map(refPhrase))].filter(Boolean);
    if (subagents > 0) phrases.push(`${count(bySubagents.length, "call")} by ${count(subagents, "subagent")}`);
    if (cut) phrases.push("some of its checkpoints have been dropped");
    const room = pageWidth(style) - indent.length;
    const notes = phrases.length > 0 ? [paint("muted", fitNames(phrases, room))] : [];
    return [heading, ...[...fileRows(files, room, style), ...notes].map((row) => indent + row)];
  });
}

export function renderReview(review: Review, spell: Spelling, style: Style): string {
  const { session, prompts, saved, otherProjects } = review;
  const span = spanOf(prompts[0]?.started ?? 0, prompts.at(-1)?.ended ?? 0);
  const calls = prompts.reduce((sum, { calls }) => sum + calls.length, 0);
  const title = `${session.agent}, ${span}: ${count(prompts.length, "prompt")}, ${count(calls, "call")}`;
  const standing = prompts.filter(({ files, refs, rewound }) => files.length + refs.length > 0 && !rewound);
  const notes = otherProjects.map((project) => `It also changed ${project}, which has a review of its own.`);
  if (!saved) notes.push("Checkpoints are off in this project, so its changes are not known.");
  if (standing.some(({ files }) => files.some(({ unsure }) => unsure))) {
    notes.push("(?) marks a change that somebody else may have made.");
  }
  const last = standing.at(-1);
  if (last) notes.push(`To go back to before a prompt: ${spell(`rewind ${last.number}`)}`);
  return paragraphs([
    [style.paint("accent", head(title, lineWidth(style))), ...alertsOf(prompts, spell, style)],
    promptBlocks(prompts, style),
    notes.flatMap((note) => prose(note, "", style)).map((line) => style.paint("muted", line)),
  ]);
}

/** Numbered from 1, to pick from. */
export function renderWaiting(calls: StoredStop[], style: Style): string {
  const blocks = calls.map(({ time, rule, command }, at) => [
    style.paint("accent", `${at + 1}`.padEnd(4)) + style.paint("muted", printable(`${spanOf(time, time)}, by ${rule}`)),
    ...commandRows(command, style).map((row) => `    ${row}`),
  ]);
  return blocks.flat().join("\n");
}

export function renderAllowed({ rule, command }: StoredStop): string {
  return `${printableLines(`Allowed once, past ${rule}: ${command}`)}\nTell the agent to try it again.`;
}

/** As much of each id as tells it from the others. */
function shortIds(sessions: SessionSummary[]): string[] {
  return sessions.map(({ id, agent }, at) => {
    const others = sessions.filter((_, other) => other !== at);
    if (id === "" || others.some((other) => other.id === id)) return `${agent}:${id}`;
    let length = 8;
    while (length < id.length && others.some((other) => other.id.startsWith(id.slice(0, length)))) length++;
    return id.slice(0, length);
  });
}

export function renderSessionChoices(sessions: SessionSummary[], columns: number): string[] {
  return sessions.map(({ agent, started, calls, text }) =>
    spread(`${agent}, ${spanOf(started, started)}: ${titleOf({ text })}`, count(calls, "call"), columns).join(""),
  );
}

export function renderSessions(sessions: SessionSummary[], style: Style): string {
  const ids = shortIds(sessions).map(printable);
  const indent = " ".repeat(longest(ids) + 2);
  const rows = sessions.flatMap(({ agent, started, ended, prompts, calls, text }, at) => {
    const facts = `${agent}, ${spanOf(started, ended)}: ${count(prompts, "prompt")}, ${count(calls, "call")}`;
    return [
      style.paint("accent", (ids[at] ?? "").padEnd(indent.length)) + style.paint("text", printable(facts)),
      indent + style.paint("muted", head(titleOf({ text }), pageWidth(style) - indent.length)),
    ];
  });
  return rows.length > 0 ? rows.join("\n") : NO_SESSIONS;
}
