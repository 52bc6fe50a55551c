import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { generatedFiles } from "../../scripts/lib/pack-reference.mjs";
import { packageRoot } from "./support.mjs";

for (const [file, text] of Object.entries(generatedFiles())) {
  test(`${file} is current`, () => {
    const stored = readFileSync(join(packageRoot, file), "utf8").replaceAll("\r\n", "\n");
    assert.ok(stored === text, "Run `node scripts/document-packs.mjs`.");
  });
}
