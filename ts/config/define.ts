/** The functions that configs and plugins are written with. They exist for the type checker. */

import type { AnyRules, CheckedExemptions, CheckedRules, DefineConfigInput } from "../types/define.js";
import type { AnyObserver, Plugin, PredicateHandler, SteeringConfig } from "../types/index.js";
import { LISTS, SETTINGS, UNKNOWN_FIELDS } from "./layer.js";

const KNOWN_FIELDS: readonly string[] = [...LISTS, ...SETTINGS, "requiresVersion", "files"];

/** Checks, at compile time, that every rule, plugin, observer and event that a config names is declared in it. */
export function defineConfig<
  const P extends readonly Plugin[] = readonly Plugin[],
  const O extends readonly AnyObserver[] = readonly AnyObserver[],
  const R extends CheckedRules<P, O, R, Keys> = AnyRules,
  Keys extends keyof SteeringConfig = keyof SteeringConfig,
>(
  config: DefineConfigInput<P, O, R, Keys> & CheckedExemptions<P, R, Keys> & { [_ in Keys]?: unknown },
): SteeringConfig {
  const copy: Record<string, unknown> = {};
  const unknown: Record<string, unknown> = {};
  for (const [field, value] of Object.entries(config)) {
    if (value === undefined) continue;
    const target = KNOWN_FIELDS.includes(field) ? copy : unknown;
    target[field] = Array.isArray(value) ? [...value] : value;
  }
  return Object.defineProperty(copy, UNKNOWN_FIELDS, { value: unknown });
}

/** Gives a predicate's handler its types: `definePredicate<RegExp>((pattern, ctx) => …)`. */
export function definePredicate<Args>(handler: PredicateHandler<Args>): PredicateHandler<Args> {
  return handler;
}
