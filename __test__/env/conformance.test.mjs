// pi-durable's own suite, with events and with polling.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { createEnvConformance } from "@earendil-works/pi-durable/testing";
import { envWith } from "./support.mjs";

const assertions = {
  ok: assert.ok,
  strictEqual: assert.strictEqual,
  deepEqual: assert.deepStrictEqual,
  partialDeepEqual: assert.partialDeepStrictEqual,
};

// Git Bash's `ln -s` makes a copy.
const symlinks = process.platform !== "win32";

const suite = (watch) =>
  createEnvConformance({ assertions, listFiles: true, symlinks, withEnv: (use) => use(envWith({}, { watch })) });

describe("conformance", () => {
  const cases = suite(undefined);
  test("the suite is whole", () => assert.ok(cases.length >= (symlinks ? 29 : 26)));
  for (const { name, run } of cases) test(name, run);
});

describe("conformance when polling", () => {
  const cases = suite({ mode: "polling", pollIntervalMs: 40 }).filter(({ name }) => name.startsWith("watch"));
  test("the watch cases are found", () => assert.ok(cases.length >= (symlinks ? 9 : 8)));
  for (const { name, run } of cases) test(name, run);
});
