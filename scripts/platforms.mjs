// Checks, from Linux x64, the platforms and runtimes that CI on one machine cannot. CONTRIBUTING.md lists what each needs.

import { chmodSync, cpSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fail, readJson, root, step, withPath } from "./lib/run.mjs";
import { testFiles } from "./lib/suites.mjs";
import * as wine from "./lib/wine.mjs";

const USAGE = `Usage: node scripts/platforms.mjs <check> [test file filters]
  clippy              Run clippy for macOS and Windows
  windows             Cross-build for Windows x64, and test under Wine
  arm64 <arm64 node>  Cross-build for Linux arm64, and test under qemu
  musl <musl node>    Build for Linux x64 with musl, and test
  bun <bun>           Test on Bun`;

const [check, ...args] = process.argv.slice(2);
const runtime = () => resolve(args.shift() ?? fail(USAGE));
const tests = () => testFiles(args.length > 0 ? args : ["--portable"]);
const targetDir = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");

/**
 * Makes a copy of the package that holds one binary and no other.
 * @param {string} platform @param {string} library
 */
function packageWith(platform, library) {
  const copy = join(root, ".cache", platform);
  rmSync(copy, { recursive: true, force: true });
  mkdirSync(copy, { recursive: true });
  for (const part of ["package.json", "__test__", ...readJson("package.json").files]) {
    if (!part.includes("*")) cpSync(join(root, part), join(copy, part), { recursive: true });
  }
  symlinkSync(join(root, "node_modules"), join(copy, "node_modules"));
  cpSync(join(targetDir, library), join(copy, readJson(`npm/${platform}/package.json`).main));
  return copy;
}

/** @param {string} target @param {string} platform @param {NodeJS.ProcessEnv} [env] */
function linuxPackage(target, platform, env) {
  step("cargo", ["zigbuild", "--release", "--locked", "--target", target], { env: { ...process.env, ...env } });
  return packageWith(platform, `${target.replace(/\.[\d.]+$/, "")}/release/libpi_steering_native.so`);
}

const CHECKS = {
  clippy() {
    // Clippy links nothing, so tree-sitter's C needs no compiler for these targets. Only its library has to exist.
    const archiver = join(root, ".cache", "empty-archiver");
    const script = '#!/bin/sh\nfor word; do case $word in -out:*) : > "$(echo "$word" | cut -c6-)" ;; esac; done\n';
    mkdirSync(join(root, ".cache"), { recursive: true });
    writeFileSync(archiver, script, { mode: 0o755 });
    const env = { ...process.env, TARGET_CC: "true", TARGET_AR: archiver };
    for (const target of ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"]) {
      const flags = ["--workspace", "--all-targets", "--locked", "--target", target];
      step("cargo", ["clippy", ...flags, "--", "-D", "warnings"], { env });
    }
  },
  async windows() {
    const files = tests();
    wine.startWine();
    const cargo = (words) => step("cargo", [...words, "--locked", "--target", wine.TARGET], { env: wine.env });
    cargo(["build", "--release"]);
    // The loader knows the binary by its MSVC name.
    const cwd = packageWith("win32-x64-msvc", `${wine.TARGET}/release/pi_steering_native.dll`);
    if (args.length === 0) cargo(["test", "--workspace", "--profile", "bench", "--no-fail-fast"]);
    const failed = [];
    const work = async () => {
      for (let file = files.shift(); file; file = files.shift()) {
        if (!(await wine.runNode(["--test-reporter=spec", file], cwd))) failed.push(file);
      }
    };
    await Promise.all([work(), work()]);
    if (failed.length > 0) fail(`Failed under Wine: ${failed.join(", ")}`);
  },
  arm64() {
    const node = runtime();
    const cwd = linuxPackage("aarch64-unknown-linux-gnu.2.17", "linux-arm64-gnu");
    // The kernel cannot start an arm64 program by itself, so tests that start Node again are given this launcher.
    const launcher = join(cwd, "node");
    const quoted = `'${node.replaceAll("'", "'\\''")}'`;
    const preload = `--import 'data:text/javascript,process.execPath=process.env.LAUNCHER'`;
    writeFileSync(
      launcher,
      `#!/bin/sh\nLAUNCHER="$0" exec /usr/bin/qemu-aarch64 -L /usr/aarch64-linux-gnu ${quoted} ${preload} "$@"\n`,
    );
    chmodSync(launcher, 0o755);
    for (const file of tests()) step(launcher, [file], { cwd, env: withPath(cwd) });
  },
  musl() {
    const node = runtime();
    const env = { RUSTFLAGS: "-C target-feature=-crt-static" };
    const cwd = linuxPackage("x86_64-unknown-linux-musl", "linux-x64-musl", env);
    step(node, ["--test", ...tests()], { cwd, env: withPath(dirname(node)) });
  },
  bun() {
    step(runtime(), ["test", "--isolate", "--timeout=120000", ...tests().map((file) => `./${file}`)]);
  },
};

if (!Object.hasOwn(CHECKS, check)) fail(USAGE);
await CHECKS[check]();
