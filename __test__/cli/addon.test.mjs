import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { packageRoot, Workspace } from "../pi/support/workspace.mjs";

const { version } = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8"));
const binaryName = readdirSync(packageRoot).find((name) => name.includes(`${process.platform}-${process.arch}`));
const binary = readFileSync(join(packageRoot, binaryName));
const platformPackage = `node_modules/${binaryName.replace(".", "-").replace(/\.node$/, "")}`;

/** Loads the addon in a copy of the package that has these files, and gives its version or the error's message. */
function load(t, files, packageVersion = version) {
  const workspace = new Workspace({
    "package.json": JSON.stringify({ type: "module", version: packageVersion }),
    "dist/addon.js": readFileSync(join(packageRoot, "dist/addon.js")),
    "main.js": `import { addon } from "./dist/addon.js";\ntry { console.log(addon().version()); } catch (error) { console.log(error.message); }`,
    ...files,
  });
  t.after(() => workspace.remove());
  const { status, stdout } = spawnSync(process.execPath, [workspace.path("main.js")], { encoding: "utf8" });
  assert.equal(status, 0);
  return stdout.trim();
}

test("a platform package is used when the local binary is no good", (t) => {
  const files = {
    [binaryName]: "not a library",
    [`${platformPackage}/package.json`]: JSON.stringify({ main: binaryName }),
    [`${platformPackage}/${binaryName}`]: binary,
  };
  assert.equal(load(t, files), version);
});

test("a failure lists what was tried, and the remedy", (t) => {
  const message = load(t, {});
  assert.ok(message.includes(`${binaryName}: not found`), message);
  assert.match(message, /- pi-steering-native-\S+: not found.*npm run build.*reinstall/s);
});

test("a binary of another version is refused", (t) => {
  assert.ok(load(t, { [binaryName]: binary }, "99.0.0").includes(`it was built as version ${version}`));
});

test("a binary that is cut short is an error, not a crash", (t) => {
  assert.match(load(t, { [binaryName]: binary.subarray(0, 20_000) }), /cannot load its native addon/);
});
