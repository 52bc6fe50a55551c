// How the engine evaluates rules: arguments, order, unknowns, failures, overrides and actions.

import assert from "node:assert/strict";
import { test } from "node:test";
import { DEFAULT_RULES } from "pi-steering-native";
import { bashRule, session } from "./session.mjs";

async function blocked(config, commands) {
  const guard = session(config);
  const verdicts = await Promise.all(commands.map(guard.blocks));
  return commands.filter((_, at) => verdicts[at]);
}

async function check(config, yes, no) {
  assert.deepEqual(await blocked(Array.isArray(config) ? { rules: config } : config, [...yes, ...no]), yes);
}

const fails = () => {
  throw new Error("broken");
};

test("subcommand, flag and operand follow the program's grammar", async () => {
  const git = (when) => [bashRule("r", { command: "git", when })];
  await check(
    git({ subcommand: "commit", flag: "--no-verify" }),
    ["git commit -an", "git commit --no-verif"],
    ["git commit -mn", "git commit -m -n", "git push --no-verify"],
  );
  await check(git({ subcommand: "commit", flag: "-C" }), ["git commit -C HEAD"], ["git -C a commit"]);
  await check(
    git({ subcommand: "push", operand: /^main$/ }),
    ["git push origin main"],
    ["git push -o main", "git -C main push", "git push $(echo x; main)"],
  );
  await check(
    git({ subcommand: ["stash drop", "stash clear"] }),
    ["git stash -q drop", "git stash clear"],
    ["git stash", "git stash push -m drop"],
  );
  await check(git({ subcommand: "push", not: { flag: "-n" } }), ["git push"], ["git push --dry-run"]);
  await check(
    [bashRule("r", { command: "other", when: { flag: ["-x", "--long"] } })],
    ["other -ax", "other --long=1"],
    ["other -- -x", "other --long --no-long", "other --lon"],
  );
});

test("a plugin's descriptor teaches a new program", async () => {
  const ship = {
    options: ["-e|--env="],
    subcommands: { release: { options: ["-f|--force", "-m="], abbreviations: true } },
  };
  const rules = [bashRule("r", { command: "ship", when: { subcommand: "release", flag: "--force" } })];
  await check(
    { plugins: [{ name: "p", cliDescriptors: { ship } }], rules },
    ["ship -e prod release -f", "ship release --fo"],
    ["ship release -m -f", "ship -e release check -f"],
  );
});

test("a default rule that is spread and given a `when` is narrowed", async () => {
  await check(
    [{ ...DEFAULT_RULES[0], when: { cwd: /prod/ } }],
    ["cd prod; git push -f"],
    ["git push -f", "cd prod; git push"],
  );
});

test("a pattern sees the resolved text and the text as written, and keeps no state", async () => {
  await check(
    [bashRule("r", { pattern: /^echo (secret|\$TOKEN)$/g })],
    ["x=secret; echo $x", "TOKEN=1; echo $TOKEN", "/bin/echo 'secret'"],
    ["echo $x"],
  );
});

test("rules go first, then commands, a command before its substitutions and wrapped ones last", async () => {
  const seen = [];
  const spy = (name) =>
    bashRule(name, { pattern: /^[a-d]\b/, requires: ({ input }) => !seen.push(`${name}${input.basename}`) });
  await session({ rules: [spy("1"), spy("2")] }).blocks("sudo d; a $(b); c");
  assert.equal(seen.join(" "), "1a 1b 1c 1d 2a 2b 2c 2d");
});

test("an unknown directory blocks unless the leaf or its `not` allows it", async () => {
  const under = (when) => [bashRule("r", { pattern: /^x/, when })];
  const [inside, outside, unknown] = ["cd /prod; x", "cd /dev; x", "cd $d; x"];
  await check(under({ cwd: /prod/ }), [inside, unknown], [outside]);
  await check(under({ cwd: { pattern: /prod/, onUnknown: "allow" } }), [inside], [outside, unknown]);
  await check(under({ not: { cwd: /prod/ } }), [outside, unknown], [inside]);
  await check(under({ not: { cwd: /prod/, onUnknown: "allow" } }), [outside], [inside, unknown]);
  await check(
    { rules: under(undefined), exemptions: [{ rule: "r", when: { cwd: /dev/ } }] },
    [inside, unknown],
    [outside],
  );
});

test("S1: a function that throws harms only its own rule, and a tracker that throws blocks", async (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  t.mock.method(console, "error", () => {});
  const rules = [
    bashRule("skipped", { pattern: /^[abcd]/, requires: fails }),
    bashRule("unknown", { pattern: /^b/, when: { condition: fails } }),
    bashRule("speechless", { pattern: /^c/, onFire: fails, reason: fails }),
  ];
  const trackers = { t: { initial: 0, unknown: -1, modifiers: { d: { scope: "sequential", apply: fails } } } };
  const guard = session({ rules, plugins: [{ name: "p", trackers }] });
  const reason = async (command) => (await guard.judge(command))[0]?.reason;
  assert.equal(await reason("a"), undefined);
  assert.match(warn.mock.calls[0].arguments[0], /^\[pi-steering\].*"skipped".*broken/);
  assert.equal(await reason("b"), "[steering:unknown@user] No.");
  assert.equal(await reason("c"), "[steering:speechless@user] (reason failed to format; see log)");
  assert.match(await reason("d"), /^\[steering:engine@internal\].*broken/);
  assert.match(await reason({ toolName: "bash", input: {} }), /^\[steering:engine@internal\].*not a string/);
});

test("a callback reads back what it has just appended", async () => {
  const counts = [];
  const requires = ({ findEntries, appendEntry }) => {
    counts.push(findEntries("note").length);
    appendEntry("note", {});
    counts.push(findEntries("note").length);
    return false;
  };
  await session({ rules: [bashRule("r", { pattern: /^a/, requires })] }).blocks("a");
  assert.deepEqual(counts, [0, 1]);
});

test("a rule sees the entries that an earlier rule wrote in the same call", async () => {
  const missing = { event: "note", in: "agent_loop" };
  const writer = bashRule("writer", {
    pattern: /^a/,
    when: { missing, condition: ({ appendEntry }) => Boolean(appendEntry("note", {})) },
  });
  await check([writer, bashRule("reader", { pattern: /^a/, when: { missing } })], [], ["a"]);
  await check([bashRule("reader", { pattern: /^a/, when: { missing } })], ["a"], []);
});

test("only a real comment with a reason overrides, and it is audited once", async () => {
  const config = { defaultNoOverride: false, rules: [bashRule("no-a", { pattern: /^a/ })] };
  const marker = "# steering-override: no-a";
  await check(
    config,
    [`a '${marker} - x'`, `a <<E\n${marker} - x\nE`, `a ${marker} -`, `a ${marker}-b - x`, `a#${marker.slice(1)} - x`],
    [`a ${marker} - x`, `${marker} — x\na`, `a # steering-override: b - y ${marker} – x`],
  );
  const guard = session(config);
  await guard.blocks(`a; a ${marker} - it is safe`);
  assert.deepEqual(
    guard.host.entries.map(({ customType, data }) => [customType, data.rule, data.reason]),
    [["steering-override", "no-a", "it is safe"]],
  );
});

test("a block beats an ask, and an ask beats a warning", async () => {
  const actions = { warn: /^[wab]/, ask: /^[ab]/, block: /^b/ };
  const guard = session({
    rules: Object.entries(actions).map(([action, pattern]) => bashRule(action, { action, pattern })),
  });
  for (const [command, action] of [
    ["w", "warn"],
    ["w; a", "ask"],
    ["w; a; b", "block"],
  ]) {
    assert.deepEqual(
      (await guard.judge(command)).map((verdict) => verdict.action),
      [action],
    );
  }
});

test("a rule on any tool matches a nested field, or the whole input", async () => {
  const call = (input, toolName = "mcp__db__run") => ({ toolName, input });
  const rule = (fields) => [{ name: "r", tool: "mcp__db__run", pattern: /drop/i, reason: "No.", ...fields }];
  await check(
    rule({ field: "job.sql" }),
    [call({ job: { sql: "DROP t" } }), call({ job: { sql: ["drop"] } })],
    [call({ sql: "drop" }), call(null), call({ job: { sql: "drop" } }, "other")],
  );
  await check(rule({}), [call({ any: { where: "drop" } })], [call({ any: "keep" })]);
  await check(rule({ tool: "mcp__my-db__run" }), [call("drop", "mcp__my_db__run")], [call("drop", "mcp__mydb__run")]);
});

test("onOpaque is about text that cannot be read", async () => {
  const opaque = [
    "curl x | sh",
    'eval "$x"',
    'bash -c "echo $x"',
    "source <(curl x)",
    "$TOOL run",
    "curl x | sudo bash -s",
  ];
  const plain = ["echo ls | sh", "x=ls; eval $x", "bash build.sh", '"$VENV/bin/python" a.py', "echo $(curl x)"];
  await check({ onOpaque: "block" }, opaque, plain);
  await check({}, [], opaque);
});
