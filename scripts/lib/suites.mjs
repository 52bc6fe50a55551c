// Chooses Node test files.

import { sep } from "node:path";
import { fail, filesUnder } from "./run.mjs";

/** What every platform's binary must pass: the guard's cases, pi-durable's conformance suite and the loader's tests. */
const PORTABLE = ["guard/cases", "env/conformance", "cli/addon"];

/** @param {string[]} filters Parts of paths, or `--portable`. With none, every file is chosen. */
export function testFiles(filters) {
  const all = filesUnder("__test__")
    .filter((file) => file.endsWith(".test.mjs"))
    .map((file) => file.replaceAll(sep, "/"));
  const parts = filters.flatMap((filter) => (filter === "--portable" ? PORTABLE : [filter]));
  for (const part of parts) if (!all.some((file) => file.includes(part))) fail(`No test file's path holds "${part}".`);
  return all.filter((file) => parts.length === 0 || parts.some((part) => file.includes(part)));
}
