/** The first pass over a layer: after it, every list is a list, and everything in one has a safe name. */

import type { AnyObserver, Exemption, Plugin, Rule, SteeringConfig, SteeringDiagnostic } from "../types/index.js";
import * as is from "./checks.js";
import { diagnostic } from "./diagnostics.js";
import { reportFaults } from "./faults.js";
import { type Layer, UNKNOWN_FIELDS } from "./layer.js";
import { describe, isRecord } from "./values.js";
import { minimumVersion, tooOldFor } from "./version.js";

/** Names go into the tag that the agent reads, where a `]` or a newline could forge another message. */
const SAFE_NAME = /^[A-Za-z0-9][A-Za-z0-9_-]*$/;

const items = is.list(is.anything);

const CONFIG_FIELDS: Record<keyof SteeringConfig, is.Check> = {
  requiresVersion: minimumVersion,
  rules: items,
  observers: items,
  plugins: items,
  exemptions: items,
  disabledRules: is.list(is.text),
  disabledPlugins: is.list(is.text),
  defaultNoOverride: is.boolean,
  disableDefaults: is.boolean,
  failOnWarnings: is.boolean,
  onOpaque: is.choice("allow", "ask", "block"),
};

const modifiers = is.table(
  is.oneOrMore(
    is.fields({ scope: is.choice("sequential", "per-command"), apply: is.callback }, ["scope", "apply"]),
    is.list,
  ),
);

const tracker = is.fields(
  { initial: is.anything, unknown: is.anything, modifiers, subshellSemantics: is.choice("isolated", "global") },
  ["modifiers"],
);

const option = is.expect(
  'spellings such as "-f|--force" or "-o|--output="',
  (value) => typeof value === "string" && /^-[^\s|=]+(\|-[^\s|=]+)*(=\??)?$/.test(value),
);

const descriptor: is.Check = is.fields({
  options: is.list(option),
  abbreviations: is.boolean,
  singleDash: is.boolean,
  operands: is.choice("read", "write"),
  subcommands: is.table((value, field) => descriptor(value, field)),
});

const PLUGIN = is.fields({
  name: is.anything,
  predicates: is.table(is.callback),
  rules: is.list(is.record),
  observers: is.list(is.record),
  exemptions: is.list(is.record),
  trackers: is.table(tracker),
  trackerExtensions: is.table(modifiers),
  cliDescriptors: is.table(descriptor),
});

const NAME_FIELD = { rule: "name", observer: "name", plugin: "name", "exemption target": "rule" } as const;

class Sanitizer {
  readonly #path: string | undefined;
  readonly #diagnostics: SteeringDiagnostic[];

  constructor(path: string | undefined, diagnostics: SteeringDiagnostic[]) {
    this.#path = path;
    this.#diagnostics = diagnostics;
  }

  config(config: SteeringConfig): SteeringConfig {
    const given: Record<string, unknown> = { ...Reflect.get(config, UNKNOWN_FIELDS), ...config };
    const faults = is.fields(CONFIG_FIELDS)(given, "");
    const kept: Record<string, unknown> = { ...config };
    for (const found of faults) {
      if (found.severity === "unusable") delete kept[found.field.replace(/\[.*/, "")];
      this.#report([{ ...found, severity: found.severity === "idle" ? "idle" : "suspect" }], "config");
    }
    const clean: SteeringConfig = kept;
    const owner = " (user config)";
    if (clean.rules) clean.rules = this.#named("rule", clean.rules, owner);
    if (clean.observers) clean.observers = this.#named("observer", clean.observers, owner);
    if (clean.exemptions) clean.exemptions = this.#named("exemption target", clean.exemptions, owner);
    if (clean.plugins) clean.plugins = this.#named("plugin", clean.plugins, "").filter((one) => this.#plugin(one));
    return clean;
  }

  /** A plugin's parts rely on each other, so it is kept or left out whole. */
  #plugin(plugin: Plugin): boolean {
    if (!this.#report(PLUGIN(plugin, ""), `plugin "${plugin.name}"`)) return false;
    const owner = ` (plugin "${plugin.name}")`;
    const { rules = [], observers = [], exemptions = [] } = plugin;
    const kept = [
      ...this.#named("rule", rules, owner),
      ...this.#named("observer", observers, owner),
      ...this.#named("exemption target", exemptions, owner),
    ];
    return kept.length === rules.length + observers.length + exemptions.length;
  }

  #named<Item extends Rule | AnyObserver | Plugin | Exemption>(
    what: keyof typeof NAME_FIELD,
    list: readonly Item[],
    owner: string,
  ): Item[] {
    return list.filter((item, index) => {
      if (!isRecord(item)) return this.#report(is.record(item, ""), `${what} ${index + 1}${owner}`);
      const name = item[NAME_FIELD[what]];
      if (typeof name === "string" && SAFE_NAME.test(name)) return true;
      const message =
        `${what} name ${describe(name)}${owner} is disallowed: ` +
        'a name is made of letters, digits, "_" and "-", and starts with a letter or a digit';
      this.#diagnostics.push(diagnostic("error", "invalid-name", message, this.#path));
      return false;
    });
  }

  #report(faults: is.Fault[], owner: string): boolean {
    return reportFaults(faults, owner, this.#path, this.#diagnostics);
  }
}

/** The layer without what is malformed in it, all of which is reported. */
export function sanitize(layer: Layer, diagnostics: SteeringDiagnostic[]): Layer {
  // Whatever else seems wrong with such a config is probably only new.
  const tooOld = tooOldFor(layer.config.requiresVersion, layer.path);
  if (tooOld) {
    diagnostics.push(tooOld);
    return { ...layer, config: {} };
  }
  return { ...layer, config: new Sanitizer(layer.path, diagnostics).config(layer.config) };
}
