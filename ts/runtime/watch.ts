/** What observers are told of a finished call. */

import type { ToolResult } from "./api.js";

/** For the engine: the call failed, but may have been cut off anywhere, as by a timeout. */
export const INTERRUPTED = -1;

function numberAt(holder: unknown, key: string): number | undefined {
  const value = (holder as Record<string, unknown> | null | undefined)?.[key];
  return typeof value === "number" ? value : undefined;
}

export function exitCodeOf(result: ToolResult): number | undefined {
  if (result.toolName !== "bash") return undefined;
  const implied = result.isError === undefined ? undefined : result.isError ? INTERRUPTED : 0;
  return numberAt(result.structuredContent, "exit_code") ?? numberAt(result.details, "exitCode") ?? implied;
}
