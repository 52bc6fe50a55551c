/** Runs plugins' tracker modifiers for the walker, which knows each combination of their values only by a number. */

import type { FollowedProgram, TrackerCalls } from "../../index.js";
import { BUILT_IN_TRACKERS } from "../config/plugins.js";
import type { Policy } from "../config/policy.js";
import type { EnvState, Modifier, Word } from "../types/index.js";
import { alternativesOf, cuesOf, ON_DISK } from "./tracker-extras.js";

/** The shell's state at a command, as the addon describes it. */
export interface ShellState {
  cwd: string | null;
  variables: [name: string, value: string | null][];
  trackers: number | null;
}

interface Change {
  states: number[];
  cwd: (string | null)[];
  variables: ShellState["variables"];
}

type Values = Record<string, unknown>;

/** A policy's trackers, arranged once. */
export class Trackers {
  readonly inherited: Record<string, string>;
  readonly own: [name: string, tracker: Policy["trackers"][string]][];
  /** By program, then by tracker. */
  readonly modifiers = new Map<string, Map<string, Modifier<unknown>[]>>();

  constructor(policy: Policy, inherited: Record<string, string>) {
    this.inherited = inherited;
    this.own = Object.entries(policy.trackers).filter(([name]) => !BUILT_IN_TRACKERS.includes(name));
    const declared = Object.entries(policy.trackers).map(([name, tracker]) => [name, tracker.modifiers] as const);
    for (const [name, byProgram] of [...declared, ...Object.entries(policy.trackerExtensions)]) {
      for (const [program, modifiers] of Object.entries(byProgram ?? {})) {
        const byTracker = this.modifiers.get(program) ?? new Map<string, Modifier<unknown>[]>();
        this.modifiers.set(program, byTracker.set(name, (byTracker.get(name) ?? []).concat(modifiers)));
      }
    }
  }

  /** The programs whose commands the walker is to show to the modifiers. */
  followed(): FollowedProgram[] {
    return [...this.modifiers].map(([program, byTracker]) => {
      const cues = cuesOf([...byTracker.values()].flat());
      return cues ? { program, cues } : { program };
    });
  }
}

/** The trackers' values during one tool call. */
export class Tracking {
  readonly #trackers: Trackers;
  readonly #states: Values[];

  constructor(trackers: Trackers) {
    this.#trackers = trackers;
    this.#states = [Object.fromEntries(trackers.own.map(([name, tracker]) => [name, tracker.initial]))];
  }

  calls(): TrackerCalls {
    return { apply: (command) => this.#apply(command), leaveSubshell: (...ends) => this.#leave(...ends) };
  }

  /** Every tracker's value, `cwd` and `env` included. */
  state(shell: ShellState): Values & { cwd: string; env: EnvState } {
    const env = new Map(Object.entries({ ...this.#trackers.inherited, ...(shell.cwd && { PWD: shell.cwd }) }));
    for (const [name, value] of shell.variables) {
      if (value === null) env.delete(name);
      else env.set(name, value);
    }
    // With no modifier to run, the walker is not asked to carry a state.
    const id = this.#trackers.modifiers.size === 0 ? 0 : shell.trackers;
    return { ...this.#values(id), cwd: shell.cwd ?? "unknown", env };
  }

  #values(id: number | null): Values {
    const unknown = (): Values => Object.fromEntries(this.#trackers.own.map(([name, own]) => [name, own.unknown]));
    return this.#states[id ?? -1] ?? unknown();
  }

  #id(values: Values): number {
    const known = this.#states.findIndex((state) => this.#trackers.own.every(([name]) => state[name] === values[name]));
    return known >= 0 ? known : this.#states.push(values) - 1;
  }

  #leave(outer: number, inner: number, apart: boolean): number {
    const global = this.#trackers.own.filter(
      ([, tracker]) => tracker.subshellSemantics === "global" || (ON_DISK in tracker && !apart),
    );
    const kept = global.map(([name]) => [name, this.#values(inner)[name]]);
    return this.#id({ ...this.#values(outer), ...Object.fromEntries(kept) });
  }

  #apply(json: string): string | null {
    const command = JSON.parse(json) as ShellState & { program: string; args: Word[]; assignments: Word[] };
    const args = command.program === "" ? command.assignments : command.args;
    const before = this.state(command);
    const byTracker = this.#trackers.modifiers.get(command.program);
    const changes = (["per-command", "sequential"] as const).map((scope): Change => {
      // A copy, as an `env` modifier may change the map that it is given.
      const all = byTracker?.has("env") ? { ...before, env: new Map(before.env) } : before;
      const change: Change = { states: [], cwd: [], variables: [] };
      let states = [this.#values(command.trackers)];
      for (const [name, modifiers] of byTracker ?? []) {
        const values = modified(
          modifiers.filter((modifier) => modifier.scope === scope),
          args,
          all,
          name,
        );
        if (name === "env") change.variables = difference(before.env, values[0]);
        else if (values.length === 1 && values[0] === all[name]) continue;
        else if (name === "cwd")
          change.cwd = [typeof values[0] === "string" && values[0] !== "unknown" ? values[0] : null];
        else {
          const unknown = this.#values(null)[name];
          states = states.flatMap((state) =>
            values.map((value) => ({ ...state, [name]: value === undefined ? unknown : value })),
          );
          change.states = states.map((state) => this.#id(state));
        }
      }
      return change;
    });
    if (changes.every((change) => Object.values(change).every((list) => list.length === 0))) return null;
    // Through a Buffer, a lone surrogate becomes a character that the addon can read.
    return JSON.stringify(changes, (_, value: unknown) =>
      typeof value === "string" ? Buffer.from(value).toString() : value,
    );
  }
}

/** The values that the modifiers may leave. Undefined is unknown, and ends the chain. */
function modified(modifiers: Modifier<unknown>[], args: Word[], all: Values, name: string): readonly unknown[] {
  return modifiers.reduce<readonly unknown[]>(
    (values, modifier, at) =>
      values.flatMap((value) =>
        at > 0 && value === undefined ? [value] : alternativesOf(modifier.apply(args, value, all)),
      ),
    [all[name]],
  );
}

function difference(before: EnvState, value: unknown): ShellState["variables"] {
  const after: EnvState = value instanceof Map ? value : new Map();
  const names = [...new Set([...before.keys(), ...after.keys()])];
  return names.filter((name) => before.get(name) !== after.get(name)).map((name) => [name, after.get(name) ?? null]);
}
