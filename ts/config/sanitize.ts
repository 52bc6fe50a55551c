/** The first pass over a layer: after it, every list is a list, and everything in one has a safe name. */

import type { AnyObserver, Exemption, Plugin, Rule, SteeringConfig, SteeringDiagnostic } from "../types/index.js";
import { diagnostic } from "./diagnostics.js";
import { reportFaults } from "./faults.js";
import { type Layer, UNKNOWN_FIELDS } from "./layer.js";
import { checkShape, type Fault, isSafeName } from "./shape.js";
import { describe, isRecord } from "./values.js";
import { tooOldFor } from "./version.js";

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
    const faults = checkShape("config", given);
    const kept: Record<string, unknown> = { ...config };
    for (const found of faults) {
      // The rest of the config still loads, so the fault of one field is at most suspect.
      const topField = found.field.replace(/[[.].*/, "");
      if (found.severity === "unusable") delete kept[topField];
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
    if (!this.#report(checkShape("plugin", plugin), `plugin "${plugin.name}"`)) return false;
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
      if (!isRecord(item)) {
        const text = `must be an object, not ${describe(item)}`;
        return this.#report([{ field: "", text, severity: "unusable" }], `${what} ${index + 1}${owner}`);
      }
      const name: unknown = Reflect.get(item, NAME_FIELD[what]);
      if (isSafeName(name)) return true;
      const message =
        `${what} name ${describe(name)}${owner} is disallowed: ` +
        'a name is made of letters, digits, "_" and "-", and starts with a letter or a digit';
      this.#diagnostics.push(diagnostic("error", "invalid-name", message, this.#path));
      return false;
    });
  }

  #report(faults: Fault[], owner: string): boolean {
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
