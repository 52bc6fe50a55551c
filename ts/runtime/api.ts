/** What the extension, the CLI, the testing kit and the durable adapter hand to the runtime, and what they get back. */

import type { CheckpointSession, Writes } from "../../index.js";

export type Action = "block" | "ask" | "warn";

/** The part of pi's `ExtensionAPI` that users' callbacks reach. */
export interface Host {
  exec(
    command: string,
    args: string[],
    options?: { cwd?: string; timeout?: number; signal?: AbortSignal },
  ): Promise<{ stdout: string; stderr: string; code: number; killed: boolean }>;
  appendEntry(customType: string, data?: unknown): void;
}

export interface StoredEntry {
  type: string;
  id?: string;
  parentId?: string | null;
  timestamp?: string;
  customType?: string;
  data?: unknown;
}

/** With `getLeafId` and `getEntry`, only the current branch counts. The history index is kept per log object. */
export interface SessionLog {
  getEntries(): readonly StoredEntry[];
  getLeafId?(): string | null;
  getEntry?(id: string): StoredEntry | undefined;
}

/** The part of pi's `ExtensionContext` that the runtime reads. */
export interface Session {
  cwd: string;
  sessionManager: SessionLog;
}

export interface ToolCall {
  toolName: string;
  input: unknown;
  /** From another agent's file tool, which does not read a path as pi does, and may remove or move the file. */
  file?: { path: string; kind?: "delete" | "move" };
  /** The calls that this one stands for, as a patch does. Each is judged and observed, and one block stops them all. */
  parts?: readonly ToolCall[];
}

/** A finished call as pi reports it. The exit code comes from `structuredContent`, then `details`, then `isError`. */
export interface ToolResult extends ToolCall {
  content?: unknown;
  details?: unknown;
  structuredContent?: unknown;
  isError?: boolean;
}

/** A rule that fired. The engine's own refusal is rule `engine` from source `internal`. */
export interface Finding {
  rule: string;
  source: string;
  action: Action;
  /** The tag, the reason and the override hint. */
  message: string;
  /** Why the rule fired, where that is not obvious. */
  notes?: string[];
  /** The whole text for the model, where there is more to say than `message`. */
  report?: string;
  /** The offending command's text, or the offending path or field value. */
  subject: string;
  /** For bash, where the offending command stands in the input, in UTF-16 offsets. */
  span?: { start: number; end: number };
}

export interface Question extends Finding {
  /** For the user: what is at stake, in a sentence. */
  risk: string;
  /** For the user: what would be lost, whether undo could bring it back, and what else the guard saw. */
  facts: string[];
  /** What a standing approval would be for, starting with a line for the user. Absent when that is not fully known. */
  target?: string[] | undefined;
}

/** What the user lets past the rule: the whole call, only the question's target, or nothing. */
export type Consented = "call" | "target" | "no";

export interface Decision {
  /** Set when the call must not run. Its action is `ask` when a question was refused or could not be put. */
  block?: Finding;
  /** Empty when the call is blocked. */
  warnings: Finding[];
  /** The runtime has already stored their audit entries. */
  overrides: { rule: string; reason: string }[];
}

export interface CallOptions {
  /** The current agent loop. */
  loop: number;
  /** pi's `shellCommandPrefix`, walked first for its state. */
  prefix?: string | undefined;
}

export interface ObserveOptions extends CallOptions {
  /** Store why a watched command led to no event, so that a later block can say so. */
  keepsUnproved?: boolean;
}

export interface JudgeOptions extends CallOptions {
  /** Puts an `ask` rule to the user, once no rule blocks. Without it, an ask blocks. */
  ask?: ((question: Question) => Consented | Promise<Consented>) | undefined;
  /** The names of rules that the user has let this call past. */
  passed?: readonly string[] | undefined;
  /** Masks secret values in an entry that the runtime is about to store. */
  redact?: (<Data>(data: Data) => Promise<Data>) | undefined;
  /** Other calls that may run at the same time. Only read when a rule looks at history. */
  pending?: (() => readonly ToolCall[]) | undefined;
  /** Ends the work on the disk, and the call is then blocked. */
  signal?: AbortSignal | undefined;
  /** Judge by the rule of this name alone. */
  only?: string | undefined;
}

export interface Effect {
  kind: string;
  /** In a few words, from the session's directory. */
  target: string;
  certainty: "sure" | "possible";
  realm: "local" | "remote" | "container";
  /** The absolute paths that it would touch on this disk. */
  paths: string[];
  /** Why there may be more of them. */
  cutShort: string | null;
  /** Where its command stands in the input, in UTF-16 offsets. */
  span: { start: number; end: number } | null;
}

export interface CallEffects {
  effects: Effect[];
  /** The call does nothing else to files. */
  complete: boolean;
}

export interface Runtime {
  /** Rejects if the call is past a limit. */
  effects(call: ToolCall, session: Session, options: CallOptions): Promise<CallEffects>;
  /** Never throws or rejects: a failure is a block. Synchronous `undefined` when no rule comes near the call. */
  judge(call: ToolCall, session: Session, options: JudgeOptions): undefined | Promise<Decision>;
  /** From now on, the session says which work is the agent's own. */
  join(session: CheckpointSession): void;
  /** What the parts of one call would do. Null if they are known to be read-only. Never throws. */
  writes(parts: readonly ToolCall[], session: Session, options: CallOptions): Writes | null;
  /** The events that a call may lead to, however it ends. */
  possibleEvents(call: ToolCall, session: Session, options: CallOptions): string[];
  /** Notes the files before a call whose event a rule ties to them. Never rejects. */
  begin(call: ToolCall, session: Session, options: CallOptions): Promise<void> | undefined;
  /** Runs the observers that a finished call proves. Never rejects. */
  observe(result: ToolResult, session: Session, options: ObserveOptions): Promise<void>;
}
