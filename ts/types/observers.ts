/** Observers: functions that see finished tool calls and record what happened. */

import type { ObserverContext, Pattern } from "./context.js";

/** Which results an observer sees. Every field that is given must hold. */
export interface ObserverWatch {
  toolName?: "bash" | "read" | "write" | "edit" | (string & {});
  /** Patterns by input field. For bash, `command` is tried on each command of the call. */
  inputMatches?: Record<string, Pattern>;
  /** For bash, the status that the matched command must be proved to have had. */
  exitCode?: number | "success" | "failure" | "any";
  /** For bash, the commands inside scripts are watched too. */
  inScripts?: boolean;
}

export interface ToolResultEvent {
  toolName: string;
  input: unknown;
  /** pi's content array. */
  output: unknown;
  exitCode?: number;
}

export interface Observer {
  name: string;
  /** The entry types that `onResult` appends. With them, `npm test && git push` can pass in one call. */
  writes?: readonly string[];
  /** Default: every result. */
  watch?: ObserverWatch;
  onResult: (event: ToolResultEvent, ctx: ObserverContext) => void | Promise<void>;
}

/** An observer with no function. It records each of its events for every result that it watches. */
export interface EventRecorder {
  name: string;
  writes: readonly string[];
  /** Default: every result. */
  watch?: ObserverWatch;
  onResult?: undefined;
}

export type AnyObserver = Observer | EventRecorder;
