/** Chooses the observers that run: a config's own first, each name once, and none whose events nothing reads. */

import type { AnyObserver, Observer, SteeringDiagnostic } from "../types/index.js";
import { eventsReadBy } from "./clauses.js";
import { diagnostic } from "./diagnostics.js";
import { reportFaults } from "./faults.js";
import type { Owned } from "./plugins.js";
import type { Policy } from "./policy.js";
import { checkShape, type Fault } from "./shape.js";
import { listOf } from "./values.js";

function faultsOf(observer: AnyObserver): Fault[] {
  const doesNothing = observer.onResult === undefined && listOf(observer.writes).length === 0;
  const missing: Fault = { field: "onResult", text: "is missing, and so is writes", severity: "unusable" };
  return [...checkShape("observer", observer), ...(doesNothing ? [missing] : [])];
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

/** The rules are those that will run, so disabling a rule also drops an observer that only it needed. */
export function usedObservers(
  all: readonly Owned<AnyObserver>[],
  { rules, packRules }: Pick<Policy, "rules" | "packRules">,
): { observers: Observer[]; dropped: SteeringDiagnostic[] } {
  const read = eventsReadBy([
    ...rules.map(({ rule }) => rule.when),
    ...[...rules, ...packRules].flatMap((one) => one.exemptions),
  ]);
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
