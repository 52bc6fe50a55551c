// Judges the cases of each file in `fixtures/configured`, each under its own config. `--test-name-pattern` picks a file.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { stage } from "./stage.mjs";

const folder = new URL("../fixtures/configured/", import.meta.url);

async function outcomeOf(staging, command) {
  const { verdict, findings } = await (await staging).judge(command);
  return findings.length > 0 ? `${verdict} ${findings[0].rule}` : verdict;
}

for (const file of readdirSync(folder)) {
  test(`the cases in ${file}`, async (t) => {
    const lines = readFileSync(new URL(file, folder), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
      .flatMap(({ commands, ...line }) => commands?.map((command) => ({ ...line, command })) ?? line);
    const scenes = new Map();
    const wrong = [];
    for (const { kind: _, command, expect, ...scene } of lines) {
      const key = JSON.stringify(scene);
      if (!scenes.has(key)) scenes.set(key, stage(t, scene));
      const got = await outcomeOf(scenes.get(key), command);
      if (got !== expect) wrong.push(`wanted ${expect}, got ${got}: ${JSON.stringify(command)}`);
    }
    assert.ok(wrong.length === 0, `${wrong.length} of ${lines.length} are wrong:\n${wrong.join("\n")}`);
  });
}
