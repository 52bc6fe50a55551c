// Generated git commands are judged, and then run by real git in a scratch folder, where hooks note the branch that
// was committed to or pushed. `branch` and `pushesTo` must have foreseen it.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import git from "pi-steering-native/plugins/git";
import { policyOf } from "../../dist/config/resolve.js";
import { localExec } from "../../dist/hosts/shared/local-exec.js";
import { MemoryLog } from "../../dist/hosts/shared/memory-log.js";
import { Guard } from "../../dist/runtime/guard.js";
import { random, realBash, rounds, scratch } from "./support.mjs";

const home = scratch();
const [world, template, log] = ["world", "template", "log"].map((name) => join(home, name));
const app = join(world, "app");
for (const name of Object.keys(process.env)) if (/^(GIT|XDG)_/.test(name)) delete process.env[name];
Object.assign(process.env, { HOME: home, GIT_CONFIG_NOSYSTEM: "1", GIT_CEILING_DIRECTORIES: home, GIT_EDITOR: "true" });
const bash = (script, cwd = app) => spawnSync("bash", ["-c", script], { cwd, encoding: "utf8" });

const HOOKS = {
  "post-commit": `[ -z "$NOTE" ] || { git symbolic-ref -q HEAD || cat "$(git rev-parse --git-path rebase-merge/head-name)"; } >> ~/log`,
  "pre-push": `[ -z "$NOTE" ] || cut -d' ' -f3 >> ~/log`,
};
// Every branch is ahead of the remote, so that pushing it is never a no-op.
const SET_UP = `set -e
  git config --global user.name t; git config --global user.email t@example.com; git config --global core.hooksPath ~/hooks
  git config --global init.templateDir ""; git config --global maintenance.auto false
  git init -q --bare -b main remote.git; git init -q -b main other; git -C other commit -q --allow-empty -m 0
  git init -q -b main app; cd app; git remote add origin ../remote.git
  mkdir "a b" docs; echo 0 | tee f "a b/f" docs/f; git add .; git commit -qm 0; git tag v1
  git push -q origin main main:topic main:theirs; git branch -u origin/main
  git checkout -q topic; echo topic > f; git commit -qam 1; git checkout -q main; echo main > f; git commit -qam 2
  git branch same; git branch --track tracker origin/main; git branch -f --no-track tracker main; git worktree add -q -b busy ../linked`;

const STARTS = [
  ...["true", "true", "git checkout topic", "git checkout same", "git checkout tracker", "git checkout --detach"],
  ...[
    "git checkout topic; git rebase main",
    "git rebase topic",
    "echo dirty >> f",
    "git checkout topic; echo dirty >> f",
  ],
  "git checkout tracker; git config push.default upstream",
  "git checkout tracker; git config push.default current",
  "git checkout topic; git config push.default matching",
  "git checkout topic; git config remote.origin.push refs/heads/topic:refs/heads/main",
];
const NAMES = ["main", "main", "topic", "same", "fresh", "fresh", "theirs", "busy"];
const STEPS = [
  ...["checkout N", "checkout -q N", "switch N", "checkout -b N", "switch -c N", "checkout -B N", "switch --create=N"],
  ...["checkout -qb N origin/main", "switch -c N --no-track origin/main", "checkout --track origin/theirs"],
  ...["checkout -", "switch -", "checkout v1", "checkout origin/main", "switch --detach N", "checkout N --"],
  ...["checkout docs", "checkout N -- docs", "branch N", "branch -m N", "branch -M N", "branch -m N N", "branch -D N"],
  ...["symbolic-ref HEAD refs/heads/same", "worktree add ../new -b N", "worktree add ../new N", "worktree add ../new"],
];
/** Ways to reach a repository, in which `G` is the git command. */
const PLACES = [
  ...Array(9).fill("git G"),
  ...["git -C 'a b' G", "(git G)", "git G 2>&1 | cat", "sh -c 'git G'", "git -C ../other G", "git -C ../linked G"],
  ...["(cd ../linked && git G)", "GIT_DIR=../other/.git git G", "git --git-dir ../linked/.git --work-tree ../linked G"],
];
const LAST_PLACES = [
  ...PLACES,
  ...["git --work-tree=../other G", "git --git-dir=../other/.git G", "export GIT_DIR=../linked/.git && git G"],
  'cd docs && cd "$(git rev-parse --show-toplevel)" && git G',
];
const PUSHES = [
  ...["", "", "origin", "origin HEAD", "-u origin @", "origin N", "origin +N", "origin N:N", "origin HEAD:N", "--all"],
  ...["origin HEAD:refs/heads/N", "origin :N", "--delete origin N", "origin v1", "--tags"],
  ...["-o main origin N", "origin :", 'origin "refs/heads/*:refs/heads/*"', 'origin "$(git branch --show-current)"'],
];

function prepare() {
  for (const folder of [world, join(home, "hooks")]) fs.mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(HOOKS)) {
    fs.writeFileSync(join(home, "hooks", name), `#!/bin/sh\n${text}\nexit 0\n`, { mode: 0o755 });
  }
  if (fs.existsSync(template)) return;
  const { status, stderr } = bash(SET_UP, world);
  assert.equal(status, 0, stderr);
  bash(`cp -a world template`, home);
}

async function compare(t, seed, config, lastCommand) {
  prepare();
  const { below, pick } = random(seed);
  const named = (text) => text.replace(/\bN\b/g, () => pick(NAMES));
  const exec = t.mock.fn(localExec);
  const guard = new Guard({
    policy: policyOf(config, { includeDefaults: false }).policy,
    host: { exec: Object.assign(exec, localExec), appendEntry() {} },
  });
  const tally = { reachedMain: 0, harmless: 0, missed: [], falseAlarms: [] };
  for (let round = 0; round < rounds(120); round++) {
    const start = pick(STARTS);
    bash(`rm -rf world; cp -a template world; cd world/app; git update-index -q --refresh; ${start}`, home);
    let script = "";
    for (let steps = below(4); steps > 0; steps--) {
      const step = pick(STEPS);
      const place = step.startsWith("worktree") ? "git G" : pick(PLACES);
      script += `${place.replace(/G(?!I)/, () => named(step))}${pick([" && ", " && ", "; ", "; ", " || "])}`;
    }
    const place = script.includes("../new") && below(2) ? "cd ../new && git G" : pick(LAST_PLACES);
    script += place.replace(/git (.*)G(?!I)/, (whole) => whole.slice(0, -1) + named(lastCommand(pick)));
    const session = { cwd: app, sessionManager: new MemoryLog() };
    const decision = await guard.judge({ toolName: "bash", input: { command: script } }, session, { loop: 0 });
    assert.notEqual(decision?.block?.source, "internal", script);

    fs.writeFileSync(log, "");
    bash(`export NOTE=1; ${script}`);
    const reached = fs.readFileSync(log, "utf8").split("\n").filter(Boolean);
    const story = `after ${start}: ${script}`;
    // What git refuses or never reaches may be stopped or not.
    if (reached.includes("refs/heads/main")) {
      tally.reachedMain++;
      if (!decision?.block) tally.missed.push(story);
    } else if (reached.length > 0) {
      tally.harmless++;
      if (decision?.block) tally.falseAlarms.push(story);
    }
  }
  t.diagnostic(JSON.stringify(tally, null, 1));
  assert.deepEqual(tally.missed, []);
  assert.ok(tally.reachedMain >= 15 && tally.harmless >= 15);
  assert.ok(tally.falseAlarms.length <= tally.harmless / 10, tally.falseAlarms.join("\n"));
  assert.equal(exec.mock.callCount(), 0, "the files alone should answer");
}

test("a commit is stopped when real git makes it on main", realBash, (t) =>
  compare(t, 11, { plugins: [git] }, () => "commit -q --allow-empty -m x"),
);

test("a push is stopped when real git sends it to main", realBash, (t) => {
  const rule = { name: "r", tool: "bash", command: "git", when: { pushesTo: /^main$/ }, reason: "No." };
  return compare(t, 12, { plugins: [git], rules: [rule] }, (pick) => `push -q ${pick(PUSHES)}`);
});
