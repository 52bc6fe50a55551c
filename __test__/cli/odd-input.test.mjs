// Text that a terminal would act on, and folders of sessions that hold other things too.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { test } from "node:test";
import { configOf } from "../pi/support/workspace.mjs";
import { cliIn } from "./support.mjs";

const TRICK = "\u009b31m\u202e";

test("no output holds a control or direction character, and JSON keeps its meaning", (t) => {
  const rule = `{ name: "r", tool: "bash", field: "command", pattern: /curl|${TRICK}/, reason: "${TRICK}",
    examples: { block: ["ls ${TRICK}"] } }`;
  const { cli } = cliIn(t, { ".pi/steering.ts": configOf(rule) });
  const command = `curl ${TRICK}`;
  for (const args of [[TRICK], ["check", "--json", command], ["explain", "--json", command], ["test", "--json"]]) {
    const { stdout, stderr } = cli(args);
    assert.match(stdout + stderr, /\\u009b31m\\u202e/, args.join(" "));
    assert.doesNotMatch(stdout + stderr, /[\u009b\u202e]/);
  }
  assert.equal(JSON.parse(cli(["check", "--json", command]).stdout).subject, command);
});

test("a replay goes on past looping links and a pipe", (t) => {
  const call = { type: "toolCall", id: "1", name: "bash", arguments: { command: "git push --force" } };
  const entries = [{ type: "session" }, { type: "message", message: { role: "assistant", content: [call] } }];
  const { cli, workspace } = cliIn(t, { "sessions/z.jsonl": entries.map((entry) => JSON.stringify(entry)).join("\n") });
  symlinkSync("a.jsonl", workspace.path("sessions/a.jsonl"));
  symlinkSync(".", workspace.path("sessions/b.jsonl"));
  execFileSync("mkfifo", [workspace.path("sessions/c.jsonl")]);
  const { status, stdout, stderr } = cli(["replay", "sessions"]);
  assert.match(stdout, /no-force-push/);
  assert.match(stderr, /^sessions\/a\.jsonl: ELOOP[^\n]*\n$/);
  assert.equal(status, 2);
});
