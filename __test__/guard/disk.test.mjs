// File rules where the disk is large, slow or failing.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { RuleSet } from "pi-steering-native/native";
import { loadHarness, mockExtensionContext } from "pi-steering-native/testing";
import { policyOf } from "../../dist/config/resolve.js";
import { Guard } from "../../dist/runtime/guard.js";
import { realBash, scratch } from "./support.mjs";

const rules = [{ name: "keep-env", tool: "file", access: "write", paths: [".env*"], reason: "Ask the user." }];
const bash = (command) => ({ toolName: "bash", input: { command } });
const project = scratch();
mkdirSync(join(project, "node_modules/a"), { recursive: true });
for (let at = 0; at < 1000; at++) writeFileSync(join(project, `node_modules/a/${at}.js`), "");

test("the event loop turns while a tree is listed", async () => {
  const { evaluate } = loadHarness({ config: { rules } });
  let isSettled = false;
  const verdict = evaluate(bash("rm -rf node_modules"), mockExtensionContext(project), 0).finally(() => {
    isSettled = true;
  });
  // Work on this thread would settle the promise within a few microtasks.
  for (let turn = 0; turn < 100; turn++) await undefined;
  assert.equal(isSettled, false);
  assert.equal(await verdict, undefined);
});

test("a call that visits over 200,000 entries is allowed", () => {
  const command = Array.from({ length: 220 }, (_, at) => `rm -rf node_modules/${"./".repeat(at)}`).join("; ");
  assert.equal(new RuleSet(rules).check("bash", { command }, project).block, undefined);
});

test("an abort ends the work on the disk, and blocks the call", async () => {
  const { policy } = policyOf({ rules }, { includeDefaults: false });
  const guard = new Guard({ policy, host: {}, report() {} });
  const options = { loop: 0, signal: AbortSignal.abort() };
  const many = Array.from({ length: 1500 }, (_, at) => `rm -rf node_modules/${"./".repeat(at)}`).join("; ");
  const { block } = await guard.judge(bash(many), mockExtensionContext(project), options);
  assert.match(block.message, /^\[steering:interrupted@internal\]/);
});

test("a listing that fails fires the rule, and says why", realBash, () => {
  const script = `
    import { openSync } from "node:fs";
    import { RuleSet } from "pi-steering-native/native";
    const rules = new RuleSet(${JSON.stringify(rules)});
    console.log("started");
    try { for (;;) openSync("/dev/null"); } catch {}
    console.log(rules.check("bash", { command: "rm -rf node_modules" }, process.argv[1]).block?.message);`;
  const args = [
    "-c",
    'ulimit -n 64 && exec "$@"',
    "sh",
    process.execPath,
    "--input-type=module",
    "-e",
    script,
    project,
  ];
  const output = execFileSync("sh", args, { cwd: import.meta.dirname, encoding: "utf8" });
  assert.match(output, /keep-env.*could not check every file.*node_modules: .*os error 24/);
});
