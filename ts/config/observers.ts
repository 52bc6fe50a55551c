/** Chooses the observers that run: a config's own first, each name once, and none whose events nothing reads. */

import type { AnyObserver, Observer, SteeringDiagnostic } from "../types/index.js";
import * as is from "./checks.js";
import { eventsReadBy } from "./clauses.js";
import { diagnostic } from "./diagnostics.js";
import { reportFaults } from "./faults.js";
import type { Owned } from "./plugins.js";
import type { ActiveRule } from "./policy.js";
import { listOf } from "./values.js";

const exitCode = is.expect(
  'a whole number, "success", "failure" or "any"',
  (value) => Number.isInteger(value) || value === "success" || value === "failure" || value === "any",
);

/** An ignored filter would let a failed command count as a pass, so no unknown key is let through. */
const watch = is.withSeverity(
  "unusable",
  is.fields({ toolName: is.word, inputMatches: is.table(is.pattern), exitCode }),
);

const FIELDS = is.fields({ name: is.anything, writes: is.list(is.text), watch, onResult: is.callback });

function faultsOf(observer: AnyObserver): is.Fault[] {
  const doesNothing = observer.onResult === undefined && listOf(observer.writes).length === 0;
  return [...FIELDS(observer, ""), ...(doesNothing ? is.fault("onResult", "is missing, and so is writes") : [])];
}

/** The observer with the function that runs for it. */
export function runnable(observer: AnyObserver): Observer {
  if (observer.onResult !== undefined) return observer;
  return {
    ...observer,
    onResult(_event, ctx) {
      for (const event of observer.writes) ctx.appendEntry(event, {});
    },
  };
}

export function validObservers(
  all: readonly Owned<AnyObserver>[],
  diagnostics: SteeringDiagnostic[],
): Owned<AnyObserver>[] {
  return all
    .filter(({ item }, index) => all.findIndex((other) => other.item.name === item.name) === index)
    .filter(({ item, layer }) => reportFaults(faultsOf(item), `observer "${item.name}"`, layer.path, diagnostics));
}

/** `rules` are those that will run, so disabling a rule also drops an observer that only it needed. */
export function usedObservers(
  all: readonly Owned<AnyObserver>[],
  rules: readonly ActiveRule[],
): { observers: Observer[]; dropped: SteeringDiagnostic[] } {
  const read = eventsReadBy(rules.flatMap(({ rule, exemptions }) => [rule.when, ...exemptions]));
  const observers: Observer[] = [];
  const dropped: SteeringDiagnostic[] = [];
  for (const { item: observer, layer } of all) {
    const { name, writes = [] } = observer;
    if (writes.length === 0 || writes.some((event) => read.has(event))) {
      observers.push(runnable(observer));
    } else {
      const message = `observer '${name}' dropped; no active rule reads what it writes (${writes.join(", ")})`;
      dropped.push(diagnostic("info", "observer-unused", message, layer.path));
    }
  }
  return { observers, dropped };
}
