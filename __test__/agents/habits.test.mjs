// What hosts do that their documentation or their source shows, and that cannot be run for real here.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync } from "node:fs";
import { delimiter, sep } from "node:path";
import { test } from "node:test";
import { cliProgram } from "../cli/support.mjs";
import { Agent, Project, refusalIn, ruleIn } from "./support.mjs";

const FROZEN = `export default { rules: [
  { name: "frozen", tool: "file", access: "write", paths: ["frozen/"], reason: "No." },
  { name: "careful", tool: "bash", command: "deploy", action: "ask", reason: "Careful." },
] };`;
const PATCH = "*** Begin Patch\n*** Add File: frozen/a.txt\n+new\n*** End Patch\n";

const guarded = (t) => new Project(t, { ".pi/steering.ts": FROZEN }).trusted();

function ruleFor(agent, tool_name, tool_input) {
  return ruleIn(refusalIn(agent.name, agent.before(agent.call(""), { tool_name, tool_input })));
}

test("VS Code's tools are judged under Claude Code's hook", (t) => {
  const agent = new Agent("claude", guarded(t));
  const filePath = agent.project.path("frozen/a.txt");
  assert.equal(ruleFor(agent, "run_in_terminal", { command: "git push --force" }), "no-force-push");
  assert.equal(ruleFor(agent, "run_in_terminal", { command: "git status" }), undefined);
  assert.equal(ruleFor(agent, "create_file", { filePath, content: "" }), "frozen");
  assert.equal(ruleFor(agent, "replace_string_in_file", { filePath, oldString: "a", newString: "b" }), "frozen");
  assert.equal(ruleFor(agent, "apply_patch", { input: PATCH }), "frozen");
});

test("VS Code's prompts and calls are one session", (t) => {
  const project = guarded(t);
  const envelope = { session_id: "one", cwd: project.project, timestamp: "2026-01-01T00:00:00Z" };
  const call = { ...envelope, tool_use_id: "a", tool_name: "run_in_terminal", tool_input: { command: "generate" } };
  project.hook("claude", { ...envelope, hook_event_name: "UserPromptSubmit", prompt: "Go" });
  for (const hook_event_name of ["PreToolUse", "PostToolUse"]) project.hook("claude", { ...call, hook_event_name });
  const { sessions } = JSON.parse(project.must("review", "--list", "--json"));
  assert.deepEqual(
    sessions.map(({ text, calls }) => [text, calls]),
    [["Go", 1]],
  );
});

test("an unknown tool's command is judged, unless it is an MCP tool that is no shell", (t) => {
  const agent = new Agent("claude", guarded(t));
  assert.equal(ruleFor(agent, "launch", { command: "git push --force" }), "no-force-push");
  assert.equal(ruleFor(agent, "launch", { command: ["git", "push", "--force"] }), "no-force-push");
  assert.equal(ruleFor(agent, "launch", { command: ["echo", "x; git push --force"] }), undefined);
  assert.equal(ruleFor(agent, "TaskRun", { task: { command: "git", args: ["push", "--force"] } }), "no-force-push");
  assert.equal(ruleFor(agent, "mcp__terminal__send", { command: "git push --force" }), "no-force-push");
  assert.equal(ruleFor(agent, "mcp__box__run_command", { command: "git push --force" }), "no-force-push");
  assert.equal(ruleFor(agent, "mcp__notes__save", { command: "git push --force" }), undefined);
});

test("Cursor's patches are judged, and each reply before a call has a permission", (t) => {
  const agent = new Agent("cursor", guarded(t));
  for (const input of [PATCH, { patch: PATCH }]) assert.equal(ruleFor(agent, "ApplyPatch", input), "frozen");
  assert.deepEqual(agent.before(agent.call("ls")), { permission: "allow" });
});

test("doctor knows a version that the hook does not work in, and Gemini's sandbox", (t) => {
  const project = new Project(t);
  project.must("init", "--agent", "codex,opencode,gemini");
  project.variables = { PATH: [project.path("../bin"), project.env.PATH].join(delimiter) };
  const reportOn = (agent, version) => {
    project.write({ [`../bin/${agent}`]: `#!/bin/sh\necho ${agent} ${version}\n` });
    project.write({ [`../bin/${agent}.cmd`]: `@echo ${agent} ${version}\r\n` });
    chmodSync(project.path(`../bin/${agent}`), 0o755);
    return project.cli(["doctor", "--agent", agent]).stdout;
  };
  assert.match(reportOn("codex", "0.99.1"), /0\.99\.1 is too old/);
  assert.doesNotMatch(reportOn("codex", "0.154.0"), /too old/);
  assert.match(reportOn("opencode", "2.0.0"), /too new/);
  assert.doesNotMatch(reportOn("opencode", "1.19.5"), /too new/);
  assert.doesNotMatch(reportOn("gemini", "0.72.0"), /turns its sandbox on/);
  project.write({ ".gemini/settings.json": '{ "tools": { "sandbox": "docker" } }' });
  assert.match(reportOn("gemini", "0.72.0"), /turns its sandbox on/);
});

test("with no id, `allow` offers the calls that are waiting", (t) => {
  const project = guarded(t);
  const agent = new Agent("codex", project);
  for (const command of ["deploy one", "deploy two"]) assert.equal(agent.stops(command), "careful");
  assert.match(project.cli(["allow"]).stderr, /give the id/);
  if (spawnSync("script", ["--version"]).status !== 0) return t.skip("needs util-linux's script");
  const answer = "until grep -q 'Which one' ../screen; do sleep 0.1; done; echo 2";
  spawnSync("sh", ["-c", `(${answer}) 2>/dev/null | script -qfc "node '${cliProgram}' allow" ../screen`], {
    cwd: project.project,
    env: project.env,
    timeout: 60_000,
  });
  assert.deepEqual([agent.stops("deploy one"), agent.stops("deploy two")], ["careful", undefined]);
});

test("a turn that version 1 began goes on, with its project", (t) => {
  const project = guarded(t);
  const file = "../.local/state/pi-steering-native/sessions/codex/session-1.turn";
  const line = { at: Date.now(), kind: "turn", version: 1, loop: 4, project: project.project };
  project.write({ [file]: `${JSON.stringify(line)}\n`, "../elsewhere/a": "" });
  const agent = new Agent("codex", project);
  for (const _ of ["from the file", "from the store"]) {
    const reply = agent.before({ ...agent.call("deploy"), cwd: project.path("../elsewhere") });
    assert.equal(ruleIn(refusalIn("codex", reply)), "careful");
    assert.ok(!existsSync(project.path(file)));
  }
});

test("a file rule holds in a linked work tree, unless it spares that tree", (t) => {
  const project = guarded(t);
  project.git("worktree", "add", "--quiet", "../twin");
  const agent = new Agent("claude", project);
  assert.equal(agent.stops("touch ../twin/frozen/a.txt"), "frozen");
  project.write({
    ".pi/steering.ts": FROZEN.replace(
      '"frozen/"',
      `"frozen/", ${JSON.stringify(`!${project.path("../twin").replaceAll(sep, "/")}`)}`,
    ),
  });
  assert.deepEqual(
    [agent.stops("touch ../twin/frozen/a.txt"), agent.stops("touch frozen/a.txt")],
    [undefined, "frozen"],
  );
});
