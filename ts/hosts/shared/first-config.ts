/** What `pi-steering init` and `/steering init` do: write a first config, and trust it. */

import { join, resolve } from "node:path";
import { addon } from "../../addon.js";
import { writeFileSafely } from "../../config/files.js";
import { canonical, entryFiles, placesFor } from "../../config/places.js";
import { projectOf } from "../../config/project.js";
import { messageOf } from "../../config/values.js";
import { printable } from "../../terminal/text.js";
import { saveAnswer } from "./trust-store.js";

interface ConfigTarget {
  file: string;
  exists: boolean;
  isGlobal: boolean;
}

/** A second config beside one that already applies would only confuse, so the nearest that exists is the target. */
export function configTarget(cwd: string, scope: "project" | "global"): ConfigTarget {
  const { project, global } = placesFor(cwd);
  const root = join(projectOf(cwd), ".pi");
  const fresh = project.includes(root) ? root : join(resolve(cwd), ".pi");
  // In the home directory, `.pi` is a global place.
  const isGlobal = scope === "global" || canonical(join(fresh, "..")) === canonical(join(global[1], ".."));
  const places = isGlobal ? global : project.slice(0, project.indexOf(fresh) + 1);
  const [existing] = places.flatMap((place) => entryFiles(place));
  const file = existing ?? join(isGlobal ? global[0] : fresh, "steering.ts");
  return { file, exists: existing !== undefined, isGlobal };
}

/** Gives what to tell the user. A config that exists is never changed, nor trusted: the user has to read it first. */
export function initConfig({ file, exists, isGlobal }: ConfigTarget): string {
  const shown = printable(file);
  if (exists) return `There is a config already:\n  ${shown}`;
  try {
    writeFileSafely(file, addon().firstConfig(), { exclusive: true });
  } catch (error) {
    throw new Error(`Cannot write ${file}: ${messageOf(error)}`);
  }
  if (!isGlobal) saveAnswer(file, true);
  return `Wrote a config for your own rules${isGlobal ? "" : ", and trusted it"}:\n  ${shown}`;
}
