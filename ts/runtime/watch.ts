/** What observers are told of a finished call. */

import { addon } from "../addon.js";
import type { ObserverWatch } from "../types/index.js";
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

export function watchMatches(
  watch: ObserverWatch | undefined,
  event: { toolName: string; input: unknown; exitCode?: number },
): boolean {
  const engine = new (addon().Engine)({ observers: [{ watch }] }, []);
  return engine.observersToRun({ tool: event.toolName, input: event.input, cwd: "/" }, event.exitCode).length > 0;
}
