import assert from "node:assert/strict";
import { test } from "node:test";
import { piFor, script } from "./support/pi.mjs";
import { workflowConfig } from "./support/workspace.mjs";

const BLOCKED = "test-first";

test("a rule on the session's history", async (t) => {
  const pi = await piFor(t, { files: { ".pi/steering.ts": workflowConfig("session") } }).start();

  await t.test("push, test, push, pull, push", async () => {
    const outcomes = await pi.outcomes("git push", "npm test", "git push", "git pull", "git push");
    assert.deepEqual(outcomes, [BLOCKED, "ran", "ran", "ran", BLOCKED]);
    assert.deepEqual(pi.workspace.takeStubCalls(), ["npm test", "git push", "git pull"]);
  });

  await t.test("a failed test, or one piped to tail, is no pass", async () => {
    const outcomes = await pi.outcomes("touch FAIL", "npm test", "git push", "npm test | tail -1", "git push");
    assert.deepEqual(outcomes, ["ran", "failed", BLOCKED, "ran", BLOCKED]);
    assert.deepEqual(await pi.outcomes("mv FAIL mended", "npm test && git push"), ["ran", "ran"]);
  });

  await t.test("a pull in parallel with a push blocks it, in either order", async () => {
    assert.deepEqual(await pi.outcomes("npm test", ["git pull", "git push"]), ["ran", "ran", BLOCKED]);
    assert.deepEqual(await pi.outcomes("npm test", ["git push", "git pull"]), ["ran", BLOCKED, "ran"]);
    assert.deepEqual(await pi.outcomes(["npm test", "git push"]), ["ran", BLOCKED]);
    assert.deepEqual(await pi.outcomes(["git status", "git push"]), ["ran", "ran"]);
  });

  await t.test("history survives /reload and a restart", async () => {
    await pi.reload();
    assert.deepEqual(await pi.outcomes("git push"), ["ran"]);
    await pi.restart();
    assert.deepEqual(await pi.outcomes("git push", "git pull"), ["ran", "ran"]);
    await pi.restart();
    assert.deepEqual(await pi.outcomes("git push"), [BLOCKED]);
  });

  await t.test("a test on a branch that /tree has left does not count", async () => {
    assert.deepEqual(await pi.outcomes("npm test", "git push"), ["ran", "ran"]);
    await pi.slash(`/test-tree ${await pi.promptId(-1)}`);
    assert.deepEqual(await pi.outcomes("git push"), [BLOCKED]);
  });

  await t.test("a fork sees the history before its starting point, and no more", async () => {
    await pi.prompt("npm test");
    await pi.prompt("git pull");
    await pi.rpc({ type: "fork", entryId: await pi.promptId(-1) });
    assert.deepEqual(await pi.outcomes("git push"), ["ran"]);
    await pi.rpc({ type: "fork", entryId: await pi.promptId(-2) });
    assert.deepEqual(await pi.outcomes("git push"), [BLOCKED]);
  });
});

test("a rule on the agent loop", async (t) => {
  const pi = await piFor(t, { files: { ".pi/steering.ts": workflowConfig("agent_loop") } }).start();

  await t.test("an earlier prompt's test never counts", async () => {
    assert.deepEqual(await pi.outcomes("npm test", "git push"), ["ran", "ran"]);
    for (const move of [() => pi.restart(), () => pi.reload(), () => {}]) {
      await move();
      assert.deepEqual(await pi.outcomes("git push", "npm test"), [BLOCKED, "ran"]);
    }
    await pi.rpc({ type: "fork", entryId: await pi.promptId(-1) });
    assert.deepEqual(await pi.outcomes("git push"), [BLOCKED]);
  });

  await t.test("a provider retry loses nothing", async () => {
    const push = { tool: "bash", input: { command: "git push" }, failFirst: "503 overloaded" };
    assert.deepEqual(await pi.outcomes("npm test", push), ["ran", "ran"]);
    assert.equal(pi.count("auto_retry_start"), 1);
  });

  await t.test("a queued follow-up is a prompt of its own", async () => {
    const started = pi.waitFor(({ type }) => type === "tool_execution_start");
    const outcomes = pi.outcomes("until test -e queued; do sleep 0.05; done", "npm test");
    await started;
    await pi.rpc({ type: "follow_up", message: script(["git push"]) });
    pi.workspace.write({ queued: "" });
    assert.deepEqual(await outcomes, ["ran", "ran", BLOCKED]);
  });
});
