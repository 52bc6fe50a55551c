/** What the addon tells of the built-in rules: the packs, the default rules and self-protection. */

import { addon } from "../addon.js";
import type { Action } from "../runtime/api.js";
import type { Rule } from "../types/index.js";
import { addonIfLoadable } from "./shape.js";

/** As much of a built-in rule as a listing shows. The addon holds the rest. */
export interface BuiltInRule {
  name: string;
  /** Its pack, or `user` for one that has none. */
  source: string;
  tool: string;
  access?: string;
  does?: string[];
  action: Action;
  reason: string;
}

/** What self-protection guards. */
export interface Protected {
  /** Each may hold a `steering.ts` or a `steering/`. The nearest is first. */
  configFolders: string[];
  /** The files and folders that hold the user's answers, or that load the guard. */
  answerFiles: string[];
}

interface Catalog {
  packs: { name: string; summary: string; rules: BuiltInRule[] }[];
  /** Those of the packs too. */
  rules: BuiltInRule[];
}

let catalog: Catalog | undefined;

export function builtInCatalog(): Catalog {
  const native = addonIfLoadable();
  if (!native) return { packs: [], rules: [] };
  catalog ??= JSON.parse(native.builtInCatalog()) as Catalog;
  return catalog;
}

/** A built-in rule in full, as a user would write it. */
export function builtInRule(name: string, paths?: Protected): Rule {
  return JSON.parse(addon().builtInRule(name, paths ?? {}));
}
