/** Trackers: state of a plugin's own that the walker carries from command to command. */

import type { Word } from "./words.js";

/** The shell variables whose values are known. */
export type EnvState = ReadonlyMap<string, string>;

/** Whether a change made in `( … )` is seen after it (`global`) or not (`isolated`). */
export type SubshellSemantics = "isolated" | "global";

/** What one program does to a tracker's value. */
export interface Modifier<Value, All extends Record<string, unknown> = Record<string, unknown>> {
  /** `per-command` changes the value for this command alone, `sequential` for the commands after it. */
  scope: "sequential" | "per-command";
  /** Synchronous. Gets the arguments with known variables filled in. `undefined` selects the tracker's `unknown`. */
  apply(args: readonly Word[], current: Value, allState: Readonly<All>): Value | undefined;
}

export interface Tracker<Value> {
  /** The value at the start of each tool call. */
  initial: Value;
  /** The value after a change that cannot be worked out. */
  unknown: Value;
  /** By program name. The key `""` stands for bare assignments. */
  modifiers: Record<string, Modifier<Value> | Modifier<Value>[]>;
  /** Default: `isolated`. */
  subshellSemantics?: SubshellSemantics;
}
