/** Keeps the addon's `Branch` in step with a session's current branch, reading only what is new. */

import type { Branch } from "../../index.js";
import { addon } from "../addon.js";
import type { SessionLog, StoredEntry } from "./api.js";
import { loopOf, readEntry } from "./entries.js";

interface History {
  branch: Branch;
  byType: Map<string, StoredEntry[]>;
  /** The newest entry that has been read, of any type, and how many there were up to it. */
  last: StoredEntry | undefined;
  length: number;
}

interface Unread {
  entries: readonly StoredEntry[];
  /** They follow on from what has been read, and do not replace it. */
  continues: boolean;
}

const histories = new WeakMap<SessionLog, History>();

function unread(log: SessionLog, known: History | undefined): Unread {
  if (!log.getLeafId || !log.getEntry) {
    const all = log.getEntries();
    const continues = known !== undefined && all[known.length - 1] === known.last;
    return { entries: continues ? all.slice(known.length) : all, continues };
  }
  // By id, so that a damaged session whose parents form a ring still ends.
  const entries = new Map<string, StoredEntry>();
  let id: string | null | undefined = log.getLeafId();
  while (id && id !== known?.last?.id && !entries.has(id)) {
    const entry: StoredEntry | undefined = log.getEntry(id);
    if (entry) entries.set(id, entry);
    id = entry?.parentId;
  }
  return { entries: [...entries.values()].reverse(), continues: (id ?? undefined) === known?.last?.id };
}

export function historyOf(log: SessionLog): History {
  const known = histories.get(log);
  const { entries, continues } = unread(log, known);
  const history: History =
    known && continues ? known : { branch: new (addon().Branch)(), byType: new Map(), last: undefined, length: 0 };
  const kindsWithData = entries.length > 0 ? addon().branchKinds() : [];
  for (const entry of entries) {
    if (entry.type === "custom" && typeof entry.customType === "string") {
      const data = kindsWithData.includes(entry.customType) ? JSON.stringify(entry.data) : undefined;
      history.branch.push(entry.customType, readEntry(entry).timestamp, loopOf(entry), data);
      const ofType = history.byType.get(entry.customType);
      if (ofType) ofType.push(entry);
      else history.byType.set(entry.customType, [entry]);
    }
    history.last = entry;
    history.length++;
  }
  if (history !== known) histories.set(log, history);
  return history;
}

/** A loop index that no stored entry has, on any branch. */
export function nextLoopIndex(log: SessionLog): number {
  return log.getEntries().reduce((next, entry) => Math.max(next, (loopOf(entry) ?? -1) + 1), 0);
}
