// listFiles, held against git.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { homeVariables, moveHome, needsLinks } from "../system.mjs";
import { context, envWith, failure, onLinux, random, scratch, value } from "./support.mjs";

for (const name of Object.keys(process.env)) if (/^(GIT_|XDG_)/.test(name)) delete process.env[name];
Object.assign(process.env, { ...homeVariables(scratch()), GIT_CONFIG_NOSYSTEM: "1" });

const git = (cwd, ...args) => execFileSync("git", args, { cwd, encoding: "utf8", stdio: "pipe" });
const seenByGit = (cwd) => git(cwd, "ls-files", "-z", "--others", "--exclude-standard").split("\0").slice(0, -1).sort();

async function files(env, dir = ".", options = undefined) {
  const { entries } = value(await env.listFiles(dir, options, context));
  return entries.flatMap(({ path, kind }) => (kind === "directory" ? [] : path)).sort();
}

function repository(content) {
  const env = envWith(content);
  git(env.cwd, "init", "-q");
  return env;
}

const DIRS = ["src", "out", ".cache", "a b", "é"];
const FILES = ["x.log", "y.txt", "Y.TXT", "7", "{p,q}", "p", "#h", "!n", "tail ", "[z", "out.d"];
const PARTS = [
  ...DIRS,
  ...FILES,
  "*",
  "**",
  "*.log",
  "?.txt",
  "[xy].*",
  "[!x].*",
  "[[:digit:]]",
  "[[:punct:]]*",
  "[:alpha:]",
  "***",
  "o*",
  "\\#h",
  "\\!n",
  "tail\\ ",
];

for (let seed = 1; seed <= Number(process.env.ENV_TEST_SEEDS ?? 40); seed++) {
  test(`a random tree with random rules, seed ${seed}`, async () => {
    const { below, pick } = random(seed);
    const some = (most, make) => Array.from({ length: below(most + 1) }, make);
    const pattern = () =>
      pick(["", "", "!"]) +
      pick(["", "", "/"]) +
      [...some(1, () => pick(PARTS)), pick(PARTS)].join("/") +
      pick(["", "", "", "/", " ", "\r"]);
    const rules = () => `${some(5, pattern).join("\n")}\n`;
    const within = (name) => [...some(3, () => pick(DIRS)), name].join("/");
    const content = { ".gitignore": rules(), "src/": "" };
    for (let count = 0; count < 60; count++) content[within(pick(FILES))] = "";
    for (let count = 0; count < 4; count++) content[within(".gitignore")] = rules();
    const env = repository(content);
    await env.writeFile(".git/info/exclude", rules(), context);
    await env.writeFile("~/.config/git/ignore", rules(), context);
    assert.deepEqual(await files(env), seenByGit(env.cwd));
    if (seenByGit(join(env.cwd, "src")).length > 0) {
      assert.deepEqual(await files(env, "src"), seenByGit(join(env.cwd, "src")));
    }
    await env.remove("~/.config", { recursive: true }, context);
  });
}

test("a file of very many rules is obeyed, and its later rules still win", async () => {
  const filler = Array.from({ length: 30_000 }, (_, count) => `made${count}/*/x*y${count}?`);
  const env = repository({ ".gitignore": ["*.log", ...filler, "!kept.log"].join("\n"), "a.log": "", "kept.log": "" });
  assert.deepEqual(await files(env, ".", { timeoutMs: 600_000 }), [".gitignore", "kept.log"]);
});

test("core.excludesFile and core.ignoreCase are read, through includes and from the repository", async (t) => {
  const env = repository({ "a.one": "", "b.TWO": "", "c.three": "" });
  const home = scratch({
    ".gitconfig": "[include]\n  path = more\n",
    more: '[Core]\n  excludesFile = "~/my rules" ; why\n',
    "my rules": "*.one\n*.two\n",
    other: "*.three\n",
  });
  t.after(moveHome(home));
  for (const [setting, expected] of [
    ["ignoreCase = false", ["b.TWO", "c.three"]],
    ["ignoreCase", ["c.three"]],
    ["excludesFile = ~/other", ["a.one", "b.TWO"]],
  ]) {
    appendFileSync(join(env.cwd, ".git/config"), `[core]\n${setting}\n`);
    assert.deepEqual(seenByGit(env.cwd), expected);
    assert.deepEqual(await files(env), expected);
  }
});

test("a linked work tree uses the main one's exclude file", async () => {
  const env = repository();
  git(env.cwd, "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "--allow-empty", "-qm", "first");
  const linked = join(scratch(), "linked");
  git(env.cwd, "worktree", "add", "-q", linked);
  await env.writeFile(".git/info/exclude", "private\n", context);
  for (const name of ["private", "public"]) writeFileSync(join(linked, name), "");
  assert.deepEqual(await files(env, linked), ["public"]);
});

test(
  "a nested repository has its own rules, and .ignore files and linked .gitignore files have no effect",
  needsLinks,
  async () => {
    const env = repository({ ".gitignore": "*.log\n", ".ignore": "*\n", "a.log": "", "in/b.log": "", "sub/c": "" });
    git(join(env.cwd, "in"), "init", "-q");
    symlinkSync("../.ignore", join(env.cwd, "sub/.gitignore"));
    assert.deepEqual(await files(env), [".gitignore", ".ignore", "in/b.log", "sub/.gitignore", "sub/c"]);
  },
);

test(
  "special files and names that are not UTF-8 are left out, and a FIFO among git's files holds nothing up",
  onLinux,
  async () => {
    const env = envWith({ ".git/info/": "", plain: "" });
    execFileSync("mkfifo", [".gitignore", ".git/info/exclude", ".git/config"], { cwd: env.cwd });
    mkdirSync(Buffer.from(`${env.cwd}/\xff`, "latin1"));
    assert.deepEqual(value(await env.listFiles(".", undefined, context)).entries, [{ path: "plain", kind: "file" }]);
  },
);

test("the time limit truncates, bytes are counted in UTF-8, and an abort is noticed", async () => {
  const env = envWith({ é: "", ü: "" });
  assert.deepEqual(value(await env.listFiles(".", { timeoutMs: 0 }, context)), { entries: [], truncated: true });
  assert.deepEqual(await files(env, ".", { maxBytes: 7 }), ["é"]);
  assert.deepEqual(await files(env, ".", { maxBytes: 2 ** 40 }), ["é", "ü"]);
  const controller = new AbortController();
  const listing = env.listFiles(".", undefined, { abortSignal: controller.signal });
  controller.abort();
  assert.equal(failure(await listing).code, "aborted");
});
