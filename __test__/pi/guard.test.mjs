import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, rmSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { piFor } from "./support/pi.mjs";
import { banning, COUNTING_WALKS, configOf, outcomeOf, packageRoot } from "./support/workspace.mjs";

test("default rules and a user's rule block in real pi, started in a subfolder", async (t) => {
  const inProd = `{ name: "not-in-prod", tool: "bash", command: "npm", when: { cwd: /prod$/ }, reason: "Not there." }`;
  const pi = await piFor(t, {
    files: { ".pi/steering/index.ts": configOf([banning("deploy"), inProd]), "sub/prod/.keep": "" },
    cwd: "sub",
    settings: { shellCommandPrefix: "cd prod; FORCE=--force" },
  }).start();

  const results = await pi.prompt(
    "git push --force",
    "timeout 9 git reset HEAD~1 --hard",
    "git deploy",
    "echo 'git push -f'",
  );
  assert.deepEqual(results.map(outcomeOf), ["no-force-push", "no-hard-reset", "no-deploy", "ran"]);
  assert.equal(
    results[2].text,
    "[steering:no-deploy@user] No deploy here.\nCommand: `git deploy`\nNothing in this call was run.",
  );
  assert.equal(results[3].text.trim(), "git push -f");
  assert.deepEqual(pi.workspace.takeStubCalls(), []);

  await t.test("shellCommandPrefix sets the directory and variables", async () => {
    assert.deepEqual(await pi.outcomes("npm ci", "git push $FORCE", "cd .. && npm ci"), [
      "not-in-prod",
      "no-force-push",
      "ran",
    ]);
    assert.deepEqual(pi.workspace.takeStubCalls(), ["npm ci"]);
  });

  await t.test("a call that a tool makes is judged too", async () => {
    const [outer, inner] = await pi.prompt({ tool: "run_nested", input: { command: "git push -f" } });
    assert.equal(outer.text, "nested call failed");
    assert.equal(outcomeOf(inner), "no-force-push");
  });
});

test("a config that is broken on reload leaves the last good rules in force", async (t) => {
  const pi = await piFor(t, { files: { ".pi/steering.ts": configOf(banning("alpha")) } }).start();
  pi.workspace.write({ ".pi/steering.ts": "export default {" });
  assert.match(await pi.reload(), /last good rules stay in force.*1 config issue:.*steering\.ts/s);
  await pi.reload();
  assert.deepEqual(await pi.outcomes("git alpha", "git push -f", "git beta"), ["no-alpha", "no-force-push", "ran"]);
  assert.match(pi.status, /config broken/);
  assert.match(await pi.slash("/steering"), /These are the last good rules/);
  assert.deepEqual(pi.dialogs, []);

  pi.workspace.write({ ".pi/steering.ts": configOf(banning("beta")) });
  await pi.reload();
  assert.deepEqual(await pi.outcomes("git alpha", "git beta"), ["ran", "no-beta"]);
  assert.doesNotMatch(pi.status, /broken/);
});

test("a config that is broken at start", async (t) => {
  const pi = piFor(t, {
    files: { ".pi/steering.ts": "throw new Error('half written')", "notes.txt": "hello", ".env": "A=1" },
  });
  const read = { tool: "read", input: { path: "notes.txt" } };

  await t.test("blocks with the diagnostic when there is no UI", () => {
    const { outcomes, results, stderr } = pi.runWithoutUi("git status", read, {
      tool: "read",
      input: { path: ".env" },
    });
    assert.deepEqual(outcomes, ["config", "ran", "no-secret-file-exposure"]);
    assert.match(results[0].text, /steering\.ts.*half written/);
    assert.match(stderr, /half written/);
  });

  await t.test("blocks when the user will not go on", async () => {
    pi.answer = () => false;
    await pi.start();
    assert.deepEqual(await pi.outcomes("git status", "git log", read), ["config", "config", "ran"]);
    assert.equal(pi.dialogs.length, 1);
    assert.match(pi.dialogs[0].message, /half written/);
    assert.deepEqual(pi.workspace.takeStubCalls(), []);
  });

  await t.test("enforces what did load when the user goes on, and does not ask again", async () => {
    pi.answer = () => true;
    await pi.reload();
    assert.deepEqual(await pi.outcomes("git status", "git push -f"), ["ran", "no-force-push"]);
    await pi.reload();
    assert.deepEqual(await pi.outcomes("git status"), ["ran"]);
    assert.equal(pi.dialogs.length, 2);
  });
});

test("a damaged installation blocks calls, and says how to mend it", async (t) => {
  const pi = piFor(t, { extensions: ["../copy"] });
  const copy = pi.workspace.path("../copy");
  const binary = readdirSync(packageRoot).find((name) => name.includes(`${process.platform}-${process.arch}`));
  for (const part of ["package.json", "dist", binary])
    cpSync(join(packageRoot, part), join(copy, part), { recursive: true });
  symlinkSync(join(packageRoot, "node_modules"), join(copy, "node_modules"));

  truncateSync(join(copy, binary), 20_000);
  const { outcomes, results } = pi.runWithoutUi("git status");
  assert.deepEqual(outcomes, ["engine"]);
  assert.match(results[0].text, /cannot load its native addon.*npm run build/s);

  rmSync(join(copy, "node_modules"));
  assert.deepEqual(pi.runWithoutUi("git status").outcomes, ["engine"], "with its dependencies gone");

  rmSync(join(copy, "dist/hosts/pi/session.js"));
  await pi.start();
  assert.deepEqual(await pi.outcomes("git status"), ["engine"], "with one of its modules gone");
  assert.equal(pi.status, "steering: blocking, engine broken");
  assert.match(await pi.slash("/steering"), /cannot start/);
  assert.deepEqual(pi.workspace.takeStubCalls(), []);
});

test("stopping the run frees pi from a question, and from a callback that never returns", async (t) => {
  const stuck = `(_, ctx = _) => { ctx.appendEntry("stuck"); return new Promise(() => {}); }`;
  const config = configOf(
    `{ name: "slow", tool: "bash", pattern: /^git bisect/, reason: "No.", when: { condition: ${stuck} } },
     { name: "publish", tool: "bash", pattern: /^npm publish/, action: "ask", reason: "Public." }`,
    `observers: [{ name: "logs", watch: { inputMatches: { command: /^git log/ } }, onResult: ${stuck} }]`,
  );
  const pi = await piFor(t, { files: { ".pi/steering.ts": config } }).start();
  pi.answer = () => new Promise(() => {});
  const stopped = async (command) => {
    const waiting = pi.waitFor(({ entry, method }) => entry?.customType === "stuck" || method === "select");
    const outcomes = pi.outcomes(command);
    await waiting;
    await pi.rpc({ type: "abort" });
    assert.equal((await outcomes).length, 1);
    return pi.workspace.takeStubCalls();
  };
  assert.deepEqual(await stopped("git bisect"), []);
  assert.deepEqual(await stopped("git log"), ["git log"]);
  assert.deepEqual(await stopped("npm publish"), []);
  assert.equal((await pi.entries("steering-decision")).at(-1).outcome, "refused");
  assert.deepEqual(await pi.outcomes("git status"), ["ran"]);
});

test("the git plugin reads the branch from the repository, and starts no git for it", async (t) => {
  const config = `import git from "pi-steering-native/plugins/git";\n${configOf("", `plugins: [git], disabledRules: ["no-main-commit-github"]`)}`;
  const pi = piFor(t, { files: { ".pi/steering.ts": config } });
  execFileSync("git", ["init", "--quiet", "--initial-branch=main"], { cwd: pi.workspace.project });
  await pi.start();
  assert.deepEqual(await pi.outcomes("git commit -m a"), ["no-main-commit"]);
  pi.workspace.write({ ".git/HEAD": "ref: refs/heads/topic\n" });
  assert.deepEqual(await pi.outcomes("git commit -m b"), ["ran"]);
  assert.deepEqual(pi.workspace.takeStubCalls(), ["git commit -m b"]);
});

test("a call is walked once, for its verdict, its checkpoint and its observers together", async (t) => {
  const pi = await piFor(t, { files: { ".pi/steering.ts": COUNTING_WALKS } }).start();
  assert.deepEqual(await pi.outcomes("touch a", "touch b"), ["ran", "ran"]);
  assert.equal(pi.workspace.read("walks"), "ab");
});
