// Turns a throw-away checkout into what is published: copies each binary from artifacts/ to its platform package, and
// makes those optional dependencies. They are not committed as such, since `npm ci` could not find an unreleased version.

import { copyFileSync, existsSync, readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fail, filesUnder, readJson, root } from "./lib/run.mjs";

const url = process.argv[2] ?? fail("Usage: node scripts/stage-release.mjs <repository URL, which provenance needs>");
const repository = { type: "git", url: `git+${url}.git` };
if (!existsSync(join(root, "artifacts")))
  fail("There is no artifacts/ folder, which must hold each platform's binary.");
const artifacts = filesUnder("artifacts");

/** @param {string} file @param {object} manifest */
const save = (file, manifest) =>
  writeFileSync(join(root, file), `${JSON.stringify({ ...manifest, repository }, null, 2)}\n`);

const { scripts: _, ...manifest } = readJson("package.json");
const optionalDependencies = {};
for (const platform of readdirSync(join(root, "npm"))) {
  const file = `npm/${platform}/package.json`;
  const own = readJson(file);
  const binary = artifacts.find((path) => basename(path) === own.main) ?? fail(`artifacts/ holds no ${own.main}`);
  copyFileSync(join(root, binary), join(root, "npm", platform, own.main));
  copyFileSync(join(root, "LICENSE"), join(root, "npm", platform, "LICENSE"));
  save(file, own);
  optionalDependencies[own.name] = own.version;
}
save("package.json", { ...manifest, files: manifest.files.filter((glob) => glob !== "*.node"), optionalDependencies });
