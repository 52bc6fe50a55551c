/** The dialog of an `ask` rule. It is loaded on first use, to keep the width tables out of pi's start. */

import type { Answer } from "../host/decisions.js";
import type { Finding, ToolCall } from "../runtime/api.js";
import { head } from "../terminal/columns.js";
import { count, printableLines } from "../terminal/text.js";
import type { Context } from "./pi.js";

const CHOICES: Record<string, Answer> = {
  "Allow once": "allowed-once",
  "Allow this rule for the session": "allowed-for-session",
  Refuse: "refused",
};
/** With these, the dialog fits a terminal of 24 rows unless its lines are very long. */
const MAX_QUOTED_LINES = 5;
const MAX_QUOTED_COLUMNS = 300;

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
