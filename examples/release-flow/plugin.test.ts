import assert from "node:assert/strict";
import { test } from "node:test";
import {
  createRecordingHost,
  expectAllows,
  expectAsks,
  expectBlocks,
  loadHarness,
  mockExtensionContext,
  testObserver,
} from "pi-steering-native/testing";
import releaseFlow, { testRuns } from "./plugin.ts";

const config = { plugins: [releaseFlow] };

test("a commit names its ticket", async () => {
  const harness = loadHarness({ config });
  await expectBlocks(harness, { command: "git commit -m Tidy" }, { rule: "ticket-in-message" });
  await expectAllows(harness, { command: "git commit -m Tidy -m 'Part of SHOP-7'" });
});

test("publishing is put to the user", async () => {
  await expectAsks(loadHarness({ config }), { command: "cd web && npm publish" }, { rule: "confirm-publish" });
});

test("a failed test run is not recorded", async () => {
  const run = { toolName: "bash", input: { command: "npm test" } };
  assert.equal((await testObserver(testRuns, { ...run, exitCode: 0 })).entries.length, 1);
  assert.equal((await testObserver(testRuns, { ...run, exitCode: 1 })).entries.length, 0);
});

test("a push needs a test run that is newer than the last pull", async () => {
  const host = createRecordingHost();
  const harness = loadHarness({ config, host });
  const session = mockExtensionContext("/shop", host.entries);
  const ran = (command: string) =>
    harness.dispatch({ toolName: "bash", input: { command }, details: { exitCode: 0 } }, session, 0);
  const mayPush = async (loop = 0) =>
    !(await harness.evaluate({ toolName: "bash", input: { command: "git push" } }, session, loop));

  assert.equal(await mayPush(), false);
  await ran("npm test");
  assert.equal(await mayPush(), true);
  assert.equal(await mayPush(1), false, "the next prompt needs a run of its own");
  await ran("git pull");
  assert.equal(await mayPush(), false);
});
