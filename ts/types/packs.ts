/** Choosing among the built-in packs. */

import type { PackName, PackRuleName } from "./pack-names.js";

export interface PackOptions {
  /** For each of the pack's rules. Default: `ask`. */
  action?: "block" | "ask" | "warn";
  /** In the global config: no project can weaken the pack, or these rules of it. */
  locked?: boolean | readonly PackRuleName[];
  /** For `secrets`: whether secret values are masked in tool results. Default: true. */
  mask?: boolean;
}

/** `false` turns a pack off, and anything else turns it on. */
export type PackChoice = boolean | NonNullable<PackOptions["action"]> | PackOptions;

/** A list leaves on only those packs and `work`. An object changes only the packs that it names. */
export type Packs = "all" | "none" | readonly PackName[] | { readonly [Name in PackName | "all"]?: PackChoice };
