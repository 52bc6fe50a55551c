/** Finds the configs that apply in a directory and loads them, nearest first. */

import { existsSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import type { SteeringDiagnostic } from "../types/index.js";
import { diagnostic } from "./diagnostics.js";
import { importConfig } from "./import-config.js";
import type { Layer } from "./layer.js";
import { canonical, coexistence, entryFiles, foreignOwned, obstacleTo, placesFor, strayFiles } from "./places.js";
import { projectOf } from "./project.js";
import { describe, isRecord, messageOf } from "./values.js";
import { tooOldFor, versionWrittenIn } from "./version.js";

/** Says whether a project's config file may be run. */
export type Trust = (configFile: string) => boolean | Promise<boolean>;

interface ReadLayers {
  layers: Layer[];
  diagnostics: SteeringDiagnostic[];
  /** The folder that the paths of global and default rules are against. */
  root: string;
  /** Every folder in which a config would be found. */
  places: string[];
}

async function importLayer(path: string): Promise<Layer> {
  const config = await importConfig(path);
  if (config === undefined) throw new Error("config file must have a default export, such as defineConfig({ … })");
  if (!isRecord(config) || config instanceof Promise) {
    throw new Error(`its default export must be a config object, not ${describe(config)}`);
  }
  return { config, path };
}

async function readPlace(place: string, trust: Trust, diagnostics: SteeringDiagnostic[]): Promise<Layer | undefined> {
  const [file, other] = entryFiles(place);
  if (file === undefined) {
    diagnostics.push(...strayFiles(place));
    return undefined;
  }
  try {
    const foreign = foreignOwned(file, dirname(file), place);
    if (foreign !== undefined) {
      // Only information, or whoever can write to /tmp could make everyone's config count as broken there.
      const message = `config skipped: ${foreign === file ? "it" : foreign} belongs to neither you nor root`;
      diagnostics.push(diagnostic("info", "layer-foreign-owner", message, file));
      return undefined;
    }
    if (!(await trust(file))) {
      const message = "project layer skipped: the project is not trusted, so only the other rules apply";
      diagnostics.push(diagnostic("info", "layer-project-untrusted", message, join(place, "steering")));
      return undefined;
    }
    const obstacle = obstacleTo(file, place);
    if (obstacle !== undefined) throw new Error(obstacle);
    if (other !== undefined && existsSync(other)) diagnostics.push(coexistence(place));
    return await importLayer(file);
  } catch (error) {
    // On Windows, the compiler names the drive first, and then the file with forward slashes.
    const message = messageOf(error).replace(/(?<=^ParseError: )\w:\\: /, "");
    const cause = message
      .replaceAll(`${file.replaceAll(sep, "/")}:`, "at ")
      .replace(/\s+/g, " ")
      .trim();
    const failure = diagnostic("warning", "layer-import-failed", `failed to import: ${cause}`, file);
    diagnostics.push(tooOldFor(versionWrittenIn(file), file) ?? failure);
    return undefined;
  }
}

export async function readLayers(cwd: string, trust: Trust = () => true): Promise<ReadLayers> {
  const { project, global: globalPlaces } = placesFor(cwd);
  const [agent, home] = globalPlaces;
  const [homeFile] = entryFiles(home);
  const global = homeFile !== undefined && entryFiles(agent).length === 0 ? home : agent;
  const seen = new Set([canonical(global)]);
  const diagnostics: SteeringDiagnostic[] = [];
  const layers: Layer[] = [];
  for (const place of project) {
    if (seen.has(canonical(place))) continue;
    seen.add(canonical(place));
    const layer = await readPlace(place, trust, diagnostics);
    if (layer) layers.push({ ...layer, root: dirname(place) });
  }

  const root = layers[0]?.root ?? projectOf(cwd);
  const layer = await readPlace(global, () => true, diagnostics);
  if (layer) layers.push({ ...layer, root, global: true });
  if (!seen.has(canonical(home))) {
    const shadowed = `not loaded, because the global config is the one in ${agent}`;
    if (homeFile !== undefined) diagnostics.push(diagnostic("info", "layer-shadowed", shadowed, homeFile));
    else if (!layer) diagnostics.push(...strayFiles(home));
  }
  return { layers, diagnostics, root, places: [...new Set([...project, agent, home])] };
}
