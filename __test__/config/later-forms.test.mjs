// The forms that `@cad0p/pi-steering` added last: subcommand paths, flag entries, `ctx.command` and their exports.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import * as root from "pi-steering-native";
import { RuleSet } from "pi-steering-native/native";
import git, { GIT_CLI_DESCRIPTOR, noForcePush, strictGitPlugin } from "pi-steering-native/plugins/git";
import rm, { RM_CLI_DESCRIPTOR } from "pi-steering-native/plugins/rm";
import { createRecordingHost, loadHarness, mockContext, mockExtensionContext } from "pi-steering-native/testing";
import { policyOf } from "../../dist/config/resolve.js";
import { loadPolicy } from "../../dist/config/session-policy.js";
import { moveHome } from "../system.mjs";
import { kindsOf, scratchHome } from "./support.mjs";

const port = { aliases: ["-p", "--port"], takesValue: true };
const now = { aliases: ["-n", "--now"], takesValue: false };
const FERRY = { positionPolicy: "globals-anywhere", flags: { port, now } };
const harbour = { name: "harbour", cliDescriptors: { ferry: FERRY } };

const rule = (command, more) => ({ name: "r", tool: "bash", command, reason: "No.", ...more });
const wordsOf = (line) => line.split(" ").map((text) => ({ text, value: text, pos: 0, end: text.length }));
const diagnosticsOf = (config) => policyOf(config, { includeDefaults: true }).diagnostics;

const onMain = createRecordingHost({ exec: () => ({ stdout: "main", stderr: "", code: 0, killed: false }) });

async function findingFor(config, input, toolName = "bash") {
  const { judge } = loadHarness({ config, host: onMain });
  return (await judge({ toolName, input }, mockExtensionContext("/p"), 0))[0];
}

async function check(config, stopped, allowed) {
  const found = [];
  for (const command of [...stopped, ...allowed]) if (await findingFor(config, { command })) found.push(command);
  assert.deepEqual(found, stopped);
}

test("a list that makes sense only as a path is one, in a rule, in not and in an exemption", async () => {
  const when = { subcommand: ["issue", "view"] };
  const [view, close] = [["gh -R a/b issue view 3"], ["gh issue close 3"]];
  await check({ rules: [rule("gh", { when })] }, view, close);
  await check({ rules: [rule("gh", { when: { not: when } })] }, close, view);
  const exempting = { rules: [rule("gh")], exemptions: [{ rule: "r", when }] };
  await check(exempting, close, view);
  assert.deepEqual(diagnosticsOf(exempting), []);
});

test("operands start after the whole path", async () => {
  const when = { subcommand: ["issue", /^(close|view)$/], operand: /^\D/ };
  await check({ rules: [rule("gh", { when })] }, ["gh issue close all"], ["gh issue close 3", "gh issue list all"]);
});

test("a RuleSet takes the same forms", () => {
  const when = { subcommand: { anyOf: [["crew", /^fire/], "sink"], onUnknown: "allow" }, flag: { anyOf: [now] } };
  const rules = new RuleSet([rule("ferry", { when })]);
  const blocks = (command) => rules.check("bash", { command }).block?.rule === "r";
  const commands = ["ferry crew fire-all -n", "ferry sink --now", "ferry crew hire -n", "ferry sink"];
  assert.deepEqual(commands.map(blocks), [true, true, false, false]);
});

test("a list that could be either is reported with both spellings", () => {
  const stash = { subcommand: ["stash", "push"] };
  const crew = { subcommand: ["crew", "list"] };
  const taught = {
    name: "taught",
    cliDescriptors: { ferry: { subcommands: { crew: { subcommands: { list: {} } } } } },
  };
  const cases = [
    [{ rules: [rule("git", { when: stash })] }, ["info invalid-field"]],
    [{ exemptions: [{ rule: "no-hard-reset", when: stash }] }, ["warning invalid-field"]],
    [{ plugins: [harbour], rules: [rule("ferry", { when: { not: crew } })] }, ["warning invalid-field"]],
    [{ plugins: [taught], rules: [rule("ferry", { when: { not: crew } })] }, []],
    [{ rules: [rule("git", { when: { not: { subcommand: ["status", "log"] } } })] }, []],
  ];
  for (const [config, kinds] of cases) assert.deepEqual(kindsOf(diagnosticsOf(config)), kinds, JSON.stringify(config));
  assert.match(diagnosticsOf(cases[0][0])[0].message, /"stash push".*{ anyOf: \["stash", "push"\] }/);
});

test("flag entries are read by the descriptors' tables, of every plugin", async () => {
  const more = { name: "more", cliDescriptors: { ferry: { flags: { port: { aliases: ["-c"], takesValue: true } } } } };
  await check(
    { plugins: [harbour, more], rules: [rule("ferry", { when: { subcommand: "sail", flag: { anyOf: [now] } } })] },
    ["ferry -p oslo sail -qn", "ferry -c ann sail --now=yes"],
    ["ferry sail -pn", "ferry sail --port --now", "ferry --quiet dock sail -n"],
  );
});

test("a malformed entry or policy is reported", () => {
  const describing = (ferry) => ({ plugins: [{ name: "p", cliDescriptors: { ferry } }] });
  const cases = [
    [describing({ flags: { port: { aliases: ["-p"] } } }), /flags\.port\.takesValue is missing/],
    [describing({ positionPolicy: "first" }), /positionPolicy is not valid.*globals-anywhere/],
    [{ rules: [rule("ferry", { when: { flag: { anyOf: [FERRY.flags.prot] } } })] }, /anyOf\[0\] must be an object/],
  ];
  for (const [config, message] of cases) assert.match(policyOf(config, { includeDefaults: false }).problem, message);
});

function answersOf({ command }) {
  return {
    isNow: command.hasFlag(now),
    last: command.getFlagValue(port),
    all: command.getAllFlagValues([port]),
    words: command.positionals(),
    hasFare: command.hasEnvAssignment("FARE"),
    isInfo: command.isInfoOnly(["-h"]),
  };
}

const NO_ANSWERS = { isNow: false, last: null, all: [], words: [], hasFare: false, isInfo: false };

async function contextFor(one, input, toolName) {
  let seen;
  const onFire = (ctx) => {
    seen = ctx;
  };
  await findingFor({ plugins: [harbour], rules: [{ ...one, onFire }] }, input, toolName);
  return seen;
}

test("ctx.command answers for one command, and ctx.rawCommand is the whole call", async () => {
  const cases = [
    [
      "to=kiel; FARE=2 ferry -np oslo sail --port=$to north > log",
      { isNow: true, last: "kiel", all: ["oslo", "kiel"], words: ["sail", "north"], hasFare: true },
    ],
    ["FARES=2 ferry -p a -p ''", { all: ["a"] }],
    ["ferry sail -h", { words: ["sail"], isInfo: true }],
    ["ferry -p --help -oh -- --version", { last: "--help", all: ["--help"], words: ["--version"] }],
  ];
  for (const [command, answers] of cases) {
    const ctx = await contextFor(rule("ferry"), { command });
    assert.deepEqual([answersOf(ctx), ctx.rawCommand], [{ ...NO_ANSWERS, ...answers }, command]);
  }
});

test("for another tool, ctx.command finds nothing, whatever the input holds", async () => {
  const input = { command: "ferry -n", args: ["-n"] };
  const ctx = await contextFor({ name: "r", tool: "launch", reason: "No." }, input, "launch");
  assert.deepEqual([answersOf(ctx), ctx.rawCommand], [NO_ANSWERS, undefined]);
});

test("a mock context and commandFromInput give the same answers", () => {
  const input = { tool: "bash", command: "ferry -p oslo sail", basename: "ferry", args: wordsOf("-p oslo sail") };
  const expected = { ...NO_ANSWERS, last: "oslo", all: ["oslo"], words: ["sail"] };
  const ctx = mockContext({ input, descriptors: harbour.cliDescriptors });
  assert.deepEqual([answersOf(ctx), ctx.rawCommand], [expected, input.command]);
  for (const descriptor of [FERRY, { valueConsumingFlags: new Set(["-p"]) }])
    assert.deepEqual(answersOf({ command: root.commandFromInput(input, descriptor) }), expected);
  assert.deepEqual(root.commandFromInput(input).positionals(), ["oslo", "sail"]);
  assert.equal(mockContext({ rawCommand: "a > b" }).rawCommand, "a > b");
  assert.throws(() => ctx.command.hasFlag(FERRY.flags.prot), /a flag must be a spelling.*not undefined/);
});

test("the tables for git and rm agree with the built-in specs on which options take a value", () => {
  for (const [basename, { flags }] of Object.entries({ git: GIT_CLI_DESCRIPTOR, rm: RM_CLI_DESCRIPTOR })) {
    for (const [name, entry] of Object.entries(flags)) {
      for (const alias of entry.aliases) {
        const args = wordsOf(`${name === "message" ? "commit " : ""}${alias} next`);
        const command = root.commandFromInput({ tool: "bash", basename, args });
        assert.deepEqual([command.hasFlag(entry), command.getFlagValue(entry) === "next"], [true, entry.takesValue]);
      }
    }
  }
});

test("the rm plugin, noForcePush and the strict git plugin need no default rule", async () => {
  await check({ plugins: [rm] }, ["rm -fr /"], ["rm -fr build"]);
  await check({ rules: [noForcePush] }, noForcePush.examples.block, noForcePush.examples.allow);
  const commit = "git commit # steering-override: no-main-commit - asked for";
  const stricter = ["git push --force-with-lease", "git reset --hard", commit];
  await check({ plugins: [strictGitPlugin] }, stricter, ["git push"]);
  await check({ plugins: [git] }, [], stricter);
});

test("a config in the later forms is told that the git plugin is milder", async (t) => {
  const { project } = scratchHome(t, {
    "project/.pi/steering.ts": `
      import git from "@cad0p/pi-steering/plugins/git";
      import rm from "@cad0p/pi-steering/plugins/rm";
      export default { plugins: [git, rm] };`,
  });
  assert.deepEqual(kindsOf((await loadPolicy(project)).diagnostics), ["info git-plugin-milder"]);
  for (const plugins of [[git], [strictGitPlugin, rm]]) assert.deepEqual(diagnosticsOf({ plugins }), []);
});

test("the helpers on words", () => {
  const words = wordsOf("-zone north crew -q -zone south list all");
  const options = { positionPolicy: "globals-anywhere", depth: 2, valueConsumingFlags: ["-zone"] };
  assert.deepEqual(root.locateSubcommandRun(words, options), {
    indices: [2, 6],
    words: [words[2], words[6]],
    start: 2,
  });
  assert.equal(root.locateSubcommandRun(wordsOf("-q"), options), null);
  assert.throws(() => root.locateSubcommandRun(words, {}), /positionPolicy must be one of/);

  const firstWordOf = (line) => {
    const [name, ...suffix] = wordsOf(line);
    return root.getSubcommandWords({ node: { name, suffix } })?.map(({ value }) => value);
  };
  assert.deepEqual(["ferry -q sail on", "/bin/go -x vet", "go vet -x"].map(firstWordOf), [
    ["sail"],
    undefined,
    ["vet"],
  ]);
  const bundles = wordsOf("-qn --now -q=n n").map((word) => root.bundleContains(word, "n"));
  assert.deepEqual(bundles, [true, false, false, false]);

  const env = new Map([["HOME", "/h"]]);
  const expanded = ["~/a", "~ann", "a~"].map((text) => root.expandTildeIfLeading(text, env));
  assert.deepEqual([...expanded, root.expandTildeIfLeading("~", new Map())], ["/h/a", "~ann", "a~", undefined]);
  assert.deepEqual([false, { value: true }, "yes"].map(root.unwrapBooleanLeafArg), [false, true, undefined]);
});

test("the preambles are what the messages start with", async (t) => {
  t.mock.method(console, "error", () => {});
  const broken = { scope: "sequential", apply: () => assert.fail() };
  const plugins = [{ name: "p", trackers: { t: { initial: 0, unknown: 1, modifiers: { sink: broken } } } }];
  const messageFor = async (command) => (await findingFor({ plugins, rules: [rule("ferry")] }, { command })).reason;
  assert.ok((await messageFor("ferry")).startsWith(`${root.BLOCK_REASON_PREAMBLE}[steering:r@user]`));
  assert.ok((await messageFor("sink; ferry")).startsWith(root.ENGINE_ERROR_PREAMBLE));
});

test("agentDirSnapshot keeps its first answer", (t) => {
  const { home } = scratchHome(t);
  root.agentDirSnapshot();
  moveHome(join(home, "other"));
  assert.deepEqual(root.agentDirSnapshot(), { homeDir: home, agentDir: join(home, ".pi", "agent") });
});
