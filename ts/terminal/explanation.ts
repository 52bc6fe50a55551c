/** Renders a verdict, and the walk behind it, for `check`, `explain` and `/steering explain`. */

import type { Walked, WalkedCommand } from "../../index.js";
import type { Verdict } from "../host/dry-run.js";
import type { Finding } from "../runtime/api.js";
import { snippet } from "./snippet.js";
import { lineWidth, type Style, type Tone } from "./style.js";
import { count, head, printable, tail, wrap } from "./text.js";

export const TONES: Record<Verdict["verdict"], Tone> = {
  block: "error",
  ask: "warning",
  warn: "warning",
  allow: "success",
};
const MAX_LISTED_COMMANDS = 40;
const MAX_SYNTAX_ERRORS = 3;

export function renderVerdict({ findings, overrides }: Verdict, style: Style): string {
  const lines = findings.flatMap((finding) => findingLines(finding, style));
  return [...(findings.length > 0 ? lines : [allowed(style)]), ...overrideLines(overrides, style)].join("\n");
}

export function renderExplanation(source: string, verdict: Verdict, walk: Walked | undefined, style: Style): string {
  const { findings, overrides } = verdict;
  const sections = [
    ...(findings.length > 0 ? findings.map((finding) => explainFinding(source, finding, style)) : [[allowed(style)]]),
    overrideLines(overrides, style),
    ...(walk?.syntaxErrors ?? [])
      .slice(0, MAX_SYNTAX_ERRORS)
      .map((error) => [
        ...headline("syntax error", "warning", error.message, style),
        ...snippet(source, { ...error, tone: "warning" }, style),
      ]),
    walk ? commandList(walk.commands, findings, style) : [],
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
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

function findingLines({ action, message }: Finding, style: Style): string[] {
  return headline(action, TONES[action], message, style);
}

function overrideLines(overrides: Verdict["overrides"], style: Style): string[] {
  return overrides.flatMap(({ rule, reason }) => headline("overridden", "warning", `${rule}: ${reason}`, style));
}

function explainFinding(source: string, finding: Finding, style: Style): string[] {
  const { span, subject, action } = finding;
  if (!span) return findingLines(finding, style);
  const isAsWritten = subject === "" || source.slice(span.start, span.end) === subject;
  const mark = { ...span, tone: TONES[action], label: isAsWritten ? undefined : `seen as: ${subject}` };
  return [...findingLines(finding, style), ...snippet(source, mark, style)];
}

/** A wrapper and its inner command can share a span, and so can a loop's rounds, so the text decides where it can. */
function culprit(commands: WalkedCommand[], { span, subject }: Finding): WalkedCommand | undefined {
  const there = commands.filter(({ start, end }) => start === span?.start && end === span?.end);
  return there.find(({ text }) => text === subject) ?? there.at(-1);
}

function commandList(commands: WalkedCommand[], findings: Finding[], style: Style): string[] {
  const { paint } = style;
  if (commands.length === 0) return ["It runs no command."];
  const culprits = findings.map((finding) => culprit(commands, finding));
  const digits = String(commands.length).length;
  const indent = " ".repeat(digits + 4);
  const room = lineWidth(style) - indent.length;
  const lines = [`It may run ${count(commands.length, "command")}:`];
  let listed = 0;
  for (const [index, command] of commands.entries()) {
    const fired = findings.filter((_, at) => culprits[at] === command);
    if (index >= MAX_LISTED_COMMANDS && fired.length === 0) continue;
    listed++;
    lines.push(
      `  ${paint("accent", String(index + 1).padStart(digits))}  ${paint("text", head(commandLine(command), room))}`,
      ...facts(command, room).map((fact) => indent + paint("muted", fact)),
      ...fired.map(
        ({ action, rule, source }) => indent + paint(TONES[action], `${action}: ${printable(`${rule}@${source}`)}`),
      ),
    );
  }
  if (listed < commands.length) lines.push(`${indent}and ${commands.length - listed} more`);
  return lines;
}

/** Words with spaces are quoted, so that their ends can be seen. */
function commandLine({ program, args, redirects, text }: WalkedCommand): string {
  const quoted = (word: string): string => (word === "" || /^[^$`]*\s/.test(word) ? `'${word}'` : word);
  const words = program === "" ? [text] : [program, ...args].map(quoted);
  return [...words, ...redirects.map(({ op, target }) => `${op} ${quoted(target)}`)].join(" ").trim();
}

function facts({ cwd, wrappers, opaque }: WalkedCommand, room: number): string[] {
  return [
    ...cwd.map((dir, index) => `${index === 0 ? "in" : "or"} ${tail(dir ?? "an unknown directory", room - 3)}`),
    ...(wrappers.length > 0 ? [`via ${tail(wrappers.join(" > "), room - 4)}`] : []),
    ...(opaque ? ["runs text that the guard cannot read"] : []),
  ];
}
