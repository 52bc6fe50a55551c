import assert from "node:assert/strict";
import { test } from "node:test";
import * as root from "pi-steering-native";
import * as kit from "pi-steering-native/testing";
import { banning } from "./support.mjs";

const rules = [
  banning("drop"),
  banning("ship", { action: "ask" }),
  banning("skip", { action: "warn" }),
  banning("rush", { action: "warn" }),
  banning("here", { when: { cwd: "^/tmp/test$" } }),
  { name: "no-keys", tool: "file", access: "any", paths: ["*.key"], reason: "No keys." },
  { name: "no-pages", tool: "pager", field: "to.team", pattern: /ops/, reason: "Let them sleep." },
];
const harness = kit.loadHarness({ config: { rules } });

test("the root exports the whole kit", () => {
  assert.deepEqual({ ...root, ...kit }, { ...root });
});

test("each shorthand reaches its tool's rules", async () => {
  const edits = [{ oldText: "a", newText: "b" }];
  for (const call of [
    { read: { path: "a.key" } },
    { write: { path: "a.key", content: "" } },
    { edit: { path: "a.key", edits } },
  ]) {
    await kit.expectRuleFires(harness, call, "no-keys");
  }
  await kit.expectRuleFires(harness, { tool: "pager", input: { to: { team: "ops" } } }, "no-pages");
  await kit.expectRuleFires(harness, { toolName: "bash", input: { command: "here" } }, "no-here");
  await kit.expectAllows(harness, { command: "here", cwd: "/elsewhere" });
  await assert.rejects(kit.expectAllows(harness, { comand: "drop" }), /needs one of command/);
});

test("the assertions tell the four verdicts apart", async () => {
  const passing = {
    drop: ["expectBlocks"],
    ship: ["expectBlocks", "expectAsks"],
    skip: ["expectWarns", "expectAllows"],
    ls: ["expectAllows"],
  };
  for (const [command, passes] of Object.entries(passing)) {
    for (const expect of [kit.expectBlocks, kit.expectAsks, kit.expectWarns, kit.expectAllows]) {
      const outcome = expect(harness, { command });
      await (passes.includes(expect.name) ? outcome : assert.rejects(outcome, /expected \w+, got \w+/));
    }
  }
});

test("an assertion can name the rule and the whole reason", async () => {
  const drop = { command: "drop" };
  const reason = "[steering:no-drop@user] No drop.";
  assert.deepEqual(await kit.expectBlocks(harness, drop, { rule: "no-drop", reason }), { block: true, reason });
  await assert.rejects(kit.expectBlocks(harness, drop, { reason: "No drop." }), /reason did not match/);
  await assert.rejects(kit.expectBlocks(harness, drop, { rule: "no" }), /got "no-drop"/);
  assert.equal((await kit.expectWarns(harness, { command: "skip; rush" }, { reason: /rush/ })).rule, "no-rush");
});

test("a matrix reports every case", async () => {
  const result = await kit.runMatrix(harness, [
    { name: "right", event: { command: "here" }, expect: "allow", cwd: "/elsewhere" },
    { name: "wrong verdict", event: { command: "ls" }, expect: "block" },
    { name: "wrong rule", event: { command: "drop" }, expect: { block: true, rule: "no-ship" } },
  ]);
  assert.deepEqual([result.total, result.passed, result.failed], [3, 1, 2]);
  assert.match(kit.formatMatrix(result), /\[wrong rule\].*FAIL\n.*expected rule "no-ship".*\nPASS: 1\/3$/);
});

test("the default rules are there only when asked for", async () => {
  const push = { command: "git push -f" };
  await kit.expectAllows(harness, push);
  await kit.expectBlocks(kit.loadHarness({ config: {}, includeDefaults: true }), push);
  await kit.expectAllows(kit.loadHarness({ config: { disableDefaults: true }, includeDefaults: true }), push);
});

test("a harness throws for a meaningless clause, logs a slip, and allows all after an error", async (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  const load = (fields) => kit.loadHarness({ config: { rules: [banning("a", fields), banning("b")] } });
  assert.throws(() => load({ when: {} }), /rule "no-a"/);
  await kit.expectBlocks(load({ when: { cdw: "x" } }), { command: "b" });
  assert.match(warn.mock.calls[0].arguments[0], /^\[pi-steering\] .*when\.cdw/);
  await kit.expectAllows(load({ name: "a b" }), { command: "b" });
});

test("resolved holds the plugins' own objects, and trackers with their extensions", () => {
  const [own, added] = [1, 2].map((value) => ({ scope: "sequential", apply: () => value }));
  const level = { initial: 0, unknown: -1, modifiers: { set: own } };
  const plugins = [
    { name: "one", rules: [rules[0]], trackers: { level } },
    { name: "two", trackerExtensions: { level: { set: added } } },
  ];
  const { resolved } = kit.loadHarness({ config: { plugins } });
  assert.equal(resolved.rules[0], rules[0]);
  assert.equal(resolved.trackers.level, level);
  assert.deepEqual(resolved.composedTrackers.level.modifiers, { set: [own, added] });
  assert.deepEqual(resolved.rulePluginOwners, { "no-drop": "one" });
});

test("a mock context captures appends apart from its history", async () => {
  const ctx = kit.mockContext({ agentLoopIndex: 4, entries: [kit.priorEntry("seen", [1], { agentLoopIndex: 3 })] });
  ctx.appendEntry("seen", { n: 2 });
  assert.deepEqual(ctx.findEntries("seen"), [
    { data: { value: [1], _agentLoopIndex: 3 }, timestamp: Date.UTC(2026, 0) },
  ]);
  assert.deepEqual(kit.getAppendedEntries(ctx), [{ customType: "seen", data: { n: 2, _agentLoopIndex: 4 } }]);
  await assert.rejects(ctx.exec("git", []), /not stubbed/);
});

test("testObserver demands the same proof as a session, and passes an error on", async () => {
  const observer = {
    name: "o",
    watch: { inputMatches: { command: /^make$/ }, exitCode: "success" },
    onResult: (_, ctx) => ctx.appendEntry("built"),
  };
  const after = (command, given = observer) =>
    kit.testObserver(given, { toolName: "bash", input: { command }, exitCode: 0 });
  assert.equal((await after("cd a && sudo make")).entries[0].customType, "built");
  assert.deepEqual(await after("make || true"), { entries: [], watchMatched: false });
  await assert.rejects(after("make", { ...observer, onResult: () => assert.fail("inside") }), /inside/);
});
