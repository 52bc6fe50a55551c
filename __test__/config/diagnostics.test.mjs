import assert from "node:assert/strict";
import { test } from "node:test";
import { defineConfig, expectAllows, expectBlocks, loadHarness } from "pi-steering-native";
import { policyOf } from "../../dist/config/resolve.js";
import { loadPolicy } from "../../dist/config/session-policy.js";
import { banning, configFile, kindsOf, scratchHome } from "./support.mjs";

const check = (config) => policyOf(config, { includeDefaults: false });
const observer = (name, more) => ({ name, onResult: () => {}, ...more });
const tracker = { initial: 0, unknown: -1, modifiers: {} };
const twoPlugins = (part) => ({ plugins: ["one", "two"].map((name) => ({ name, ...part })) });
const onePlugin = (part) => ({ plugins: [{ name: "one", ...part }] });
const exempting = (rule, when = { cwd: "x" }) => ({ exemptions: [{ rule, when }] });

const CONFIGS = [
  ["warning plugin-name-collision", { plugins: [{ name: "p" }, { name: "p" }] }],
  ["warning rule-name-collision", { rules: [banning("a"), banning("a")] }],
  ["warning observer-name-collision", { observers: [observer("o"), observer("o")] }],
  ["warning rule-collision", twoPlugins({ rules: [banning("a")] })],
  ["warning observer-collision", twoPlugins({ observers: [observer("o")] })],
  ["warning predicate-collision", twoPlugins({ predicates: { key: () => true } })],
  ["warning extension-orphan", onePlugin({ trackerExtensions: { absent: {}, cwd: {} } })],
  ["warning exemption-orphan", exempting("absent")],
  ["error exemption-orphan", onePlugin(exempting("absent"))],
  ["error reserved-tracker-name", onePlugin({ trackers: { events: tracker } })],
  ["error reserved-predicate-key", onePlugin({ predicates: { not: () => true } })],
  ["error invalid-field", exempting("no-force-push", { cwd: { pattern: "x", onUnknown: "allow" } })],
  ["error invalid-field", exempting("no-force-push", { cwd: undefined })],
  ["warning invalid-field", exempting("no-force-push", { cdw: "x" })],
  ["warning invalid-field", defineConfig({ rule: [banning("a")] })],
  ["warning invalid-field", { rules: banning("a") }],
  ["warning invalid-field", { rules: [null] }],
  ["warning invalid-field", { onOpaque: "deny" }],
  ["warning invalid-field", { observers: [observer("o", { watch: { exitcode: "success" } })] }],
  ["warning invalid-field", { observers: [observer("o", { watch: { inputMatches: { command: "(" } } })] }],
  ["warning invalid-field", onePlugin({ cliDescriptors: { x: { subcommands: { y: { options: ["force"] } } } } })],
  ["warning invalid-field", onePlugin({ trackers: { t: { modifiers: { x: { scope: "later", apply() {} } } } } })],
];
for (const [expected, config] of CONFIGS) {
  test(`${expected} for ${JSON.stringify(config)}`, () => {
    const { diagnostics, problem } = check(config);
    assert.deepEqual(kindsOf(diagnostics), [expected]);
    assert.match(problem, /^1 config issue:/);
  });
}

const fileRule = { tool: "file", field: undefined, pattern: undefined, access: "any", paths: [".env"] };
const RULES = [
  ["warning", false, { when: { cdw: "x" } }, /when\.cdw .*did you mean "cwd"/],
  ["warning", false, { when: { not: { subcomand: "x" } } }, /when\.not\.subcomand .*"subcommand"/],
  ["warning", false, { when: { constructor: 1 } }, /no plugin registers it/],
  ["warning", false, { pattern: "(" }, /pattern is not a valid pattern/],
  ["warning", false, { pattern: undefined }, /pattern is missing/],
  ["warning", false, { unless: "[" }, /unless is not a valid/],
  ["warning", false, { when: { cwd: { pattern: ["x", "*"] } } }, /when\.cwd\.pattern\[1\]/],
  ["warning", false, { when: { missing: { event: "e", in: "loop" } } }, /missing\.in must be "tool_call" or/],
  ["warning", false, { when: { happened: { event: "e", in: "agent_loop", notIn: "session" } } }, /narrower/],
  ["warning", false, { when: { flag: "force" } }, /when\.flag must be an option/],
  ["warning", false, { command: { program: "git", flags: "-f" } }, /command\.flags .*"flag"/],
  ["warning", false, { command: [] }, /command must not be empty/],
  ["warning", false, { action: "deny" }, /action must be "block" or "ask" or "warn", not "deny"/],
  ["warning", false, { ...fileRule, paths: ["*.{a,b}", "*.{c"] }, /paths\[1\] is not a valid glob/],
  ["warning", false, { ...fileRule, access: "rw" }, /access must be/],
  ["warning", false, { ...fileRule, paths: ".env" }, /paths must be a list/],
  ["warning", false, { ...fileRule, when: { flag: "-f" } }, /needs a bash rule/],
  ["warning", false, { tool: "write", field: "path", paths: ["x"] }, /paths does not go with tool "write"/],
  ["warning", true, { unles: "x" }, /unles .*did you mean "unless"/],
  ["warning", true, { tool: "Bash" }, /did you mean "bash"/],
  ["warning", true, { examples: { blocks: [] } }, /examples\.blocks .*"block"/],
  ["info", true, { description: "a note" }, /description .*ignored/],
  ["warning", false, { when: { cwd: () => true } }, /when\.cwd must be a string or a RegExp, not a function/],
  ["error", false, { when: { not: { cwd: undefined } } }, /when\.not contains no predicate/],
  ["error", false, { when: {} }, /no predicate leaves/],
  ["error", false, { when: { not: { onUnknown: "allow" } } }, /when\.not contains no/],
  ["error", false, { when: { not: { not: { cwd: "x" } } } }, /nested not/],
];
for (const [type, kept, fields, message] of RULES) {
  test(`a rule with ${JSON.stringify(fields)} is ${kept ? "kept" : "left out"}`, () => {
    const { diagnostics, policy } = check({ rules: [banning("a", fields), banning("b")] });
    assert.deepEqual(kindsOf(diagnostics), [`${type} invalid-field`]);
    assert.match(diagnostics[0].message, /^rule "no-a"/);
    assert.match(diagnostics[0].message, message);
    assert.equal(policy.rules.length, kept ? 2 : 1);
  });
}

test("a diagnostic names the file, and the combined text has errors first", async (t) => {
  const { project } = scratchHome(t, {
    "project/.pi/steering.ts": configFile({ rules: [banning("a", { pattern: "(" }), banning("b", { when: {} })] }),
  });
  const lines = (await loadPolicy(project)).problem.split("\n");
  assert.equal(lines[0], "2 config issues:");
  assert.ok(lines[1].startsWith(`  - [error] ${project}/.pi/steering.ts: rule "no-b"`));
  assert.ok(lines[2].startsWith(`  - [warning] ${project}/.pi/steering.ts: rule "no-a"`));
});

test("a near miss of a rule, a plugin or an event is pointed out, and breaks nothing", () => {
  const { diagnostics, problem } = check({
    plugins: [{ name: "release", observers: [observer("o", { writes: ["tested"] })] }],
    rules: [banning("a", { when: { missing: { event: "tsted", in: "session", since: "from-another-extension" } } })],
    disabledRules: ["no-force-psuh", "from-another-project"],
    disabledPlugins: ["relase"],
  });
  const suggested = diagnostics.map(({ message }) => /did you mean "(.*)"/.exec(message)[1]);
  assert.deepEqual([suggested, problem], [["no-force-push", "release", "tested"], undefined]);
});

test("failOnWarnings: false excuses warnings, and not errors", () => {
  assert.equal(check({ failOnWarnings: false, ...exempting("absent") }).problem, undefined);
  assert.match(check({ failOnWarnings: false, ...onePlugin(exempting("absent")) }).problem, /\[error\]/);
});

test("what is disabled raises no collision, and may still be exempted", () => {
  const colliding = twoPlugins({ rules: [banning("a")], trackers: { t: tracker } });
  assert.deepEqual(check({ ...colliding, disabledPlugins: ["one", "two"], ...exempting("no-a") }).diagnostics, []);
  assert.deepEqual(check({ rules: [banning("a"), banning("a")], disabledRules: ["no-a"] }).diagnostics, []);
});

test("a rule whose key comes from a disabled plugin is left out, and the config is not broken", () => {
  const plugin = onePlugin({ predicates: { key: () => true } });
  const { policy, diagnostics } = check({
    ...plugin,
    disabledPlugins: ["one"],
    rules: [banning("a", { when: { key: 1 } })],
  });
  assert.deepEqual([policy.rules, kindsOf(diagnostics)], [[], ["info invalid-field"]]);
});

test("a plugin's predicate called flag keeps its own values in a rule without command", () => {
  const plugin = onePlugin({ predicates: { flag: () => true } });
  assert.deepEqual(check({ ...plugin, rules: [banning("a", { when: { flag: 7 } })] }).diagnostics, []);
  assert.equal(check({ ...plugin, rules: [banning("a", { command: "a", when: { flag: 7 } })] }).diagnostics.length, 1);
});

test("descriptors of one program from two plugins add up", () => {
  const plugins = ["-a", "-b="].map((option, index) => ({
    name: `p${index}`,
    cliDescriptors: { tool: { subcommands: { run: { options: [option] } } } },
  }));
  assert.deepEqual(check({ plugins }).policy.cliDescriptors.tool.subcommands.run.options, ["-a", "-b="]);
});

test("a descriptor is held to the schema of the built-in ones, and a note in it is ignored", async () => {
  const describing = (wipe) => onePlugin({ cliDescriptors: { tool: { subcommands: { wipe } } } });
  const cyclic = {};
  cyclic.subcommands = { a: cyclic, b: cyclic };
  const faults = [
    [
      { effects: [{ does: "delete", on: "operands" }, { does: "remove" }] },
      /left out: .*wipe\.effects\[1\] .*`remove`/,
    ],
    [{ effects: [{ does: "delete", on: "operand" }] }, /wipe\.effects\[0\] .*"operand"/],
    [{ effects: [{ does: "delete", onn: "operands" }] }, /wipe\.effects\[0\] .*`onn`/],
    [{ effects: [{ on: "operands" }] }, /wipe\.effects\[0\] is not valid: it needs does/],
    [{ efects: [] }, /wipe\.efects .*did you mean "effects"/],
    [{ like: "rmm" }, /wipe\.like names no built-in program "rmm"/],
    [cyclic, /refer to themselves/],
  ];
  for (const [wipe, message] of faults) assert.match(check(describing(wipe)).problem, message);

  const config = {
    ...describing({
      note: "Ours.",
      options: ["-n|--dry-run"],
      effects: [{ does: "delete", on: "operands", unless: "-n" }],
    }),
    rules: [{ ...banning("a"), ...fileRule }],
  };
  const harness = loadHarness({ config });
  assert.deepEqual(kindsOf(harness.diagnostics), ["info invalid-field"]);
  await expectBlocks(harness, { command: "tool wipe .env" });
  await expectAllows(harness, { command: "tool wipe --dry-run .env" });
});

test("what no check looks at may be anything, and what a getter throws is reported", async (t) => {
  const cyclic = { big: 1n };
  cyclic.self = cyclic;
  const plugin = onePlugin({ predicates: { key: () => true } });
  assert.deepEqual(
    check({ ...plugin, rules: [banning("a", { observer: cyclic, when: { key: cyclic } })] }).diagnostics,
    [],
  );
  const { project } = scratchHome(t, {
    "project/.pi/steering.ts": `export default { rules: [{ name: "a", tool: "x", get reason() { throw new Error("late"); } }] };`,
  });
  assert.match((await loadPolicy(project)).problem, /threw.*late/);
});

test("a name that could forge a tag never reaches the policy", () => {
  for (const name of ["a] fine [b", "a\nb", "a@b", "a b", "-a", "", "é", "a\n", undefined, 7]) {
    const configs = [
      { rules: [banning("a", { name })] },
      { observers: [observer(name)] },
      { plugins: [{ name, rules: [banning("a")] }] },
      onePlugin({ rules: [banning("good"), banning("a", { name })], observers: [observer("good")] }),
      exempting(name),
    ];
    for (const config of configs) {
      const { policy, diagnostics } = check(config);
      assert.deepEqual(kindsOf(diagnostics), ["error invalid-name"]);
      assert.doesNotMatch(diagnostics[0].message, /\n/);
      assert.deepEqual([policy.rules, policy.observers], [[], []]);
    }
  }
});

test("a tracker that two plugins define is reported once, beside the config's other faults", async (t) => {
  const config = { ...twoPlugins({ trackers: { t: tracker } }), rules: [banning("a", { name: "a b" })] };
  const { project, cli } = scratchHome(t, { "project/.pi/steering.ts": configFile(config) });
  for (const { diagnostics } of [check(config), await loadPolicy(project)]) {
    assert.deepEqual(kindsOf(diagnostics), ["error invalid-name", "error tracker-name-collision"]);
  }
  assert.equal(cli(["list"]).stderr.match(/tracker name collision/g).length, 1);
});

test("an observer is kept if a rule, a not or an exemption reads its event, or if it declares none", () => {
  const missing = (event) => ({ missing: { event, in: "session" } });
  const names = ["top", "since", "negated", "exempting", "unread"];
  const { policy } = check({
    observers: [...names.map((name) => observer(name, { writes: [name] })), observer("silent")],
    rules: [
      banning("a", { when: { happened: { event: "top", in: "session", since: "since" }, not: missing("negated") } }),
    ],
    ...exempting("no-a", missing("exempting")),
  });
  assert.deepEqual(
    policy.observers.map(({ name }) => name),
    ["top", "since", "negated", "exempting", "silent"],
  );
});

test("disabling the only rule that reads an observer drops it, in a session and in the CLI alike", async (t) => {
  const rule = JSON.stringify(banning("a", { when: { missing: { event: "e", in: "session" } } }));
  const { project, write, cli } = scratchHome(t);
  for (const disabled of [false, true]) {
    write({
      "project/.pi/steering.ts": `export default {
        observers: [{ name: "o", writes: ["e"], onResult() {} }], rules: [${rule}],
        disabledRules: ${JSON.stringify(disabled ? ["no-a"] : [])} };`,
    });
    assert.equal((await loadPolicy(project)).policy.observers.length, disabled ? 0 : 1);
    assert.equal(cli(["list"]).stderr.includes("observer 'o' dropped"), disabled);
  }
});
