/** Keeps masking from doing harm: a model that has read `[secret:KEY]` may write it back in the place of the value. */

import { statSync } from "node:fs";
import { readTextFileIfPresent } from "../../config/files.js";
import { isRecord } from "../../config/values.js";
import type { Finding, ToolCall } from "../../runtime/api.js";
import { filesOf, READ_ONLY_TOOLS } from "../../runtime/tools.js";

const MARK_START = "[secret:";
/** A tool that we do not know is taken to write a file if it has such a field. */
const PATH_FIELD = /path|file/i;
const MAX_FILE_BYTES = 16 << 20;

/** The text that a call may put into a file, if that has anything like a mark in it. */
export function markedText({ toolName, input }: ToolCall): string | undefined {
  if (READ_ONLY_TOOLS.has(toolName) || !isRecord(input)) return undefined;
  const isShell = toolName === "bash" || toolName === "powershell";
  if (!isShell && !Object.keys(input).some((key) => PATH_FIELD.test(key))) return undefined;
  const text = JSON.stringify(input, (key, value) => (key === "oldText" ? undefined : value));
  return text.includes(MARK_START) ? text : undefined;
}

/** A file that has the mark already, such as a note on masking, loses no value by keeping it. */
export function isInFileAlready(mark: string, call: ToolCall, cwd: string): boolean {
  return filesOf(call, cwd).some((file) => {
    try {
      return statSync(file).size < MAX_FILE_BYTES && readTextFileIfPresent(file)?.includes(mark);
    } catch {
      return false;
    }
  });
}

export const MARK_RULE = { rule: "masking", source: "secrets" } as const;

export function markFinding(mark: string): Finding {
  const message =
    `[steering:masking@secrets] This would write ${mark} into a file. That mark only hides a value from you, and ` +
    "would take the real value's place. Edit the lines around it, copy the value with a command such as `grep` or " +
    "`sed`, or have the code read it by its key.\nNothing in this call was run.";
  return { ...MARK_RULE, action: "block", message, subject: mark };
}
