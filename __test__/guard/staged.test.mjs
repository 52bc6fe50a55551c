// Judges the cases of each file in `fixtures/staged`, each in its own scene. `--test-name-pattern` picks a file.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { stage } from "./stage.mjs";

const folder = new URL("../fixtures/staged/", import.meta.url);

async function outcomeOf(staging, command) {
  try {
    const { verdict, findings } = await (await staging).judge(command);
    const [first] = findings;
    // A call that could not be judged is blocked too, but for the wrong reason.
    if (first?.rule === "engine") return { got: "error", why: first.message };
    return { got: verdict === "block" || verdict === "ask" ? "stop" : "allow", why: first?.rule };
  } catch (error) {
    return { got: "error", why: error.message };
  }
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
      const { got, why } = await outcomeOf(scenes.get(key), command);
      if (got !== expect)
        wrong.push(`wanted ${expect}, got ${got}${why ? ` (${why})` : ""}: ${JSON.stringify(command)}`);
    }
    assert.ok(wrong.length === 0, `${wrong.length} of ${lines.length} are wrong:\n${wrong.join("\n")}`);
  });
}
