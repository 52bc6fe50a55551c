import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { test } from "node:test";
import { cliProgram } from "../cli/support.mjs";
import { piFor } from "./support/pi.mjs";
import { configOf } from "./support/workspace.mjs";

const ALWAYS = "Always allow this command in this project";
const STORE = "../.local/state/pi-steering-native/approvals.json";
const rule = (name, subcommand, more) =>
  `{ name: "${name}", tool: "bash", command: { program: "npm", subcommand: "${subcommand}" }, reason: "No.", ${more} }`;
const RULES = [
  rule("confirm-tag", "dist-tag", 'action: "ask"'),
  rule("no-owner", "owner", ""),
  rule("no-token", "token", "locked: true"),
  rule("confirm-team", "team", 'action: "ask", locked: true'),
];

test("approvals in pi", async (t) => {
  const files = {
    "../.pi/agent/steering.ts": configOf(RULES),
    ".env": "NPM_OTP_TOKEN=q7Zk2Lm9Xw4Rt8Vb",
    "../other/a": "",
  };
  const pi = await piFor(t, { files }).start();
  const { workspace } = pi;
  const cli = (...args) =>
    spawnSync(process.execPath, [cliProgram, "approvals", ...args], {
      cwd: pi.cwd,
      env: workspace.env,
      encoding: "utf8",
    });
  const listed = (...args) => JSON.parse(cli("--json", ...args).stdout).approvals;

  await t.test("always is for one command on one target, and outlives the session", async () => {
    pi.answer = () => ALWAYS;
    assert.deepEqual(await pi.outcomes("npm dist-tag add a next"), ["ran"]);
    pi.answer = () => "Refuse";
    const same = ["npm dist-tag add a next", "echo go && npm dist-tag add 'a' next 2>&1 | tail -1"];
    assert.deepEqual(await pi.outcomes(...same), ["ran", "ran"]);
    assert.equal(pi.dialogs.length, 1);
    const others = [
      "npm dist-tag add a latest",
      "npm dist-tag add a next; npm dist-tag rm a latest",
      "npm dist-tag add 'a next'",
      "REGISTRY=live npm dist-tag add a next",
      "export REGISTRY=live; npm dist-tag add a next",
      "env REGISTRY=live npm dist-tag add a next",
      "npm dist-tag add a next <<< more",
      "cd ../other && npm dist-tag add a next",
    ];
    assert.deepEqual(await pi.outcomes(...others), Array(others.length).fill("confirm-tag"));
    assert.deepEqual(pi.runWithoutUi("npm dist-tag add a next").outcomes, ["ran"]);
    assert.equal(statSync(workspace.path(STORE)).mode & 0o777, 0o600);
  });

  await t.test("always is not offered for an unknown target, a locked rule or the guard's own files", async () => {
    const from = pi.dialogs.length;
    await pi.prompt("npm dist-tag add $NAME next", "npm team ls", "echo > .pi/steering.ts");
    assert.deepEqual(
      pi.dialogs.slice(from).map(({ options }) => options.includes(ALWAYS)),
      [false, false, false],
    );
  });

  await t.test("the agent cannot write an approval or a pass", async () => {
    const calls = [
      `echo {} > ${STORE}`,
      { tool: "write", input: { path: STORE, content: "" } },
      `echo >> ${await pi.sessionFile()}`,
    ];
    assert.deepEqual(await pi.outcomes(...calls), Array(3).fill("protect-steering-config"));
  });

  await t.test("nothing that is stored holds a secret", async () => {
    pi.answer = () => ALWAYS;
    assert.deepEqual(await pi.outcomes("npm dist-tag add b --otp q7Zk2Lm9Xw4Rt8Vb"), ["ran"]);
    const subject = "npm dist-tag add b --otp [secret:NPM_OTP_TOKEN]";
    assert.equal(listed().at(-1).subject, subject);
    assert.equal((await pi.entries("steering-decision")).at(-1).subject, subject);
    assert.doesNotMatch(workspace.read(STORE), /q7Zk/);
  });

  await t.test("they are listed for their project, and a revocation holds at once", async () => {
    const [first, second] = listed();
    assert.deepEqual([listed("--cwd", "../other"), listed("--all", "--cwd", "../other").length], [[], 2]);
    assert.match(await pi.slash("/steering approvals"), new RegExp(`${first.id} +npm dist-tag add a next`));
    assert.equal(cli("--revoke", first.id, "--revoke", "nothing").status, 2);
    assert.equal(cli("--revoke", first.id).stdout, "Revoked 1 approval.\n");
    pi.answer = () => "Refuse";
    assert.deepEqual(await pi.outcomes("npm dist-tag add a next"), ["confirm-tag"]);
    pi.answer = ({ options }) => options.find((option) => option.startsWith(second.id));
    assert.match(await pi.slash("/steering revoke"), /Revoked 1/);
    assert.deepEqual(listed(), []);
  });

  await t.test("a damaged store is reported, approves nothing and is not overwritten", async () => {
    workspace.write({ [STORE]: '{ "version": 2 }' });
    const from = pi.ui.length;
    pi.answer = () => ALWAYS;
    assert.deepEqual(await pi.outcomes("npm dist-tag add c next"), ["ran"]);
    assert.match(pi.notices(from), /Cannot change the approvals in .*version 2/);
    assert.equal(workspace.read(STORE), '{ "version": 2 }');
  });

  await t.test("a refusal can tell the agent what to do", async () => {
    pi.answer = ({ options }) => (options ? "Refuse, and tell the agent…" : "Use the beta tag.");
    const [result] = await pi.prompt("npm dist-tag add d next");
    assert.match(result.text, /did not allow this call. They say:\nUse the beta tag\./);
  });

  await t.test("/steering allow passes the last blocked call once, also after a restart", async () => {
    assert.deepEqual(await pi.outcomes("npm owner add me"), ["no-owner"]);
    assert.match(await pi.slash("/steering allow"), /npm owner add me/);
    await pi.restart();
    const outcomes = await pi.outcomes("npm owner add you", ["npm owner add me", "npm owner add me"]);
    assert.deepEqual(outcomes, ["no-owner", "ran", "no-owner"]);
    await pi.restart();
    assert.deepEqual(await pi.outcomes("npm owner add me"), ["no-owner"]);
  });

  await t.test("it passes only the rule that blocked, and never a locked one", async () => {
    const call = "npm owner ls; npm token list";
    assert.deepEqual(await pi.outcomes(call), ["no-owner"]);
    await pi.slash("/steering allow");
    assert.deepEqual(await pi.outcomes(call), ["no-token"]);
    assert.match(await pi.slash("/steering allow"), /locked/);
    assert.deepEqual(await pi.outcomes(call), ["no-token"]);
  });
});
