import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { piFor } from "./support/pi.mjs";
import { banning, configOf } from "./support/workspace.mjs";

const files = {
  ".pi/steering.ts": `import { writeFileSync } from "node:fs";\nwriteFileSync("config-ran", "yes");\n${configOf(banning("local"))}`,
  "../.pi/agent/steering.ts": configOf(banning("global")),
};
const probe = ["git local", "git global", "git push -f"];
const SKIPPED = ["ran", "no-global", "no-force-push"];
const LOADED = ["no-local", "no-global", "no-force-push"];

test('under "never" a project\'s config is not run, unless pi was told to trust the project', async (t) => {
  const pi = await piFor(t, { files, settings: { defaultProjectTrust: "never" } }).start();
  assert.deepEqual(await pi.outcomes(...probe), SKIPPED);
  assert.equal(pi.workspace.read("config-ran"), undefined);
  assert.match(pi.notices(), /not trusted/);
  assert.deepEqual(pi.dialogs, []);

  pi.workspace.write({ "../.pi/agent/trust.json": JSON.stringify({ [pi.workspace.home]: true }) });
  await pi.reload();
  assert.deepEqual(await pi.outcomes(...probe), LOADED);

  await pi.stop();
  rmSync(pi.workspace.path("../.pi/agent/trust.json"));
  await pi.start("--approve");
  assert.deepEqual(await pi.outcomes(...probe), LOADED);
});

test("pi's refusal beats the default", async (t) => {
  const pi = piFor(t, { files, args: ["--no-approve"] });
  const { outcomes, stderr } = pi.runWithoutUi(...probe);
  assert.deepEqual(outcomes, SKIPPED);
  assert.match(stderr, /not trusted/);
  assert.equal(pi.workspace.read("config-ran"), undefined);
});

test('under "ask" the answer is remembered, and a dismissal is not', async (t) => {
  const pi = await piFor(t, { files, settings: { defaultProjectTrust: "ask" } }).start();
  const store = "../.pi/agent/steering-trust.json";
  assert.deepEqual(await pi.outcomes(...probe), SKIPPED);
  assert.equal(pi.workspace.read(store), undefined);

  pi.answer = () => "Do not trust it";
  await pi.reload();
  assert.deepEqual(await pi.outcomes(...probe), SKIPPED);
  assert.deepEqual(JSON.parse(pi.workspace.read(store)), { version: 1, projects: { [pi.workspace.project]: false } });
  assert.deepEqual(pi.runWithoutUi(...probe).outcomes, SKIPPED, "a saved no holds with no UI too");
  assert.equal(pi.workspace.read("config-ran"), undefined);

  const storeOfPi = "../.pi/agent/trust.json";
  pi.workspace.write({ ".pi/prompts/new.md": "", [storeOfPi]: JSON.stringify({ [pi.workspace.project]: true }) });
  assert.match(await pi.reload(), /remove the project from .*steering-trust\.json/);
  assert.equal(pi.workspace.read("config-ran"), undefined, "a saved no holds when pi comes to trust the folder");
  for (const path of [".pi/prompts", storeOfPi]) rmSync(pi.workspace.path(path), { recursive: true });

  rmSync(pi.workspace.path(store));
  assert.deepEqual(pi.runWithoutUi(...probe).outcomes, ["trust", "trust", "trust"], "with no answer and no UI");

  pi.answer = ({ options }) => options[0];
  await pi.reload();
  assert.deepEqual(
    [pi.workspace.read("config-ran"), pi.workspace.read(store)],
    [undefined, undefined],
    "a stray Enter",
  );

  pi.answer = () => "Trust it";
  await pi.reload();
  assert.deepEqual(await pi.outcomes(...probe), LOADED);
  await pi.restart();
  assert.deepEqual(await pi.outcomes(...probe), LOADED);
  assert.equal(pi.dialogs.length, 4);

  pi.workspace.write({ [store]: "{ damaged" });
  assert.match(await pi.reload(), /Cannot read the trust decisions in .*steering-trust\.json/);
  assert.equal(pi.workspace.read(store), "{ damaged");
});
