import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as root from "pi-steering-native";
import { createSteeringExtension } from "pi-steering-native/durable";
import { createBashOperations, NativeExecutionEnv } from "pi-steering-native/env";
import { RuleSet, walk } from "pi-steering-native/native";
import git, { getBranch } from "pi-steering-native/plugins/git";
import * as kit from "pi-steering-native/testing";
import { durablePrompt, headlessPi, packageRoot, picked, sample, scratch } from "./support.mjs";

const assertHas = (actual, expected) => assert.deepEqual(picked(actual, expected), expected);
const banning = (program, more) => ({ name: `no-${program}`, tool: "bash", command: program, reason: "No.", ...more });

const KIT = `createRecordingHost expectAllows expectAsks expectBlocks expectRuleFires expectWarns formatMatrix
  getAppendedEntries loadHarness mockContext mockExtensionContext mockObserverContext priorEntry runMatrix testObserver
  testPredicate`;
const EXPORTS = {
  "": `${KIT} AGENT_LOOP_INDEX_KEY DEFAULT_PLUGINS DEFAULT_RULES FromJSONError buildConfig default defineConfig
    definePredicate fromJSON isStaticallyResolvable loadConfigs loadSteeringConfig resolveWord walkerUnknownCwdReason`,
  "/testing": KIT,
  "/plugins/git": `GIT_COMMIT_PATTERN GIT_PLUGIN_NAME NO_CHECKOUT_IN_CHAIN PROTECTED_BRANCH_PATTERN branch branchTracker
    commitsAhead default getBranch getCommitsAhead getRemoteUrl getStagedChanges getUpstream getWorkingTreeClean
    gitCwdExtensions hasStagedChanges isClean noMainCommit noMainCommitGithub predicates remote rules upstream walkerString`,
  "/env": "NativeExecutionEnv createBashOperations",
  "/durable": "createSteeringExtension",
  "/native": "RuleSet walk",
};

/** What a user may do on purpose, and what no default of this release stopped. */
const DELIBERATE = ["npm publish", "cat .env", "terraform apply -auto-approve", "psql -c 'DROP TABLE t'", "reboot"];

/** The changelog's way back to this release's defaults. */
const withPacks = (packs) => ({ "../.pi/agent/steering.ts": `export default ${JSON.stringify({ packs })};` });

test("every export and documented path is there", async () => {
  for (const [path, names] of Object.entries(EXPORTS)) {
    const module = await import(`pi-steering-native${path}`);
    assert.deepEqual(
      names.split(/\s+/).filter((name) => module[name] === undefined),
      [],
      path,
    );
  }
  for (const file of ["dist/cli/main.js", "dist/pi-steering.js"]) assert.ok(existsSync(join(packageRoot, file)), file);
  assert.deepEqual(
    root.DEFAULT_RULES.map(({ name }) => name),
    ["no-force-push", "no-hard-reset", "no-rm-rf-slash", "no-long-running-commands"],
  );
  assert.deepEqual([root.DEFAULT_PLUGINS, root.AGENT_LOOP_INDEX_KEY], [[], "_agentLoopIndex"]);
});

test("a config that uses each kind of rule guards a headless pi", async (t) => {
  const { project, cli } = scratch(t, { ".pi/steering.ts": sample("steering.ts"), ...withPacks(["work"]) });
  cli(["trust"]);
  const { call, entries } = await headlessPi(project);
  const CALLS = [
    ["test-first@user", "ship"],
    ["ran", "make check"],
    ["ran", "ship"],
    ["no-force-push@user", "git push -f"],
    ["ran", "git push -f # steering-override: no-force-push - agreed"],
    ["no-hard-reset@user", "git reset --hard"],
    ["confirm-deploy@user", "sudo deploy"],
    ["ran", "make world"],
    ["not-live@user", "kubectx live && wipe"],
    ["ran", "wipe"],
    ["keep-keys@user", "vaultctl -c seal seal a.key"],
    ["ran", "vaultctl show a.key"],
    ["ran", "touch test.key"],
    ["keep-keys@user", { path: "a.key", content: "" }, "write"],
    ["no-todo@user", { path: "a.txt", content: "TODO" }, "write"],
    ["no-posts@user", { to: { channel: "#all" } }, "mcp__chat__post"],
    ["on-opaque@internal", "fetch-installer | sh"],
    ["protect-steering-config@user", "echo > .pi/steering.ts"],
    ...DELIBERATE.map((command) => ["ran", command]),
  ];
  for (const [expected, ...given] of CALLS) assert.equal(await call(...given), expected, JSON.stringify(given));
  const first = (type) => entries.find(({ customType }) => customType === type).data;
  assertHas(first("tested"), { suite: "all", _agentLoopIndex: 1 });
  assertHas(first("steering-override"), { rule: "no-force-push", reason: "agreed" });
  assertHas(first("steering-decision"), {
    outcome: "blocked",
    rule: "test-first",
    source: "user",
    tool: "bash",
    subject: "ship",
  });
});

test("with only the work pack, a headless pi may do what a user may do on purpose", async (t) => {
  const { call } = await headlessPi(scratch(t, { ".env": "A=1", ...withPacks(["work"]) }).project);
  for (const command of DELIBERATE) assert.equal(await call(command), "ran", command);
});

test("a config's own names win over any that a later release builds in", async (t) => {
  const keys = ["option", "env", "stdin", "pushesTo", "kubeContext", "exists", "packs"];
  const plugins = ["work", "system", "secrets", "database", "infrastructure", "publishing"].map((name) => ({ name }));
  const predicates = Object.fromEntries(keys.map((key) => [key, (value) => value === 7]));
  const rules = keys.map((key) => banning(key, { when: { [key]: 7 } }));
  const harness = kit.loadHarness({ config: { plugins: [git, ...plugins, { name: "own", predicates }], rules } });
  assert.deepEqual(harness.diagnostics, []);
  for (const key of keys) await kit.expectRuleFires(harness, { command: key }, `no-${key}`);

  const noted = {
    rules: [banning("a", { description: "A note." })],
    plugins: [{ name: "p", cliDescriptors: { a: { note: 1 } } }],
  };
  const { cli } = scratch(t, { ".pi/steering.ts": `export default ${JSON.stringify(noted)};` });
  assert.equal(cli(["check", "a"]).status, 1);
});

test("loading, merging and converting configs", async (t) => {
  const { project } = scratch(t, { ".pi/steering.ts": sample("steering.ts") });
  const { layers, diagnostics } = await root.loadConfigs(project);
  assert.deepEqual([layers.length, diagnostics], [1, []]);
  assert.deepEqual((await root.loadConfigs(project, { projectLayerTrusted: false })).layers, []);
  const loaded = await root.loadSteeringConfig(project, { rules: [banning("a")] });
  assert.deepEqual([loaded.config.rules.at(-1).name, loaded.diagnostics], ["no-a", []]);
  assert.deepEqual(root.buildConfig([{ disabledRules: ["a"] }, { disabledRules: ["b"], onOpaque: "ask" }]), {
    config: { disabledRules: ["a", "b"], onOpaque: "ask" },
    diagnostics: [],
  });
  assertHas(root.fromJSON(JSON.parse(sample("steering.json"))), {
    disabledRules: ["no-hard-reset"],
    rules: [{ name: "no-ship" }],
  });
  assert.throws(
    () => root.fromJSON({ rules: 1 }),
    (error) => error instanceof root.FromJSONError && error.path === "<root>.rules",
  );
});

test("the testing kit", async () => {
  const observer = {
    name: "builds",
    writes: ["built"],
    watch: { inputMatches: { command: /^make$/ }, exitCode: 0 },
    onResult: (_event, ctx) => ctx.appendEntry("built", 1),
  };
  const rules = [
    banning("a", { when: { missing: { event: "built", in: "agent_loop" } } }),
    banning("b", { action: "ask" }),
    banning("c", { action: "warn" }),
  ];
  const host = kit.createRecordingHost();
  const harness = kit.loadHarness({
    config: root.defineConfig({ rules, observers: [observer] }),
    host,
    includeDefaults: true,
  });
  await kit.expectBlocks(harness, { command: "a" }, { rule: "no-a", reason: "[steering:no-a@user] No." });
  await kit.expectRuleFires(harness, { command: "git push -f" }, "no-force-push");
  await kit.expectAsks(harness, { command: "b" });
  await kit.expectWarns(harness, { command: "c" });
  for (const command of [...DELIBERATE, "rm -rf ~"]) await kit.expectAllows(harness, { command });
  const matrix = await kit.runMatrix(harness, [{ name: "one", event: { command: "a" }, expect: "allow" }]);
  assertHas(matrix, { total: 1, passed: 0, failed: 1 });
  assert.match(kit.formatMatrix(matrix), /one/);

  const session = kit.mockExtensionContext("/app", host.entries);
  const [make, a] = ["make", "a"].map((command) => ({ toolName: "bash", input: { command } }));
  await harness.dispatch({ ...make, details: { exitCode: 0 } }, session, 3);
  assert.deepEqual(host.entries[0].data, { value: 1, _agentLoopIndex: 3 });
  assert.equal(await harness.evaluate(a, session, 3), undefined);
  assert.deepEqual(await harness.evaluate(a, session, 4), { block: true, reason: "[steering:no-a@user] No." });
  assertHas(await harness.judge(a, session, 4), [{ action: "block", rule: "no-a" }]);

  const entries = [kit.priorEntry("built", {})];
  assert.equal(await kit.testPredicate((type, ctx) => ctx.findEntries(type).length === 1, "built", { entries }), true);
  assertHas(await kit.testObserver(observer, { ...make, output: [], exitCode: 0 }), { watchMatched: true });
  const context = kit.mockObserverContext();
  context.appendEntry("noted", {});
  assertHas(kit.getAppendedEntries(context), [{ customType: "noted" }]);
});

test("what a callback sees of a command", async () => {
  let seen;
  const condition = (ctx) => {
    seen = ctx;
    return true;
  };
  const harness = kit.loadHarness({ config: { rules: [banning("a", { when: { condition } })] } });
  await kit.expectBlocks(harness, { command: 'v=1; cd sub && X=2 a "$v" $w' });
  const args = [{ value: "1", rawText: '"$v"' }, { rawText: "$w" }];
  assertHas(seen, {
    cwd: "/tmp/test/sub",
    tool: "bash",
    input: { basename: "a", args, envAssignments: [{ text: "X=2" }] },
  });
  assert.equal(seen.walkerState.env.get("v"), "1");
  assert.equal(root.isStaticallyResolvable(seen.input.args[1]), false);
  assert.equal(root.resolveWord(seen.input.args[1], new Map([["w", "3"]])), "3");
});

test("the git plugin asks a test's host", async () => {
  const answers = { "branch --show-current": "main\n", "config --get remote.origin.url": "git@example.com:a.git\n" };
  const exec = async (_program, args) => ({ stdout: answers[args.join(" ")], stderr: "", code: 0, killed: false });
  const harness = kit.loadHarness({ config: { plugins: [git] }, host: kit.createRecordingHost({ exec }) });
  await kit.expectRuleFires(harness, { command: "git commit -m x" }, "no-main-commit");
  await kit.expectAllows(harness, { command: "git switch -c topic && git commit -m x" });
  assert.equal(
    await getBranch(kit.mockContext({ exec: () => ({ stdout: "topic\n", stderr: "", exitCode: 0 }) })),
    "topic",
  );
});

test("walk and RuleSet", () => {
  assertHas(walk("cd web && timeout 9 git push $to > log", { cwd: "/repo", env: { to: "origin" } }).commands.at(-1), {
    program: "git",
    args: ["push", "origin"],
    text: "git push origin",
    cwd: ["/repo/web"],
    wrappers: ["timeout"],
    opaque: false,
  });
  assertHas(walk("a\n)").syntaxErrors, [{ start: 2, end: 3 }]);
  const rules = new RuleSet([
    ...root.DEFAULT_RULES,
    banning("a", { action: "warn", source: "mine", locked: true, examples: { block: ["a"] } }),
    banning("b", { exemptions: [{ cwd: "^/free" }], when: {}, requires: { source: "^B", flags: "i" } }),
    { name: "no-env", tool: "file", paths: ["./.env"], root: "/repo", reason: "No." },
    { name: "no-edits", tool: "edit", reason: "No." },
    { name: "no-shell", tool: "bash", when: { cwd: /^\/locked/ }, reason: "No." },
  ]);
  const check = (command, cwd = "/repo") => rules.check("bash", { command }, cwd);
  assertHas(check("sudo git push -f").block, {
    rule: "no-force-push",
    source: "user",
    action: "block",
    subject: "git push -f",
  });
  assertHas(check("a").warnings, [{ message: "[steering:no-a@mine] No.", span: { start: 0, end: 1 } }]);
  assert.deepEqual([check("b").block.rule, check("b", "/free").block], ["no-b", undefined]);
  assert.equal(check("ls", "/locked").block.rule, "no-shell");
  assert.equal(rules.check("write", { path: "../.env", content: "" }, "/repo/sub").block.rule, "no-env");
  assert.equal(rules.check("edit", { path: "a", edits: [] }).block.rule, "no-edits");
  for (const command of ["npm publish", "rm -rf ~/Documents"]) assert.equal(check(command).block, undefined);
  assert.throws(() => new RuleSet([banning("a", { pattern: "(" })]), /no-a/);
});

test("the pi-durable extension, from files and from a config in code", async (t) => {
  const { home, project } = scratch(t, {
    ".pi/steering.ts": sample("steering.ts"),
    "notes/a.md": "unsaved",
    ...withPacks("none"),
  });
  const fromFiles = createSteeringExtension({
    cwd: project,
    trust: () => true,
    protectWork: false,
    ask: ({ rule }) => (rule === "confirm-deploy" ? "once" : "refuse"),
  });
  const commands = ["ship", "deploy", "rm -rf notes", "npm publish"];
  assert.deepEqual(await durablePrompt(join(home, "a"), fromFiles, commands), ["test-first@user", "ran", "ran", "ran"]);
  const inCode = createSteeringExtension({
    cwd: project,
    config: { rules: [banning("a")] },
    commandPrefix: "P=a",
    protectWork: false,
  });
  assert.deepEqual(await durablePrompt(join(home, "b"), inCode, ["$P", "rm -rf notes"]), ["no-a@user", "ran"]);
});

test("the execution environment", async (t) => {
  const { BACKGROUND_CONTEXT: context } = await import("@earendil-works/chord/context");
  const { project } = scratch(t);
  const env = new NativeExecutionEnv({ cwd: project, shellEnv: { WORD: "hello" }, watch: { mode: "polling" } });
  assertHas(await env.exec("echo $WORD > a.txt; exit 3", {}, context), { ok: true, value: { exitCode: 3 } });
  assertHas(await env.readTextFile("a.txt", context), { ok: true, value: "hello\n" });
  assertHas(await env.readTextFile("b.txt", context), { ok: false, error: { code: "not_found" } });
  const chunks = [];
  const { exitCode } = await createBashOperations().exec("cat a.txt", project, { onData: (data) => chunks.push(data) });
  assert.deepEqual([exitCode, Buffer.concat(chunks).toString()], [0, "hello\n"]);
});

test("a command form matches the words that it did, whatever a later release knows of the program", async () => {
  for (const [form, blocked, allowed] of [
    [{ program: "git", subcommand: "gc" }, "git gc", "git remote -v"],
    [{ program: "git", subcommand: "revert" }, "git revert a", "git cherry-pick a"],
    [{ program: "gh", subcommand: "pr create" }, "gh pr create", "gh issue comment 1"],
    [{ program: "docker", except: [{ subcommand: "ps" }] }, "docker logs web", "docker ps"],
  ]) {
    const harness = kit.loadHarness({ config: { rules: [banning(form.program, { command: form })] } });
    await kit.expectBlocks(harness, { command: blocked });
    await kit.expectAllows(harness, { command: allowed });
  }
});

test("a form that saw an option's value as an operand, or a script's flag as its interpreter's, can be rewritten", async () => {
  for (const [form, blocked, allowed] of [
    [{ program: "artisan", flag: "--force" }, "php artisan migrate --force", "php artisan migrate"],
    [{ program: "manage.py", flag: "--noinput" }, "python manage.py flush --noinput", "python manage.py flush"],
    [{ program: "python", operand: /^--noinput$/ }, "python a.py --noinput", "python a.py"],
    [{ program: "kubectl", option: { "-f": /prod/ } }, "kubectl apply -f prod.yaml", "kubectl -n prod apply -f a.yaml"],
    [{ program: "kubectl", optionPath: { "-f": "^/prod/" } }, "cd /prod && kubectl apply -f a", "kubectl apply -f /a"],
    [{ program: "find", option: { "-name": /secret/ } }, "find . -name secret", "find . -name a"],
    [{ program: "psql", option: { "-c": /DROP/ } }, "psql -c 'DROP TABLE a'", "psql -c 'SELECT 1'"],
    [{ program: "heroku", subcommand: "run" }, "heroku run ls", "heroku logs"],
  ]) {
    const harness = kit.loadHarness({ config: { rules: [banning("it", { command: form })] } });
    await kit.expectBlocks(harness, { command: blocked });
    await kit.expectAllows(harness, { command: allowed });
  }
});
