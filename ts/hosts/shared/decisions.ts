/** The session entries that record what the guard did. Their format is permanent. */

import type { Finding, SessionLog } from "../../runtime/api.js";

export const DECISION_ENTRY = "steering-decision";

/** `asked`: the question was handed to a host that puts it to the user itself. */
export type Answer = "asked" | "allowed-once" | "allowed-for-session" | "allowed-always" | "refused";
export type Outcome = Answer | "blocked" | "warned";

interface DecisionRecord {
  version: 1;
  outcome: Outcome;
  rule: string;
  source: string;
  tool: string;
  toolCallId: string;
  /** The offending command, path or field value. The whole call is already in the session. */
  subject: string;
  /** For a stopped call that the user may let pass: its id by content. */
  call?: string;
}

const MAX_SUBJECT_LENGTH = 500;

export function decisionRecord(
  outcome: Outcome,
  { rule, source, subject }: Finding,
  call: { toolName: string; toolCallId: string },
): DecisionRecord {
  return {
    version: 1,
    outcome,
    rule,
    source,
    tool: call.toolName,
    toolCallId: call.toolCallId,
    subject: subject.slice(0, MAX_SUBJECT_LENGTH),
  };
}

/** Every decision and override of the session, oldest first. An override has the outcome "overridden". */
export function pastDecisions(log: SessionLog): { outcome: string; rule: string; source: string; subject: string }[] {
  return log.getEntries().flatMap(({ type, customType, data }) => {
    if (type !== "custom" || (customType !== DECISION_ENTRY && customType !== "steering-override")) return [];
    const { outcome = "overridden", rule, source = "", subject, command, path } = Object(data);
    if (typeof rule !== "string") return [];
    return [{ outcome: `${outcome}`, rule, source: `${source}`, subject: `${subject ?? command ?? path ?? ""}` }];
  });
}
