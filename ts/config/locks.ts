/** Keeps the global layer's locked rules whole, by taking out of the project layers whatever would weaken them. */

import { addon } from "../addon.js";
import type { AnyObserver, CliDescriptor, Plugin, Rule, SteeringConfig, SteeringDiagnostic } from "../types/index.js";
import { eventsReadBy, leavesOf } from "./clauses.js";
import { diagnostic } from "./diagnostics.js";
import type { Layer } from "./layer.js";
import { enabledPlugins, merge } from "./merge.js";
import { lockedPackRules } from "./packs.js";
import { BUILT_IN_TRACKERS, contributionsOf } from "./plugins.js";
import type { PackRule } from "./policy.js";
import { isRecord, listOf } from "./values.js";

type Part = "rule" | "plugin" | "predicate" | "observer" | "event" | "tracker" | "extension" | "program";

/** One locked rule, and the names of all that its verdict rests on. */
interface Lock {
  rule: Rule;
  packRule?: PackRule;
  needs: Record<Part, ReadonlySet<string>>;
}

const keysOf = (table: object | undefined): string[] => Object.keys(table ?? {});

/** A descriptor's key may name several programs, in any case. */
const programsIn = (key: string): string[] =>
  key
    .toLowerCase()
    .split("|")
    .map((name) => name.replace(/\.(exe|cmd)$/, ""));

/** The fields of a descriptor that add to what is known of a program. The others can replace it. */
const ADDING_FIELDS = ["options", "abbreviations", "singleDash", "operands", "subcommands"];

function canReplace(descriptor: CliDescriptor): boolean {
  const subcommands = Object.values(descriptor.subcommands ?? {}).filter(Boolean);
  return keysOf(descriptor).some((key) => !ADDING_FIELDS.includes(key)) || subcommands.some(canReplace);
}

function programsOf(rule: Rule): string[] {
  const forms: readonly unknown[] = rule.tool === "bash" ? listOf(rule.command) : [];
  return forms
    .flatMap((form) => listOf(isRecord(form) ? form.program : form))
    .map(String)
    .flatMap(programsIn);
}

function locksOf(global: Layer): Lock[] {
  // The merge of all layers reports this layer's own faults.
  const merged = merge([global], []);
  const shipped = contributionsOf(merged);
  const plugins = enabledPlugins(merged).map(({ item }) => item);
  const observers = [...merged.observers, ...shipped.observers].map(({ item }) => item);
  const exemptions = [...merged.exemptions, ...shipped.exemptions].map(({ item }) => item);

  function lockOf(rule: Rule): Lock {
    const clauses = [rule.when, ...exemptions.filter((one) => one.rule === rule.name).map((one) => one.when)];
    const keys = new Set(leavesOf(clauses).map(([key]) => key));
    const events = eventsReadBy(clauses);
    const programs = new Set(programsOf(rule));
    // A function can read any tracker and any entry, so a rule that has one needs them all.
    const opaque = keys.has("condition") || [rule.requires, rule.unless].some((test) => typeof test === "function");
    const feeds = (observer: AnyObserver) => opaque || listOf(observer.writes).some((event) => events.has(event));
    const needed = plugins.filter(
      (plugin) =>
        plugin.rules?.some((one) => one === rule || listOf(one.writes).some((event) => events.has(event))) ||
        plugin.observers?.some(feeds) ||
        keysOf(plugin.predicates).some((key) => keys.has(key)) ||
        keysOf(plugin.cliDescriptors)
          .flatMap(programsIn)
          .some((program) => rule.tool === "file" || programs.has(program)) ||
        keysOf({ ...plugin.trackers, ...plugin.trackerExtensions }).some(
          (tracker) => opaque || (tracker === "cwd" && keys.has("cwd")),
        ),
    );
    const trackers = needed.flatMap((plugin) => keysOf(plugin.trackers));
    const needs = {
      rule: new Set([rule.name]),
      plugin: new Set(needed.map(({ name }) => name)),
      predicate: keys,
      observer: new Set(observers.filter(feeds).map(({ name }) => name)),
      event: events,
      // A project may add to the built-in trackers, as the git plugin does, but not swap them for its own.
      tracker: new Set([...BUILT_IN_TRACKERS, ...trackers]),
      extension: new Set(trackers),
      program: programs,
    };
    return { rule, needs };
  }

  function lockOfPacked(packRule: PackRule): Lock {
    const { name, tool, pack } = packRule;
    const { rule, needs } = lockOf({ name, tool, command: addon().packRuleDetails(name).programs, reason: "" } as Rule);
    // A plugin of the pack's name would replace it.
    return { rule, packRule, needs: { ...needs, plugin: new Set([...needs.plugin, pack]) } };
  }

  const own = [...merged.rules, ...shipped.rules]
    .map(({ item }) => item)
    .filter((rule) => rule.locked && !merged.disabledRules.has(rule.name));
  return [...own.map(lockOf), ...lockedPackRules(global, merged).map(lockOfPacked)];
}

class Stripper {
  readonly #locks: readonly Lock[];
  readonly #report: (message: string) => void;

  constructor(locks: readonly Lock[], report: (message: string) => void) {
    this.#locks = locks;
    this.#report = report;
  }

  config(config: SteeringConfig): SteeringConfig {
    return {
      ...config,
      ...this.#lists(config, ""),
      disabledRules: config.disabledRules?.filter((name) => this.#allows("rule", name, `disabling rule "${name}"`)),
      disabledPlugins: config.disabledPlugins?.filter((name) =>
        this.#allows("plugin", name, `disabling plugin "${name}"`),
      ),
      files: config.files && { ...config.files, output: this.#output(config.files.output) },
      plugins: config.plugins
        ?.filter(({ name }) => this.#allows("plugin", name, `this layer's plugin "${name}"`))
        .map((plugin) => this.#plugin(plugin)),
    };
  }

  /** What is output is nobody's work, so a rule on unsaved work would let it go. */
  #output(globs: readonly string[] | undefined): readonly string[] | undefined {
    const lock = this.#locks.find(({ rule }) => rule.name === "keep-unsaved-work" || "unsaved" in rule);
    if (!lock || !globs?.length) return globs;
    this.#report(`files.output is ignored, because the global config locks rule "${lock.rule.name}"`);
    return undefined;
  }

  #plugin(plugin: Plugin): Plugin {
    const of = ` of plugin "${plugin.name}"`;
    const table = <Item>(part: Part, what: string, items: Record<string, Item> = {}) =>
      Object.fromEntries(Object.entries(items).filter(([key]) => this.#allows(part, key, `${what} "${key}"${of}`)));
    return {
      name: plugin.name,
      ...this.#lists(plugin, of),
      predicates: table("predicate", "predicate", plugin.predicates),
      trackers: table("tracker", "tracker", plugin.trackers),
      trackerExtensions: table("extension", "the extension of tracker", plugin.trackerExtensions),
      cliDescriptors: table("program", "the descriptor for", this.#withoutRedefinitions(plugin)),
    };
  }

  /** Any rule may rest on what a built-in program is known to run or touch: `sudo`, say, or `rm`. */
  #withoutRedefinitions({ name, cliDescriptors = {} }: Plugin): Record<string, CliDescriptor> {
    const isKept = ([key, descriptor]: [string, CliDescriptor]): boolean => {
      if (!canReplace(descriptor) || !programsIn(key).some((program) => addon().isBuiltInProgram(program))) return true;
      const what = `the descriptor for "${key}" of plugin "${name}"`;
      this.#report(`${what} is ignored, because it redefines a built-in program and the global config locks a rule`);
      return false;
    };
    return Object.fromEntries(Object.entries(cliDescriptors).filter(isKept));
  }

  #lists({ rules = [], observers = [], exemptions = [] }: SteeringConfig | Plugin, of: string) {
    const harmless = (part: "rule" | "observer", { name, writes }: Rule | AnyObserver): boolean =>
      this.#allows(part, name, `${part} "${name}"${of}`) &&
      listOf(writes).every((event) => this.#allows("event", event, `${part} "${name}"${of}, which writes "${event}",`));
    return {
      rules: rules.filter((rule) => harmless("rule", rule)),
      observers: observers.filter((observer) => harmless("observer", observer)),
      exemptions: exemptions.filter(({ rule }) => this.#allows("rule", rule, `an exemption${of}`)),
    };
  }

  #allows(part: Part, name: string, what: string): boolean {
    const names = part === "program" ? programsIn(name) : [name];
    const lock = this.#locks.find(({ needs }) => names.some((one) => needs[part].has(one)));
    if (lock) this.#report(`${what} is ignored, because the global config locks rule "${lock.rule.name}"`);
    return lock === undefined;
  }
}

interface LockedLayers {
  layers: readonly Layer[];
  /** Whether each locked rule can be overridden, a pack's by its name, which the global layer alone decides. */
  overridable: ReadonlyMap<Rule | string, boolean>;
  packRules: PackRule[];
}

export function enforceLocks(layers: readonly Layer[], diagnostics: SteeringDiagnostic[]): LockedLayers {
  const global = layers.find((layer) => layer.global);
  const locks = global ? locksOf(global) : [];
  if (!global || locks.length === 0) return { layers, overridable: new Map(), packRules: [] };
  const strip = (layer: Layer): Layer => {
    // Only information: a project that tries must not be able to make the config count as broken.
    const report = (message: string) => diagnostics.push(diagnostic("info", "rule-locked", message, layer.path));
    return { ...layer, config: new Stripper(locks, report).config(layer.config) };
  };
  const nearer = layers.indexOf(global);
  return {
    layers: layers.map((layer, index) => (index < nearer ? strip(layer) : layer)),
    overridable: new Map(
      locks.map(({ rule, packRule }) => [packRule?.name ?? rule, isOverridable(rule, global.config)]),
    ),
    packRules: locks.flatMap(({ packRule }) => packRule ?? []),
  };
}

export function isOverridable(rule: Pick<Rule, "noOverride">, { defaultNoOverride }: SteeringConfig): boolean {
  return (rule.noOverride ?? defaultNoOverride) === false;
}
