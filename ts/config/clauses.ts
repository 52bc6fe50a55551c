/** Reads what `when` clauses depend on. */

import { isRecord } from "./values.js";

/** Every key and value of the clauses, those inside `not` included. */
export function leavesOf(clauses: readonly unknown[]): [key: string, value: unknown][] {
  return clauses
    .filter(isRecord)
    .flatMap((clause) => [...Object.entries(clause), ...(isRecord(clause.not) ? Object.entries(clause.not) : [])])
    .filter(([key, value]) => key !== "not" && value !== undefined);
}

/** The entry types that the clauses look for in the history. */
export function eventsReadBy(clauses: readonly unknown[]): Set<string> {
  const events = leavesOf(clauses).flatMap(([key, value]) =>
    (key === "missing" || key === "happened") && isRecord(value) ? [value.event, value.since] : [],
  );
  return new Set(events.filter((event) => typeof event === "string"));
}
