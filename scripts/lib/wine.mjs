// Sets up Wine, Windows' Node and what they lack, once, under .cache.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, cpSync, existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attempt, fail, isInstalled, root, step } from "./run.mjs";

export const TARGET = "x86_64-pc-windows-gnu";
const COMPILER = "x86_64-w64-mingw32-gcc";
/** The tests start these, and Git for Windows has them all. */
const LINUX_PROGRAMS = ["git", "sh", "bash", "tar", "cat"];

/** With random addresses, a process now and then finds Windows' fixed ones taken, and fails. */
const WINE = ["setarch", "--addr-no-randomize", "wine"];

const folder = join(root, ".cache", "wine");
const bin = join(folder, "bin");
const windowsNode = join(folder, "node", "node.exe");

/** Wine's drive Z is the root. @param {string} path */
const inWine = (path) => `Z:${path.replaceAll("/", "\\")}`;

/** For cargo, which builds for Windows and runs the tests in Wine, and for Wine itself. */
export const env = {
  ...process.env,
  WINEPREFIX: join(folder, "prefix"),
  WINEDEBUG: "-all",
  WINEPATH: inWine(bin),
  // Neither Mono nor Gecko is needed, and Wine would offer to download them.
  WINEDLLOVERRIDES: "mscoree,mshtml=",
  LIBNODE_PATH: bin,
  CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER: WINE.join(" "),
  // insta would ask cargo, which does not run there.
  INSTA_WORKSPACE_ROOT: inWine(root),
  STEERING_TEST_IN_WINE: "1",
};

/** The last thing that a new prefix gets. */
const primitives = join(env.WINEPREFIX, "drive_c/windows/system32/bcryptprimitives.dll");

function makePrefix() {
  step("wine", ["winecfg", "-v", "win10"], { env });
  // On drive Z, Linux's git and the code under test see the same scratch folders.
  for (const name of ["TEMP", "TMP"]) {
    step("wine", ["reg", "add", "HKCU\\Environment", "/v", name, "/d", inWine(tmpdir()), "/f"], { env });
  }
  // Rust's standard library imports this, and Wine 8 lacks it.
  const exports = join(folder, "bcryptprimitives.def");
  writeFileSync(exports, "EXPORTS\nProcessPrng = advapi32.SystemFunction036\n");
  step(COMPILER, ["-shared", exports, "-o", primitives]);
}

function makePrograms() {
  // napi-build wants the file, though every symbol is looked up at run time.
  step(COMPILER, ["-shared", "-x", "c", "/dev/null", "-o", join(bin, "libnode.dll")]);
  const standIn = join(folder, "linux-program.exe");
  step("rustc", [
    "--edition=2024",
    "-O",
    "-Cstrip=symbols",
    `--target=${TARGET}`,
    "-o",
    standIn,
    "scripts/wine/linux-program.rs",
  ]);
  for (const name of LINUX_PROGRAMS) cpSync(standIn, join(bin, `${name}.exe`));
}

export function startWine() {
  for (const program of ["wine", COMPILER, "micromamba"]) {
    if (!isInstalled(program)) fail(`${program} is missing. CONTRIBUTING.md lists what the Windows check needs.`);
  }
  mkdirSync(bin, { recursive: true });
  if (!existsSync(windowsNode)) {
    const place = ["--prefix", join(folder, "node"), "--platform", "win-64", "--channel", "conda-forge"];
    step("micromamba", ["create", "--yes", "--quiet", "--no-deps", ...place, "nodejs=22"]);
  }
  if (!existsSync(primitives)) makePrefix();
  makePrograms();
  // Otherwise Wine's services start again for each program, and hold its output open.
  attempt("wineserver", ["--persistent"], { env });
  step("wine", ["wineboot"], { env, stdio: "ignore" });
  process.on("exit", () => attempt("wineserver", ["--kill"], { env }));
}

/**
 * Runs Windows' Node, and prints what it printed. Under Wine it takes only files as its standard streams.
 * @param {string[]} args @param {string} cwd @returns {Promise<boolean>} Whether it succeeded.
 */
export async function runNode(args, cwd) {
  const log = join(folder, `${args.at(-1).replaceAll("/", "-")}.log`);
  const output = openSync(log, "w");
  const [status] = await once(
    spawn(WINE[0], [...WINE.slice(1), windowsNode, ...args], { cwd, env, stdio: ["ignore", output, output] }),
    "exit",
  );
  closeSync(output);
  process.stdout.write(readFileSync(log));
  return status === 0;
}
