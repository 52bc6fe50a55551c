// `npm run check -- <file>...`: runs the suites that are nearest to those files, or else to what is not committed.

import { spawnSync } from "node:child_process";
import { relative, resolve, sep } from "node:path";
import { attempt, fail, root } from "./lib/run.mjs";

/** The suites that hold each kind of data to its examples. Any other file in a crate has that crate's suites. */
const DATA = {
  "crates/programs/data/": "-p steering-programs -p steering-effects --test specs --test examples",
  "crates/policy/packs/": "-p steering-guard --test guard",
  "crates/policy/built-in/": "-p steering-guard --test guard",
  "__test__/fixtures/staged/": "-p steering-guard --test guard",
};

function uncommitted() {
  const list = (...args) => spawnSync("git", args, { cwd: root, encoding: "utf8" }).stdout.split("\0").filter(Boolean);
  return [...list("diff", "--name-only", "-z", "HEAD"), ...list("ls-files", "-z", "--others", "--exclude-standard")];
}

/** @param {string} file @returns {string | undefined} Arguments for cargo. */
function suitesFor(file) {
  const data = Object.keys(DATA).find((folder) => `${file}/`.startsWith(folder));
  const crate = /^crates\/([^/]+)/.exec(file)?.[1];
  return data ? DATA[data] : crate && `-p steering-${crate} --tests`;
}

const fromRoot = (file) => relative(root, resolve(process.env.INIT_CWD ?? ".", file)).replaceAll(sep, "/");
const files = process.argv.length > 2 ? process.argv.slice(2).map(fromRoot) : uncommitted();
const runs = new Set(files.flatMap((file) => suitesFor(file) ?? []));
if (runs.size === 0) fail("No crate or data file is named or changed. For TypeScript, run `npm test -- <test file>`.");
const others = files.filter((file) => !suitesFor(file));
if (others.length > 0) console.error(`Left to \`npm test\`: ${others.join(", ")}`);
for (const run of runs) {
  console.error(`cargo suites ${run}`);
  // With the addon among the packages, the dependencies have the features that they were compiled with.
  if (attempt("cargo", ["suites", "--quiet", "-p", "pi-steering-native", ...run.split(" ")]) !== 0) process.exit(1);
}
