// Builds the addon, index.d.ts and dist, and skips each half whose inputs and outputs have not changed.

import { createHash } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fail, filesUnder, isInstalled, readJson, root, step } from "./run.mjs";
import { buildTools } from "./setup.mjs";

/** @param {{ debug?: boolean }} [options] */
export function build({ debug = false } = {}) {
  /** @type {string | undefined} */
  let tools;
  const modules = () => {
    tools ??= buildTools();
    return join(tools, "node_modules");
  };
  const binaries = () => readdirSync(root).filter((name) => name.endsWith(".node"));
  const rust = () => ["Cargo.toml", "Cargo.lock", "build.rs", "src", "crates", "index.d.ts", ...binaries()];
  const typescript = () => ["tsconfig.json", "package.json", "index.d.ts", "scripts/bundle.mjs", "ts", "dist"];
  whenChanged(debug ? "addon-debug" : "addon", rust, () => buildAddon(modules, debug));
  whenChanged("dist", typescript, () => buildDist(modules()));
}

/** @param {() => string} modules @param {boolean} debug */
function buildAddon(modules, debug) {
  if (!isInstalled("cargo")) fail("Building needs Rust, and cargo is not on PATH. Install it from https://rustup.rs.");
  const napi = join(modules(), "@napi-rs/cli/dist/cli.js");
  const profile = debug ? [] : ["--release"];
  step(process.execPath, [napi, "build", "--platform", "--no-js", "--dts", "index.d.ts", ...profile]);
}

/** @param {string} modules */
function buildDist(modules) {
  // Without the development dependencies there are no pi types to check against. The output is the same.
  const unchecked = modules === join(root, "node_modules") ? [] : ["--noCheck", "--typeRoots", join(modules, "@types")];
  step(process.execPath, [join(modules, "typescript/bin/tsc"), ...unchecked]);
  for (const output of filesUnder("dist")) {
    const source = output.replace(/^dist/, "ts").replace(/\.(d\.ts|js)$/, ".ts");
    if (!existsSync(join(root, source))) rmSync(join(root, output));
  }
  step(process.execPath, ["scripts/bundle.mjs", modules]);
  for (const program of Object.values(readJson("package.json").bin)) {
    if (existsSync(join(root, program))) chmodSync(join(root, program), 0o755);
  }
}

/** @param {string} name @param {() => string[]} paths @param {() => void} action */
function whenChanged(name, paths, action) {
  const stamp = join(root, ".cache", `${name}.stamp`);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === fingerprint(paths())) return;
  action();
  mkdirSync(join(root, ".cache"), { recursive: true });
  writeFileSync(stamp, fingerprint(paths()));
}

/** @param {string[]} paths */
function fingerprint(paths) {
  const hash = createHash("sha256");
  for (const path of paths.filter((path) => existsSync(join(root, path)))) {
    for (const file of statSync(join(root, path)).isDirectory() ? filesUnder(path) : [path]) {
      hash.update(`${file}\0`).update(readFileSync(join(root, file)));
    }
  }
  return hash.digest("hex");
}
