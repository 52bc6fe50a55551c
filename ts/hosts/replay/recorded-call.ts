/** A session holds a call as the model wrote it. The guard sees it after pi has mended or refused it. */

import type { ToolCall } from "../../runtime/api.js";

/** Gives nothing for a bash call with no command, which pi refuses before any rule is tried. */
export function recordedCall({ name, arguments: written }: Record<string, unknown>): ToolCall | undefined {
  const toolName = String(name);
  const input = Object(written);
  if (toolName === "bash" && typeof input.command !== "string") return undefined;
  return { toolName, input: toolName === "edit" ? { ...input, edits: editsOf(input) } : input };
}

/** Models give a list, one edit, either of those as JSON text, or the two texts beside the path, as old versions did. */
function editsOf({ edits = [], oldText, newText }: Record<string, unknown>): unknown[] {
  const given = [typeof edits === "string" ? parsed(edits) : edits].flat();
  return typeof newText === "string" ? [...given, { oldText, newText }] : given;
}

function parsed(edits: string): unknown {
  try {
    return JSON.parse(edits);
  } catch {
    return [];
  }
}
