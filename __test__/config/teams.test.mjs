// What a config that a team shares relies on: a version floor, the monorepo notice, and examples that cannot be skipped.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { createRecordingHost, loadHarness, mockExtensionContext, testObserver } from "pi-steering-native/testing";
import { banning, configFile, kindsOf, packageRoot, scratchHome } from "./support.mjs";

const CONFIG = "project/.pi/steering.ts";
const { version } = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8"));

test("an observer with no function records its events, once they are proved", async () => {
  const watch = { inputMatches: { command: /^make$/ }, exitCode: "success" };
  const observer = { name: "builds", writes: ["built", "linted"], watch };
  const rule = banning("deploy", { when: { missing: { event: "built", in: "session" } } });
  const host = createRecordingHost();
  const { dispatch, evaluate, diagnostics } = loadHarness({ config: { observers: [observer], rules: [rule] }, host });
  assert.deepEqual(diagnostics, []);
  const session = mockExtensionContext("/app", host.entries);
  const blockedAfter = async (command) => {
    await dispatch({ toolName: "bash", input: { command }, details: { exitCode: 0 } }, session, 0);
    return (await evaluate({ toolName: "bash", input: { command: "deploy" } }, session, 0)) !== undefined;
  };
  assert.deepEqual([await blockedAfter("make | tail"), await blockedAfter("make")], [true, false]);
  const { entries } = await testObserver(observer, { toolName: "bash", input: { command: "make" }, exitCode: 0 });
  assert.deepEqual(
    entries.map(({ customType }) => customType),
    ["built", "linted"],
  );
});

test("an observer with neither a function nor events is reported", (t) => {
  t.mock.method(console, "warn", () => {});
  const { diagnostics } = loadHarness({ config: { observers: [{ name: "idle", writes: [] }] } });
  assert.match(diagnostics[0].message, /onResult is missing, and so is writes/);
});

test("requiresVersion is a floor, however it is written", (t) => {
  t.mock.method(console, "warn", () => {});
  const kinds = (requiresVersion) => kindsOf(loadHarness({ config: { requiresVersion } }).diagnostics);
  for (const met of [version, `>=${version}`, "^0.0.9", "v0", "0.0.100"]) assert.deepEqual(kinds(met), [], met);
  for (const unmet of ["99", ">= 99.0.0", "~10.1"]) assert.deepEqual(kinds(unmet), ["error version-too-old"], unmet);
  for (const bad of ["latest", "<2", 2]) assert.deepEqual(kinds(bad), ["warning invalid-field"], bad);
});

test("a config for a newer release gives one message, even if it cannot be imported", (t) => {
  const { cli, write } = scratchHome(t);
  const newer = { requiresVersion: "99.1", rules: [banning("x", { when: { newKey: 1 } })], onOpaque: "new" };
  for (const text of [configFile(newer), `import "pi-steering-native/new";\n${configFile(newer)}`]) {
    write({ [CONFIG]: text });
    const { stderr, status } = cli(["check", "ls"]);
    assert.equal(status, 2);
    assert.match(stderr, /^pi-steering: 1 config issue:\n.*needs pi-steering-native 99\.1 or later, and this is .*\n$/);
  }
});

test("list and test name the configs below the folder, without running them", (t) => {
  const { cli, project } = scratchHome(t, {
    "project/apps/web/.pi/steering.ts": 'throw new Error("it ran");',
    "project/api/.pi/steering/index.ts": "",
    "project/docs/.pi/settings.json": "{}",
    "project/node_modules/dep/.pi/steering.ts": "",
  });
  const notice = /Not in force here.*\n {2}api\/\.pi\/steering\/index\.ts\n {2}apps\/web\/\.pi\/steering\.ts\n$/;
  assert.match(cli(["list"]).stdout, notice);
  assert.match(cli(["test", "no-hard-reset"]).stderr, notice);
  assert.equal(JSON.parse(cli(["list", "--json"]).stdout).notInForce.length, 2);
  assert.doesNotMatch(cli(["list"], join(project, "docs")).stdout, /Not in force/);
});

test("test fails when a config was skipped", (t) => {
  const { cli, node, write, home } = scratchHome(t, { [CONFIG]: configFile({ rules: [banning("x")] }) });
  const assertSkipped = ({ status, stdout, stderr }, remedy) => {
    assert.deepEqual([status, stdout], [2, ""]);
    assert.match(stderr, /was skipped, so its examples cannot run/);
    assert.match(stderr, remedy);
  };
  // Changing a file's owner needs root, so the files are made to look like another user's.
  write({
    "foreign.mjs": `import fs from "node:fs";
      import { syncBuiltinESMExports } from "node:module";
      const { lstatSync } = fs;
      fs.lstatSync = (path, ...more) => {
        const stats = lstatSync(path, ...more);
        return stats && String(path).endsWith("steering.ts") ? Object.assign(stats, { uid: process.getuid() + 1 }) : stats;
      };
      syncBuiltinESMExports();`,
  });
  if (process.getuid && !process.versions.bun) {
    const preload = pathToFileURL(join(home, "foreign.mjs")).href;
    assertSkipped(node(["--import", preload, join(packageRoot, "dist/cli/main.js"), "test"]), /chown/);
  }
  write({ ".pi/agent/settings.json": '{ "defaultProjectTrust": "never" }' });
  assertSkipped(cli(["test"]), /Trust the project/);
  write({ ".pi/agent/settings.json": "{}", ".pi/steering.ts": configFile({ failOnWarnings: false }), [CONFIG]: "}" });
  assertSkipped(cli(["test"]), /Mend it/);
});

const SCENES = `import git from "pi-steering-native/plugins/git";
const rule = (name, when, examples) => ({ name, tool: "bash", command: "ship", when, reason: "No.", examples });
const ship = (scene) => ({ command: "ship", ...scene });
const edit = { edit: { path: "a", edits: [{ oldText: "1", newText: "$&" }] } };
export default {
  plugins: [git],
  observers: [{ name: "o", writes: ["built"], watch: { inputMatches: { command: /^make/ }, exitCode: 0 } }],
  rules: [
    rule("branch", { branch: /^release\\// }, { block: [ship({ branch: "release/1" })], allow: [ship({ files: {} })] }),
    rule("dirty", { isClean: false }, {
      block: [ship({ files: { a: "1" }, after: [edit] })],
      allow: [ship({ files: { a: "1" }, after: [{ ...edit, exitCode: 1 }, "touch b"] })],
    }),
    rule("history", { missing: { event: "built", in: "session" } }, {
      allow: [ship({ after: ["make"] })],
      block: [ship({ after: [{ command: "make", exitCode: 2 }] }), ship({ after: ["make || true"] }), "ship"],
    }),
    { name: "files", tool: "file", access: "write", paths: ["*.pem", "~/k/*.pem"], reason: "No.", examples: {
      block: [{ command: "rm -r keys", files: { "keys/a.pem": "" } }, { command: "rm ~/k/*", files: { "~/k/a.pem": "" } }],
      allow: [{ command: "rm -r keys", files: { "keys/a.txt": "" } }],
    } },
    rule("wrong", { branch: /^main$/ }, {
      block: [ship({ branch: "topic" }), ship({ files: { "../../out": "" } }), ship({ branch: "a..b" })],
    }),
  ],
};`;

test("an example can set the branch, the files and earlier calls", (t) => {
  const { cli, project } = scratchHome(t, { [CONFIG]: SCENES });
  const { stdout, stderr, status } = cli(["test", "--json", "branch", "dirty", "history", "files", "wrong"]);
  assert.deepEqual([stderr, status], ["", 1]);
  const { examples, passed } = JSON.parse(stdout);
  const failures = examples.filter(({ failure }) => failure);
  assert.deepEqual(
    failures.map(({ rule, failure }) => `${rule}: ${failure}`),
    ["wrong: did not fire on", "wrong: the scene could not be set for", "wrong: the scene could not be set for"],
  );
  assert.match(failures[1].error, /outside the scene/);
  assert.equal(passed, 11);
  assert.ok(!existsSync(join(project, "keys")) && !existsSync(join(project, ".git")));
});
