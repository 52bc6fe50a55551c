/** Loading and merging for other tools, which get plain configs rather than a policy. */

import type { SteeringConfig, SteeringDiagnostic } from "../types/index.js";
import type { Layer } from "./layer.js";
import { configOf, merge } from "./merge.js";
import { readLayers } from "./read-layers.js";
import { resolveLayers } from "./resolve.js";

interface LoadOptions {
  /** `false` skips the project's configs without running them. Default: true. */
  projectLayerTrusted?: boolean;
}

interface BuiltConfig {
  config: SteeringConfig;
  diagnostics: SteeringDiagnostic[];
}

function withDefaults(layers: readonly Layer[], defaults: SteeringConfig | undefined): readonly Layer[] {
  return defaults === undefined ? layers : [...layers, { config: defaults }];
}

/** The configs that apply in a directory, nearest first. One that fails to load becomes a diagnostic. */
export async function loadConfigs(
  cwd: string,
  options?: LoadOptions,
): Promise<{ layers: SteeringConfig[]; diagnostics: SteeringDiagnostic[] }> {
  const { layers, diagnostics } = await readLayers(cwd, () => options?.projectLayerTrusted !== false);
  return { layers: layers.map(({ config }) => config), diagnostics };
}

/** Merges configs, nearest first, with `defaults` as the farthest. */
export function buildConfig(layers: readonly SteeringConfig[], defaults?: SteeringConfig): BuiltConfig {
  const diagnostics: SteeringDiagnostic[] = [];
  const given = layers.map((config) => ({ config }));
  return { config: configOf(merge(withDefaults(given, defaults), diagnostics)), diagnostics };
}

/** Loads, checks and merges the configs that apply in a directory. */
export async function loadSteeringConfig(
  cwd: string,
  defaults?: SteeringConfig,
  options?: LoadOptions,
): Promise<BuiltConfig> {
  const read = await readLayers(cwd, () => options?.projectLayerTrusted !== false);
  const { merged, diagnostics } = resolveLayers(withDefaults(read.layers, defaults));
  return { config: configOf(merged), diagnostics: [...read.diagnostics, ...diagnostics] };
}
