// Chooses Node test files.

import { sep } from "node:path";
import { fail, filesUnder } from "./run.mjs";

/** What every platform's binary must pass, beside the Rust suites. The other files need GNU tools, POSIX paths or pi. */
const PORTABLE = Object.entries({
  guard: "cases configured disk messages native pi-tools rules scripts vocabulary workflow",
  agents: "defaults habits protocol setup state",
  undo: "databases keeping review",
  env: "conformance exec files listing watch",
  config: "defaults kit layers locks packs",
  cli: "addon check init",
}).flatMap(([folder, names]) => names.split(" ").map((name) => `${folder}/${name}.test`));

/** @param {string[]} filters Parts of paths, or `--portable`. With none, every file is chosen. */
export function testFiles(filters) {
  const all = filesUnder("__test__")
    .filter((file) => file.endsWith(".test.mjs"))
    .map((file) => file.replaceAll(sep, "/"));
  const parts = filters.flatMap((filter) => (filter === "--portable" ? PORTABLE : [filter]));
  for (const part of parts) if (!all.some((file) => file.includes(part))) fail(`No test file's path holds "${part}".`);
  return all.filter((file) => parts.length === 0 || parts.some((part) => file.includes(part)));
}
