import assert from "node:assert/strict";
import { test } from "node:test";
import { RuleSet } from "pi-steering-native/native";
import { expectAllows, expectAsks, expectBlocks, loadHarness, mockExtensionContext } from "pi-steering-native/testing";
import { loadPolicy } from "../../dist/config/session-policy.js";
import { Guard } from "../../dist/runtime/guard.js";
import { needsLinks } from "../system.mjs";
import { assertTypeChecks, banning, configFile, install, kindsOf, scratchHome } from "./support.mjs";

const PUBLISH = { command: "npm publish" };
const RULE = new RuleSet([], { packs: ["publishing"] }).check("bash", PUBLISH).block.rule;
const EVERY = ["database", "infrastructure", "publishing", "secrets", "system", "work"];

/** Loads a project's config over a global one. */
async function load(t, project, global = {}) {
  const scratch = scratchHome(t, {
    "project/.pi/steering.ts": configFile(project),
    ".pi/agent/steering.ts": configFile(global),
  });
  const { policy, diagnostics, problem } = await loadPolicy(scratch.project);
  const judge = async (command = PUBLISH.command) => {
    const session = mockExtensionContext(scratch.project);
    const decision = await new Guard({ policy, host: { appendEntry() {} } }).judge(
      { toolName: "bash", input: { command } },
      session,
      { loop: 0 },
    );
    const finding = decision?.block ?? decision?.warnings[0];
    return finding ? `${finding.action} ${finding.source}` : "allow";
  };
  const on = policy.packs.flatMap(({ name, state }) => (state === "on" ? name : [])).sort();
  return { policy, on, judge, problem, kinds: kindsOf(diagnostics) };
}

const CHOICES = [
  [{}, {}, EVERY],
  [{ packs: ["work"] }, {}, ["work"]],
  [{}, { packs: ["work"] }, ["work"]],
  [{ disableDefaults: true }, {}, []],
  [{ packs: "all" }, {}, EVERY],
  [{ packs: "all", disableDefaults: true }, {}, EVERY],
  [{ packs: "none" }, { packs: "all" }, []],
  [{ packs: [] }, {}, []],
  [{ packs: ["secrets"] }, { packs: "all" }, ["secrets", "work"]],
  [{ packs: ["secrets"], disableDefaults: true }, {}, ["secrets"]],
  [{ packs: { work: false, database: "block", system: {} } }, { packs: ["work"] }, ["database", "system"]],
  [{ packs: { database: false } }, {}, EVERY.slice(1)],
  [{ packs: { work: false, all: true } }, {}, EVERY.slice(0, -1)],
  [{ packs: { work: false } }, { packs: "all" }, EVERY.slice(0, -1)],
  [{ plugins: [{ name: "work" }] }, {}, EVERY.slice(0, -1)],
  [{ plugins: [{ name: "work" }], disabledPlugins: ["work"] }, {}, EVERY],
];
for (const [project, global, expected] of CHOICES) {
  test(`${JSON.stringify(project)} over ${JSON.stringify(global)} turns on ${expected.join(", ") || "nothing"}`, async (t) => {
    const { on, kinds } = await load(t, project, global);
    assert.deepEqual([on, kinds], [expected, []]);
  });
}

const own = { ...banning("npm"), name: RULE };
const WEAKENINGS = [
  [{ packs: "none" }, "allow"],
  [{ packs: { publishing: "warn" } }, "warn publishing"],
  [{ disabledRules: [RULE] }, "allow"],
  [{ exemptions: [{ rule: RULE, when: { cwd: "project$" } }] }, "allow"],
  [{ rules: [{ ...own, action: "warn" }] }, "warn user"],
  [{ plugins: [{ name: "mine", rules: [{ ...own, action: "warn" }] }] }, "warn mine"],
  [{ plugins: [{ name: "publishing" }] }, "allow"],
  [
    { plugins: [{ name: "p", cliDescriptors: { "x|NPM": { subcommands: { publish: { always: "--dry-run" } } } } }] },
    "allow",
  ],
];
for (const [project, weakened] of WEAKENINGS) {
  test(`${JSON.stringify(project)} changes a pack's rule, unless that is locked`, async (t) => {
    const free = await load(t, project, { packs: "all" });
    assert.deepEqual([await free.judge(), free.kinds], [weakened, []]);
    for (const locked of [true, [RULE]]) {
      const held = await load(t, project, { packs: { publishing: { locked } } });
      assert.deepEqual(
        [await held.judge(), held.problem, new Set(held.kinds)],
        ["ask publishing", undefined, new Set(["info rule-locked"])],
      );
    }
  });
}

test("a project can make a locked pack stricter, but not overridable or unmasked", async (t) => {
  const command = `npm publish # steering-override: ${RULE} - agreed`;
  const project = { defaultNoOverride: false, packs: { publishing: "block", secrets: { mask: false } } };
  const free = await load(t, project, { packs: "all" });
  assert.deepEqual([await free.judge(command), free.policy.masksSecrets], ["allow", false]);
  const held = await load(t, project, { packs: { all: { locked: true } } });
  assert.deepEqual([await held.judge(command), held.policy.masksSecrets], ["block publishing", true]);
});

test("a project cannot hide a command from a locked rule by redefining what runs it", async (t) => {
  const cliDescriptors = { nice: { runs: { kind: "nothing" } }, ours: { runs: { kind: "command" } } };
  const project = { plugins: [{ name: "p", cliDescriptors }] };
  assert.equal(await (await load(t, project, { packs: "all" })).judge("nice npm publish"), "allow");
  const { judge, kinds } = await load(t, project, { packs: { publishing: { locked: true } } });
  assert.deepEqual([await judge("nice ours npm publish"), kinds], ["ask publishing", ["info rule-locked"]]);
});

test("an action outlasts a nearer layer's word, and a pack that is off may be exempted", async (t) => {
  assert.equal(await (await load(t, { packs: "all" }, { packs: { publishing: "block" } })).judge(), "block publishing");
  assert.deepEqual((await load(t, { packs: "none", exemptions: [{ rule: RULE, when: { cwd: "x" } }] })).kinds, []);
});

test("a slip in packs makes the config broken, and leaves the default on", async (t) => {
  const slips = [
    [true, /packs must be "all", "none", a list of packs or an object, not true/],
    [["secret"], /packs\[0\] names no pack "secret" \(did you mean "secrets"\?\)/],
    [{ cloud: true }, /packs\.cloud names no pack "cloud" \(there are work, /],
    [{ work: "deny" }, /packs\.work must be "block" or "ask" or "warn"/],
    [{ work: { lock: true } }, /packs\.work\.lock is not a known field/],
    [{ work: { locked: [RULE] } }, /packs\.work\.locked names no rule/],
  ];
  for (const [packs, message] of slips) {
    const { problem, on } = await load(t, { packs });
    assert.match(problem, message);
    assert.deepEqual(on, EVERY);
  }
});

test("the testing kit and RuleSet have no pack until asked", async (t) => {
  scratchHome(t, { "Documents/a.md": "" });
  const home = { command: "rm -rf ~" };
  await expectAllows(loadHarness({ config: {}, includeDefaults: true }), home);
  await expectAllows(loadHarness({ config: { packs: ["publishing"] } }), home);
  await expectAsks(loadHarness({ config: { packs: ["work"] } }), home);
  const exemptions = [{ rule: RULE, when: { condition: ({ input }) => input.command.includes("next") } }];
  const harness = loadHarness({ config: { packs: "all", exemptions } });
  await expectBlocks(harness, PUBLISH, { reason: new RegExp(`^\\[steering:${RULE}@publishing\\] `) });
  await expectAllows(harness, { command: "npm publish --tag next" });

  assert.equal(new RuleSet([]).check("bash", PUBLISH).block, undefined);
  assert.equal(new RuleSet([], { packs: "all" }).check("bash", PUBLISH).block.action, "ask");
  assert.equal(new RuleSet([{ ...own, action: "warn" }], { packs: "all" }).check("bash", PUBLISH).block, undefined);
  assert.throws(() => new RuleSet([], { packs: ["publish"] }), /names no pack "publish"/);
});

test("list --packs shows each rule with its state and reason", (t) => {
  const config = configFile({ packs: { publishing: "block", secrets: false, system: false } });
  const { cli } = scratchHome(t, { "project/.pi/steering.ts": config });
  const { packs } = JSON.parse(cli(["list", "--packs", "--json"]).stdout);
  const { reason, ...state } = packs.flatMap(({ rules }) => rules).find(({ name }) => name === RULE);
  assert.deepEqual(state, { name: RULE, active: true, action: "block", locked: false });
  const { stdout } = cli(["list", "--packs"]);
  assert.ok(stdout.includes(`  block  ${RULE}\n         ${reason}`), stdout);
  assert.match(stdout, /^secrets: off$/m);
  assert.match(cli(["list"]).stdout, /Packs that are off: secrets, system\./);
});

test("the type checker knows the packs and their rules", needsLinks, (t) => {
  const source = `import { defineConfig } from "pi-steering-native";
    defineConfig({ packs: { all: true, publishing: { locked: ["${RULE}"] } }, disabledRules: ["${RULE}"] });
    // @ts-expect-error
    defineConfig({ packs: ["secret"] });`;
  const scratch = scratchHome(t, { "config.ts": source });
  install(scratch.home);
  assertTypeChecks(scratch, ["config.ts"]);
});
