// The example policy in real pi, with real git and a remote in the scratch folder. The other programs are stubs.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { piFor } from "./support/pi.mjs";
import { outcomeOf, packageRoot, Workspace } from "./support/workspace.mjs";

const example = join(packageRoot, "examples/team-policy");
const policy = readFileSync(join(example, "policy.ts"), "utf8");

function project(files) {
  const workspace = new Workspace({
    ".gitignore": ".env\nFAIL\n",
    ".env": "KEY=1\n",
    "src/app.ts": "1\n",
    "db/migrations/001.sql": "1\n",
    "infra/prod/main.tf": "",
    "../.kube/config": "current-context: eu-prod\ncontexts: [{ name: dev }, { name: eu-prod }]\n",
    "../.gitconfig": "[user]\nname = t\nemail = t@example.com\n",
    ...files,
  });
  const bin = join(workspace.root, "bin");
  rmSync(join(bin, "git"));
  for (const name of ["pnpm", "kubectl", "terraform"]) {
    writeFileSync(join(bin, name), readFileSync(join(bin, "npm"), "utf8").replace('"npm', `"${name}`), { mode: 0o755 });
  }
  const options = { cwd: workspace.project, env: workspace.env, encoding: "utf8" };
  const sh = (script) => execFileSync("sh", ["-c", script], { ...options, stdio: "pipe" });
  sh(`git init -q -b main; git add .; git commit -qm start; git init -q --bare ../remote.git
    git remote add origin ../remote.git; git push -qu origin main`);
  const cli = (...args) => spawnSync(process.execPath, [join(packageRoot, "dist/cli/main.js"), ...args], options);
  return { workspace, sh, cli };
}

test("the policy is short, has no function, and holds to its examples", (t) => {
  assert.ok(policy.trimEnd().split("\n").length <= 40);
  assert.doesNotMatch(policy, /=>|\bfunction\b/);
  const { workspace, cli } = project();
  t.after(() => workspace.remove());
  cpSync(example, workspace.path(".pi/steering"), { recursive: true });
  const names = [...policy.matchAll(/^ {4}\{ name: "([\w-]+)"/gm)].map(([, name]) => name);
  const { stdout, stderr, status } = cli("test", ...names);
  assert.deepEqual([stderr, status], ["", 0], stdout);
  assert.equal(stdout.match(/^ok /gm).length, 10);
});

test("the policy in real pi", async (t) => {
  const { workspace, sh, cli } = project({ ".pi/steering.ts": policy, "apps/web/.pi/steering.ts": "" });
  const pi = await piFor(t, { workspace }).start();
  const PUSH = "git push -qu origin HEAD";

  await t.test("a push to main is told of both rules that it breaks", async () => {
    const [{ text }] = await pi.prompt("touch ran; git push");
    assert.match(
      text,
      /^\[steering:no-push-to-main@user\] .*\nCommand: `git push`\nIt would push to the branch `main`/,
    );
    assert.match(text, /\nIt also breaks test-before-push.*\nNothing in this call was run\.$/);
    assert.equal(workspace.read("ran"), undefined);
  });

  await t.test("commits and pushes", async () => {
    const outcomes = await pi.outcomes(
      "git switch -qc topic && echo 2 > src/app.ts",
      "git commit -qam stuff",
      "git commit -qanm 'fix: two'",
      "git commit -qam \"$(cat <<'END'\nfix(app): two\n\nMore.\nEND\n)\"",
      PUSH,
    );
    assert.deepEqual(outcomes, ["ran", "conventional-commits", "no-skipped-hooks", "ran", "test-before-push"]);
    const [, piped] = await pi.prompt("pnpm test | tail -1", PUSH);
    assert.match(piped.text, /a pipe hides its exit status/);
    const after = await pi.outcomes("pnpm test", "git push origin HEAD:main", PUSH);
    assert.deepEqual(after, ["ran", "no-push-to-main", "ran"]);
    assert.equal(sh("git -C ../remote.git log --format=%s main..topic"), "fix(app): two\n");
  });

  await t.test("an edit makes the tests stale, whoever makes it, and the message names the file", async () => {
    const unreadable = `echo ${btoa("echo 3 > src/app.ts")} | base64 -d | sh`;
    const [, stale] = await pi.prompt(unreadable, PUSH);
    assert.equal(outcomeOf(stale), "test-before-push");
    assert.match(stale.text, /src\/app\.ts/);
    assert.deepEqual(await pi.outcomes("pnpm test", "git commit -qam 'fix: three'", PUSH), ["ran", "ran", "ran"]);
    workspace.write({ "src/mine.ts": "" });
    assert.match((await pi.prompt(PUSH))[0].text, /^\[steering:test-before-push.*src\/mine\.ts/s);
    assert.deepEqual(await pi.outcomes(`pnpm test && ${PUSH}`), ["ran"]);
  });

  await t.test("production, and npm", async () => {
    workspace.takeStubCalls();
    const outcomes = await pi.outcomes(
      "kubectl get pods",
      "kubectl --context dev get pods",
      "cd infra/prod && terraform plan",
      "TF_WORKSPACE=prod terraform plan",
      'cd infra/prod && cd "$(git rev-parse --show-toplevel)" && terraform plan',
      "npm ci",
    );
    assert.deepEqual(outcomes, ["no-prod-cluster", "ran", "no-prod-folder", "no-prod-workspace", "ran", "use-pnpm"]);
    assert.deepEqual(workspace.takeStubCalls(), ["kubectl --context dev get pods", "terraform plan"]);
  });

  await t.test("migrations and env files", async () => {
    const write = (path) => ({ tool: "write", input: { path, content: "2\n" } });
    const results = await pi.prompt(
      write("db/migrations/001.sql"),
      write("db/migrations/002.sql"),
      "echo 3 >> db/migrations/002.sql",
      { tool: "read", input: { path: ".env" } },
      "grep -r KEY .",
      "grep -r app src . --exclude='.env'",
    );
    assert.deepEqual(results.map(outcomeOf), ["keep-migrations", "ran", "ran", "no-env-files", "no-env-files", "ran"]);
    assert.match(results[4].text, /The search reaches `\.env`\. Exclude it: add `--exclude='\.env'`/);
  });

  await t.test("/steering names the config below, and log counts each block once", async () => {
    assert.match(await pi.slash("/steering"), /Not in force here.*apps\/web\/\.pi\/steering\.ts/s);
    const { outcomes, rules } = JSON.parse(cli("log", "--json", "--since", "1h").stdout);
    assert.equal(outcomes.blocked, (await pi.entries("steering-decision")).length);
    assert.deepEqual([rules[0].rule, rules[0].count], ["test-before-push", 4]);
  });
});
