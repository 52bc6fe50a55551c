// Writes the packs' reference page, the types of the built-in rules' names and `DEFAULT_RULES`. Build first.

import { writeFileSync } from "node:fs";
import { generatedFiles } from "./lib/pack-reference.mjs";

for (const [file, text] of Object.entries(generatedFiles()))
  writeFileSync(new URL(`../${file}`, import.meta.url), text);
