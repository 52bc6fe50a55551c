// File rules against real find: a stub in place of the program logs the paths that it is handed.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { test } from "node:test";
import { RuleSet } from "pi-steering-native/native";
import { random, realBash, rounds, stubbedBash } from "./support.mjs";

const FILES = ["a.txt", "Key.pem", "src/a.ts", "src/lib/key.pem", "src/lib/b (1).ts", "vault/deep/c.txt", ".hidden/d"];
/** Each glob, and the paths that it protects. */
const PROTECTED = { "*.pem": /\.pem$/, "./vault": /^vault(\/|$)/, "src/lib/*.ts": /^src\/lib\/.*\.ts$/ };
const ROOTS = ["", ".", "./", "src", "src/", "src/lib vault", "v*", "src/..", '"$PWD"', "Key.pem", "vault/deep"];
const OPTIONS = [
  "",
  "",
  "",
  "-maxdepth 1",
  "-maxdepth 2",
  "-mindepth 2",
  "-depth",
  "-regextype posix-extended",
  "-regextype sed",
];
const EXACT = [
  ...["*.pem", "*.t?", "lib", "vault", ".*", "[a-c].*", "*(1)*", "*[[:space:]]*", "[![:lower:].]*", "deep"].map(
    (name) => `-name '${name}'`,
  ),
  ...["./src/*", "*/lib", "src/lib/*", "*vault*", "./vault"].map((path) => `-path '${path}'`),
  ...[".*\\.\\(pem\\|txt\\)", ".*(1).*", "\\./[^/]+", ".*/lib"].map((pattern) => `-regex '${pattern}'`),
  ...[
    "-iregex '.*/key.*'",
    "-empty",
    "-iname 'KEY*'",
    "-ipath '*/LIB/*'",
    "-type f",
    "-type d",
    "-prune",
    "-true",
    "-false",
  ],
];
const UNDECIDED = ["-mtime -1", "-mtime +1", "-size +1k", "-newer a.txt", "-mtime -1 , -name lib", "-prune , -type f"];
const USES = [
  (expression) => `${expression} -exec touch {} +`,
  (expression) => `${expression} -exec touch {} \\; -o -type d -prune`,
  (expression) => `${expression} -print0 | xargs -0 -r touch`,
  (expression) => `${expression} | sort | while read -r f; do touch "$f"; done`,
];

test(
  "a file rule fires where find hands over a protected path, and only there if its tests are plain",
  realBash,
  () => {
    const { cwd, run } = stubbedBash(["find", "xargs", "sort"], { touch: "" });
    for (const file of FILES) {
      mkdirSync(dirname(join(cwd, file)), { recursive: true });
      writeFileSync(join(cwd, file), file.endsWith(".ts") ? "" : "text");
    }
    const { below, pick } = random(7);
    const expression = (tests, depth) => {
      if (depth === 0 || below(4) === 0) return pick(tests);
      const [a, b] = [expression(tests, depth - 1), expression(tests, depth - 1)];
      return pick([`${a} ${b}`, `${a} -a ${b}`, `${a} -o ${b}`, `\\( ${a} -o ${b} \\)`, `! ${a}`]);
    };
    const outcomes = new Set();
    for (let round = 0; round < rounds(150); round++) {
      const isExact = below(4) > 0;
      const tests = isExact ? EXACT : [...EXACT, ...UNDECIDED, ...UNDECIDED];
      const command = pick(USES)(`find ${pick(ROOTS)} ${pick(OPTIONS)} ${expression(tests, 2)}`);
      const touched = run(command).calls.flatMap(({ args }) => args.map((path) => relative(cwd, resolve(cwd, path))));
      for (const [glob, covers] of Object.entries(PROTECTED)) {
        const rules = new RuleSet([{ name: "protect", tool: "file", access: "write", paths: [glob], reason: "No." }]);
        const fires = rules.check("bash", { command }, cwd).block !== undefined;
        const reaches = touched.some((path) => covers.test(path));
        if (isExact || reaches) assert.equal(fires, reaches, `${glob}: ${command}`);
        outcomes.add(reaches);
      }
    }
    assert.equal(outcomes.size, 2);
  },
);
