/** The dialog of an `ask` rule. It is loaded on first use. */

import { isAbsolute, relative } from "node:path";
import type { Finding, ToolCall } from "../../runtime/api.js";
import { head } from "../../terminal/columns.js";
import type { Offer, Reply } from "../shared/consent.js";
import type { Answer } from "../shared/decisions.js";
import { fitDialog } from "./dialog.js";
import type { Context } from "./pi.js";

const ALWAYS = "Always allow this command in this project";
const INSTRUCT = "Refuse, and tell the agent…";
const CHOICES: Record<string, Answer> = {
  "Allow once": "allowed-once",
  "Allow this rule for the session": "allowed-for-session",
  [ALWAYS]: "allowed-always",
  Refuse: "refused",
  [INSTRUCT]: "refused",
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
export async function askAbout(
  { toolName, input }: ToolCall,
  finding: Finding,
  ctx: Context,
  offer?: Offer,
): Promise<Reply> {
  const choices = Object.keys(CHOICES).filter((choice) => choice !== ALWAYS || offer?.always);
  const main: unknown = Object(input)[MAIN_FIELDS.get(toolName) ?? ""];
  const call = { lead: "  ", text: typeof main === "string" ? main : JSON.stringify(input ?? {}) };
  // The notes say what is at risk, so a long reason must not push them off the screen.
  const notes = finding.notes?.join("\n") ?? "";
  const reasons = notes ? [{ text: finding.message, isMinor: true }, { text: notes }] : [{ text: finding.message }];
  const matched = { lead: "Matched: ", text: finding.subject };
  const brief = fitDialog([call, ...reasons], ctx, choices.length);
  const isNoted = isAbsolute(matched.text) && notes.includes(relative(ctx.cwd, matched.text) || matched.text);
  const isPlain =
    isNoted || matched.text === call.text || (call.text.includes(matched.text) && brief.includes(matched.text));
  const body = isPlain ? brief : fitDialog([call, matched, ...reasons], ctx, choices.length);
  const options = { signal: ctx.signal, blockedKind: "permission" } as const;
  const choice = await ctx.ui?.select(`Allow this ${head(toolName, 60)} call?\n${body}`, choices, options);
  if (choice === INSTRUCT) {
    return {
      instruction: (await ctx.ui?.input("What should the agent do instead?", undefined, options))?.trim() ?? "",
    };
  }
  return CHOICES[choice ?? ""] ?? "refused";
}
