/** The notices and dialogs that the extension puts before the user. */

import type { Answer } from "../host/decisions.js";
import type { Finding, ToolCall } from "../runtime/api.js";
import { PLAIN, type Style } from "../terminal/style.js";
import { count, head, printableLines } from "../terminal/text.js";
import type { Context } from "./pi.js";

const CHOICES: Record<string, Answer> = {
  "Allow once": "allowed-once",
  "Allow this rule for the session": "allowed-for-session",
  Refuse: "refused",
};
/** With these, the dialog fits a terminal of 24 rows unless its lines are very long. */
const MAX_QUOTED_LINES = 5;
const MAX_QUOTED_COLUMNS = 300;
/** pi pads its messages by a column on each side. */
const PADDING = 2;

export function userInterface(ctx: Context): Context["ui"] {
  return ctx.hasUI ? ctx.ui : undefined;
}

/** With no UI the notice goes to standard error, since standard output belongs to pi's protocol. */
export function notify(ctx: Context, message: string, level: "warning" | "error"): void {
  const ui = userInterface(ctx);
  if (ui) ui.notify(printableLines(message), level);
  else console.warn(`[pi-steering] ${printableLines(message)}`);
}

export function styleIn({ mode, ui }: Context): Style {
  if (mode !== "tui" || !ui) return PLAIN;
  return { columns: process.stdout.columns - PADDING, paint: (tone, text) => ui.theme.fg(tone, text) };
}

/** A dismissed dialog, or an aborted run, refuses. */
export async function askAbout(call: ToolCall, finding: Finding, ctx: Context): Promise<Answer> {
  const { command } = Object(call.input);
  const whole = call.toolName === "bash" && typeof command === "string" ? command : finding.subject;
  const shown = quote(whole);
  const subject = quote(finding.subject);
  const matched = shown.includes(subject.trim()) ? [] : [`The rule matched:\n${subject}`];
  const title = [`Allow this ${head(call.toolName, 60)} call?\n${shown}`, ...matched, printableLines(finding.message)];
  const choice = await ctx.ui?.select(title.join("\n\n"), Object.keys(CHOICES), {
    signal: ctx.signal,
    blockedKind: "permission",
  });
  return CHOICES[choice ?? ""] ?? "refused";
}

function quote(text: string): string {
  const lines = text.trim().split(/\r?\n/);
  const shown = lines.slice(0, MAX_QUOTED_LINES).map((line) => `  ${head(line, MAX_QUOTED_COLUMNS)}`);
  if (lines.length > shown.length) shown.push(`  … and ${count(lines.length - shown.length, "more line")}`);
  return shown.join("\n");
}
