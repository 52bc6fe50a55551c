/** The one path from layers to a policy, which pi, the CLI and the testing kit all take. */

import { DEFAULT_RULES } from "../rules/defaults.js";
import type { Exemption, Rule, SteeringConfig, SteeringDiagnostic } from "../types/index.js";
import { checkRule, type KnownKeys, subjectOf } from "./check-rule.js";
import { clause } from "./check-when.js";
import * as is from "./checks.js";
import { diagnostic, problemOf } from "./diagnostics.js";
import { reportFaults } from "./faults.js";
import type { Layer } from "./layer.js";
import { enforceLocks, isOverridable } from "./locks.js";
import { type Merged, merge, settingsOf } from "./merge.js";
import { usedObservers, validObservers } from "./observers.js";
import { type Contributions, contributionsOf, type Owned } from "./plugins.js";
import type { ActiveRule, Policy } from "./policy.js";
import { sanitize } from "./sanitize.js";
import { reportSlips } from "./slips.js";
import { suggestion } from "./values.js";

export interface Resolution {
  policy: Policy;
  merged: Merged;
  contributions: Contributions;
  diagnostics: SteeringDiagnostic[];
  /** Set when the config is broken: every issue, as one text. `policy` is then what did load. */
  problem: string | undefined;
  /** A notice for each observer that nothing needs. */
  dropped: SteeringDiagnostic[];
}

/** An exemption may name these even where they are not loaded, since a config can be shared between set-ups. */
const BUILT_IN_RULES = [...DEFAULT_RULES.map(({ name }) => name), "protect-steering-config"];

function knownKeys(merged: Merged, { predicates }: Contributions): KnownKeys {
  const dormant = merged.plugins
    .filter(({ item }) => merged.disabledPlugins.has(item.name))
    .flatMap(({ item }) => Object.keys(item.predicates ?? {}).map((key) => [key, item.name] as const));
  return { predicates: new Set(Object.keys(predicates)), dormant: new Map(dormant) };
}

/** Disabled ones too. */
function declaredRules({ rules, plugins }: Merged): Rule[] {
  return [...rules.map(({ item }) => item), ...plugins.flatMap(({ item }) => item.rules ?? [])];
}

function ruleNames(merged: Merged): string[] {
  return [...declaredRules(merged).map(({ name }) => name), ...BUILT_IN_RULES];
}

function validExemptions(
  all: readonly Owned<Exemption>[],
  merged: Merged,
  keys: KnownKeys,
  diagnostics: SteeringDiagnostic[],
): Exemption[] {
  const declared = declaredRules(merged);
  const names = ruleNames(merged);
  const isValid = ({ item, layer, plugin }: Owned<Exemption>): boolean => {
    const owner = `exemption for rule "${item.rule}" (${plugin === undefined ? "config" : `plugin "${plugin}"`})`;
    if (!names.includes(item.rule)) {
      const message = `${owner} names a rule that does not exist${suggestion(item.rule, names)}`;
      diagnostics.push(diagnostic(plugin === undefined ? "warning" : "error", "exemption-orphan", message, layer.path));
    }
    const target = declared.find(({ name }) => name === item.rule);
    const when = clause({ ...keys, subject: target ? subjectOf(target) : "pattern", exemption: true });
    return reportFaults(is.fields({ rule: is.anything, when }, ["when"])(item, ""), owner, layer.path, diagnostics);
  };
  return all.filter(isValid).map(({ item }) => item);
}

/** `given` is nearest first. `builtIn` adds a last layer once it is known whether the defaults are wanted. */
export function resolveLayers(given: readonly Layer[], builtIn?: (defaults: readonly Rule[]) => Layer): Resolution {
  const diagnostics: SteeringDiagnostic[] = [];
  const clean = given.map((layer) => sanitize(layer, diagnostics));
  const { layers, overridable } = enforceLocks(clean, diagnostics);
  const last = builtIn?.(settingsOf(layers).disableDefaults ? [] : DEFAULT_RULES);
  const merged = merge(last ? [...layers, last] : layers, diagnostics);
  const contributions = contributionsOf(merged);
  diagnostics.push(...contributions.diagnostics);

  reportSlips(layers, merged, ruleNames(merged), diagnostics);

  const keys = knownKeys(merged, contributions);
  const exemptions = validExemptions([...merged.exemptions, ...contributions.exemptions], merged, keys, diagnostics);
  const isValid = ({ item, layer, plugin }: Owned<Rule>): boolean => {
    const owner = `rule "${item.name}"${plugin === undefined ? "" : ` (plugin "${plugin}")`}`;
    return reportFaults(checkRule(item, keys), owner, layer.path, diagnostics);
  };
  const activate = ({ item: rule, layer: { root, path }, plugin }: Owned<Rule>): ActiveRule => ({
    rule,
    source: plugin ?? "user",
    overridable: overridable.get(rule) ?? isOverridable(rule, merged.settings),
    exemptions: exemptions.filter((exemption) => exemption.rule === rule.name).map(({ when }) => when),
    ...(root === undefined ? {} : { root }),
    ...(path === undefined ? {} : { path }),
  });
  const enabled = merged.rules.filter(({ item }) => !merged.disabledRules.has(item.name));
  const rules = [...enabled, ...contributions.rules].filter(isValid).map(activate);

  const candidates = validObservers([...merged.observers, ...contributions.observers], diagnostics);
  const { observers, dropped } = usedObservers(candidates, rules);
  const { predicates, trackers, trackerExtensions, cliDescriptors } = contributions;
  const onOpaque = merged.settings.onOpaque ?? "allow";
  const policy = { rules, observers, predicates, trackers, trackerExtensions, cliDescriptors, onOpaque };
  const problem = problemOf(diagnostics, merged.settings.failOnWarnings);
  return { policy, merged, contributions, diagnostics, problem, dropped };
}

/** The policy of one config that is already in memory. */
export function policyOf(config: SteeringConfig, { includeDefaults }: { includeDefaults: boolean }): Resolution {
  return resolveLayers([{ config }], includeDefaults ? (rules) => ({ config: { rules } }) : undefined);
}
