/** pi's tools, whose names and shapes rules use on every host, in the engine's neutral terms. */

import { resolve } from "node:path";
import type { NeutralCall } from "../../index.js";
import type { ToolCall } from "./api.js";
import type { ToolNamer } from "./tool-names.js";
import { pathThatIsFound, readingsOf, withHome } from "./tool-paths.js";

export const SHELL_TOOL = "bash";

/** What each file tool does to its `path`. */
const FILE_TOOLS = new Map([
  ["read", "print"],
  ["grep", "print"],
  ["write", "overwrite"],
  ["edit", "edit"],
]);

export const READ_ONLY_TOOLS: ReadonlySet<string> = new Set(["read", "grep", "find", "ls"]);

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

type FileOperation = NonNullable<NeutralCall["files"]>[number];

function fileOperations({ toolName, input, file }: ToolCall, cwd: string): FileOperation[] | undefined {
  const kind = FILE_TOOLS.get(toolName);
  if (kind === undefined) return undefined;
  const { path: written, glob } = Object(input);
  const readings = file ? [withHome(file.path)] : readingsOf(typeof written === "string" ? written : ".", cwd);
  const found = file || toolName === "write" ? [] : readings.map((path) => pathThatIsFound(path, cwd));
  const paths = [...new Set([...readings, ...found])];
  if (toolName !== "grep") return paths.map((path) => ({ kind: file?.kind ?? kind, path }));
  // pi drops a leading `./`, with which ripgrep would match nothing.
  const search = typeof glob === "string" && glob !== "" ? [glob.replace(/^(!?)(\.\/)+/, "$1")] : [];
  return paths.map((path) => ({ kind, path, search }));
}

/** The files that a call of a file tool may mean. */
export function filesOf(call: ToolCall, cwd: string): string[] {
  return (fileOperations(call, cwd) ?? []).map(({ path }) => resolve(cwd, path));
}

export function neutralCall(call: ToolCall, cwd: string, nameOf: ToolNamer): NeutralCall {
  const tool = nameOf(call.toolName);
  if (tool === SHELL_TOOL) return { tool, input: call.input, command: commandOf(call), hasTimeout: hasTimeout(call) };
  if (tool === "powershell" && typeof Object(call.input).command === "string") {
    return { tool, input: call.input, command: commandOf(call), isPowershell: true, hasTimeout: hasTimeout(call) };
  }
  const files = fileOperations(call, cwd);
  if (files === undefined) return { tool, input: call.input };
  const input: Record<string, unknown> = Object(call.input);
  return { tool, input: tool === "edit" ? { ...input, content: newText(input) } : input, files };
}

/** Observers see the input as it is, also that of a call which is too malformed to run. */
export function watchedCall({ toolName, input }: ToolCall, nameOf: ToolNamer): NeutralCall {
  const { command } = Object(input);
  return {
    tool: nameOf(toolName),
    input,
    ...(toolName === SHELL_TOOL && typeof command === "string" && { command }),
  };
}
