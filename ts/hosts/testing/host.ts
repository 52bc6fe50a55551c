/** Stand-ins for pi, for tests that follow a session through several calls. */

import type { Host, Session } from "../../runtime/api.js";
import { tagEntry } from "../../runtime/entries.js";

export interface MockEntry {
  readonly type: "custom";
  readonly customType: string;
  readonly data: unknown;
  /** ISO 8601. */
  readonly timestamp: string;
}

export interface RecordedSessionEntry extends MockEntry {
  readonly id: string;
  readonly parentId: string | null;
}

export interface RecordedExecCall {
  readonly cmd: string;
  readonly args: readonly string[];
  readonly cwd: string;
}

type HostResult = Awaited<ReturnType<Host["exec"]>>;

export interface CreateRecordingHostOptions {
  /** Answers as pi does, with `code` and not `exitCode`. Default: success, with no output. */
  readonly exec?: (cmd: string, args: readonly string[], cwd: string) => HostResult | Promise<HostResult>;
}

export interface RecordingHost extends Host {
  /** Give these to `mockExtensionContext`, and later calls see what earlier ones stored. */
  readonly entries: RecordedSessionEntry[];
  readonly execCalls: RecordedExecCall[];
  readonly appendedEntries: Array<{ type: string; data: unknown }>;
}

export interface PriorEntryOptions {
  /** Default: 0. */
  readonly agentLoopIndex?: number;
  /** Default: the first moment of 2026. */
  readonly timestamp?: string;
}

function secondsIn2026(seconds: number): string {
  return new Date(Date.UTC(2026, 0, 1, 0, 0, seconds)).toISOString();
}

/** An entry as `appendEntry` would have stored it. */
export function priorEntry(customType: string, data?: unknown, options: PriorEntryOptions = {}): MockEntry {
  const { agentLoopIndex = 0, timestamp = secondsIn2026(0) } = options;
  return { type: "custom", customType, data: tagEntry(data, agentLoopIndex), timestamp };
}

/** A host that records each `exec` and each entry. Its entries are one second apart. */
export function createRecordingHost({ exec }: CreateRecordingHostOptions = {}): RecordingHost {
  const host: RecordingHost = {
    entries: [],
    execCalls: [],
    appendedEntries: [],
    async exec(cmd, args, options) {
      const cwd = options?.cwd ?? "/";
      host.execCalls.push({ cmd, args: [...args], cwd });
      return exec ? exec(cmd, args, cwd) : { stdout: "", stderr: "", code: 0, killed: false };
    },
    appendEntry(customType, data) {
      const count = host.appendedEntries.push({ type: customType, data });
      const timestamp = secondsIn2026(count - 1);
      host.entries.push({ type: "custom", customType, data, timestamp, id: `entry-${count}`, parentId: null });
    },
  };
  return host;
}

/**
 * As much of pi's `ExtensionContext` as the guard reads. It sees entries that are added to `entries` later.
 * The type parameter lets a test hold it as pi's own type.
 */
export function mockExtensionContext<Context extends Session = Session>(
  cwd: string,
  entries: readonly MockEntry[] = [],
): Context {
  const session: Session = { cwd, sessionManager: { getEntries: () => entries } };
  return session as Context;
}
