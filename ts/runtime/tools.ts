/** pi's tools, whose names and shapes rules use on every host, in the engine's neutral terms. */

import { fileURLToPath } from "node:url";
import type { NeutralCall } from "../../index.js";
import { homeDir } from "../config/places.js";
import type { ToolCall } from "./api.js";

export const SHELL_TOOL = "bash";

/** What each file tool does to its `path`. */
const FILE_TOOLS = new Map([
  ["read", "print"],
  ["grep", "print"],
  ["write", "overwrite"],
  ["edit", "edit"],
]);

export const READ_ONLY_TOOLS: ReadonlySet<string> = new Set(["read", "grep", "find", "ls"]);

const ODD_SPACES = /[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g;

/** pi drops a leading `@`, and reads `~` and `file://`. */
function cleanedPath(written: string): string {
  const path = written.replace(/^@/, "").replace(ODD_SPACES, " ");
  return path.startsWith("file://") ? fileURLToPath(path) : path.replace(/^~(?=$|\/)/, homeDir);
}

/** pi names an MCP tool with `_` for each character that is not a letter or a digit, which a config need not do. */
export function toolNameAsCalled(written: string): string {
  return written.startsWith("mcp__") ? written.replace(/[^A-Za-z0-9]/g, "_") : written;
}

export function commandOf({ input }: ToolCall): string {
  const command = (input as { command?: unknown } | null | undefined)?.command;
  if (typeof command !== "string") throw new TypeError("its `command` is not a string");
  return command;
}

export function hasTimeout({ input }: ToolCall): boolean {
  const { timeout } = input as { timeout?: unknown };
  return typeof timeout === "number" && timeout > 0;
}

/** All that an edit puts into its file. */
function newText(input: Record<string, unknown>): string {
  const edits: unknown[] = Array.isArray(input.edits) ? input.edits : [input];
  return edits.flatMap((edit) => (typeof Object(edit).newText === "string" ? Object(edit).newText : [])).join("\n");
}

export function neutralCall(call: ToolCall): NeutralCall {
  const tool = toolNameAsCalled(call.toolName);
  if (tool === SHELL_TOOL) return { tool, input: call.input, command: commandOf(call), hasTimeout: hasTimeout(call) };
  const kind = FILE_TOOLS.get(tool);
  if (kind === undefined) return { tool, input: call.input };
  const input: Record<string, unknown> = Object(call.input);
  const { path, glob } = input;
  const search = tool === "grep" ? { search: typeof glob === "string" && glob !== "" ? [glob] : [] } : {};
  const files = [{ kind, path: cleanedPath(typeof path === "string" ? path : "."), ...search }];
  return { tool, input: tool === "edit" ? { ...input, content: newText(input) } : input, files };
}

/** Observers see the input as it is, also that of a call which is too malformed to run. */
export function watchedCall({ toolName, input }: ToolCall): NeutralCall {
  const { command } = Object(input);
  return {
    tool: toolNameAsCalled(toolName),
    input,
    ...(toolName === SHELL_TOOL && typeof command === "string" && { command }),
  };
}
