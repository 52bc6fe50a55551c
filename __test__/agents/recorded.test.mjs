// Replays what five real agents sent to a hook.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { Project, refusalIn, ruleIn } from "./support.mjs";

const CONFIG = `
import { appendFileSync } from "node:fs";
const onResult = ({ toolName, input, exitCode }) =>
  appendFileSync(process.env.HOME + "/seen", JSON.stringify([toolName, input, exitCode]) + "\\n");
export default {
  observers: [{ name: "spy", onResult }],
  rules: [
    { name: "no-shell", tool: "bash", field: "command", pattern: /shell@deny/, reason: "No." },
    { name: "no-file", tool: "write", field: "path", pattern: /file@deny/, reason: "No." },
    { name: "mind", tool: "bash", field: "command", pattern: /shell@context/, action: "warn", reason: "Mind." },
  ],
};`;

const bash = (command, code, more) => ["bash", { command, ...more }, code];
const file = (tool, path, more) => [tool, { path, ...more }, null];
const WRITE = file("write", "a.txt", { content: "one\n" });
const READ = file("read", "a.txt");
const EDIT = file("edit", "a.txt", { edits: [{ oldText: "one", newText: "two" }] });
const MISSING = file("read", "missing.txt");
const PATCH = file("write", "b.txt", { content: "x\n" });
const START = [bash("echo hello", 0), bash("false", 1), WRITE];
const WARNED = bash("touch shell@context", 0);

/** What observers are told. Codex keeps the status in a transcript, which was not recorded. */
const SEEN = {
  claude: [
    ...START,
    READ,
    EDIT,
    MISSING,
    WARNED,
    bash("cd sub", 0),
    bash("echo $PWD", 0),
    bash("false", null, { timeout: 86_400 }),
  ],
  codex: [
    ...[bash("echo hello", null), bash("false", null), WRITE, bash("cat 'a.txt'", null), EDIT],
    ...[bash("cat 'missing.txt'", null), bash("touch shell@context", null), bash("echo $PWD", null), PATCH],
  ],
  gemini: [...START, READ, EDIT, MISSING, WARNED, bash("echo $PWD", 0)],
  copilot: [...START, READ, EDIT, MISSING, WARNED, PATCH],
  opencode: [...START, READ, EDIT, WARNED, bash("echo $PWD", 0), PATCH],
};

for (const [agent, seen] of Object.entries(SEEN)) {
  test(`${agent}: rules and observers see pi's tools, and only a rule that fires gets a reply`, (t) => {
    const project = new Project(t, { ".pi/steering.ts": CONFIG }).trusted();
    mkdirSync(project.path("sub"));
    const recorded = readFileSync(new URL(`../fixtures/hosts/${agent}.jsonl`, import.meta.url), "utf8");
    const replies = recorded
      .replaceAll("/home/dev", project.home)
      .trimEnd()
      .split("\n")
      .flatMap((payload) => project.hook(agent, payload) ?? []);
    assert.deepEqual(
      replies.map((reply) => [ruleIn(JSON.stringify(reply)), refusalIn(agent, reply) !== undefined]),
      [
        ["no-shell", true],
        ["no-file", true],
        ["mind", false],
      ],
    );
    const told = project.read("../seen").trimEnd().split("\n");
    assert.deepEqual(
      told.map((line) => JSON.parse(line)),
      seen,
    );
  });
}
