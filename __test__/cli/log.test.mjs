import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { test } from "node:test";
import { cliIn } from "./support.mjs";

const SESSIONS = "../.pi/agent/sessions/project";
const lines = (...entries) => `${entries.map((entry) => JSON.stringify(entry)).join("\n")}\n`;
const at = (day) => `2026-03-0${day}T12:00:00.000Z`;
const header = (cwd, more) => ({ type: "session", cwd, ...more });
const custom = (id, timestamp, customType, data) => ({ type: "custom", id, timestamp, customType, data });
const decision = (id, timestamp, outcome, rule, subject = "x") =>
  custom(id, timestamp, "steering-decision", { version: 1, outcome, rule, source: "user", toolCallId: id, subject });
const message = (id, timestamp, fields) => ({ type: "message", id, timestamp, message: fields });
const call = (id, command) =>
  message(`${id}-call`, at(1), { role: "assistant", content: [{ type: "toolCall", id, arguments: { command } }] });
const failure = (id, text) =>
  message(`${id}-result`, at(1), { role: "toolResult", toolCallId: id, isError: true, content: [{ text }] });

const FIRST = [
  call("a", "git push -f"),
  decision("a", at(1), "blocked", "no-force", "git push -f"),
  failure("a", "[steering:no-force@user] No."),
  decision("b", at(2), "refused", "deploy"),
  decision("c", at(3), "allowed-once", "deploy"),
  custom("d", at(4), "steering-override", { rule: "no-force", reason: "asked to", command: "git push \u001b[2J" }),
  custom("e", at(4), "tested", { rule: "not ours" }),
];

function logIn(t) {
  const { cli, workspace } = cliIn(t, {
    [`${SESSIONS}/1.jsonl`]: lines(header("/work/shop"), ...FIRST),
    [`${SESSIONS}/2.jsonl`]: lines(
      header("/work/shop", { parentSession: "1.jsonl" }),
      ...FIRST,
      decision("f", at(5), "blocked", "no-force"),
    ),
    [`${SESSIONS}/3.jsonl`]: lines(header("/work/shop-old"), decision("a", at(6), "warned", "slow")),
  });
  const counts = (...args) => {
    const { rules } = JSON.parse(cli(["log", "--json", ...args]).stdout);
    return Object.fromEntries(rules.map(({ rule, count }) => [rule, count]));
  };
  return { cli, workspace, counts };
}

test("log counts each outcome by rule, and a fork's copies once", (t) => {
  const { cli } = logIn(t);
  const { rules, outcomes, sessions } = JSON.parse(cli(["log", "--json"]).stdout);
  assert.equal(sessions, 3);
  assert.deepEqual(outcomes, {
    blocked: 2,
    refused: 1,
    "allowed-once": 1,
    "allowed-for-session": 0,
    overridden: 1,
    warned: 1,
  });
  assert.deepEqual(
    rules[0].records.map(({ outcome, reason, line }) => [outcome, reason, line]),
    [
      ["blocked", undefined, 9],
      ["overridden", "asked to", 7],
      ["blocked", undefined, 3],
    ],
  );
  const { stdout, stderr, status } = cli(["log"]);
  assert.deepEqual([stderr, status], ["", 0]);
  assert.match(stdout, /^no-force@user: 2 blocked, 1 overridden\n/);
  assert.match(stdout, /overridden {2}git push \\x1b\[2J\n +because: asked to\n/);
  assert.match(stdout, /\nIn 3 sessions: 2 blocked, 1 refused, 1 allowed once, 1 overridden, 1 warned\.\n$/);
});

test("log narrows by period, rule and folder", (t) => {
  const { cli, workspace, counts } = logIn(t);
  assert.deepEqual(counts("--since", "2026-03-03", "--until", "2026-03-04"), { deploy: 1, "no-force": 1 });
  assert.deepEqual(counts("--until", "2026-03-02T11:00Z"), { "no-force": 1 });
  assert.deepEqual(counts("--rule", "deploy"), { deploy: 2 });
  assert.deepEqual(counts("--cwd", "/work/shop"), { "no-force": 3, deploy: 2 });
  const ago = (hours) => new Date(Date.now() - hours * 3_600_000).toISOString();
  const recent = [decision("a", ago(30), "blocked", "older"), decision("b", ago(1), "blocked", "newer")];
  workspace.write({ "kept/4.jsonl": lines(header("/"), ...recent), ".pi/settings.json": '{"sessionDir": "kept"}' });
  assert.deepEqual(counts("--since", "1d", "kept"), { newer: 1 });
  assert.deepEqual(counts("--until", "1d", "--rule", "older"), { older: 1 });
  assert.match(cli(["log", "--rule", "none"]).stdout, /^No blocks, answers or overrides are stored\.$/m);
  for (const args of [["--since", "soon"], ["--since", "2026-02-30"], ["--since", "1d", "--until", "2d"], ["gone"]]) {
    const { status, stderr } = cli(["log", ...args]);
    assert.equal(status, 2);
    assert.match(stderr, /--since|gone/);
  }
});

test("log finds blocks that only a result records, and goes on past damage", (t) => {
  const entries = lines(
    header("/work"),
    call("a", "git reset --hard"),
    failure("a", "[steering:no-hard-reset@user] No."),
    call("b", "cat notes; false"),
    failure("b", "[steering:quoted@user] No.\n\nCommand exited with code 1"),
  );
  const { cli, workspace } = cliIn(t, { "old/a.jsonl": `\ufeff${entries.replaceAll("\n", "\r\n")}{"type":"cus` });
  symlinkSync("loop.jsonl", workspace.path("old/loop.jsonl"));
  const { stdout, stderr, status } = cli(["log", "old"]);
  assert.match(stdout, /^no-hard-reset@user: 1 blocked\n.*git reset --hard\n\nIn 1 session: 1 blocked\.\n$/);
  assert.match(stderr, /a\.jsonl:6: skipped 1 damaged line\n.*loop\.jsonl: /);
  assert.equal(status, 2);
});
