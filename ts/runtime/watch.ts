/** What observers are told of a finished call. */

import type { ToolResultEvent } from "../types/index.js";
import type { Result, ToolCall } from "./api.js";

/** For the engine: the call failed, but may have been cut off anywhere, as by a timeout. */
const INTERRUPTED = -1;

function numberAt(holder: unknown, key: string): number | undefined {
  const value: unknown = Object(holder)[key];
  return typeof value === "number" ? value : undefined;
}

export function exitCodeOf(call: ToolCall | undefined, result: Result): number | undefined {
  if (call?.toolName !== "bash" && call?.toolName !== "powershell") return undefined;
  const given = numberAt(result.structuredContent, "exit_code") ?? numberAt(result.details, "exitCode");
  if (given !== undefined || result.isError === undefined) return given;
  return result.isError ? INTERRUPTED : 0;
}

export function resultEvent(call: ToolCall, result: Result): ToolResultEvent {
  const event = { toolName: call.toolName, input: call.input, output: result.content };
  const code = exitCodeOf(call, result);
  return code === undefined ? event : { ...event, exitCode: code === INTERRUPTED ? 1 : code };
}
