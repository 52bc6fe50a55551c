/**
 * A pass lets one stopped call run once. It is a session entry that names the call by its content, since the agent's
 * next try is a new call, and may be judged by another process. The entry's format is permanent.
 */

import type { Host, SessionLog, ToolCall } from "../../runtime/api.js";
import { DECISION_ENTRY } from "./decisions.js";
import { digestOf } from "./digest.js";

export const PASS_ENTRY = "steering-pass";

export interface Pass {
  /** The call's id. */
  call: string;
  /** The rule that stopped it. Every other rule still applies. */
  rule: string;
  source: string;
}

export interface StoppedCall extends Omit<Pass, "call"> {
  /** Absent when no pass can help, and in entries of earlier releases. */
  call: string | undefined;
  subject: string;
}

/** An agent that is left to ask stops the call when it finds nobody there. */
export const STOPPING_OUTCOMES = ["blocked", "refused", "asked"];

const ID_LENGTH = 12;

/** A model that tries a command again may well give it another timeout or description. */
export function callIdOf({ toolName, input }: ToolCall, cwd: string): string {
  const { command } = Object(input);
  return digestOf(toolName, cwd, toolName === "bash" ? String(command).trim() : input).slice(0, ID_LENGTH);
}

function entriesOf(log: SessionLog, wanted: string): Record<string, unknown>[] {
  return log
    .getEntries()
    .flatMap(({ type, customType, data }) => (type === "custom" && customType === wanted ? Object(data) : []));
}

/** The session's calls that were blocked or refused, oldest first. */
export function stoppedCalls(log: SessionLog): StoppedCall[] {
  return entriesOf(log, DECISION_ENTRY)
    .filter(({ outcome }) => STOPPING_OUTCOMES.includes(`${outcome}`))
    .map(({ call, rule, source, subject }) => ({
      call: typeof call === "string" ? call : undefined,
      rule: `${rule}`,
      source: `${source}`,
      subject: `${subject ?? ""}`,
    }));
}

const keyOf = ({ call, rule, source }: Pass): string => `${call} ${rule}@${source}`;

/** Whether one of these entries used a pass that another process, judging a twin call, had used just before. */
export function isOverspent(log: SessionLog, entryIds: readonly string[]): boolean {
  const open = new Set<string>();
  for (const { id = "", customType, data } of log.getEntries()) {
    if (customType !== PASS_ENTRY) continue;
    const pass = Object(data);
    if (pass.state === "granted") open.add(keyOf(pass));
    else if (!open.delete(keyOf(pass)) && entryIds.includes(id)) return true;
  }
  return false;
}

/** The passes of one session that have not been used. */
export class Passes {
  readonly #open = new Map<string, Pass>();
  readonly #appendEntry: Host["appendEntry"];

  constructor(log: SessionLog, appendEntry: Host["appendEntry"]) {
    this.#appendEntry = appendEntry;
    for (const { version, state, call, rule, source } of entriesOf(log, PASS_ENTRY)) {
      const pass = { call: `${call}`, rule: `${rule}`, source: `${source}` };
      if (version === 1 && state === "granted") this.#open.set(keyOf(pass), pass);
      else this.#open.delete(keyOf(pass));
    }
  }

  grant({ call, rule, source }: Pass): void {
    this.#appendEntry(PASS_ENTRY, { version: 1, state: "granted", call, rule, source });
    this.putBack([{ call, rule, source }]);
  }

  /** Takes a call's passes while it is judged, so that its twin in the same message cannot use them too. */
  take(call: ToolCall, cwd: string): Pass[] {
    if (this.#open.size === 0) return [];
    const id = callIdOf(call, cwd);
    const taken = [...this.#open.values()].filter((pass) => pass.call === id);
    for (const pass of taken) this.#open.delete(keyOf(pass));
    return taken;
  }

  putBack(passes: readonly Pass[]): void {
    for (const pass of passes) this.#open.set(keyOf(pass), pass);
  }

  spend(pass: Pass): void {
    this.#appendEntry(PASS_ENTRY, { version: 1, state: "used", ...pass });
  }
}
