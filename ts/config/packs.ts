/** Which of the built-in packs' rules are in force, after every layer has had its say. */

import type { PackEntry } from "../../index.js";
import type { Action } from "../runtime/api.js";
import type { PackChoice, PackOptions, SteeringConfig, SteeringDiagnostic } from "../types/index.js";
import { diagnostic } from "./diagnostics.js";
import type { Layer } from "./layer.js";
import { enabledPlugins, type Merged } from "./merge.js";
import type { PackRule, PackStatus } from "./policy.js";
import { addonIfLoadable } from "./shape.js";

interface Setting extends PackOptions {
  isOn: boolean;
}

/** The packs that a host has on unasked. The basic one looks at this machine's disk, so it needs calls that run here. */
export type DefaultPacks = "all" | "for-remote" | "none";

const BY_STRICTNESS: readonly Action[] = ["warn", "ask", "block"];

let catalog: readonly PackEntry[] | undefined;

export function packCatalog(): readonly PackEntry[] {
  catalog ??= addonIfLoadable()?.packCatalog();
  return catalog ?? [];
}

function changed(setting: Setting, choice: PackChoice | undefined): Setting {
  if (choice === undefined) return setting;
  if (typeof choice === "boolean") return { ...setting, isOn: choice };
  const { action, locked, mask }: PackOptions = typeof choice === "string" ? { action: choice } : choice;
  return { isOn: true, action: action ?? setting.action, locked: locked ?? setting.locked, mask: mask ?? setting.mask };
}

/** A word or a list says anew which packs are on. An object changes only what it names. */
function after(setting: Setting, packs: SteeringConfig["packs"], name: string, staysOn: boolean): Setting {
  if (packs === undefined) return setting;
  if (typeof packs === "string") return { ...setting, isOn: packs === "all" };
  if (Array.isArray(packs))
    return { ...setting, isOn: packs.some((one) => one === name) || (staysOn && packs.length > 0) };
  const choices = packs as Record<string, PackChoice | undefined>;
  return changed(changed(setting, choices.all), choices[name]);
}

/** `layers` is nearest first. */
function settingOf(pack: PackEntry, layers: readonly Layer[], defaults: DefaultPacks): Setting {
  const isDefault = defaults === "all" || (defaults === "for-remote" && !pack.isBasic);
  let setting: Setting = { isOn: isDefault };
  for (const { config } of layers.toReversed()) {
    setting = after(setting, config.packs, pack.name, isDefault && pack.isBasic);
  }
  return setting;
}

function rulesOf(pack: PackEntry, { isOn, action, locked = false }: Setting): PackRule[] {
  return (isOn ? pack.rules : []).map((rule) => ({
    ...rule,
    pack: pack.name,
    action: action ?? rule.action,
    locked: typeof locked === "boolean" ? locked : locked.some((name) => name === rule.name),
  }));
}

/** A plugin replaces the pack of its name, and a rule the pack's rule of its name. */
function replacedIn(merged: Merged): { packs: Set<string>; rules: Set<string> } {
  const plugins = enabledPlugins(merged).map(({ item }) => item);
  const rules = [...merged.rules.map(({ item }) => item), ...plugins.flatMap((plugin) => plugin.rules ?? [])];
  return { packs: new Set(plugins.map(({ name }) => name)), rules: new Set(rules.map(({ name }) => name)) };
}

/** The packs' rules that the global layer locks. `merged` is that layer alone. */
export function lockedPackRules(global: Layer, merged: Merged): PackRule[] {
  const replaced = replacedIn(merged);
  return packCatalog()
    .filter(({ name }) => !replaced.packs.has(name))
    .flatMap((pack) => rulesOf(pack, settingOf(pack, [global], "none")))
    .filter(({ name, locked }) => locked && !replaced.rules.has(name) && !merged.disabledRules.has(name));
}

export interface PackSources {
  layers: readonly Layer[];
  merged: Merged;
  /** What the global layer locks. */
  locked: readonly PackRule[];
  defaultPacks: DefaultPacks;
}

export interface ChosenPacks {
  rules: PackRule[];
  statuses: PackStatus[];
  masksSecrets: boolean;
}

export function choosePacks(sources: PackSources, diagnostics: SteeringDiagnostic[]): ChosenPacks {
  const { layers, merged } = sources;
  const replaced = replacedIn(merged);
  const chosen: ChosenPacks = { rules: [], statuses: [], masksSecrets: false };
  for (const pack of packCatalog()) {
    const { name } = pack;
    const setting = settingOf(pack, layers, merged.settings.disableDefaults ? "none" : sources.defaultPacks);
    const isReplaced = replaced.packs.has(name);
    const wanted = isReplaced ? [] : rulesOf(pack, setting);
    const locked = sources.locked.filter((rule) => rule.pack === name);
    const rules = withLocks(wanted, locked).filter(
      (rule) => !replaced.rules.has(rule.name) && !merged.disabledRules.has(rule.name),
    );
    const global = settingOf(
      pack,
      layers.filter((layer) => layer.global),
      "none",
    );
    const keepsMask = name === "secrets" && locked.length > 0 && global.locked === true && global.mask !== false;
    const wantsMask = name === "secrets" && setting.isOn && !isReplaced && setting.mask !== false;
    if (locked.some((rule) => isWeakened(rule, wanted)) || (keepsMask && !wantsMask)) {
      const message = `weakening pack "${name}" is ignored, because the global config locks it`;
      const culprit = layers.find((layer) => !layer.global && layer.config.packs !== undefined);
      diagnostics.push(diagnostic("info", "rule-locked", message, culprit?.path));
    }
    chosen.rules.push(...rules);
    chosen.masksSecrets ||= wantsMask || keepsMask;
    chosen.statuses.push({ name, state: isReplaced ? "replaced" : setting.isOn || locked.length > 0 ? "on" : "off" });
  }
  return chosen;
}

function isWeakened(locked: PackRule, wanted: readonly PackRule[]): boolean {
  const rule = wanted.find(({ name }) => name === locked.name);
  return rule === undefined || BY_STRICTNESS.indexOf(rule.action) < BY_STRICTNESS.indexOf(locked.action);
}

/** A project may make a locked rule stricter. */
function withLocks(wanted: readonly PackRule[], locked: readonly PackRule[]): PackRule[] {
  const rules = new Map(wanted.map((rule) => [rule.name, rule]));
  for (const rule of locked) {
    const action = isWeakened(rule, wanted) ? undefined : rules.get(rule.name)?.action;
    rules.set(rule.name, { ...rule, action: action ?? rule.action });
  }
  return [...rules.values()];
}
