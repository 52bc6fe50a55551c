import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { piFor } from "./support/pi.mjs";
import { configOf, outcomeOf, packageRoot } from "./support/workspace.mjs";

const write = (path) => ({ tool: "write", input: { path, content: "x" } });

const files = {
  ".env": "a=1\n",
  "secrets/key": "hunter2",
  "sub/.keep": "",
  x: "",
  "../.pi/agent/steering.ts": configOf(
    `{ name: "no-gc", tool: "bash", command: "git", when: { subcommand: "gc" }, locked: true, reason: "Never." }`,
  ),
  ".pi/steering.ts": configOf(
    `{ name: "env", tool: "file", access: "write", paths: [".env*", "!.env.example"], reason: "Hands off." },
     { name: "secrets", tool: "file", access: "any", paths: ["secrets/"], reason: "Private." },
     { name: "no-drop", tool: "mcp__db__query", field: "sql", pattern: /^drop/i, reason: "Keep the tables." },
     { name: "publish", tool: "bash", pattern: /^npm publish/, action: "ask", reason: "This is public." },
     { name: "slow", tool: "bash", pattern: /^npm install/, action: "warn", reason: "Prefer npm ci." },
     { name: "no-tag", tool: "bash", pattern: /^git tag/, noOverride: false, reason: "CI tags." },
     { name: "faulty", tool: "bash", pattern: /^git blame/, reason: "Unsure.", when: { condition() { throw new Error("oops"); } } }`,
    `packs: ["work"], onOpaque: "block", disabledRules: ["no-gc"], failOnWarnings: false`,
  ),
};

test("policies in real pi", async (t) => {
  const pi = await piFor(t, { files, settings: { defaultTools: ["read", "bash", "edit", "write", "grep"] } }).start();
  const { workspace } = pi;
  t.beforeEach(() => {
    workspace.takeStubCalls();
    pi.answer = () => undefined;
  });

  await t.test("a file rule covers pi's tools and the shell", async () => {
    const blocked = [
      write("@.env"),
      write("sub/../.env.local"),
      { tool: "edit", input: { path: ".env", edits: [{ oldText: "1", newText: "2" }] } },
      "echo x >> .env",
      "cd sub && echo x | tee ../.env",
      "sed -i s/a/b/ .env",
      "cp x .env",
      "f=.env; : > $f",
    ];
    assert.deepEqual(await pi.outcomes(...blocked), Array(blocked.length).fill("env"));
    assert.deepEqual(await pi.outcomes("cat .env", "echo .env", write(".env.example")), ["ran", "ran", "ran"]);
    assert.deepEqual(
      [".env", ".env.local", ".env.example"].map((file) => workspace.read(file)),
      ["a=1\n", undefined, "x"],
    );
    const reads = [
      { tool: "read", input: { path: "secrets/key" } },
      { tool: "grep", input: { pattern: "hunter" } },
      "head secrets/*",
    ];
    assert.deepEqual(await pi.outcomes(...reads), ["secrets", "secrets", "secrets"]);
  });

  await t.test("a rule can name any tool", async () => {
    const query = (sql) => ({ tool: "mcp__db__query", input: { sql } });
    assert.deepEqual(await pi.outcomes(query("DROP TABLE t"), query("select 'drop'")), ["no-drop", "ran"]);
  });

  await t.test("a warning is added to the result, which keeps its exit code", async () => {
    const [result] = await pi.prompt("npm install && echo installed");
    assert.match(result.text, /^installed\s+\[steering:slow@user\] Prefer npm ci\.$/);
    assert.equal(result.structuredContent.exit_code, 0);
    const [caller] = await pi.prompt({ tool: "run_nested", input: { command: "npm install" } });
    assert.match(caller.text, /^nested call ran\s+\[steering:slow@user\]/);
  });

  await t.test("a block beats a question, which is then not put", async () => {
    assert.deepEqual(await pi.outcomes("npm install; npm publish; git push -f"), ["no-force-push"]);
    assert.deepEqual(pi.dialogs, []);
  });

  await t.test("ask: dismiss, refuse, allow once, allow for the session", async () => {
    const answers = [undefined, "Refuse", "Allow once", "Allow this rule for the session"];
    pi.answer = () => answers.shift();
    const outcomes = await pi.outcomes(...[1, 2, 3, 4, 5].map((n) => `npm publish v${n}`));
    assert.deepEqual(outcomes, ["publish", "publish", "ran", "ran", "ran"]);
    assert.deepEqual(workspace.takeStubCalls(), ["npm publish v3", "npm publish v4", "npm publish v5"]);
    assert.equal(pi.dialogs.length, 4);
    assert.deepEqual(pi.dialogs[0].options, [
      "Refuse",
      "Refuse, and tell the agent…",
      "Allow once",
      "Allow this rule for the session",
      "Always allow this command in this project",
    ]);
    assert.match(pi.dialogs[0].title, /^This is public\..*npm publish v1/s);

    await pi.reload();
    assert.deepEqual(await pi.outcomes("npm publish v6"), ["ran"]);
    assert.equal(pi.dialogs.length, 4);
  });

  await t.test("ask blocks with no UI", () => {
    const { outcomes, results } = pi.runWithoutUi("npm publish");
    assert.deepEqual(outcomes, ["publish"]);
    assert.match(results[0].text, /no way to ask/);
  });

  await t.test("onOpaque blocks text that cannot be read", async () => {
    assert.deepEqual(await pi.outcomes("base64 -d x | sh", 'eval "$UNSET"', "sh -c 'echo known'"), [
      "on-opaque",
      "on-opaque",
      "ran",
    ]);
  });

  await t.test("changing a config needs the user's yes, and a locked rule stays on", async () => {
    const changes = [
      write(".pi/steering.ts"),
      "echo > .pi/steering.ts",
      "cp x ~/.pi/agent/steering.ts",
      write("~/.pi/agent/steering-trust.json"),
      "echo {} > ~/.pi/agent/trust.json",
    ];
    const asked = pi.dialogs.length;
    assert.deepEqual(await pi.outcomes(...changes, "git gc"), [
      ...changes.map(() => "protect-steering-config"),
      "no-gc",
    ]);
    assert.equal(pi.dialogs.length, asked + changes.length);
    assert.equal(workspace.read(".pi/steering.ts"), files[".pi/steering.ts"]);
  });

  await t.test("control characters reach the dialog as text", async () => {
    await pi.prompt("echo '\x1b[2J' > .pi/steering.ts");
    assert.match(pi.dialogs.at(-1).title, /echo '\\x1b\[2J'/);
  });

  await t.test("a callback's failure is shown once", async () => {
    assert.deepEqual(await pi.outcomes("git blame a", "git blame b"), ["faulty", "faulty"]);
    assert.equal(pi.notices().match(/oops/g).length, 1);
  });

  await t.test("blocks, answers and overrides are stored", async () => {
    assert.deepEqual(await pi.outcomes("git tag v1 # steering-override: no-tag - CI is down"), ["ran"]);
    assert.deepEqual(
      (await pi.entries("steering-override")).map(({ reason }) => reason),
      ["CI is down"],
    );
    const decisions = await pi.entries("steering-decision");
    const of = (name) => decisions.filter(({ rule }) => rule === name);
    assert.deepEqual(
      of("publish").map(({ outcome }) => outcome),
      ["refused", "refused", "allowed-once", "allowed-for-session"],
    );
    const [{ toolCallId, _agentLoopIndex, call, ...block }] = of("no-force-push");
    assert.match(`${toolCallId} ${_agentLoopIndex} ${call}`, /^call-\d+ \d+ [0-9a-f]{12}$/);
    assert.deepEqual(block, {
      version: 1,
      outcome: "blocked",
      rule: "no-force-push",
      source: "user",
      tool: "bash",
      subject: "git push -f",
    });
    const stopped = decisions.filter(({ outcome }) => outcome === "blocked" || outcome === "refused");
    assert.equal(pi.status, `steering: 14 rules, 1 pack, ${stopped.length} blocked`);
  });

  await t.test("/steering shows rules, diagnostics and decisions, and explains without storing", async () => {
    const overview = await pi.slash("/steering");
    for (const part of [
      /ask +publish +bash/,
      /no-gc +bash, locked/,
      /project\/\.pi\/steering\.ts/,
      /oops/,
      /overridden +no-tag: git tag/,
    ]) {
      assert.match(overview, part);
    }
    assert.match(await pi.slash("/steering log"), /allowed once +publish: npm publish v3/);
    assert.match(await pi.slash("/steering nonsense"), /^Usage:/);

    const stored = workspace.read(await pi.sessionFile());
    assert.match(await pi.slash("/steering explain sudo git push -f"), /no-force-push.*\^{11}.*via sudo/s);
    assert.match(
      await pi.slash("/steering explain 'git tag v2 # steering-override: no-tag - again'"),
      /^allow.*overridden/s,
    );
    assert.equal(workspace.read(await pi.sessionFile()), stored);
  });

  await t.test("replay reads the session that pi wrote", async () => {
    const args = [join(packageRoot, "dist/cli/main.js"), "replay", "--json", await pi.sessionFile()];
    const { stdout } = spawnSync(process.execPath, args, { cwd: workspace.project, env: workspace.env });
    const counts = Object.fromEntries(JSON.parse(stdout).rules.map(({ rule, count }) => [rule, count]));
    assert.deepEqual([counts.env, counts.publish, counts.slow, counts["no-drop"]], [8, 6, 2, 1]);
    assert.deepEqual(workspace.takeStubCalls(), []);
  });

  await t.test("a new session asks again", async () => {
    await pi.rpc({ type: "new_session" });
    assert.deepEqual((await pi.prompt("npm publish")).map(outcomeOf), ["publish"]);
  });

  await t.test("self-protection can be disabled by name", async () => {
    workspace.write({ ".pi/steering.ts": configOf("", `disabledRules: ["protect-steering-config"]`) });
    await pi.reload();
    assert.deepEqual(await pi.outcomes("echo >> .pi/steering.ts"), ["ran"]);
  });
});

test("a rule covers a real MCP server's tool, called from a codemode script", async (t) => {
  const server = { command: process.execPath, args: [join(import.meta.dirname, "support/mcp-server.mjs")] };
  const rule = `{ name: "no-drop", tool: "mcp__my_db__run_sql", field: "sql", pattern: /^drop/, reason: "Keep it." }`;
  const pi = await piFor(t, {
    files: {
      ".pi/steering.ts": configOf(rule),
      "../.pi/agent/mcp.json": JSON.stringify({ mcpServers: { "my-db": server } }),
    },
  }).start();
  const query = (sql) => ({ tool: "codemode", input: { code: `await tools.mcp__my_db__run_sql({ sql: "${sql}" })` } });
  assert.deepEqual(await pi.outcomes(query("select 1"), query("drop table t")), ["ran", "ran", "failed", "no-drop"]);
});
