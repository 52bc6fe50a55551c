import { createRequire } from "node:module";
import type * as Addon from "../index.js";

let loaded: typeof Addon | undefined;

/** The native addon, loaded on first use so that a failure can be reported by whoever needs it. */
export function addon(): typeof Addon {
  loaded ??= createRequire(import.meta.url)("../pi-steering-native.linux-x64-gnu.node") as typeof Addon;
  return loaded;
}
