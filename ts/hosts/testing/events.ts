/** Expands the short ways of writing a tool call into pi's events. */

import type { Result, ToolCall } from "../../runtime/api.js";
import type { ToolCallShorthand } from "../../types/index.js";

/** pi's `tool_call` event, which needs no more than `toolName` and `input` here. */
export interface ToolCallEvent extends ToolCall {
  type?: "tool_call";
  toolCallId?: string;
}

/** pi's `tool_result` event. */
export interface FinishedCallEvent extends ToolCall, Result {
  type?: "tool_result";
  toolCallId?: string;
}

export type AnyCall = ToolCallEvent | ToolCallShorthand;

export const DEFAULT_CWD = "/tmp/test";

function callOf(short: ToolCallShorthand): ToolCall {
  if ("command" in short) return { toolName: "bash", input: { command: short.command } };
  if ("write" in short) return { toolName: "write", input: short.write };
  if ("edit" in short) return { toolName: "edit", input: short.edit };
  if ("read" in short) return { toolName: "read", input: short.read };
  if ("tool" in short) return { toolName: short.tool, input: short.input ?? {} };
  throw new TypeError("A tool call needs one of command, write, edit, read, tool and toolName");
}

export function expand(call: AnyCall): { event: ToolCallEvent; cwd: string | undefined } {
  if ("toolName" in call) return { event: call, cwd: undefined };
  return { event: { type: "tool_call", toolCallId: "test-call", ...callOf(call) }, cwd: call.cwd };
}

/** The call in one line, for a failure's message. */
export function summarize({ toolName, input }: ToolCall): string {
  const { command, path } = Object(input);
  return `${toolName} ${JSON.stringify(command ?? path ?? input)}`;
}
