// What each agent is answered: for a rule, for a question, and for input that makes no sense.

import assert from "node:assert/strict";
import { test } from "node:test";
import { banning, configOf } from "../pi/support/workspace.mjs";
import { AGENTS, Agent, Project, refusalIn, ruleIn } from "./support.mjs";

const ASKING = `{ name: "careful", tool: "bash", field: "command", pattern: /^deploy/, action: "ask", reason: "Careful." }`;
const VAULT = `{ name: "vault", tool: "file", access: "any", paths: ["vault"], reason: "Keep out." }`;
/** Cursor needs its "allow". */
const isSilent = ({ permission = "allow", ...rest } = {}) => permission === "allow" && Object.keys(rest).length === 0;

for (const name of AGENTS) {
  test(`${name}: bad input is refused with its cause, and what is unknown is let be`, (t) => {
    const project = new Project(t);
    const agent = new Agent(name, project);
    const before = (command) => JSON.stringify(agent.shapes.before(agent.call(command)));
    const refusal = (payload) => refusalIn(name, project.hook(name, payload));
    assert.match(refusal(""), /the payload is empty/);
    assert.match(refusal('{"tool_name": "Ba'), /not valid JSON/);
    assert.match(refusal("[]"), /not a JSON object/);
    assert.match(refusal("{}"), /is not a string/);
    assert.match(refusal(before(7)), /`command` is not a string/);
    assert.equal(ruleIn(refusal(`\ufeff${before("git push -f")}\r\n`)), "no-force-push");
    assert.ok(refusal(before(`echo ${"a".repeat(20 << 20)}; git push -f`)).length < 5000);
    assert.ok(
      isSilent(project.hook(name, before("ls").replace(/"(Bash|bash|Shell|run_shell_command)"/, '"Teleport"'))),
    );
    assert.ok(isSilent(project.hook(name, { hook_event_name: "Sunrise", event: "sunrise", sessionId: "s" })));
  });
}

test("a 20 MB file is written, and a 20 MB result observed", (t) => {
  const project = new Project(t);
  const agent = new Agent("claude", project);
  const content = "line\n".repeat(4 << 20);
  assert.equal(
    agent.before(agent.call(""), { tool_name: "Write", tool_input: { file_path: "big", content } }),
    undefined,
  );
  assert.equal(agent.after(agent.call("cat big"), 0, content), undefined);
});

test("a question is put only where the agent really asks", (t) => {
  const project = new Project(t, { ".pi/steering.ts": configOf(ASKING) }).trusted();
  const decision = (name, more) => {
    const agent = new Agent(name, project);
    const reply = agent.before(agent.call("deploy"), more);
    return refusalIn(name, reply) ? "deny" : (reply.hookSpecificOutput ?? reply).permissionDecision;
  };
  const ASKS = { permission_mode: "default" };
  assert.deepEqual(
    AGENTS.map((name) => [name, decision(name, ASKS)]),
    AGENTS.map((name) => [name, name === "claude" || name === "copilot" ? "ask" : "deny"]),
  );
  assert.equal(decision("claude", { permission_mode: "bypassPermissions" }), "deny");
  project.variables.CLAUDE_CODE_ENTRYPOINT = "sdk-cli";
  assert.equal(decision("claude", ASKS), "deny");
});

test("a patch is judged file by file, deletions and moves included", (t) => {
  const todo = `{ name: "no-todo", tool: "edit", field: "content", pattern: /TODO/, reason: "No." }`;
  const project = new Project(t, { ".pi/steering.ts": configOf(`${VAULT}, ${todo}`), "vault/key": "k" }).trusted();
  const agent = new Agent("codex", project);
  const stops = (...lines) => {
    const command = [
      "*** Begin Patch",
      "*** Add File: fine.txt",
      "+*** Delete File: vault/key",
      ...lines,
      "*** End Patch",
    ];
    return ruleIn(refusalIn("codex", agent.before(agent.call(command.join("\r\n")), { tool_name: "apply_patch" })));
  };
  assert.equal(stops(), undefined);
  assert.equal(stops("  *** Delete File: vault/key "), "vault");
  assert.equal(stops("*** Update File: notes.txt", "*** Move to: vault/notes"), "vault");
  assert.equal(stops("*** Update File: vault/key", "*** Move to: key"), "vault");
  assert.equal(stops("*** Update File: notes.txt", "@@", " TODO", "-a", "+b"), undefined);
  assert.equal(stops("*** Update File: notes.txt", "@@", "-a", "+TODO"), "no-todo");
});

test("each agent's own tools for reading are held to a file rule", (t) => {
  const project = new Project(t, {
    ".pi/steering.ts": configOf(VAULT),
    "vault/key.pem": "k",
    "src/a.ts": "",
  }).trusted();
  const named = (tool_name, tool_input) => ({ tool_name, tool_input });
  for (const [name, fields, expected] of [
    ["claude", named("Grep", { pattern: "k", glob: "*.ts,*.pem" }), "vault"],
    ["claude", named("Grep", { pattern: "k", glob: "*.{ts,js}" }), undefined],
    ["claude", named("NotebookEdit", { notebook_path: "vault/n.ipynb", new_source: "" }), "vault"],
    ["claude", named("Monitor", { command: "tail -f vault/key.pem" }), "vault"],
    ["codex", named("view_image", { path: "vault/key.pem" }), "vault"],
    ["gemini", named("read_many_files", { include: ["src", "**/*.pem"] }), "vault"],
    ["gemini", named("run_shell_command", { command: "cat key.pem", dir_path: "vault" }), "vault"],
    ["copilot", { toolName: "grep", toolArgs: JSON.stringify({ pattern: "k", paths: ["src", "vault"] }) }, "vault"],
    ["cursor", named("Delete", { file_path: "vault/key.pem" }), "vault"],
    ["cursor", { hook_event_name: "beforeReadFile", file_path: project.path("vault/key.pem") }, "vault"],
    [
      "cursor",
      { hook_event_name: "beforeShellExecution", command: "cat key.pem", cwd: project.path("vault") },
      "vault",
    ],
    ["opencode", { output: { args: { command: "cat key.pem", workdir: "vault" } } }, "vault"],
  ]) {
    const agent = new Agent(name, project);
    assert.equal(ruleIn(refusalIn(name, agent.before(agent.call(""), fields))), expected, JSON.stringify(fields));
  }
});

test("Copilot and Cursor are understood when they run Claude Code's hook", (t) => {
  const project = new Project(t, { ".pi/steering.ts": configOf(VAULT) }).trusted();
  const fromCopilot = {
    hook_event_name: "PreToolUse",
    session_id: "s",
    timestamp: "2026-01-01T00:00:00.000Z",
    cwd: project.project,
    tool_name: "Write",
    tool_input: { path: "vault/key", file_text: "" },
  };
  assert.equal(ruleIn(refusalIn("claude", project.hook("claude", fromCopilot))), "vault");
  const cursor = new Agent("cursor", project);
  const fromCursor = cursor.shapes.before(cursor.call("git push -f"));
  assert.equal(ruleIn(refusalIn("cursor", project.hook("claude", fromCursor))), "no-force-push");
});

test("a command in the background is no long-running command", (t) => {
  const agent = new Agent("claude", new Project(t));
  assert.equal(agent.stops("npm run dev"), "no-long-running-commands");
  assert.equal(
    agent.before(agent.call(""), { tool_input: { command: "npm run dev", run_in_background: true } }),
    undefined,
  );
});

for (const [what, config, cause] of [
  ["does not parse", "export default {{", /config is broken/],
  ["exits", "process.exit(0)", /ended the process/],
  [
    "never loads",
    "await new Promise(() => { setTimeout(() => { throw new Error('boom'); }); }); export default {}",
    /boom/,
  ],
  [
    "has a rule that never answers",
    configOf(banning("make").replace(/}$/, ", when: { condition: () => new Promise(() => {}) } }")),
    /never settles/,
  ],
]) {
  test(`a config that ${what} refuses the call`, (t) => {
    const agent = new Agent("gemini", new Project(t, { ".pi/steering.ts": config }).trusted());
    assert.match(refusalIn("gemini", agent.before(agent.call("make"))), cause);
  });
}

test("what a config prints is not taken for the reply", (t) => {
  const config = `console.log('{"decision":"deny"}'); process.stdout.write("x"); export default {};`;
  const agent = new Agent("gemini", new Project(t, { ".pi/steering.ts": config }).trusted());
  assert.deepEqual(agent.before(agent.call("ls")), {});
});
