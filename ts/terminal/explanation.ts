/** Renders a verdict, and the walk behind it, for `check`, `explain` and `/steering explain`. */

import type { ShellSyntaxError, Span, WalkedCommand } from "../../index.js";
import type { Action, Explanation, Finding, Verdict } from "../runtime/api.js";
import { findingsOf } from "../runtime/verdict.js";
import { head, tail, wrap } from "./columns.js";
import { effectLines } from "./effects.js";
import { snippet } from "./snippet.js";
import { lineWidth, type Style, type Tone } from "./style.js";
import { count, paragraphs } from "./text.js";

export const TONES: Record<Action | "allow", Tone> = {
  block: "error",
  ask: "warning",
  warn: "warning",
  allow: "success",
};
const MAX_LISTED_COMMANDS = 40;

export function renderVerdict(verdict: Verdict, style: Style): string {
  const findings = findingsOf(verdict);
  const lines = findings.flatMap((finding) => findingLines(finding, style));
  if (findings.length === 0) lines.push(allowed(style));
  return [...lines, ...overrideLines(verdict, style)].join("\n");
}

export function renderExplanation({ command: source, cwd, verdict, walk, effects }: Explanation, style: Style): string {
  const findings = findingsOf(verdict);
  const { commands = [], syntaxErrors = [] } = walk ?? {};
  const culprits = new Map(findings.map((finding) => [finding, culprit(commands, finding)]));
  const sections = findings.map((finding) => explainFinding(source, finding, culprits.get(finding), style));
  if (findings.length === 0) sections.push([allowed(style)]);
  sections.push(overrideLines(verdict, style));
  // The parser resumes after an error, so those that follow it are mostly echoes.
  if (syntaxErrors[0]) sections.push(explainSyntaxError(source, syntaxErrors[0], style));
  if (walk) sections.push(commandList(source, commands, culprits, style));
  if (effects && commands.length > 0) sections.push(effectLines(effects, cwd, style));
  return paragraphs(sections);
}

function allowed({ paint }: Style): string {
  return paint("success", "allow");
}

function headline(title: string, tone: Tone, message: string, { columns, paint }: Style): string[] {
  const [first = "", ...rest] = wrap(`${title}: ${message}`, (columns ?? Number.POSITIVE_INFINITY) - 2);
  return [
    paint(tone, title) + paint("text", first.slice(title.length)),
    ...rest.map((line) => line && `  ${paint("text", line)}`),
  ];
}

function findingLines({ action, message, notes = [] }: Finding, style: Style): string[] {
  return headline(action, TONES[action], [message, ...notes].join("\n"), style);
}

function overrideLines({ overrides }: Verdict, style: Style): string[] {
  return overrides.flatMap(({ rule, reason }) => headline("overridden", "warning", `${rule}: ${reason}`, style));
}

function explainSyntaxError(source: string, error: ShellSyntaxError, style: Style): string[] {
  const lines = headline("syntax error", "warning", error.message, style);
  return [...lines, ...snippet(source, { ...error, tone: "warning" }, style)];
}

function explainFinding(source: string, finding: Finding, command: WalkedCommand | undefined, style: Style): string[] {
  const { subject, action } = finding;
  if (!finding.span) return findingLines(finding, style);
  const span = command ? narrowed(source, command) : finding.span;
  const isAsWritten = subject === "" || source.slice(span.start, span.end) === subject;
  const verb = subject === command?.text ? "runs as" : "matched";
  const label = isAsWritten ? undefined : `${verb}: ${subject}`;
  return [...findingLines(finding, style), ...snippet(source, { ...span, tone: TONES[action], label }, style)];
}

/**
 * A script that is put together at run time, as in `sh -c "a && git push $flag"`, has no offsets of its own, so its
 * commands have the wrapper's span. Where a command's first words stand there just once, that is the place to point at.
 */
function narrowed(source: string, { start, end, text, wrappers }: WalkedCommand): Span {
  const written = source.slice(start, end);
  const opening = text.split(" ", 2).join(" ");
  const at = written.indexOf(opening);
  if (wrappers.length === 0 || at <= 0 || at !== written.lastIndexOf(opening)) return { start, end };
  const [own = ""] = written.slice(at).split(/[;&|\n]|["']$/, 1);
  return { start: start + at, end: start + at + own.length };
}

/** A wrapper and its inner command can share a span, and so can a loop's rounds, so the text decides where it can. */
function culprit(commands: WalkedCommand[], { span, subject, notes }: Finding): WalkedCommand | undefined {
  const there = commands.filter(({ start, end }) => start === span?.start && end === span?.end);
  // All the commands of a script share the span of the one that runs it, and the trail tells them apart.
  const noted = there.filter(({ script }) => script && notes?.[0]?.includes(`${script.trail.join(" > ")},`));
  const likely = noted.length > 0 ? noted : there;
  return likely.find(({ text }) => text === subject) ?? likely.at(-1);
}

function commandList(
  source: string,
  commands: WalkedCommand[],
  culprits: Map<Finding, WalkedCommand | undefined>,
  style: Style,
): string[] {
  const { paint } = style;
  if (commands.length === 0) return ["It runs no command."];
  const digits = String(commands.length).length;
  const indent = " ".repeat(digits + 4);
  const room = lineWidth(style) - indent.length;
  const lines = [`It may run ${count(commands.length, "command")}:`];
  let listed = 0;
  for (const [index, command] of commands.entries()) {
    const fired = [...culprits.keys()].filter((finding) => culprits.get(finding) === command);
    if (index >= MAX_LISTED_COMMANDS && fired.length === 0) continue;
    listed++;
    const number = paint("accent", String(index + 1).padStart(digits));
    lines.push(`  ${number}  ${paint("text", head(commandLine(source, command), room))}`);
    for (const fact of facts(command, room)) lines.push(indent + paint("muted", fact));
    for (const { action, rule, source } of fired)
      lines.push(indent + paint(TONES[action], `${action}: ${rule}@${source}`));
  }
  if (listed < commands.length) lines.push(`${indent}and ${commands.length - listed} more`);
  return lines;
}

/** Words with spaces are quoted, so that their ends can be seen. Assignments have no words, and show as written. */
function commandLine(source: string, { program, args, redirects, start, end, script }: WalkedCommand): string {
  if (program === "") return script?.line ?? source.slice(start, end);
  const quoted = (word: string): string => {
    if (/^\S+$/.test(word)) return word;
    return /[$`']/.test(word) ? `"${word}"` : `'${word}'`;
  };
  const targets = redirects.map(({ op, target }) => op + (target === "" ? "…" : quoted(target)));
  return [...[program, ...args].map(quoted), ...targets].join(" ");
}

function facts({ cwd, wrappers, opaque, unread, script }: WalkedCommand, room: number): string[] {
  const lines: string[] = [];
  if (script) {
    lines.push(`from ${tail(script.trail.join(" > "), room - 5)}`);
    if (script.realm !== "local") lines.push(script.realm === "remote" ? "on another machine" : "in a container");
  }
  for (const [index, dir] of cwd.entries()) {
    lines.push(`${index === 0 ? "in" : "or"} ${tail(dir ?? "an unknown directory", room - 3)}`);
  }
  if (wrappers.length > 0 && !script) lines.push(`via ${tail(wrappers.join(" > "), room - 4)}`);
  if (unread) lines.push(...wrap(`runs a script that the guard cannot read: ${unread}`, room));
  else if (opaque) lines.push("runs text that the guard cannot read");
  return lines;
}
