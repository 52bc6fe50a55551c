/**
 * Feeds one recorded session to today's rules. History is rebuilt by today's observers from the results that were
 * really recorded, so a call that would now be blocked still counts as having run.
 */

import { isAbsolute, relative } from "node:path";
import type { Policy } from "../../config/policy.js";
import type { Host, Session, ToolCall, Verdict } from "../../runtime/api.js";
import { AGENT_LOOP_INDEX_KEY } from "../../runtime/entries.js";
import { Guard } from "../../runtime/guard.js";
import { ALLOWED } from "../../runtime/verdict.js";
import { MemoryLog } from "../shared/memory-log.js";
import { recordedCall } from "./recorded-call.js";

export interface ReplayedCall {
  verdict: Verdict;
  id: string;
  tool: string;
  /** Of a shell call. */
  command: string | undefined;
  timestamp: string;
  /** A rule wanted to run a program and was not allowed to, so the verdict is a guess. */
  neededExec: boolean;
}

export interface ReplayOptions {
  policy: Policy;
  /** Absent unless the user lets the rules run programs. */
  exec: Host["exec"] | undefined;
  only: string | undefined;
}

/** Where a branch stands after one of its entries. */
interface Position {
  leafId: string | null;
  loop: number;
  /** The calls of the latest assistant message, by id. Each is dropped at its result, or all inputs would pile up. */
  calls: Map<string, ToolCall>;
}

type Fields = Record<string, unknown>;

const EXIT_STATUS = /Command exited with code (\d+)\s*(?:$|\[steering:)/;

export class Replayer {
  readonly #guard: Guard;
  readonly #session: Session;
  readonly #only: string | undefined;
  readonly #log = new MemoryLog();
  readonly #positions = new Map<unknown, Position>();
  #position: Position = { leafId: null, loop: 0, calls: new Map() };
  #timestamp = "";
  #execRefusals = 0;

  constructor(cwd: string, { policy, exec, only }: ReplayOptions) {
    const refuse: Host["exec"] = async () => {
      this.#execRefusals++;
      return { stdout: "", stderr: "pi-steering replay runs no programs without --exec", code: 127, killed: false };
    };
    this.#only = only;
    this.#session = { cwd, sessionManager: this.#log };
    const appendEntry: Host["appendEntry"] = (type, data) => this.#log.append(type, data, this.#timestamp);
    this.#guard = new Guard({ policy: movedTo(cwd, policy), host: { exec: exec ?? refuse, appendEntry } });
  }

  /** Takes the session's next entry, and gives the verdict on each tool call in it. */
  async feed(entry: Fields): Promise<ReplayedCall[]> {
    // After a damaged line the parent is unknown, and the entry before it is the best guess.
    this.#position = this.#positions.get(entry.parentId) ?? this.#position;
    if (entry.parentId === null) this.#position = { leafId: null, loop: 0, calls: new Map() };
    this.#log.leafId = this.#position.leafId;
    if (typeof entry.timestamp === "string") this.#timestamp = entry.timestamp;
    const calls = await this.#apply(entry);
    if (this.#log.leafId !== this.#position.leafId) this.#position = { ...this.#position, leafId: this.#log.leafId };
    if (entry.id !== undefined) this.#positions.set(entry.id, this.#position);
    return calls;
  }

  async #apply({ type, customType, data, message }: Fields): Promise<ReplayedCall[]> {
    // Other extensions' entries stay, since a rule may wait for one. The old rules' entries are made anew.
    if (type === "custom" && typeof customType === "string" && !(AGENT_LOOP_INDEX_KEY in Object(data))) {
      this.#log.append(customType, data, this.#timestamp);
    }
    const fields: Fields = type === "message" ? Object(message) : {};
    if (fields.role === "user") this.#position = { ...this.#position, loop: this.#position.loop + 1 };
    if (fields.role === "assistant") return this.#assistant(fields);
    return fields.role === "toolResult" ? this.#result(fields) : [];
  }

  async #assistant({ content, stopReason }: Fields): Promise<ReplayedCall[]> {
    // pi never tries the calls of a message that broke off.
    const parts = stopReason === "error" || stopReason === "aborted" ? [] : objects(content);
    const made: [id: string, call: ToolCall][] = [];
    for (const part of parts) {
      const call = part.type === "toolCall" && recordedCall(part);
      if (call) made.push([String(part.id), call]);
    }
    this.#position = { ...this.#position, calls: new Map(made) };
    const replayed: ReplayedCall[] = [];
    for (const [id, call] of made) {
      const siblings = new Map(made.filter(([, other]) => other !== call));
      replayed.push(await this.#judge(id, call, siblings));
    }
    return replayed;
  }

  async #result({ toolCallId, content, details, isError, nestedCalls }: Fields): Promise<ReplayedCall[]> {
    const replayed: ReplayedCall[] = [];
    for (const nested of objects(Object(nestedCalls).calls)) {
      const inner = nested.arguments ? recordedCall(nested) : undefined;
      if (!inner) continue;
      replayed.push(await this.#judge(String(nested.id), inner, new Map()));
      await this.#observe(inner, [{ type: "text", text: nested.error ?? "" }], {}, nested.status !== "ok");
    }
    const call = this.#position.calls.get(String(toolCallId));
    this.#position.calls.delete(String(toolCallId));
    if (call) await this.#observe(call, objects(content), details, isError === true);
    return replayed;
  }

  async #judge(id: string, call: ToolCall, unfinished: Map<string, ToolCall>): Promise<ReplayedCall> {
    const refusals = this.#execRefusals;
    const options = { loop: this.#position.loop, only: this.#only, unfinished };
    const verdict = (await this.#guard.judge(call, this.#session, options)) ?? ALLOWED;
    const neededExec = this.#execRefusals > refusals;
    const { command }: Fields = Object(call.input);
    const text = typeof command === "string" ? command : undefined;
    return { verdict, id, tool: call.toolName, command: text, timestamp: this.#timestamp, neededExec };
  }

  async #observe(call: ToolCall, content: Fields[], details: unknown, isError: boolean): Promise<void> {
    const text = isError ? content.map((part) => part.text ?? "").join("") : "";
    if (text.startsWith("[steering:")) return;
    // pi stores a failed command's exit code only in the result's last words.
    const code = EXIT_STATUS.exec(text)?.[1];
    const structuredContent = code === undefined ? undefined : { exit_code: Number(code) };
    const result = { ...call, content, details, structuredContent, isError };
    await this.#guard.observe(result, this.#session, { loop: this.#position.loop });
  }
}

function objects(list: unknown): Fields[] {
  return Array.isArray(list) ? list.map((item) => Object(item)) : [];
}

/** A session from another project or checkout is judged as if the config had been in its own directory. */
function movedTo(cwd: string, policy: Policy): Policy {
  const isOutside = (root: string): boolean =>
    /^\.\.([/\\]|$)/.test(relative(root, cwd)) || isAbsolute(relative(root, cwd));
  const rules = policy.rules.map((active) =>
    active.root && isOutside(active.root) ? { ...active, root: cwd } : active,
  );
  return { ...policy, rules };
}
