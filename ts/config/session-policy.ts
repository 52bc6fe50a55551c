/** The policy for a directory: its configs, the default rules and the rule that protects the configs. */

import { selfProtectionRule } from "../rules/self-protection.js";
import type { Rule, SteeringConfig, SteeringDiagnostic } from "../types/index.js";
import { diagnostic, problemOf } from "./diagnostics.js";
import type { Layer } from "./layer.js";
import { readLayers, type Trust } from "./read-layers.js";
import { type Resolution, resolveLayers } from "./resolve.js";
import { messageOf } from "./values.js";

export interface CheckedPolicy extends Resolution {
  /** Set when the config is broken: every issue, as one text. `policy` is then what did load. */
  problem?: string;
}

function checked(resolution: Resolution, diagnostics: SteeringDiagnostic[]): CheckedPolicy {
  const problem = problemOf(diagnostics, resolution.merged.settings.failOnWarnings);
  return { ...resolution, diagnostics, ...(problem === undefined ? {} : { problem }) };
}

/**
 * A bad config never makes this throw. `trust` is asked about each project config before that is run, and `files`
 * are those that loaded, nearest first.
 */
export async function loadPolicy(
  cwd: string,
  options: { trust?: Trust } = {},
): Promise<CheckedPolicy & { files: string[] }> {
  const { layers, root, places, diagnostics } = await readLayers(cwd, options.trust);
  const builtIn = (defaults: readonly Rule[]): Layer => ({
    config: { rules: [...defaults, selfProtectionRule(places)] },
    root,
  });
  let resolution: Resolution;
  try {
    resolution = resolveLayers(layers, builtIn);
  } catch (error) {
    // A getter or a proxy in a config runs the user's code as late as this.
    const message = `reading the configs threw, so only the built-in rules loaded: ${messageOf(error)}`;
    diagnostics.push(diagnostic("error", "layer-import-failed", message, undefined));
    resolution = resolveLayers([], builtIn);
  }
  const files = layers.flatMap(({ path }) => path ?? []);
  return { ...checked(resolution, [...diagnostics, ...resolution.diagnostics, ...resolution.dropped]), files };
}

/** The policy of one config that is already in memory. */
export function policyOf(config: SteeringConfig, { includeDefaults }: { includeDefaults: boolean }): CheckedPolicy {
  const resolution = resolveLayers([{ config }], includeDefaults ? (rules) => ({ config: { rules } }) : undefined);
  return checked(resolution, resolution.diagnostics);
}
