import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { test } from "node:test";
import { configOf, workflowConfig } from "../pi/support/workspace.mjs";
import { cliIn, cliProgram } from "./support.mjs";

/**
 * A session file in pi's format. A step is "user", a command, `{ command, fails }`, `{ tool, input }`, an array of
 * parallel commands, or `{ back: n }` to branch from the nth entry.
 */
function session(steps, header = {}) {
  const lines = [{ type: "session", version: 3, id: "s", cwd: "/elsewhere", ...header }];
  let parentId = null;
  const add = (message) => {
    const id = `e${lines.length}`;
    lines.push({ type: "message", id, parentId, timestamp: new Date(lines.length * 1000).toISOString(), message });
    parentId = id;
  };
  for (const step of steps) {
    if (step === "user") add({ role: "user", content: "go\u2028on" });
    else if (step.back) parentId = `e${step.back}`;
    else {
      const calls = [step]
        .flat()
        .map((call, n) => ({ id: `c${lines.length}-${n}`, command: call, ...(typeof call === "object" && call) }));
      const content = calls.map(({ id, command, tool = "bash", input }) => ({
        type: "toolCall",
        id,
        name: tool,
        arguments: input ?? { command },
      }));
      add({ role: "assistant", content, stopReason: "toolUse" });
      for (const { id, fails } of calls) {
        add({
          role: "toolResult",
          toolCallId: id,
          isError: Boolean(fails),
          content: [{ type: "text", text: fails ?? "" }],
        });
      }
    }
  }
  return `${lines.map((line) => JSON.stringify(line)).join("\n")}\n`;
}

const hits = ({ stdout }) =>
  Object.fromEntries(JSON.parse(stdout).rules.map(({ rule, calls }) => [rule, calls.map(({ subject }) => subject)]));

test("groups calls by rule, and runs and changes nothing", (t) => {
  const recorded = session(["user", "touch made", "git push -f a", "git reset --hard", "git push -f '\x1b[2J'"]);
  const { cli, workspace } = cliIn(t, { "sessions/deep/a.jsonl": recorded, "sessions/notes.txt": "not a session" });
  const { status, stdout, stderr } = cli(["replay", "sessions"]);
  assert.equal(
    stdout,
    `block no-force-push@user: 2 calls
  git push -f a
    sessions/deep/a.jsonl:5
  git push -f \\x1b[2J
    sessions/deep/a.jsonl:9

block no-hard-reset@user: 1 call
  git reset --hard
    sessions/deep/a.jsonl:7

4 calls in 1 session: 3 blocked, 0 asked about, 0 warned of, 1 allowed.
`,
  );
  assert.deepEqual([status, stderr], [0, ""]);
  assert.deepEqual(hits(cli(["replay", "--json", "--rule=no-hard-reset", "sessions"])), {
    "no-hard-reset": ["git reset --hard"],
  });
  assert.deepEqual([workspace.read("made"), workspace.takeStubCalls()], [undefined, []]);
  assert.equal(workspace.read("sessions/deep/a.jsonl"), recorded);
});

test("workflow rules follow results, prompts, parallel calls and branches", (t) => {
  const steps = [
    ...["user", "git push untested"],
    ...[{ command: "npm test", fails: "Command exited with code 1" }, "git push failed"],
    ...["npm test", "git push tested"],
    ...[{ command: "git pull; git reset --hard", fails: "[steering:no-hard-reset@user] No." }, "git push not-pulled"],
    ...[["git push racing", "git pull"], "npm test"],
    ...["user", "git push next-prompt", "npm test"],
    ...[{ back: 3 }, "git push other-branch"],
  ];
  const { cli } = cliIn(t, { ".pi/steering.ts": workflowConfig("agent_loop"), "a.jsonl": session(steps) });
  const blocked = ["untested", "failed", "racing", "next-prompt", "other-branch"].map((name) => `git push ${name}`);
  assert.deepEqual(hits(cli(["replay", "--json", "a.jsonl"]))["test-first"], blocked);
});

test("a fork's copy of its parent's calls counts once", (t) => {
  const { cli } = cliIn(t, {
    "s/1.jsonl": session(["user", "git push -f a"]),
    "s/2.jsonl": session(["user", "git push -f a", "git push -f b"], { parentSession: "1.jsonl" }),
  });
  for (const paths of [
    ["s", "s/1.jsonl"],
    ["s/2.jsonl", "s/1.jsonl"],
  ]) {
    assert.deepEqual(hits(cli(["replay", "--json", ...paths])), {
      "no-force-push": ["git push -f a", "git push -f b"],
    });
  }
});

test("file rules apply to a session from another directory", (t) => {
  const rule = `{ name: "env", tool: "file", access: "write", paths: ["./.env"], reason: "No." }`;
  const { cli } = cliIn(t, { ".pi/steering.ts": configOf(rule), "a.jsonl": session(["user", "echo > .env"]) });
  assert.deepEqual(Object.keys(hits(cli(["replay", "--json", "a.jsonl"]))), ["env"]);
});

test("rules run programs only with --exec", (t) => {
  const rule = `{ name: "asks-git", tool: "bash", pattern: /^make/, reason: "No.",
    when: { condition: async (ctx) => (await ctx.exec("git", ["status"])).exitCode !== 0 } }`;
  const { cli, workspace } = cliIn(t, { ".pi/steering.ts": configOf(rule) });
  workspace.write({ "a.jsonl": session(["user", "make"], { cwd: workspace.project }) });
  assert.match(cli(["replay", "a.jsonl"]).stdout, /\(unsure\) make.*without --exec/s);
  assert.deepEqual(workspace.takeStubCalls(), []);
  assert.match(cli(["replay", "--exec", "a.jsonl"]).stdout, /^1 call in 1 session: 0 blocked/);
  assert.deepEqual(workspace.takeStubCalls(), ["git status"]);
});

test("damaged lines are reported, and the rest is replayed", (t) => {
  const lines = session(["user", "npm test", "ls", "git push", "git push -f"]).split("\n");
  lines[4] = lines[4].slice(0, 40);
  lines.splice(6, 0, "null", '{"type":"message","message":{"role":"assistant","content":[null,7]}}');
  const text = `${lines.join("\r\n")}{"type":"mess`;
  const saved = { "crlf.jsonl": `\ufeff${text}`, "utf16.jsonl": Buffer.from(`\ufeff${text}`, "utf16le") };
  const { cli } = cliIn(t, { ".pi/steering.ts": workflowConfig(), ...saved });
  for (const file of Object.keys(saved)) {
    const result = cli(["replay", "--json", file]);
    assert.deepEqual(hits(result), { "no-force-push": ["git push -f"] });
    assert.deepEqual(
      result.stderr.match(/^\S+:\d+(?=: skipped a damaged line)/gm),
      [5, 7, 13].map((n) => `${file}:${n}`),
    );
    assert.equal(result.status, 0);
  }
});

test("a wrong argument is named", (t) => {
  const { cli } = cliIn(t, { "empty/.keep": "", "other.jsonl": '{"a":1}\n', "a.jsonl": session([]) });
  const cases = [
    [[], /name a session file/],
    [["missing"], /missing: no such file/],
    [["empty"], /no \.jsonl session files in empty/],
    [["other.jsonl"], /other\.jsonl: not a pi session/],
    [["--rule=typo", "a.jsonl"], /no active rule is called "typo".*no-force-push/],
  ];
  for (const [args, expected] of cases) {
    const { status, stderr } = cli(["replay", ...args]);
    assert.match(stderr, expected);
    assert.equal(status, 2);
  }
});

test("calls are judged as pi would have handed them to the guard", (t) => {
  const edit = (n) => ({ oldText: "a", newText: `TODO ${n}` });
  const inputs = [
    { edits: [edit(1)] },
    { edits: edit(2) },
    { edits: JSON.stringify([edit(3)]) },
    edit(4),
    { edits: "[" },
  ];
  const steps = [{ input: {} }, ...inputs.map((input) => ({ tool: "edit", input: { path: "a", ...input } }))];
  const rule = `{ name: "todo", tool: "edit", field: "content", pattern: /TODO/, reason: "No." }`;
  const { cli } = cliIn(t, { ".pi/steering.ts": configOf(rule), "a.jsonl": session(steps) });
  const result = cli(["replay", "--json", "a.jsonl"]);
  assert.deepEqual(hits(result), { todo: ["TODO 1", "TODO 2", "TODO 3", "TODO 4"] });
  assert.equal(result.stderr, "");
});

test("a file that cannot be read does not stop the others", (t) => {
  const { cli, workspace } = cliIn(t, { "s/b.jsonl": session(["git push -f"]) });
  symlinkSync("gone", workspace.path("s/a.jsonl"));
  const result = cli(["replay", "--json", "s"]);
  assert.deepEqual(hits(result), { "no-force-push": ["git push -f"] });
  assert.match(result.stderr, /^s\/a\.jsonl: ENOENT/);
  assert.equal(result.status, 2);
});

test("a session may be larger than the heap", (t) => {
  const write = { tool: "write", input: { path: "a", content: "x".repeat(100_000) } };
  const { workspace } = cliIn(t, { "a.jsonl": session(Array(800).fill(write)) });
  const args = ["--max-old-space-size=48", cliProgram, "replay", "a.jsonl"];
  const { stdout } = spawnSync(process.execPath, args, {
    cwd: workspace.project,
    env: workspace.env,
    encoding: "utf8",
  });
  assert.match(stdout, /^800 calls in 1 session/);
});

test("a rule that fired on a file also shows the command", (t) => {
  const { cli, workspace } = cliIn(t, { ".env": "KEY=1\n" });
  workspace.write({ "a.jsonl": session(["user", "ls && cat .env"], { cwd: workspace.project }) });
  assert.match(cli(["replay", "a.jsonl"]).stdout, /^ {2}\S+\.env\n {4}by cat \.env\n {4}a\.jsonl:3$/m);
});
