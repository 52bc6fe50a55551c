/** A pass lets one stopped call run once. It is a session entry, since the next try may be judged by another process. */

import { addon } from "../../addon.js";
import type { SessionLog } from "../../runtime/api.js";
import { DECISION_ENTRY } from "./decisions.js";

export const PASS_ENTRY = "steering-pass";

interface Pass {
  /** The call's id. */
  call: string;
  /** The rule that stopped it. Every other rule still applies. */
  rule: string;
  source: string;
}

interface StoppedCall extends Omit<Pass, "call"> {
  /** Absent when no pass can help, and in entries of earlier releases. */
  call: string | undefined;
  subject: string;
}

/** An agent that is left to ask stops the call when it finds nobody there. */
const STOPPING_OUTCOMES = ["blocked", "refused", "asked"];

/** The data of the entry that grants a pass. */
export function granted({ call, rule, source }: Pass): unknown {
  return JSON.parse(addon().grantedPass(call, rule, source));
}

/** The session's calls that were blocked or refused, oldest first. */
export function stoppedCalls(log: SessionLog): StoppedCall[] {
  const stopped: StoppedCall[] = [];
  for (const { type, customType, data } of log.getEntries()) {
    if (type !== "custom" || customType !== DECISION_ENTRY) continue;
    const { outcome, call, rule, source, subject } = Object(data);
    if (!STOPPING_OUTCOMES.includes(`${outcome}`)) continue;
    const id = typeof call === "string" ? call : undefined;
    stopped.push({ call: id, rule: `${rule}`, source: `${source}`, subject: `${subject ?? ""}` });
  }
  return stopped;
}

const keyOf = ({ call, rule, source }: Pass): string => `${call} ${rule}@${source}`;

/** Whether this entry used a pass that another process, judging a twin call, had used just before. */
export function isOverspent(log: SessionLog, entryId: string): boolean {
  const open = new Set<string>();
  for (const { id = "", customType, data } of log.getEntries()) {
    if (customType !== PASS_ENTRY) continue;
    const pass = Object(data);
    if (pass.state === "granted") open.add(keyOf(pass));
    else if (!open.delete(keyOf(pass)) && id === entryId) return true;
  }
  return false;
}
