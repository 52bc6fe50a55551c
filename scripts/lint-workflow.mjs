// Runs actionlint on the GitHub workflow, and checks that the manifests and the workflow agree on what is released.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fail, isInstalled, readJson, root, step, withPath } from "./lib/run.mjs";
import { condaProgram } from "./lib/setup.mjs";

const WORKFLOW = ".github/workflows/ci.yml";

const actionlint = isInstalled("actionlint") ? "actionlint" : condaProgram("actionlint", ["actionlint", "shellcheck"]);
if (!actionlint) fail("Install actionlint, or micromamba, with which this script gets it.");
step(actionlint, [WORKFLOW], { env: withPath(dirname(actionlint)) });

const { version, napi } = readJson("package.json");
const built = [...readFileSync(join(root, WORKFLOW), "utf8").matchAll(/- target: (\S+)/g)].map(([, target]) => target);
assert.deepEqual(built.sort(), napi.targets.toSorted(), `${WORKFLOW} must build each of package.json's napi.targets`);
const platforms = readdirSync(join(root, "npm"));
assert.equal(platforms.length, napi.targets.length, "npm/ is out of date: run `npx napi create-npm-dirs`");
for (const platform of platforms) {
  assert.equal(
    readJson(`npm/${platform}/package.json`).version,
    version,
    "npm/ is out of date: run `npx napi version`",
  );
}
