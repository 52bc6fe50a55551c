// Writes the packs' reference page and the types of their names, from the addon as it was last built.

import { writeFileSync } from "node:fs";
import { generatedFiles } from "./lib/pack-reference.mjs";

for (const [file, text] of Object.entries(generatedFiles()))
  writeFileSync(new URL(`../${file}`, import.meta.url), text);
