/** The one path from layers to a policy, which pi, the CLI and the testing kit all take. */

import { DEFAULT_RULES } from "../rules/defaults.js";
import { COMMAND_PROTECTION_RULE } from "../rules/self-protection.js";
import type { Exemption, Rule, SteeringConfig, SteeringDiagnostic } from "../types/index.js";
import { diagnostic, problemOf } from "./diagnostics.js";
import { reportFaults } from "./faults.js";
import type { Layer } from "./layer.js";
import { enforceLocks, isOverridable } from "./locks.js";
import { type Merged, merge, settingsOf } from "./merge.js";
import { usedObservers, validObservers } from "./observers.js";
import { choosePacks, type DefaultPacks, packCatalog } from "./packs.js";
import { type Contributions, contributionsOf, type Owned } from "./plugins.js";
import type { ActivePackRule, ActiveRule, PackRule, Policy } from "./policy.js";
import { sanitize } from "./sanitize.js";
import { checkShape, judgedBy, judgedByPack, type KnownKeys } from "./shape.js";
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
const BUILT_IN_RULES = [
  ...DEFAULT_RULES.map(({ name }) => name),
  "protect-steering-config",
  "protect-steering-commands",
];

function knownKeys(merged: Merged, { predicates }: Contributions): KnownKeys {
  const dormant = merged.plugins
    .filter(({ item }) => merged.disabledPlugins.has(item.name))
    .flatMap(({ item }) => Object.keys(item.predicates ?? {}).map((key) => [key, item.name] as const));
  return { predicates: Object.keys(predicates), dormant: Object.fromEntries(dormant) };
}

/** Disabled ones too. */
function declaredRules({ rules, plugins }: Merged): Rule[] {
  return [...rules.map(({ item }) => item), ...plugins.flatMap(({ item }) => item.rules ?? [])];
}

const everyPackRule = () => packCatalog().flatMap(({ rules }) => rules);

function ruleNames(merged: Merged): string[] {
  return [...[...declaredRules(merged), ...everyPackRule()].map(({ name }) => name), ...BUILT_IN_RULES];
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
    const packed = everyPackRule().find(({ name }) => name === item.rule);
    const judged = target ? judgedBy(target) : packed ? judgedByPack(packed) : "pattern";
    return reportFaults(checkShape("exemption", item, { ...keys, judged }), owner, layer.path, diagnostics);
  };
  return all.filter(isValid).map(({ item }) => item);
}

/** What a host adds to the configs. */
export interface HostDefaults {
  /** Adds a last layer, once it is known whether the default rules are wanted. */
  builtIn?: ((defaults: readonly Rule[]) => Layer) | undefined;
  defaultPacks?: DefaultPacks | undefined;
  /** The folder that the packs' relative paths are against. */
  project?: string;
}

/** `given` is nearest first. */
export function resolveLayers(
  given: readonly Layer[],
  { builtIn, defaultPacks = "none", project }: HostDefaults = {},
): Resolution {
  const diagnostics: SteeringDiagnostic[] = [];
  const clean = given.map((layer) => sanitize(layer, diagnostics));
  const { layers, overridable, packRules: locked } = enforceLocks(clean, diagnostics);
  const last = builtIn?.(settingsOf(layers).disableDefaults ? [] : DEFAULT_RULES);
  const merged = merge(last ? [...layers, last] : layers, diagnostics);
  const contributions = contributionsOf(merged);
  diagnostics.push(...contributions.diagnostics);

  reportSlips(layers, merged, ruleNames(merged), diagnostics);

  const keys = knownKeys(merged, contributions);
  const exemptions = validExemptions([...merged.exemptions, ...contributions.exemptions], merged, keys, diagnostics);
  const isValid = ({ item, layer, plugin }: Owned<Rule>): boolean => {
    const owner = `rule "${item.name}"${plugin === undefined ? "" : ` (plugin "${plugin}")`}`;
    return reportFaults(checkShape("rule", item, { ...keys, judged: judgedBy(item) }), owner, layer.path, diagnostics);
  };
  const exemptionsOf = (name: string) => exemptions.filter(({ rule }) => rule === name).map(({ when }) => when);
  // Any layer's word is enough, so that a project cannot narrow the sight of a global rule.
  const inScripts = layers.some(({ config }) => config.inScripts === true);
  const builtInRules = new Set<unknown>([...DEFAULT_RULES, ...(last?.config.rules ?? [])]);
  const activate = ({ item: rule, layer: { root, path }, plugin }: Owned<Rule>): ActiveRule => ({
    rule,
    source: plugin ?? "user",
    builtIn: builtInRules.has(rule),
    inScripts: rule.inScripts ?? inScripts,
    overridable: overridable.get(rule) ?? isOverridable(rule, merged.settings),
    exemptions: exemptionsOf(rule.name),
    ...(root === undefined ? {} : { root }),
    ...(path === undefined ? {} : { path }),
  });
  // Self-protection is turned off as a whole by the name of its first rule.
  const switchesOf = (rule: Rule) =>
    rule === COMMAND_PROTECTION_RULE ? [rule.name, "protect-steering-config"] : [rule.name];
  const enabled = merged.rules.filter(({ item }) => !switchesOf(item).some((name) => merged.disabledRules.has(name)));
  const rules = [...enabled, ...contributions.rules].filter(isValid).map(activate);
  const activatePacked = (rule: PackRule): ActivePackRule => ({
    rule,
    source: rule.pack,
    overridable: overridable.get(rule.name) ?? isOverridable({}, merged.settings),
    exemptions: exemptionsOf(rule.name),
    ...(project === undefined ? {} : { root: project }),
  });
  const chosen = choosePacks({ layers, merged, locked, defaultPacks }, diagnostics);
  const packs = {
    packRules: chosen.rules.map(activatePacked),
    packs: chosen.statuses,
    masksSecrets: chosen.masksSecrets,
  };

  const candidates = validObservers([...merged.observers, ...contributions.observers], diagnostics);
  const { observers, dropped } = usedObservers(candidates, { rules, ...packs });
  const { predicates, trackers, trackerExtensions, cliDescriptors } = contributions;
  const { onOpaque = "allow", checkpoints } = merged.settings;
  const policy = {
    rules,
    ...packs,
    observers,
    predicates,
    trackers,
    trackerExtensions,
    cliDescriptors,
    onOpaque,
    checkpoints,
    files: layers.flatMap(({ config, root }) => (config.files ? { ...config.files, root } : [])),
  };
  const problem = problemOf(diagnostics, merged.settings.failOnWarnings);
  return { policy, merged, contributions, diagnostics, problem, dropped };
}

/** The policy of one config that is already in memory. */
export function policyOf(
  config: SteeringConfig,
  { includeDefaults, defaultPacks }: { includeDefaults: boolean; defaultPacks?: DefaultPacks },
): Resolution {
  const builtIn = includeDefaults ? (rules: readonly Rule[]): Layer => ({ config: { rules } }) : undefined;
  return resolveLayers([{ config }], { builtIn, defaultPacks });
}
