/** Reads the session entries that record what the guard did. */

import type { SessionLog } from "../../runtime/api.js";

export const DECISION_ENTRY = "steering-decision";

/** Every decision and override of the session, oldest first. An override has the outcome "overridden". */
export function pastDecisions(log: SessionLog): { outcome: string; rule: string; source: string; subject: string }[] {
  return log.getEntries().flatMap(({ type, customType, data }) => {
    if (type !== "custom" || (customType !== DECISION_ENTRY && customType !== "steering-override")) return [];
    const { outcome = "overridden", rule, source = "", subject, command, path } = Object(data);
    if (typeof rule !== "string") return [];
    return [{ outcome: `${outcome}`, rule, source: `${source}`, subject: `${subject ?? command ?? path ?? ""}` }];
  });
}
