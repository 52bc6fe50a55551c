/** One session's checkpoints: one before each call that may write, and a notice after a call that destroyed work. */

import type { CheckpointSession, CheckpointStore, Secrets, StoreOutcome, Writes } from "../../../index.js";
import { addon } from "../../addon.js";
import { checkpointsDir, homeDir } from "../../config/places.js";
import type { Policy } from "../../config/policy.js";
import { messageOf } from "../../config/values.js";
import type { Host, Session, ToolCall } from "../../runtime/api.js";
import { compiled } from "../../runtime/compiled.js";
import { historyOf } from "../../runtime/history.js";

export interface CheckpointOptions {
  /** The same after a restart, so that the agent's work stays its own. */
  sessionId: string;
  /** For a process that lives as long as the session. Without it, each answer takes a scan. */
  store?: (() => CheckpointStore) | undefined;
  /** Tells the user what could not be saved. */
  tell: (notice: string) => void;
}

/** Marks a session that has been told that the store cannot be written. */
const FAULT_ENTRY = "steering-store-fault";
const MEGABYTE = 1e6;

export function openStore({ watch }: { watch: boolean }): CheckpointStore {
  return new (addon().CheckpointStore)(checkpointsDir(), homeDir(), watch);
}

/** A store that watches the work tree, made on first use. */
export function lastingStore(): () => CheckpointStore {
  let store: CheckpointStore | undefined;
  return () => (store ??= openStore({ watch: true }));
}

function limitsOf({ checkpoints = true }: Policy): object | null {
  if (checkpoints === false) return null;
  const { maxFileMB, maxCheckpointMB, maxStoreMB, maxAgeDays } = checkpoints === true ? {} : checkpoints;
  const sizes = Object.entries({ file: maxFileMB, checkpoint: maxCheckpointMB, store: maxStoreMB });
  const given = sizes.flatMap(([name, size]) => (size === undefined ? [] : [[name, Math.round(size * MEGABYTE)]]));
  return { ...Object.fromEntries(given), ...(maxAgeDays !== undefined && { days: maxAgeDays }) };
}

export function labelOf({ toolName, input }: ToolCall): string {
  const { command, path } = Object(input);
  if (typeof command === "string") return command;
  return typeof path === "string" ? `${toolName} ${path}` : toolName;
}

export class Checkpoints {
  readonly session: CheckpointSession;
  readonly #host: Host;
  readonly #tell: (notice: string) => void;
  /** The calls that got a checkpoint here and have not ended. Unknown if another process may have begun some. */
  readonly #running: Set<string> | undefined;
  #hasToldFault = false;

  constructor({ sessionId, store, tell }: CheckpointOptions, policy: Policy, host: Host) {
    this.session = (store?.() ?? openStore({ watch: false })).session(
      sessionId,
      limitsOf(policy),
      compiled(policy).engine,
    );
    this.#host = host;
    this.#tell = tell;
    this.#running = store && new Set();
  }

  /** `unread` are secrets that are still being read. The label is masked with them before it is stored. */
  async before(callId: string, label: string, writes: Writes, place: Place, unread?: Secrets): Promise<void> {
    const abort = (): void => writes.abort();
    this.#running?.add(callId);
    if (place.signal?.aborted) abort();
    place.signal?.addEventListener("abort", abort);
    const saving = this.session.before(writes, callId, label, place.session.cwd, unread);
    const notices = await this.#noticesOf(saving, place);
    place.signal?.removeEventListener("abort", abort);
    for (const notice of notices) this.#tell(notice);
  }

  /** Gives the notice for the user and the model. `mayWrite` is asked only if the call began in another process. */
  after(callId: string, mayWrite: () => boolean, place: Place): Promise<string[]> | undefined {
    if (!(this.#running?.delete(callId) ?? mayWrite())) return undefined;
    return this.#noticesOf(this.session.after(callId), place);
  }

  /** For a call that will have no result, or with no id for every such call of the session. */
  async abandon(callId?: string): Promise<void> {
    if (callId !== undefined && this.#running?.delete(callId) === false) return;
    // A store that cannot be written is reported by the next checkpoint.
    await this.session.abandon(callId).catch(() => {});
  }

  async #noticesOf(work: Promise<StoreOutcome>, { session, signal }: Place): Promise<string[]> {
    const { notices, fault } = await work.catch((error: unknown) => ({ notices: [], fault: messageOf(error) }));
    if (fault === undefined || signal?.aborted || this.#hasToldFault) return notices;
    this.#hasToldFault = true;
    // A process that lasts can remember this itself, and says it again after a restart.
    if (!this.#running) {
      if (historyOf(session.sessionManager).byType.has(FAULT_ENTRY)) return notices;
      this.#host.appendEntry(FAULT_ENTRY, { version: 1 });
    }
    const store = checkpointsDir();
    this.#tell(`Checkpoints cannot be written to ${store}: ${fault}. The agent goes on, but undo may lack its calls.`);
    return notices;
  }
}

interface Place {
  session: Session;
  signal: AbortSignal | undefined;
}
