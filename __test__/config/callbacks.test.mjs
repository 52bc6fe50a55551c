import assert from "node:assert/strict";
import { test } from "node:test";
import { expectAllows, expectBlocks, loadHarness, testObserver } from "pi-steering-native/testing";
import { banning } from "./support.mjs";

async function argumentsIn(command) {
  let seen;
  const reason = ({ input }) => {
    seen = input.args.map(({ text, value, rawText }) => [text, value, rawText]);
    return "No.";
  };
  await expectBlocks(loadHarness({ config: { rules: [banning("send", { reason })] } }), { command });
  return seen;
}

test("a resolved word keeps its quotes in text, and its source in rawText", async () => {
  assert.deepEqual(await argumentsIn('f="a b"; send "$f" --to="$f/c" "$other"'), [
    ['"a b"', "a b", '"$f"'],
    ['--to="a b/c"', "--to=a b/c", '--to="$f/c"'],
    ['"$other"', "$other", '"$other"'],
  ]);
});

test("a process substitution is a word of its own, whose text has variables filled in", async () => {
  const written = `<(cat "it's $f" '$f' \\$f)`;
  assert.deepEqual(await argumentsIn(`f=a; send --file=${written}`), [
    ["--file=", "--file=", "--file="],
    [`<(cat "it's a" '$f' \\$f)`, written, written],
  ]);
});

test("a predicate's answer that is no verdict is logged, and counts as unknown", async (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  const plugins = [{ name: "p", predicates: { vague: () => null } }];
  const harnessFor = (vague) => loadHarness({ config: { plugins, rules: [banning("a", { when: { vague } })] } });
  await expectBlocks(harnessFor({}), { command: "a" });
  await expectAllows(harnessFor({ onUnknown: "allow" }), { command: "a" });
  assert.match(warn.mock.calls[0].arguments[0], /when\.vague.*returned null/);
});

test("a mistyped onUnknown is reported, and blocks", async (t) => {
  t.mock.method(console, "warn", () => {});
  const harness = loadHarness({
    config: { rules: [banning("a", { when: { cwd: { pattern: "^/x", onUnknown: "Allow" } } })] },
  });
  assert.match(harness.diagnostics[0].message, /onUnknown must be/);
  await expectBlocks(harness, { command: 'cd "$somewhere" && a' }, { rule: "no-a" });
});

test("a plugin's env tracker supplies variables to rules and to observers", async () => {
  const env = { initial: new Map([["STAGE", "live"]]), unknown: new Map(), modifiers: {} };
  const command = 'deploy "$STAGE"';
  const rules = [banning("deploy", { pattern: /^deploy live$/ })];
  await expectBlocks(loadHarness({ config: { plugins: [{ name: "p", trackers: { env } }], rules } }), { command });
  const observer = { name: "o", watch: { inputMatches: { command: /^deploy live$/ } }, onResult() {} };
  const matched = async (options) =>
    (await testObserver(observer, { toolName: "bash", input: { command } }, options)).watchMatched;
  assert.deepEqual([await matched({}), await matched({ walkRegistry: { env } })], [false, true]);
});

async function contextIn(command, plugin) {
  let seen;
  const rules = [banning("look", { onFire: (ctx) => (seen = ctx) })];
  await expectBlocks(loadHarness({ config: { plugins: [{ name: "p", ...plugin }], rules } }), { command });
  return seen;
}

test("a tracker with no modifiers has its initial value", async () => {
  const stage = { initial: "test", unknown: "unknown", modifiers: {} };
  assert.equal((await contextIn("look", { trackers: { stage } })).walkerState.stage, "test");
});

test("an env modifier may change the map in place, and an initial variable may have no value", async () => {
  const load = { scope: "sequential", apply: (_, env) => env.set("STAGE", "live") };
  const env = { initial: new Map([["ABSENT", null]]), unknown: new Map(), modifiers: { load } };
  assert.equal((await contextIn("load; look", { trackers: { env } })).walkerState.env.get("STAGE"), "live");
});

test("a variable that an env modifier drops is unknown, and not empty", async () => {
  for (const result of [new Map(), undefined]) {
    const trackerExtensions = { env: { load: { scope: "sequential", apply: () => result } } };
    assert.equal((await contextIn('A=/x; load; cd "$A/sub" && look', { trackerExtensions })).cwd, "unknown");
  }
});

test("a rule's methods are called on the rule, inherited ones too", async () => {
  class Banning {
    name = "no-a";
    tool = "bash";
    command = "a";
    unless(ctx) {
      return ctx.input.args[0]?.value === this.name;
    }
    reason() {
      return `By ${this.name}.`;
    }
  }
  const harness = loadHarness({ config: { rules: [new Banning()] } });
  await expectBlocks(harness, { command: "a" }, { reason: /By no-a\.$/ });
  await expectAllows(harness, { command: "a no-a" });
});

test("a reason that is no text is logged, and the rule still blocks", async (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  const harness = loadHarness({ config: { rules: [banning("a", { reason() {} })] } });
  await expectBlocks(harness, { command: "a" }, { reason: /see log/ });
  assert.match(warn.mock.calls[0].arguments[0], /reason.*returned undefined/);
});

test("a bash rule with a field of the wrong type is still enforced", async (t) => {
  t.mock.method(console, "warn", () => {});
  await expectBlocks(loadHarness({ config: { rules: [banning("a", { field: ["command"] })] } }), { command: "a" });
});

test("callbacks see another tool's own fields, whatever they and the tool are called", async () => {
  for (const tool of ["gateway", "constructor"]) {
    const rules = [{ name: "r", tool, reason: (ctx) => `${ctx.tool} ${ctx.input.tool}` }];
    const reason = `[steering:r@user] ${tool} drop_table`;
    await expectBlocks(loadHarness({ config: { rules } }), { tool, input: { tool: "drop_table" } }, { reason });
  }
});
