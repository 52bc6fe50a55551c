/** Finds names that refer to nothing and are close to one that exists. tsc would, but configs run without it. */

import type { Rule, SteeringDiagnostic } from "../types/index.js";
import { eventsReadBy } from "./clauses.js";
import { reportFaults } from "./faults.js";
import type { Layer } from "./layer.js";
import type { Merged } from "./merge.js";
import { type Fault, nearest } from "./shape.js";
import { listOf } from "./values.js";

/** Only information, since the name may belong to another project's config, or to another extension's entries. */
function slips(field: string, used: Iterable<string>, what: string, known: readonly string[]): Fault[] {
  return [...used].flatMap((name) => {
    const near = known.includes(name) ? undefined : nearest(name, known);
    if (near === undefined) return [];
    const text = `names no ${what} ${JSON.stringify(name)} (did you mean ${JSON.stringify(near)}?)`;
    return { field, text, severity: "idle" } as const;
  });
}

export function reportSlips(
  layers: readonly Layer[],
  merged: Merged,
  ruleNames: readonly string[],
  diagnostics: SteeringDiagnostic[],
): void {
  const plugins = merged.plugins.map(({ item }) => item);
  const writers = [
    ...[...merged.rules, ...merged.observers].map(({ item }) => item),
    ...plugins.flatMap(({ rules = [], observers = [] }) => [...rules, ...observers]),
  ];
  const events = writers.flatMap(({ writes }) => listOf(writes)).filter((event) => typeof event === "string");
  const pluginNames = plugins.map(({ name }) => name);
  const eventSlips = (rule: Rule) => slips("when", eventsReadBy([rule.when]), "written event", events);
  for (const { config, path } of layers) {
    const { disabledRules = [], disabledPlugins = [], rules = [] } = config;
    reportFaults(slips("disabledRules", disabledRules, "rule", ruleNames), "config", path, diagnostics);
    reportFaults(slips("disabledPlugins", disabledPlugins, "plugin", pluginNames), "config", path, diagnostics);
    for (const rule of rules) reportFaults(eventSlips(rule), `rule "${rule.name}"`, path, diagnostics);
  }
}
