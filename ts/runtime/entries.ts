/** The stored form of the entries that rules and observers append. */

import type { StoredEntry } from "./api.js";

export const AGENT_LOOP_INDEX_KEY = "_agentLoopIndex";

function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

export function tagEntry(data: unknown, loop: number): Record<string, unknown> {
  return { ...(isPlainObject(data) ? data : { value: data }), [AGENT_LOOP_INDEX_KEY]: loop };
}

export function readEntry(entry: StoredEntry): { data: unknown; timestamp: number } {
  return { data: entry.data, timestamp: Date.parse(entry.timestamp ?? "") || 0 };
}

export function loopOf(entry: StoredEntry): number | undefined {
  const loop = (entry.data as Record<string, unknown> | null | undefined)?.[AGENT_LOOP_INDEX_KEY];
  return Number.isSafeInteger(loop) ? (loop as number) : undefined;
}
