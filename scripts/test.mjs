// `npm test`: the Rust suites, then the Node suites. Arguments choose Node test files by a part of their path.

import { dirname } from "node:path";
import { attempt, fail, withPath } from "./lib/run.mjs";
import { NODE_FOR_PI, nodeForPi } from "./lib/setup.mjs";
import { testFiles } from "./lib/suites.mjs";

/** These suites load pi, pi-durable or `node:sqlite`. The others run on the caller's Node, to show that the package works there. */
const HOSTED_SUITES = ["pi", "env", "released", "undo"];

const filters = process.argv.slice(2);
const files = testFiles(filters);
const hosted = files.filter((file) => HOSTED_SUITES.includes(file.split("/")[1]));
const plain = files.filter((file) => !hosted.includes(file));

/** @param {string} node @param {string[]} tests */
const passes = (node, tests) =>
  attempt(node, ["--test", "--test-reporter=spec", "--test-concurrency=2", ...tests], {
    env: withPath(dirname(node)),
  }) === 0;

const failures = [];
if (filters.length === 0) {
  console.error("Compiling the Rust suites, which takes a minute or two the first time.");
  if (attempt("cargo", ["suites", "--workspace", "--quiet"]) !== 0) failures.push("The Rust suites failed.");
}
if (plain.length > 0 && !passes(process.execPath, plain)) failures.push("The Node suites failed.");
if (hosted.length > 0) {
  const node = nodeForPi();
  if (!node) {
    failures.push(
      `The suites in real pi and pi-durable did not run: they need Node ${NODE_FOR_PI} or later, and this is ` +
        `${process.version}. Install a newer Node (https://nodejs.org), or micromamba (https://mamba.readthedocs.io), ` +
        "with which `npm test` gets one by itself.",
    );
  } else if (!passes(node, hosted)) failures.push("The suites in real pi and pi-durable failed.");
}
if (failures.length > 0) fail(failures.join("\n"));
