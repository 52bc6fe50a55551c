// `branch`, `pushesTo` and the other git keys, on real repositories. Each row is a command, and whether it is stopped.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { stage } from "./stage.mjs";

const configWith = (when, program = "git") => `import git from "pi-steering-native/plugins/git";
export default {
  plugins: [git],
  disabledRules: ["no-main-commit", "no-main-commit-github", "no-force-push"],
  rules: [{ name: "r", tool: "bash", command: "${program}", when: ${when}, reason: "No." }],
};`;
const PLUGIN = 'import git from "pi-steering-native/plugins/git";\nexport default { plugins: [git] };';
const REMOTE = `git config --global user.name t; git config --global user.email t@example.com
  git init -q --bare ../remote.git; git remote add origin ../remote.git; git push -qu origin main; git branch topic`;

async function repository(t, config, setUp = "true") {
  const { cwd, judge } = await stage(t, { config });
  const run = (script) => execFileSync("sh", ["-c", script], { cwd, stdio: "pipe" });
  run(`${REMOTE}; ${setUp}`);
  const assertRows = async (rows) => {
    const got = [];
    for (const [command] of rows) got.push([command, (await judge(command)).findings[0]?.source ?? false]);
    assert.deepEqual(
      got.map(([command, source]) => [command, source === "internal" ? source : Boolean(source)]),
      rows,
    );
  };
  return { run, assertRows, notes: async (command) => (await judge(command)).findings[0].notes?.join("\n") };
}

test("a checkout that git would refuse leaves the old branch", async (t) => {
  const { run, assertRows, notes } = await repository(t, PLUGIN, "git worktree add -q ../busy");
  await assertRows([
    ["git checkout -b new; git commit", false],
    ["git checkout -b topic; git commit", true],
    ["git checkout -b topic && git commit", false],
    ["git checkout -b topic/sub; git commit", true],
    ["git checkout -b 'a..b'; git commit", true],
    ["git checkout -b topic || git checkout topic; git commit", false],
    ["git checkout topic 2>/dev/null || git checkout -b topic\ngit commit", false],
    ["git branch -D topic; git checkout -b topic; git commit", false],
    ["git checkout tpoic; git commit", true],
    ["git checkout busy; git commit", true],
    ["git checkout topic; git checkout -; git commit", true],
    ["git checkout topic; (git checkout main); git commit", true],
    ["git checkout topic; git rebase topic main; git commit", true],
    ["git stash branch new && git commit", false],
    ["for b in topic main; do git checkout $b; git commit; done", true],
    ["git checkout topic; while read -r f; do git commit; git checkout main; done < list", true],
    ["git checkout topic; git checkout main & git commit", true],
    ['git checkout topic; git -C "$DIR" checkout main; git commit', true],
    ['cd "$A" && git checkout -b new && git commit', false],
    ['cd "$A" && git checkout -b new && cd "$B" && git commit', true],
    ["git checkout topic; mkdir -p a/b; cd a; git commit", false],
    ["git init -b topic lib && cd lib && git commit", false],
    ["git clone ../remote.git && cd remote && git switch -c new && git commit && cd .. && git commit", true],
    ["git worktree add ../w topic && git worktree move ../w ../v && git -C ../v commit", false],
    ["GIT_DIR=../busy/.git git commit", false],
    ["env GIT_DIR=../busy/.git sh -c 'git commit'", false],
    ["GIT_DIR=../busy/.git; git commit", true],
    ['GIT_DIR="$X" git commit', true],
    ["git -C ../busy --git-dir ../app/.git commit", true],
    ["git -C ../busy commit -m --git-dir=../app/.git", false],
    ["git commit --dry-run; git commit-tree x; git log --grep commit", false],
    [`git checkout topic; ${"git checkout main; git checkout topic; ".repeat(200)}git commit`, false],
  ]);
  assert.match(await notes("git checkout -b topic; git commit"), /still be on `main`.*the branch topic exists already/);

  run("git checkout -q topic; echo a > README.md; git commit -qam a; git checkout -q main; echo b >> docs/guide.md");
  await assertRows([["git checkout topic; git commit -a", false]]);
  run("echo b >> README.md");
  assert.match(await notes("git checkout topic; git commit -a"), /would overwrite the changes to README\.md/);
  await assertRows([["git stash; git checkout topic; git stash pop; git commit -a", false]]);
});

test("a rebase is on its own branch, and a detached head on none", async (t) => {
  const diverge = "echo a > README.md; git commit -qam a; git checkout -q topic; echo b > README.md; git commit -qam b";
  const { run, assertRows } = await repository(t, PLUGIN, diverge);
  for (const [setUp, stopped] of [
    ["git rebase main || true", false],
    ["git rebase --abort; git rebase --apply topic main || true", true],
    ["git rebase --abort; git checkout -q --detach main", false],
  ]) {
    run(setUp);
    await assertRows([["git commit", stopped]]);
  }
});

test("the branch is known in a reftable repository", async (t) => {
  const { run, assertRows } = await repository(t, PLUGIN);
  try {
    run("git init -q --ref-format=reftable -b topic a; git init -q --ref-format=reftable -b main b");
  } catch {
    return t.skip("this git has no reftable");
  }
  await assertRows([
    ["git -C a commit", false],
    ["git --git-dir=a/.git commit", false],
    ["git -C b commit", true],
  ]);
});

test("upstream, remote and isClean follow the command to its branch and repository", async (t) => {
  const setUp = "git init -q ../other; git -C ../other remote add origin elsewhere; touch ../other/new";
  const rows = {
    "{ upstream: { pattern: /^origin\\/main$/, onUnknown: 'allow' } }": [
      ["git status", true],
      ["git -C ../other status", false],
    ],
    "{ subcommand: 'pull', upstream: { pattern: /main/, onUnknown: 'allow' } }": [
      ["git switch topic && git pull", false],
      ["git switch -c new origin/main && git pull", true],
    ],
    "{ remote: /elsewhere/ }": [
      ["git --work-tree=../other log", false],
      ["GIT_DIR=../other/.git git log", true],
    ],
    "{ isClean: false }": [
      ["git log", false],
      ["git --git-dir ../other/.git --work-tree ../other log", true],
    ],
  };
  for (const [when, own] of Object.entries(rows)) await (await repository(t, configWith(when), setUp)).assertRows(own);
});

test("pushesTo is the branch on the remote", async (t) => {
  const { assertRows, notes, run } = await repository(t, configWith("{ pushesTo: /^main$/ }"), "git tag v1");
  await assertRows([
    ["git push", true],
    ["git push --dry-run", false],
    ["git push --help", false],
    ["git push origin tag main", false],
    ["git push origin main:topic", false],
    ["git push origin topic:heads/main", true],
    ["git push origin topic:refs/for/main", false],
    ["git push origin --tags", false],
    ['git push origin "v$VERSION"', false],
    ['git push origin "ma$REST"', true],
    ['git push origin "$BRANCH"', true],
    ['git push origin "$BRANCH:topic"', false],
    ["git switch topic && git push", false],
    ["git switch topic && git push --mirror", true],
    ["git switch topic && git push $ARGUMENTS", true],
    ["git switch topic && git branch -u origin/main && git push", true],
    ["git switch topic && git -c remote.origin.push=HEAD:main push", true],
    ["git switch topic && git config push.default matching && git push", true],
    ["git switch topic && git push origin `git rev-parse --abbrev-ref HEAD`", false],
    ["git switch topic && b=$(git branch --show-current) && git push -u origin $b", false],
    ['b=$(git branch --show-current) && git switch topic && git push origin "$b"', true],
    ["git switch -c new origin/main && git push -u origin new", false],
  ]);
  assert.match(await notes("git push"), /^It would push to the branch `main`/);
  assert.match(await notes('git push origin "$B"'), /cannot be known beforehand/);
  run("git checkout -q --track -b follower origin/main; git config push.default upstream");
  await assertRows([
    ["git push origin follower", true],
    ["git push origin follower:follower", false],
  ]);
});
