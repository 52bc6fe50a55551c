import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chownSync, existsSync } from "node:fs";
import Module from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { buildConfig, defineConfig, loadConfigs, loadSteeringConfig } from "pi-steering-native";
import git from "pi-steering-native/plugins/git";
import { loadPolicy } from "../../dist/config/session-policy.js";
import { banning, configFile, kindsOf, packageRoot, scratchHome } from "./support.mjs";

const marked = (mark) => configFile({ disabledRules: [mark] });
const marksIn = async (cwd) => (await loadConfigs(cwd)).layers.flatMap(({ disabledRules }) => disabledRules);
const namesOf = ({ policy }) => policy.rules.map(({ rule }) => rule.name);

test("layers run from the directory up to home, and then come from the agent directory", async (t) => {
  const { project } = scratchHome(t, {
    "project/a/b/.pi/steering.ts": marked("inner"),
    "project/.pi/steering/index.ts": marked("outer"),
    "project/other/.pi/steering.ts": marked("sibling"),
    ".pi/agent/steering.ts": marked("agent"),
    ".pi/steering.ts": marked("home"),
  });
  assert.deepEqual(await marksIn(join(project, "a/b")), ["inner", "outer", "agent"]);
  assert.deepEqual(kindsOf((await loadConfigs(project)).diagnostics), ["info layer-shadowed"]);
});

test("the home directory's config is global when the agent directory has none, and is loaded once", async (t) => {
  const { home, project, write } = scratchHome(t, { ".pi/steering.ts": marked("home") });
  for (const cwd of [project, home, "/"]) assert.deepEqual(await marksIn(cwd), ["home"]);
  write({ "elsewhere/steering.ts": marked("moved") });
  process.env.PI_CODING_AGENT_DIR = "~/elsewhere";
  assert.deepEqual(await marksIn(project), ["moved"]);
});

const BAD_LAYERS = [
  [{ "steering.ts": marked("file"), "steering/index.ts": marked("folder") }, "layer-form-coexistence", /both/],
  [{ "steering/rules.json": "{}", "steering/.keep": "", "steering/x.ts": "" }, "layer-stray-file", /index\.ts/],
  [{ "steering.ts": "\nexport default {{" }, "layer-import-failed", /at 2:\d+/],
  [{ "steering.ts": "throw new Error('no such token')" }, "layer-import-failed", /no such token/],
  [{ "steering.ts": "export const rules = []" }, "layer-import-failed", /default export/],
  [{ "steering.ts": "export default undefined" }, "layer-import-failed", /default export/],
  [{ "steering.ts": "export default [1]" }, "layer-import-failed", /not a list/],
  [{ "steering.ts": "import './gone.ts'; export default {}" }, "layer-import-failed", /gone\.ts/],
];
for (const [files, kind, message] of BAD_LAYERS) {
  test(`${kind} for ${JSON.stringify(files)}`, async (t) => {
    const placed = Object.entries(files).map(([file, text]) => [`project/.pi/${file}`, text]);
    const loaded = await loadPolicy(scratchHome(t, Object.fromEntries(placed)).project);
    assert.deepEqual(kindsOf(loaded.diagnostics), [`warning ${kind}`]);
    assert.match(loaded.diagnostics[0].message, message);
    assert.match(loaded.problem, /^1 config issue:\n {2}- \[warning\] (\/|\w:\\)/);
    assert.ok(namesOf(loaded).includes("no-force-push"));
  });
}

test("a config whose getter throws is reported, and the built-in rules still load", async (t) => {
  const { project } = scratchHome(t, {
    "project/.pi/steering.ts": "export default { rules: [{ get name() { throw new Error('late') } }] }",
  });
  const loaded = await loadPolicy(project);
  assert.match(loaded.problem, /late/);
  assert.ok(namesOf(loaded).includes("no-force-push"));
});

test("an untrusted project's config is not run, and the global one is not asked about", async (t) => {
  const { home, project } = scratchHome(t, {
    "project/.pi/steering.ts": "import fs from 'node:fs'; fs.mkdirSync(process.env.HOME + '/ran'); export default {}",
    ".pi/agent/steering.ts": configFile({ rules: [banning("curl")] }),
  });
  const trust = t.mock.fn(async () => false);
  const loaded = await loadPolicy(project, { trust });
  assert.deepEqual(
    trust.mock.calls.map((call) => call.arguments),
    [[join(project, ".pi/steering.ts")]],
  );
  assert.deepEqual(kindsOf(loaded.diagnostics), ["info layer-project-untrusted"]);
  assert.equal(namesOf(loaded)[0], "no-curl");
  assert.equal((await loadSteeringConfig(project, {}, { projectLayerTrusted: false })).config.rules.length, 1);
  assert.equal(existsSync(join(home, "ran")), false);
});

test("another user's config is skipped", { skip: !process.getuid }, async (t) => {
  const { project } = scratchHome(t, { "project/.pi/steering.ts": marked("theirs") });
  if (process.getuid() === 0) chownSync(join(project, ".pi/steering.ts"), 4321, 4321);
  else t.mock.method(process, "getuid", () => 4321);
  const { files, diagnostics, problem } = await loadPolicy(project);
  assert.deepEqual([files, kindsOf(diagnostics), problem], [[], ["info layer-foreign-owner"], undefined]);
});

const plugin = (name, type, main, source) => ({
  [`project/node_modules/${name}/package.json`]: JSON.stringify({ name, type, main }),
  [`project/node_modules/${name}/${main}`]: source,
});
const REEXPORT = 'export { default } from "@cad0p/pi-steering/plugins/git";';
const usingPlugins = (...names) =>
  `${names.map((name) => `import ${name} from "${name}";`).join("")} export default { plugins: [${names}] };`;

test("both package names give this very package, with neither installed", async (t) => {
  const { project } = scratchHome(t, {
    ...plugin("source", "module", "index.ts", REEXPORT),
    ...plugin("compiled", "module", "index.js", REEXPORT),
    "project/.pi/steering.ts": usingPlugins("source", "compiled"),
    ".pi/agent/steering.ts": `
      import { defineConfig } from "pi-steering-native";
      import { loadHarness } from "@cad0p/pi-steering/testing";
      import { walk } from "pi-steering-native/native";
      export default { found: [defineConfig, typeof loadHarness, typeof walk] };`,
  });
  const { layers, diagnostics } = await loadConfigs(project);
  assert.deepEqual(diagnostics, []);
  assert.deepEqual(
    layers[0].plugins.map(({ rules }) => rules === git.rules),
    [true, true],
  );
  assert.deepEqual(layers[1].found, [defineConfig, "function", "function"]);
});

test("an installed @cad0p/pi-steering is passed over", async (t) => {
  const names = Module.registerHooks ? ["source", "compiled"] : ["source"];
  const { project } = scratchHome(t, {
    "project/node_modules/@cad0p/pi-steering/package.json": '{ "exports": { "./plugins/git": "./git.mjs" } }',
    "project/node_modules/@cad0p/pi-steering/git.mjs": "export default { name: 'theirs' };",
    ...plugin("source", "module", "index.ts", REEXPORT),
    ...plugin("compiled", "module", "index.js", REEXPORT),
    "project/.pi/steering.ts": usingPlugins(...names),
  });
  const { layers } = await loadConfigs(project);
  assert.deepEqual(new Set(layers[0].plugins.map(({ name }) => name)), new Set(["git"]));
});

const HELPERS = {
  "mark.ts": (mark) => `export default "${mark}";`,
  "mark.json": (mark) => `{ "mark": "${mark}" }`,
  "mark.cjs": (mark) => `module.exports = { mark: "${mark}" };`,
  "mark.mjs": (mark) => `export default "${mark}";`,
};
for (const [file, source] of Object.entries(HELPERS)) {
  test(`an edit to ${file} is seen by the next load`, {
    skip: /[cm]js/.test(file) && !Module.registerHooks,
  }, async (t) => {
    const config = `import found from "./${file}"; export default { disabledRules: [found.mark ?? found] };`;
    const { project, write } = scratchHome(t, { "project/.pi/steering/index.ts": config });
    for (const mark of ["before", "after"]) {
      write({ [`project/.pi/steering/${file}`]: source(mark) });
      assert.deepEqual(await marksIn(project), [mark]);
    }
  });
}

test("jiti is loaded only when there is a config", (t) => {
  const { node, project, write } = scratchHome(t);
  const script = `
    await import("pi-steering-native/testing");
    await (await import("pi-steering-native")).loadConfigs(${JSON.stringify(project)});
    console.log(Object.keys(require.cache).some((file) => file.includes("jiti")));`;
  const loadsJiti = () => node(["-e", `(async () => {${script}})()`], packageRoot).stdout.trim();
  assert.equal(loadsJiti(), "false");
  write({ "project/.pi/steering.ts": marked("x") });
  assert.equal(loadsJiti(), "true");
});

test("each rule's root is its project, or for the others the nearest project, the work tree or the directory", async (t) => {
  const { project, write } = scratchHome(t, { ".pi/agent/steering.ts": configFile({ rules: [banning("global")] }) });
  const cwd = join(project, "app/src");
  const rootsOf = async (...names) => {
    const { rules } = (await loadPolicy(cwd)).policy;
    return names.map((name) => rules.find(({ rule }) => rule.name === name).root);
  };
  assert.deepEqual(await rootsOf("no-global", "no-force-push"), [cwd, cwd]);
  execFileSync("git", ["init", "-q"], { cwd: project });
  assert.deepEqual(await rootsOf("no-global"), [project]);
  write({
    "project/.pi/steering.ts": configFile({ plugins: [{ name: "p", rules: [banning("outer")] }] }),
    "project/app/.pi/steering.ts": configFile({ rules: [banning("inner")] }),
  });
  const app = join(project, "app");
  assert.deepEqual(await rootsOf("no-outer", "no-inner", "no-global"), [project, app, app]);
});

test("self-protection outlasts disableDefaults, and goes when it is disabled by name", async (t) => {
  const { project, write } = scratchHome(t, { "project/.pi/steering.ts": configFile({ disableDefaults: true }) });
  assert.deepEqual(namesOf(await loadPolicy(project)), ["protect-steering-config", "protect-steering-commands"]);
  write({
    "project/.pi/steering.ts": configFile({ disableDefaults: true, disabledRules: ["protect-steering-config"] }),
  });
  assert.deepEqual(namesOf(await loadPolicy(project)), []);
});

test("the nearest layer wins a name or a setting, and the lists of all layers add up", () => {
  const exemption = { rule: "no-a", when: { cwd: "x" } };
  const near = { rules: [banning("a", { reason: "near" })], disabledRules: ["x"], failOnWarnings: false };
  const far = { rules: [banning("b"), banning("a")], disabledRules: ["y", "x"], exemptions: [exemption] };
  assert.deepEqual(buildConfig([near, far], { failOnWarnings: true, onOpaque: "ask" }), {
    config: {
      rules: [near.rules[0], far.rules[0]],
      exemptions: [exemption],
      disabledRules: ["x", "y"],
      failOnWarnings: false,
      onOpaque: "ask",
    },
    diagnostics: [],
  });
});

test("a config that uses a walker export which is gone is told where to find it", async (t) => {
  const { project } = scratchHome(t, {
    "project/.pi/steering.ts": `import { envTracker } from "@cad0p/pi-steering";
      export default { plugins: [{ name: "p", trackers: { env: { ...envTracker } } }] };`,
  });
  assert.match((await loadPolicy(project)).problem, /envTracker is not exported.*@cad0p\/unbash-walker/);
});
