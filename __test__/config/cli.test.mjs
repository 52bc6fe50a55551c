import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { FromJSONError, fromJSON, loadConfigs } from "pi-steering-native";
import { banning, configFile, scratchHome } from "./support.mjs";

const CONFIG = "project/.pi/steering.ts";

test("list shows plugins, rules and what is disabled, as text and as JSON", (t) => {
  const { cli } = scratchHome(t, {
    [CONFIG]: configFile({
      plugins: [{ name: "pack", rules: [banning("a", { when: { cwd: "x", not: { cwd: "y" } } })] }],
      rules: [banning("b", { action: "ask", tool: "mcp\u001b[2J" })],
      exemptions: [{ rule: "no-b", when: { missing: { event: "e", in: "session" } } }],
      disabledRules: ["no-a"],
    }),
  });
  assert.deepEqual(JSON.parse(cli(["list", "--format=json"]).stdout), {
    plugins: [
      { name: "pack", rules: [{ name: "no-a", tool: "bash", when: "cwd, not:...", disabled: true }], observers: [] },
    ],
    userRules: [{ name: "no-b", tool: "mcp\u001b[2J", action: "ask" }],
    userObservers: [],
    exemptions: [{ rule: "no-b", when: "missing:e", source: "config" }],
    disabled: { rules: ["no-a"], plugins: [] },
    defaultNoOverride: null,
    disableDefaults: null,
    projectLayerTrusted: true,
  });
  const { stdout, stderr, status } = cli(["list"]);
  assert.deepEqual([stderr, status], ["", 0]);
  assert.match(stdout, /^pack\n {2}no-a {2}bash {2}when: cwd, not:\.\.\. {2}\(disabled\)$/m);
  assert.match(stdout, /no-b {2}mcp\\x1b\[2J {2}ask/);
});

test("what a config logs stays out of list's JSON", (t) => {
  const { cli } = scratchHome(t, { [CONFIG]: `console.log("loading");\n${configFile({ rules: [banning("a")] })}` });
  const { stdout, stderr } = cli(["list", "--json"]);
  assert.deepEqual([JSON.parse(stdout).userRules.length, stderr], [1, "loading\n"]);
});

test("list exits with 1 for an error or a usage fault, and with 0 for a warning", (t) => {
  const { cli, write } = scratchHome(t);
  assert.match(cli(["list"]).stdout, /No steering config found/);
  for (const args of [["--format=yaml"], ["--nope"], ["extra"], ["--format"]])
    assert.equal(cli(["list", ...args]).status, 1);
  write({ [CONFIG]: configFile({ rules: [banning("a", { pattern: "(" })] }) });
  const warned = cli(["list"]);
  assert.equal(warned.status, 0);
  assert.match(warned.stderr, /The config is broken/);
  write({ [CONFIG]: configFile({ rules: [banning("a", { name: "a b" })] }) });
  assert.equal(cli(["list"]).status, 1);
});

test("list does not run a config that pi would not trust", (t) => {
  const { cli, write, project } = scratchHome(t, { [CONFIG]: configFile({ rules: [banning("a")] }) });
  const listed = () => {
    const { projectLayerTrusted, userRules } = JSON.parse(cli(["list", "--json"]).stdout);
    return [projectLayerTrusted, userRules.length];
  };
  write({ ".pi/agent/settings.json": '{ "defaultProjectTrust": "never" }' });
  assert.deepEqual(listed(), [false, 0]);
  write({ ".pi/agent/trust.json": JSON.stringify({ [project]: true }) });
  assert.deepEqual(listed(), [true, 1]);
});

test("test names each example that does not hold", (t) => {
  const examples = { block: ["a", "echo a"], allow: ["b", { command: "sudo a" }] };
  const { cli, write } = scratchHome(t, {
    [CONFIG]: configFile({
      rules: [banning("b", { action: "warn", examples: { block: ["b"] } }), banning("a", { examples })],
      exemptions: [{ rule: "no-b", when: { cwd: "." } }],
    }),
  });
  const { stdout, status } = cli(["test"]);
  assert.equal(status, 1);
  assert.match(stdout, /^FAIL +no-a .*\n +did not fire on bash "echo a"\n +fired on bash "sudo a"$/m);
  assert.match(stdout, /^ok +no-force-push/m);
  assert.deepEqual(JSON.parse(cli(["test", "no-b", "--json"]).stdout), {
    total: 1,
    passed: 1,
    failed: 0,
    examples: [{ rule: "no-b", expect: "block", example: "b" }],
  });
  assert.match(cli(["test", "no-force-psuh"]).stderr, /did you mean "no-force-push"/);
  write({ [CONFIG]: "export default 1" });
  assert.equal(cli(["test"]).status, 2);
});

const reason = '*/ `${process.exit()}` "\\ \u2028 \u202e \u001b[2J naïve 😀';
const JSON_CONFIG = { disable: ["no-hard-reset"], rules: [banning("a", { reason, when: { cwd: "^/x" } })] };
const JSON_TEXT = JSON.stringify(JSON_CONFIG, null, 2);

test("import-json writes a config that loads with the same text, and replaces a file only when told to", async (t) => {
  const { cli, project } = scratchHome(t, { "project/old.json": JSON_TEXT });
  const convert = (...more) => cli(["import-json", "old.json", "-o", ...more]);
  assert.equal(convert(".pi/steering.ts").status, 0);
  assert.deepEqual((await loadConfigs(project)).layers, [
    { disabledRules: ["no-hard-reset"], rules: JSON_CONFIG.rules },
  ]);
  assert.doesNotMatch(readFileSync(join(project, ".pi/steering.ts"), "utf8"), /[\u2028\u202e]/);
  const refused = convert("old.json");
  assert.deepEqual([refused.status, readFileSync(join(project, "old.json"), "utf8")], [1, JSON_TEXT]);
  assert.match(refused.stderr, /already exists.*--force/);
  assert.equal(convert(".pi/steering.ts", "--force").status, 0);
});

test("import-json reads a BOM, CRLF and UTF-16 like the clean file", (t) => {
  const utf16 = Buffer.from(`\ufeff${JSON_TEXT}`, "utf16le");
  const saved = [JSON_TEXT, `\ufeff${JSON_TEXT.replaceAll("\n", "\r\n")}`, utf16, Buffer.from(utf16).swap16()];
  const { cli } = scratchHome(t, Object.fromEntries(saved.map((bytes, index) => [`project/${index}.json`, bytes])));
  const [clean, ...others] = saved.map((_, index) => cli(["import-json", `${index}.json`]).stdout);
  assert.match(clean, /defineConfig/);
  assert.deepEqual(others, [clean, clean, clean]);
});

const BAD_JSON = [
  ['{\r\n  "disable": [],\r\n}', 1, /bad\.json:3:1: not valid JSON: .*comma/],
  ['{ "disable": ["\\s"] }', 1, /bad\.json:1:15: .*backslash/],
  ['{ "rules": [],\n  "rules": [] }', 1, /bad\.json:2:3: the key "rules" is given twice/],
  [Buffer.from('{\n "disable": ["é"] }', "latin1"), 1, /bad\.json:2:15: not valid UTF-8/],
  ["", 1, /empty/],
  ['{\n  "plugins": [] }', 2, /bad\.json:2:14: .*<root>\.plugins/],
  ['{ "rules": [\n  { "name": "a" }] }', 2, /bad\.json:2:3: .*rules\[0\]\.tool: it is missing/],
];
for (const [text, status, message] of BAD_JSON) {
  test(`import-json says where and why ${JSON.stringify(String(text))} is refused`, (t) => {
    const result = scratchHome(t, { "project/bad.json": text }).cli(["import-json", "bad.json"]);
    assert.deepEqual([result.status, result.stdout], [status, ""]);
    assert.match(result.stderr, message);
  });
}

test("fromJSON refuses what it would otherwise lose", () => {
  const refused = {
    "<root>": [],
    "<root>.disabled": { disabled: [] },
    "<root>.rules[0].unles": { rules: [banning("a", { unles: "x" })] },
    "<root>.rules[0].field": { rules: [banning("a", { field: "path" })] },
    "<root>.rules[1].pattern": { rules: [banning("a"), banning("b", { pattern: "(" })] },
    "<root>.rules[0].when.branch": { rules: [banning("a", { when: { branch: "x" } })] },
  };
  for (const [path, json] of Object.entries(refused)) {
    assert.throws(
      () => fromJSON(json),
      (error) => error instanceof FromJSONError && error.path === path,
    );
  }
  assert.deepEqual(fromJSON({ $schema: "x", rules: [banning("a", { when: {}, comment: "y" })] }), {
    rules: [banning("a")],
  });
});

test("import-json refuses JSON that is nested without end, and names the file", (t) => {
  const { status, stderr } = scratchHome(t, { "project/deep.json": "[".repeat(200_000) }).cli([
    "import-json",
    "deep.json",
  ]);
  assert.equal(status, 1);
  assert.match(stderr, /deep\.json: .*nested too deeply/);
});
