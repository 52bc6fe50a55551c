// Gets what the build and the tests need: npm's development dependencies, and programs from conda-forge.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isInstalled, npm, readJson, root, step } from "./run.mjs";

const BUILD_TOOLS = ["@napi-rs/cli", "@types/node", "esbuild", "typescript"];
export const NODE_FOR_PI = "22.19";

/** @param {string} folder @param {string[]} names */
const hasPackages = (folder, names) => names.every((name) => existsSync(join(folder, "node_modules", name)));

export function installDependencies() {
  const { dependencies, devDependencies } = readJson("package.json");
  if (!hasPackages(root, Object.keys({ ...dependencies, ...devDependencies }))) npm(["install", "--no-save"], root);
}

/**
 * The folder whose node_modules holds the build tools. pi installs a git source without development dependencies, so
 * there the tools alone are fetched, at their locked versions, and kept out of the package's own node_modules.
 * @returns {string}
 */
export function buildTools() {
  if (hasPackages(root, BUILD_TOOLS)) return root;
  const folder = join(root, ".cache", "build-tools");
  const { packages } = readJson("package-lock.json");
  const dependencies = Object.fromEntries(BUILD_TOOLS.map((name) => [name, packages[`node_modules/${name}`].version]));
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, dependencies }));
  npm(["install"], folder);
  return folder;
}

/**
 * Installs npm packages that are no dependencies of ours under .cache, once.
 * @param {string} name @param {string[]} specs Each with its version.
 * @returns {string} The node_modules folder.
 */
export function npmPackages(name, specs) {
  const folder = join(root, ".cache", name);
  const names = specs.map((spec) => spec.slice(0, spec.lastIndexOf("@")));
  if (!hasPackages(folder, names)) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true }));
    npm(["install", ...specs], folder);
  }
  return join(folder, "node_modules");
}

/**
 * Installs a program from conda-forge under .cache, once.
 * @param {string} program @param {string[]} specs
 * @returns {string | undefined} Its path, or nothing when micromamba is missing.
 */
export function condaProgram(program, specs) {
  const prefix = join(root, ".cache", program);
  const path = process.platform === "win32" ? join(prefix, `${program}.exe`) : join(prefix, "bin", program);
  if (existsSync(path)) return path;
  if (!isInstalled("micromamba")) return undefined;
  console.error(`Getting ${specs.join(" ")} from conda-forge into ${prefix}`);
  step("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", ...specs]);
  return path;
}

/** @returns {string | undefined} A Node that is new enough for pi and pi-durable. */
export function nodeForPi() {
  const isNewEnough = process.versions.node.localeCompare(NODE_FOR_PI, "en", { numeric: true }) >= 0;
  return isNewEnough ? process.execPath : condaProgram("node", [`nodejs>=${NODE_FOR_PI},<25`]);
}
