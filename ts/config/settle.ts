/** Has the addon enforce the global layer's locks and choose the built-in rules, and applies its answer. */

import type { Action } from "../runtime/api.js";
import type { SteeringDiagnostic } from "../types/index.js";
import type { BuiltInRule } from "./built-in.js";
import { diagnostic } from "./diagnostics.js";
import type { Layer } from "./layer.js";
import { outlineOf } from "./outline.js";
import type { PackStatus } from "./policy.js";
import { addonIfLoadable } from "./shape.js";

/** The packs that a host has on unasked. The basic one looks at this machine's disk, so it needs calls that run here. */
export type DefaultPacks = "all" | "for-remote" | "none";

/** What a host has on unasked. Default: nothing. */
export interface HostDefaults {
  defaultRules?: boolean;
  selfProtection?: boolean;
  packs?: DefaultPacks | undefined;
}

export interface InForce {
  rule: BuiltInRule;
  action: Action;
  locked: boolean;
  overridable: boolean;
}

interface Choice {
  /** The default rules and self-protection. */
  rules: InForce[];
  packRules: InForce[];
  packs: PackStatus[];
  masksSecrets: boolean;
}

/** An item of a list or a table, in a config or in its plugin of that index. */
interface Item {
  plugin?: number;
  field: string;
  index: number;
}

interface Settlement extends Choice {
  refusals: { layer?: number; message: string; item?: Item }[];
}

/** With no addon there is no engine either, and every call that a rule could cover is blocked. */
const WITHOUT_ADDON: Settlement = { refusals: [], rules: [], packRules: [], packs: [], masksSecrets: false };

/** A copy of a config, or of the plugin of that index, without the items that it holds. */
function without<Owner extends object>(owner: Owner, items: readonly Item[], plugin?: number): Owner {
  const own = items.filter((item) => item.plugin === plugin);
  if (own.length === 0) return owner;
  const copy = Object.assign(Object.create(Object.getPrototypeOf(owner)), owner);
  for (const field of new Set(own.map((item) => item.field))) {
    const isKept = (_: unknown, index: number) => !own.some((item) => item.field === field && item.index === index);
    const all = copy[field];
    const value = Array.isArray(all) ? all.filter(isKept) : Object.fromEntries(Object.entries(all).filter(isKept));
    Object.defineProperty(copy, field, { value, enumerable: true });
  }
  return copy;
}

function stripped(layer: Layer, items: readonly Item[]): Layer {
  if (items.length === 0) return layer;
  const plugins = layer.config.plugins?.map((plugin, index) => without(plugin, items, index));
  return { ...layer, config: without({ ...layer.config, plugins }, items) };
}

/** `layers` is nearest first. They come back without what would weaken a locked rule. */
export function settle(
  layers: readonly Layer[],
  host: HostDefaults,
  diagnostics: SteeringDiagnostic[],
): { layers: Layer[]; choice: Choice } {
  const answer = addonIfLoadable()?.settleLayers(layers.map(outlineOf), host);
  const { refusals, ...choice }: Settlement = answer === undefined ? WITHOUT_ADDON : JSON.parse(answer);
  for (const { layer, message } of refusals) {
    // Only information: a project that tries must not be able to make the config count as broken.
    diagnostics.push(diagnostic("info", "rule-locked", message, layer === undefined ? undefined : layers[layer]?.path));
  }
  const refusedIn = (index: number) => refusals.flatMap(({ layer, item }) => (layer === index && item ? [item] : []));
  return { layers: layers.map((layer, index) => stripped(layer, refusedIn(index))), choice };
}
