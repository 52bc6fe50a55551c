import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { cliIn } from "./support.mjs";

const statesOf = (cli) =>
  new Set(JSON.parse(cli(["list", "--packs", "--json"]).stdout).packs.map(({ state }) => state));

test("init writes a config at the top of the project, whose sample rule works too", (t) => {
  const { cli, workspace } = cliIn(t, { "web/a.js": "" });
  execFileSync("git", ["init", "-q"], { cwd: workspace.project });
  assert.deepEqual(statesOf(cli), new Set(["on"]));
  assert.equal(cli(["init", "--cwd", "web"]).status, 0);
  assert.deepEqual(statesOf(cli), new Set(["on"]));
  assert.match(cli(["init"]).stdout, /There is a config already/);

  workspace.write({ ".pi/steering.ts": workspace.read(".pi/steering.ts").replace(/^ {4}\/\/ /gm, "") });
  const { stdout, stderr } = cli(["test", "no-amend"]);
  assert.deepEqual([stderr, /2 passed, 0 failed/.test(stdout)], ["", true]);
});

test("init neither changes nor trusts a config that exists, even a broken one", (t) => {
  for (const [file, text] of [
    [".pi/steering.ts", "export default {};"],
    [".pi/steering/index.ts", "export default {"],
  ]) {
    const { cli, workspace } = cliIn(t, { [file]: text });
    const { status, stdout } = cli(["init"]);
    assert.deepEqual([status, stdout.includes(workspace.path(file)), workspace.read(file)], [0, true, text]);
    assert.equal(workspace.read("../.pi/agent/steering-trust.json"), undefined);
  }
});

test("init --global writes the user's own config, and does not shadow one in ~/.pi", (t) => {
  const fresh = cliIn(t);
  fresh.cli(["init", "--global"]);
  assert.match(fresh.workspace.read("../.pi/agent/steering.ts"), /export default defineConfig/);
  const { cli, workspace } = cliIn(t, { "../.pi/steering.ts": "export default {};" });
  assert.match(cli(["init", "--global"]).stdout, /a config already/);
  assert.equal(workspace.read("../.pi/agent/steering.ts"), undefined);
});

test("init names the file that it cannot write", (t) => {
  const { status, stderr } = cliIn(t, { ".pi": "a file" }).cli(["init"]);
  assert.equal(status, 2);
  assert.match(stderr, /Cannot write .*steering\.ts/);
});
