// A scratch repository with a remote, branches, a submodule and a linked work tree, in which generated commands really
// run. They hold only relative paths that stay in the scratch folder, and the home folder is a scratch one.

import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { stage } from "./stage.mjs";
import { quote } from "./support.mjs";

const COMMITTED = {
  "src/deep/c.js": "c\n",
  "my notes/é.txt": "é\n",
  "list.txt": "src/util.js\ndocs/draft.md\n",
  "fix.diff": "--- a/README.md\n+++ b/README.md\n@@ -1 +1 @@\n-README.md\n+patched\n",
  ".gitignore": "node_modules/\ndist/\nbuild/\ncoverage/\nstore/\n.env\n*.log\n*.sqlite\n",
};
const IGNORED = { "node_modules/a/test.pem": "key\n", "src/deep/x.log": "log\n", "store/cache/m.pyc": "pyc\n" };

const SET_UP = `
  rm .env
  git config --global user.name dev; git config --global user.email dev@example.com
  git config --global protocol.file.allow always; git config --global init.templateDir ''; git config --global gc.auto 0
  git init -q -b main ../lib && (cd ../lib && echo lib > lib.js && git add . && git commit -qm lib)
  git submodule add -q ../lib lib/sub && git commit -qm sub
  echo second >> docs/guide.md && git commit -qam second
  git switch -qc other && echo other > src/index.js && echo other > docs/new.md && git rm -q src/util.js
  git add . && git commit -qm other && git switch -q main
  git branch merged HEAD~
  git init -q --bare ../origin.git && git remote add origin ../origin.git && git push -qu origin main other
  git worktree add -q -b side ../linked`;

const edit = (path) => (token) => `echo ${token} >> ${quote(path)}`;
const create = (path) => (token) => `mkdir -p ${quote(dirname(path))} && echo ${token} > ${quote(path)}`;
const staged = (make, path) => (token) => `${make(path)(token)} && git add ${quote(path)}`;

/** Each gives a script that leaves `token` in a piece of unsaved work. Stashes and commits come first. */
export const WORK = {
  commit: (token) => `${create("src/done.js")(token)} && git add . && git commit -qm done`,
  branch: (token) =>
    `git switch -qc idea && ${create("idea.txt")(token)} && git add . && git commit -qm i && git switch -q main`,
  stash: (token) => `${edit("test/index.test.js")(token)} && git stash -q`,
  untrackedStash: (token) => `${create("test/extra.js")(token)} && git stash -qu`,
  modified: edit("src/index.js"),
  modifiedDeep: edit("src/deep/c.js"),
  modifiedOddName: edit("my notes/é.txt"),
  staged: staged(edit, "docs/guide.md"),
  stagedNew: staged(create, "src/added.js"),
  untracked: create("docs/draft.md"),
  untrackedAtTheTop: create("todo.txt"),
  untrackedInTheWay: create("docs/new.md"),
  untrackedFolder: create("sketch/inner/plan.md"),
  secret: create(".env"),
  database: create("store/app.sqlite"),
  inSubmodule: edit("lib/sub/lib.js"),
  untrackedInSubmodule: create("lib/sub/new.js"),
  inLinked: edit("../linked/README.md"),
  untrackedInLinked: create("../linked/new.txt"),
  nestedRepository: (token) => `git init -q tools/inner && ${create("tools/inner/t.sh")(token)}`,
};

/** `reset` puts everything back as it was at the start. `judge` runs nothing. */
export async function repositoryScene(t, config) {
  const { home, cwd, judge } = await stage(t, { committed: COMMITTED, untracked: IGNORED, config });
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CEILING_DIRECTORIES: home,
    GIT_EDITOR: "true",
  };
  const run = (script) => spawnSync("bash", ["-c", script], { cwd, env, encoding: "utf8", input: "" });
  const prepare = (script) => {
    const { status, stderr } = run(`set -e\n${script}`);
    if (status !== 0) throw new Error(`${script}\n${stderr}`);
  };
  prepare(SET_UP);
  const [projects, template] = [dirname(cwd), join(dirname(home), "template")];
  fs.cpSync(projects, template, { recursive: true });
  const reset = () => {
    fs.rmSync(projects, { recursive: true, force: true });
    fs.cpSync(template, projects, { recursive: true });
  };
  return { cwd, judge, run, prepare, reset };
}

/** The content and mode of every file under `folder`, outside git's own folders. */
export function filesIn(folder, prefix = "", files = new Map()) {
  for (const entry of fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : []) {
    const path = join(folder, entry.name);
    if (entry.name.endsWith(".git")) continue;
    if (entry.isDirectory()) filesIn(path, `${prefix}${entry.name}/`, files);
    else
      files.set(
        prefix + entry.name,
        `${fs.lstatSync(path).mode} ${entry.isFile() ? fs.readFileSync(path, "utf8") : ""}`,
      );
  }
  return files;
}

/** Up to `most` kinds of work, in the order of `WORK`. */
export function someWork({ below, pick }, most) {
  const chosen = new Set(Array.from({ length: below(most + 1) }, () => pick(Object.keys(WORK))));
  return Object.keys(WORK).filter((kind) => chosen.has(kind));
}

/** A git command that may discard something, or a removal of a folder, a glob or a list. */
export function sweepingCommand({ below, pick }) {
  const some = (...choices) => pick(choices);
  const tracked = () =>
    some(
      ".",
      ".",
      "src",
      "src/",
      "docs",
      "src/deep",
      "src/index.js",
      "docs/guide.md",
      "'*.js'",
      "'*.md'",
      "src/*.js",
      "'my notes'",
      ". ':!src'",
      "':(glob)src/*'",
      "':(icase)DOCS'",
      "docs src/deep",
    );
  const any = () =>
    some(
      "",
      "",
      "",
      tracked(),
      tracked(),
      "sketch",
      "store",
      "store/cache/m.pyc",
      "'*.log'",
      "dist",
      "tools",
      "sketch/inner/plan.md",
    );
  const folder = () =>
    some(
      "src",
      "src/deep",
      "docs",
      "sketch",
      "store",
      "store/cache",
      "dist",
      "node_modules",
      "lib",
      "tools",
      "test",
      "'my notes'",
      "build dist",
    );
  const clean = () =>
    `clean ${some("-f", "-fd", "-fd", "-fdx", "-fdX", "-fX", "-fx", "-ffd", "-xdff", "-nd", "--force -d")} ${some("", "", "", "-e .env", "-e '*.md'", "-e sketch", "-e '!.env'", "--exclude=store")}`;
  const commands = [
    () => `git ${clean()} -- ${any()}`,
    () => `git ${clean()} -- ${any()}`,
    () =>
      `git -C ${some("src", "docs", "lib/sub", "../linked")} ${some(clean(), "checkout .", "restore :/", "reset --hard", "checkout -f")}`,
    () => `cd ${some("src", "docs", "lib/sub")} && git ${some(clean(), "checkout -- .", "restore -SW .")}`,
    () => `git checkout ${some("", "--", "HEAD --", "HEAD", "other --", "HEAD~ --", "-f --")} ${tracked()}`,
    () =>
      `git restore ${some("", "", "--staged", "-SW", "-s HEAD", "--source=other", "--staged --worktree -s other")} ${tracked()}`,
    () =>
      `git reset ${some("--hard", "--hard", "--hard", "--keep", "--merge", "--soft", "")} ${some("", "", "HEAD", "HEAD~1", "origin/main", "other")}`,
    () =>
      `git ${some("checkout -f", "checkout", "switch --discard-changes", "switch", "checkout -f -B idea", "switch -C idea")} ${some("other", "main", "merged")}`,
    () => `git rm ${some("-rf", "-rf", "-r", "-r --cached", "-rfn")} ${some(tracked(), tracked(), "lib/sub")}`,
    () => `git stash ${some("drop", "clear", "drop 'stash@{1}'", "pop", "apply && git stash drop")}`,
    () =>
      `git branch ${some("-D idea", "-D idea", "-d idea", "-D other", "-D merged idea", "-f idea main", "-M merged idea", "--delete --force idea")}`,
    () => `git worktree remove ${some("", "--force", "-f")} ${some("../linked", "linked")}`,
    () =>
      `git ${some("submodule update --force", "submodule update", "submodule deinit -f lib/sub", "submodule deinit --all", "reset --hard --recurse-submodules", "submodule foreach git reset --hard", "submodule foreach 'git clean -fd'")}`,
    () =>
      some(
        "git checkout-index -af",
        "git read-tree -u --reset HEAD",
        "git show HEAD:src/index.js > src/index.js",
        "git update-ref -d refs/heads/idea",
      ),
    () =>
      `git ${some("diff --name-only -z", "ls-files -mz", "ls-files -z src", "diff --name-only -z --cached")} | xargs -0 -r ${some("git checkout --", "git restore", "git checkout HEAD --", "rm -f")}`,
    () => `git ls-files -z ${some("-o --exclude-standard", "-oi --exclude-standard", "-o docs")} | xargs -0 rm -f`,
    () => `rm -rf ${folder()}`,
    () =>
      `rm -rf ${some("src/*", "docs/*.md", "*.txt", "*", ".git", ".git/hooks", "../linked", "../linked/src", "*/*.log", "store/*")}`,
    () =>
      `find ${some(".", "src", "docs")} -type f -name ${some("'*.md'", "'*.log'", "'*.js'", "'*.sqlite'")} ${some("-delete", "-exec rm {} +", "-print0 | xargs -0 rm -f")}`,
  ];
  return commands[below(commands.length)]().replace(/ +/g, " ").trim();
}

/** An earlier step of the same call, which saves work or exposes it. */
export const earlierStep = ({ pick }) =>
  pick([
    "git stash",
    "git stash -u",
    "git stash -u",
    "git stash --all",
    "git stash push -- src",
    "git stash -k",
    "git stash && git stash pop",
    "git add -A && git commit -qm wip",
    "git add -A && git commit -qm wip",
    "git add src && git commit -qm wip",
    "git commit -qam wip",
    "git commit -qm wip",
    "git add .",
    "git reset",
    "git branch backup idea",
    "git push -q origin idea",
    "git merge -q idea",
    "git switch -qc wip && git add -A && git commit -qm wip && git switch -q main",
  ]);
