// What every script needs: the checkout's location, and running programs with a clear message when they fail.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";

export const root = resolve(import.meta.dirname, "../..");

/** @param {string} file */
export const readJson = (file) => JSON.parse(readFileSync(resolve(root, file), "utf8"));

/** @param {string} message @returns {never} */
export function fail(message) {
  console.error(`\n${message}`);
  process.exit(1);
}

/** @param {string} program */
export const isInstalled = (program) => spawnSync(program, ["--version"], { stdio: "ignore" }).status === 0;

/** @param {string} folder @returns {NodeJS.ProcessEnv} */
export const withPath = (folder) => ({ ...process.env, PATH: folder + delimiter + process.env.PATH });

/** @param {string} folder @returns {string[]} Every file below it, sorted. */
export function filesUnder(folder) {
  const entries = readdirSync(resolve(root, folder), { withFileTypes: true });
  return entries
    .filter(({ name }) => name !== "target" && name !== "node_modules")
    .flatMap((entry) => (entry.isDirectory() ? filesUnder(join(folder, entry.name)) : [join(folder, entry.name)]))
    .sort();
}

/**
 * Runs a program in the checkout and gives its exit code.
 * @param {string} program @param {string[]} args @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function attempt(program, args, options) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: "inherit", ...options });
  if (error) fail(`Cannot run ${program}: ${error.message}`);
  return status ?? 1;
}

/**
 * Runs a set-up step, and ends the script if it fails. Its output goes to standard error, which leaves standard output
 * to what the user asked for.
 * @param {string} program @param {string[]} args @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function step(program, args, options) {
  const status = attempt(program, args, { stdio: ["ignore", 2, 2], ...options });
  if (status !== 0) fail(`Failed with exit code ${status}: ${[program, ...args].join(" ")}`);
}

/** @param {string[]} args @param {string} cwd */
export function npm(args, cwd) {
  // Inside an install, npm hands down its own settings (--global, --omit=dev, --dry-run), which must not apply here.
  const own = ["--include=dev", "--global=false", "--dry-run=false", "--ignore-scripts", "--no-audit", "--no-fund"];
  const all = [...args, ...own, "--loglevel=error", "--prefix=."];
  step("npm", all, { cwd, shell: process.platform === "win32" });
}
