/** Stores beside an event which files its run saw, for `missing.sinceChange`. */

import type { EventRun } from "../../index.js";
import type { Host, SessionLog } from "./api.js";
import { historyOf } from "./history.js";

const ENTRY = "steering-files";

/** A stored format. */
interface FilesEntry {
  version: 1;
  event: string;
  /** Which of the branch's entries of that event it is about, counted from 1. Absent for the files before a call. */
  occurrence?: number;
  files: unknown;
}

const occurrences = (log: SessionLog, event: string): number => historyOf(log).byType.get(event)?.length ?? 0;

/** In JSON. */
function latest(log: SessionLog, event: string, occurrence: number | undefined): string | undefined {
  const entry = historyOf(log)
    .byType.get(ENTRY)
    ?.findLast(({ data }) => {
      const stored: Partial<FilesEntry> = Object(data);
      return stored.version === 1 && stored.event === event && stored.occurrence === occurrence;
    });
  return entry && JSON.stringify((entry.data as FilesEntry).files);
}

/** The files that the run saw which led to the newest entry of `event`. */
export function testedFiles(log: SessionLog, event: string): string | undefined {
  return latest(log, event, occurrences(log, event));
}

export async function recordStart(runs: readonly EventRun[], host: Host): Promise<void> {
  for (const run of runs) {
    const entry: FilesEntry = { version: 1, event: run.event, files: JSON.parse(await run.filesNow()) };
    host.appendEntry(ENTRY, entry);
  }
}

/** Lets the observers run, and then records the files for each event that they have appended. */
export async function recordingEnd(
  runs: readonly EventRun[],
  { host, log }: { host: Host; log: SessionLog },
  observe: () => Promise<void>,
): Promise<void> {
  const before = runs.map(({ event }) => occurrences(log, event));
  await observe();
  for (const [at, run] of runs.entries()) {
    const { event } = run;
    const occurrence = occurrences(log, event);
    if (occurrence === before[at]) continue;
    const files = JSON.parse(await run.tested(latest(log, event, undefined)));
    host.appendEntry(ENTRY, { version: 1, event, occurrence, files } satisfies FilesEntry);
  }
}
