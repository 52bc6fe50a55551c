import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { picked, sample, samples, scratch } from "./support.mjs";

const configured = (t) => scratch(t, { ".pi/steering.ts": sample("steering.ts") });

function assertPrints({ status, stdout, stderr }, exitCode, expected) {
  assert.equal(status, exitCode, stderr);
  assert.deepEqual(picked(JSON.parse(stdout), expected), expected);
}

test("usage and version", (t) => {
  const { cli } = scratch(t);
  for (const args of [[], ["-h"], ["--help"], ["-V"], ["--version"]]) assert.equal(cli(args).status, 0, `${args}`);
  assert.equal(cli(["no-such-subcommand"]).status, 1);
});

test("check and explain", (t) => {
  const { cli, project, home } = configured(t);
  const place = { subject: "deploy", span: { start: 4, end: 10 } };
  assertPrints(cli(["check", "--json", "ls; deploy"]), 1, {
    verdict: "ask",
    rule: "confirm-deploy",
    source: "user",
    ...place,
  });
  assertPrints(cli(["check", "--json", "-"], "make world"), 0, { verdict: "warn", warnings: [{ rule: "slow" }] });
  assertPrints(cli(["check", "--json"], "git push -f # steering-override: no-force-push - agreed"), 0, {
    verdict: "allow",
    overrides: [{ rule: "no-force-push", reason: "agreed" }],
  });
  assert.equal(cli(["check", "--cwd", home, "ship"]).stdout, "allow\n");
  assert.equal(cli(["check"]).status, 2);
  assertPrints(cli(["explain", "--json", "--cwd", project, "ship it"]), 1, {
    verdict: "block",
    commands: [{ program: "ship", args: ["it"], cwd: [project] }],
    syntaxErrors: [],
  });
});

test("list and test", (t) => {
  const { cli, project, write } = configured(t);
  const listing = {
    plugins: [{ name: "git" }, { name: "cluster", rules: [], observers: [] }],
    userObservers: [{ name: "tests", writes: ["tested"] }],
    exemptions: [{ rule: "no-hard-reset", when: "cwd", source: "config" }],
    disabled: { rules: ["no-main-commit", "no-main-commit-github"], plugins: [] },
    defaultNoOverride: null,
    disableDefaults: null,
    projectLayerTrusted: true,
  };
  for (const flag of ["--format=json", "--json"]) assertPrints(cli(["list", flag]), 0, listing);
  assert.match(cli(["list", "--format=text"]).stdout, /test-first/);
  assertPrints(cli(["test", "--json", "--cwd", project, "test-first"]), 0, { total: 2, passed: 2, failed: 0 });
  assert.equal(cli(["test"]).status, 0);
  write({ ".pi/steering.ts": 'export default { rules: [{ name: "a b" }] };' });
  assert.deepEqual([cli(["list"]).status, cli(["test"]).status, cli(["check", "ls"]).status], [1, 2, 2]);
});

test("import-json", (t) => {
  const { cli } = scratch(t, { ".pi/keep": "" });
  const json = join(samples, "steering.json");
  assert.match(cli(["import-json", json]).stdout, /defineConfig/);
  assert.equal(cli(["import-json", json, "-o", ".pi/steering.ts"]).status, 0);
  assert.equal(cli(["import-json", json, "--output", ".pi/steering.ts", "--force"]).status, 0);
  assertPrints(cli(["check", "--json", "ship"]), 1, { rule: "no-ship" });
});

test("replay of a stored session", (t) => {
  const { cli, project } = configured(t);
  const session = join(samples, "session.jsonl");
  const rules = [{ rule: "test-first", calls: [{ subject: "ship" }] }];
  assertPrints(cli(["replay", "--json", "--all", "--exec", "--cwd", project, "--rule", "test-first", session]), 0, {
    sessions: 1,
    calls: 5,
    rules,
    damaged: [],
  });
});
