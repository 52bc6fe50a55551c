// Runs generated file and git commands for real. Each path has a write rule, which must fire if that file changed.

import assert from "node:assert/strict";
import { test } from "node:test";
import { earlierStep, filesIn, repositoryScene, someWork, sweepingCommand, WORK } from "./repository-scene.mjs";
import { random, realBash, rounds } from "./support.mjs";

const FILES =
  `README.md list.txt fix.diff todo.txt idea.txt debug.log .env .env.example .gitignore .gitmodules .pi/steering.ts
  src/index.js src/util.js src/added.js src/done.js src/deep/c.js src/deep/x.log docs/guide.md docs/draft.md docs/new.md
  test/index.test.js test/extra.js sketch/inner/plan.md store/app.sqlite store/cache/m.pyc dist/index.js build/out.o
  coverage/lcov.info node_modules/a/index.js node_modules/a/test.pem lib/sub/lib.js lib/sub/new.js tools/inner/t.sh
  out out.tar README.md.gz README.md.bak docs/README.md docs/index.js docs/util.js docs/added.js docs/done.js docs/src docs/deep test/guide.md`
    .split(/\s+/)
    .concat("my notes/é.txt");

function fileCommand({ pick }) {
  const some = (...choices) => pick(choices);
  const file = () => some("README.md", "src/index.js", "src/util.js");
  return some(
    () => `cp ${some("", "-f", "-n", "-p")} ${file()} ${some("out", "docs", "docs/", "docs/guide.md")}`,
    () => `cp ${some("-r src docs", "-a src/. docs", "-rT src docs", "-t docs src/*.js", "-r src out")}`,
    () =>
      `mv ${some(`${file()} docs`, `${file()} docs/guide.md`, "src docs", "src out", "-t test docs/guide.md", "src/*.js docs")}`,
    () => `git mv ${some(`${file()} docs`, `-f ${file()} docs/guide.md`, "src docs", "src out")}`,
    () => `sed ${some("-i", "--in-place", "-n -i")} s/./x/ ${some(file(), "src/*.js", "$(git ls-files src)")}`,
    () => `echo x ${some(">", ">>", "| tee", "| tee -a")} ${some(file(), "out")}`,
    () =>
      some(
        `truncate -s 0 ${file()}`,
        `dd if=list.txt of=${file()}`,
        `sort -o ${file()} list.txt`,
        `ln -sf list.txt ${file()}`,
      ),
    () =>
      some(
        `chmod ${some("+x README.md", "-R o-r src")}`,
        `install -m 600 list.txt ${file()}`,
        "gzip README.md",
        "touch out",
      ),
    () =>
      some(
        "tar cf out.tar src",
        "xargs rm -f < list.txt",
        "rm -f $(cat list.txt)",
        "ls src/*.js | xargs rm",
        "git ls-files | grep deep | xargs rm",
      ),
    () => some("git apply fix.diff", "git apply < fix.diff", "git apply --check fix.diff", "git diff --output=out"),
    () =>
      `git ${some("merge other", "merge idea", "merge --squash other", "rebase other", "cherry-pick other", "revert HEAD", "pull --no-rebase origin other", "checkout -b fresh other", "checkout --detach HEAD~")}`,
    () => `git stash ${some("", "-u", "-a", "push src", "--staged", "-k", "apply", "save note")}`,
  )();
}

// Staging a scene clears the environment, so the seed is read first.
const [generator, ROUNDS] = [random(10), rounds(100)];

test("every file that a command changes is among its effects", realBash, async (t) => {
  const rules = FILES.map((path, at) => ({
    name: `file-${at}`,
    tool: "file",
    access: "write",
    paths: [`./${path}`],
    action: "warn",
    reason: path,
  }));
  const config = `export default ${JSON.stringify({ disableDefaults: true, rules })};`;
  const { cwd, judge, run, prepare, reset } = await repositoryScene(t, config);
  const [missed, counts] = [[], { changed: 0, spared: 0, sparedButPredicted: 0 }];
  for (let round = 0; round < ROUNDS; round++) {
    reset();
    const kinds = someWork(generator, 8);
    prepare(kinds.map((kind) => WORK[kind](kind)).join("\n"));
    const last = generator.below(2) ? fileCommand(generator) : sweepingCommand(generator);
    const command = generator.below(6) ? last : `${earlierStep(generator)} && ${last}`;
    const { findings } = await judge(command);
    const predicted = findings.map(({ rule }) => FILES[rule.slice("file-".length)]);
    const before = filesIn(cwd);
    const { status } = run(command);
    const after = filesIn(cwd);
    for (const path of new Set([...before.keys(), ...after.keys()])) {
      const isPredicted = predicted.some((named) => path === named || path.startsWith(`${named}/`));
      if (before.get(path) !== after.get(path)) {
        counts.changed++;
        if (!isPredicted) missed.push(`${command} changed ${path}, with ${kinds}`);
      } else if (status === 0) {
        counts.spared++;
        counts.sparedButPredicted += isPredicted;
      }
    }
  }
  t.diagnostic(JSON.stringify(counts));
  assert.deepEqual(missed, []);
  assert.ok(counts.changed >= ROUNDS / 2, "too few files changed");
  assert.ok(counts.sparedButPredicted * 50 <= counts.spared, "too many files were predicted that did not change");
});
