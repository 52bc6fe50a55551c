/**
 * What the processes of one turn tell each other: the loop's number, the session's folder and the calls under way.
 * The file starts anew with each prompt, so it stays small. A call is judged even when it cannot be kept.
 */

import { dirname } from "node:path";
import { writeFileSafely } from "../../config/files.js";
import type { ToolCall } from "../../runtime/api.js";
import { appendLine, readLines } from "./json-lines.js";
import { makeFolderFor, prune, requireKnownVersion, STORE_VERSION } from "./session-log.js";

export interface TurnStart {
  loop: number;
  project: string;
  /** No prompt was seen, so `project` is only where the first call ran. */
  isGuess?: boolean;
}

/** An event that one of the installed entries has taken on. */
interface Claim {
  kind: "before" | "after";
  call: string;
  /** The time of the event, where calls have no id. */
  time?: number | undefined;
  entry: string;
}

interface Running {
  call: string;
  /** Kept only when a rule may have to know what else is running. */
  parts: ToolCall[];
  /** What the model is to be told with the result. */
  notes: string[];
}

type Line = { at: number } & (
  | ({ kind: "turn"; version: number } & TurnStart)
  | Claim
  | { kind: "refused"; call: string; reason: string }
  | ({ kind: "running" } & Running)
);

/** The entries for one event are started together, or one after the other. */
const SAME_EVENT_MS = 60_000;
/** A call whose end is never reported, as when the user refuses it, counts as running for this long. */
const LONGEST_CALL_MS = 600_000;
const MOST_LINES = 1000;

export class Turn {
  readonly #file: string;
  #lines: Line[] = [];

  constructor(file: string) {
    this.#file = file;
    this.#read();
    requireKnownVersion(this.#lines.find((line) => line.kind === "turn")?.version, file);
  }

  get start(): TurnStart | undefined {
    return this.#lines.find((line) => line.kind === "turn");
  }

  begin(start: TurnStart): void {
    const line: Line = { at: Date.now(), kind: "turn", version: STORE_VERSION, ...start };
    const isNewSession = this.start === undefined;
    ifPossible(() => makeFolderFor(this.#file));
    // Other calls may be adding their lines at this moment, unless a prompt has just come.
    if (start.isGuess) this.#add(line);
    else this.#replace([line]);
    if (isNewSession) ifPossible(() => prune(dirname(this.#file)));
  }

  /**
   * Whether the event is this entry's to answer. A hook that is installed both for the user and in the project gets
   * each event twice, and the second would find a one-time approval used up. The entry that comes first answers.
   */
  claim(claim: Claim): boolean {
    const at = Date.now();
    if (this.#lines.length > MOST_LINES)
      this.#replace([...this.#lines.slice(0, 1), ...this.#lines.slice(-MOST_LINES / 4)]);
    this.#add({ at, ...claim });
    this.#read();
    const isSame = (line: Line): line is Line & Claim =>
      line.kind === claim.kind && line.call === claim.call && line.time === claim.time && at - line.at < SAME_EVENT_MS;
    return (this.#lines.find(isSame)?.entry ?? claim.entry) === claim.entry;
  }

  started(running: Running): void {
    this.#add({ at: Date.now(), kind: "running", ...running });
  }

  refused(call: string, reason: string): void {
    this.#add({ at: Date.now(), kind: "refused", call, reason });
  }

  /** What the first entry said, if it has refused the call already. */
  refusalOf(call: string): string | undefined {
    let firstEntry: string | undefined;
    let refusal: string | undefined;
    for (const line of this.#lines) {
      if (line.kind === "turn" || line.call !== call) continue;
      if (line.kind === "refused") refusal = line.reason;
      if (line.kind !== "before") continue;
      firstEntry ??= line.entry;
      // The call is being tried again, so an earlier refusal no longer answers it.
      if (line.entry === firstEntry) refusal = undefined;
    }
    return refusal;
  }

  /** The parts of the other calls that have started and not ended. */
  othersRunning(call: string): Map<string, ToolCall> {
    const running = new Map<string, ToolCall[]>();
    for (const line of this.#lines) {
      if (line.kind === "running" && Date.now() - line.at < LONGEST_CALL_MS) running.set(line.call, line.parts);
      if (line.kind === "after") running.delete(line.call);
    }
    running.delete(call);
    return new Map([...running.values()].flat().map((part, index) => [`${call}.${index}`, part]));
  }

  /** Whether a call that we let through has had no result, as when the user refused it. */
  get hasUnfinishedCalls(): boolean {
    const unfinished = new Set<string>();
    for (const line of this.#lines) {
      if (line.kind === "before") unfinished.add(line.call);
      if (line.kind === "after" || line.kind === "refused") unfinished.delete(line.call);
    }
    return unfinished.size > 0;
  }

  /** The notes from the call's latest start. */
  notesOf(call: string): string[] {
    const latest = this.#lines.findLast(
      (line) => (line.kind === "running" || line.kind === "before") && line.call === call,
    );
    return latest?.kind === "running" ? latest.notes : [];
  }

  #read(): void {
    ifPossible(() => {
      const lines = readLines<Line>(this.#file);
      if (lines.length > 0) this.#lines = lines;
    });
  }

  #add(line: Line): void {
    this.#lines.push(line);
    ifPossible(() => appendLine(this.#file, line));
  }

  #replace(lines: Line[]): void {
    this.#lines = lines;
    const text = lines.map((line) => JSON.stringify(line)).join("\n");
    ifPossible(() => writeFileSafely(this.#file, text, { mode: 0o600 }));
  }
}

function ifPossible(work: () => void): void {
  try {
    work();
  } catch {
    // `doctor` reports a store that cannot be written, and so does the first entry of the history that is lost.
  }
}
