/** The dialog of an `ask` rule. It is loaded on first use. */

import type { Finding, ToolCall } from "../../runtime/api.js";
import { head } from "../../terminal/columns.js";
import type { Answer } from "../shared/decisions.js";
import { fitDialog } from "./dialog.js";
import type { Context } from "./pi.js";

const CHOICES: Record<string, Answer> = {
  "Allow once": "allowed-once",
  "Allow this rule for the session": "allowed-for-session",
  Refuse: "refused",
};
/** The field that says what a call of pi's own tools is about. Any other tool's whole input is shown. */
const MAIN_FIELDS = new Map([
  ["bash", "command"],
  ["powershell", "command"],
  ["read", "path"],
  ["write", "path"],
  ["edit", "path"],
]);

/** A dismissed dialog, or an aborted run, refuses. */
export async function askAbout({ toolName, input }: ToolCall, finding: Finding, ctx: Context): Promise<Answer> {
  const main: unknown = Object(input)[MAIN_FIELDS.get(toolName) ?? ""];
  const call = { lead: "  ", text: typeof main === "string" ? main : JSON.stringify(input ?? {}) };
  const reason = { text: finding.message };
  const matched = { lead: "Matched: ", text: finding.subject };
  const brief = fitDialog([call, reason], ctx);
  const isPlain = matched.text === call.text || (call.text.includes(matched.text) && brief.includes(matched.text));
  const body = isPlain ? brief : fitDialog([call, matched, reason], ctx);
  const choice = await ctx.ui?.select(`Allow this ${head(toolName, 60)} call?\n${body}`, Object.keys(CHOICES), {
    signal: ctx.signal,
    blockedKind: "permission",
  });
  return CHOICES[choice ?? ""] ?? "refused";
}
