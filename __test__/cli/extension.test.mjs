// The extension under a host that offers only the least of pi's API, as users' own test doubles do.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import steering from "pi-steering-native";
import { configOf, Workspace, workflowConfig } from "../pi/support/workspace.mjs";
import { repositoryFor } from "../undo/support.mjs";

function minimalHost(t, config = workflowConfig("agent_loop")) {
  const workspace = new Workspace({ "../.pi/agent/steering.ts": config });
  Object.assign(process.env, workspace.env);
  t.after(() => workspace.remove());
  const handlers = {};
  const entries = [];
  steering({
    on: (name, handler) => Object.assign(handlers, { [name]: handler }),
    appendEntry: (customType, data) =>
      entries.push({ type: "custom", customType, data, timestamp: new Date().toISOString() }),
  });
  const ctx = { cwd: workspace.project, sessionManager: { getEntries: () => entries } };
  const emit = (name, event = {}) => handlers[name](event, ctx);
  const bash = (command) => ({
    toolName: "bash",
    toolCallId: "1",
    input: { command },
    content: [],
    details: { exitCode: 0 },
  });
  return { emit, bash, entries };
}

test("with only agent_start, each one begins a loop", async (t) => {
  const { emit, bash, entries } = minimalHost(t);
  await emit("session_start", { reason: "startup" });
  emit("agent_start");
  await emit("tool_result", bash("npm test"));
  assert.deepEqual(entries[0].data, { _agentLoopIndex: 1 });
  assert.equal(await emit("tool_call", bash("git push")), undefined);
  emit("agent_start");
  assert.match((await emit("tool_call", bash("git push"))).reason, /test-first/);
});

test("without session_start, the first call loads the rules", async (t) => {
  const { emit, bash } = minimalHost(t);
  assert.match((await emit("tool_call", bash("git push"))).reason, /test-first/);
});

test("the warning of a call that never ran does not pass to the next call with its id", async (t) => {
  const rule = `{ name: "slow", tool: "bash", pattern: /^npm install/, action: "warn", reason: "Slow." }`;
  const { emit, bash } = minimalHost(t, configOf(rule));
  await emit("tool_call", bash("npm install"));
  await emit("tool_call", bash("ls"));
  assert.equal(await emit("tool_result", bash("ls")), undefined);
});

test("a loss is told to the model, and notified only where the user does not see the result", async (t) => {
  const repository = repositoryFor(t);
  Object.assign(process.env, repository.env);
  for (const [mode, notified] of Object.entries({ tui: 0, rpc: 1 })) {
    repository.write({ "notes.md": mode });
    const [handlers, notices] = [{}, []];
    steering({ on: (name, handler) => Object.assign(handlers, { [name]: handler }), appendEntry() {} });
    const ui = { notify: (notice) => notices.push(notice), setStatus() {}, theme: { fg: (_, text) => text } };
    const sessionManager = { getEntries: () => [], getSessionId: () => mode };
    const ctx = { cwd: repository.project, mode, hasUI: true, ui, sessionManager };
    const event = { toolName: "bash", toolCallId: "1", input: { command: "./tidy" }, content: [] };
    await handlers.tool_call(event, ctx);
    rmSync(repository.path("notes.md"));
    const { content } = await handlers.tool_result(event, ctx);
    assert.match(content.at(-1).text, /Removed: notes\.md/);
    assert.equal(notices.length, notified, mode);
  }
});
