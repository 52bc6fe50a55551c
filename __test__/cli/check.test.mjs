import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync } from "node:fs";
import { test } from "node:test";
import { banning, configOf } from "../pi/support/workspace.mjs";
import { cliIn, cliProgram } from "./support.mjs";

const files = {
  "app/.pi/steering.ts": configOf(
    `${banning("deploy")},
     { name: "publish", tool: "bash", pattern: /^npm publish/, action: "ask", reason: "Public." },
     { name: "slow", tool: "bash", pattern: /^npm install/, action: "warn", noOverride: false, reason: "Slow." }`,
  ),
  "faulty/.pi/steering.ts": configOf(
    Object.entries({
      hangs: "new Promise(() => {})",
      leaks: "new Promise((done) => { Promise.reject(new Error('stray')); setImmediate(done, false); })",
      logs: "console.log('debugging') ?? false",
      throws: "{ throw new Error('bug'); }",
    }).map(
      ([name, body]) =>
        `{ name: "${name}", tool: "bash", command: "${name}", reason: "No.", when: { condition: () => ${body} }, examples: { block: ["${name}"] } }`,
    ),
  ),
  "broken/.pi/steering.ts": "export default {",
  "busy/.pi/steering.ts": "setInterval(() => {}, 1000);\nexport default {};",
};

const CASES = [
  [[], 0, /^Usage: pi-steering/],
  [["--version"], 0, /^\d+\.\d+\.\d+\n$/],
  [["chekc"], 1, /unknown subcommand "chekc"/],
  [["check", "--help"], 0, /^Usage: pi-steering check/],
  [["check", "git status"], 0, /^allow\n$/],
  [["check", "git push -f"], 1, /^block: \[steering:no-force-push@user\] .+\n$/],
  [["check", "./deploy"], 0, /^allow/],
  [["check", "--cwd", "app", "./deploy"], 1, /^block: \[steering:no-deploy@user\] No deploy here\.\n$/],
  [["check", "npm publish", "--cwd=app"], 1, /^ask: \[steering:publish@user\]/],
  [["check", "--cwd=app", "npm install"], 0, /^warn: \[steering:slow@user\]/],
  [["check", "--cwd=app", "npm install # steering-override: slow - new"], 0, /^allow\noverridden: slow: new\n$/],
  [["check", "echo > .pi/steering.ts"], 1, /^ask: \[steering:protect-steering-config/],
  [["check", "--cwd=busy", "ls"], 0, /^allow/],
  [["check"], 2, /no command was given/],
  [["check", "git", "push", "--force"], 2, /one pair of quotes/],
  [["check", "--jsno", "ls"], 2, /unknown flag "--jsno"/],
  [["check", "--toString", "ls"], 2, /unknown flag "--toString"/],
  [["check", "--json=no", "ls"], 2, /--json takes no argument/],
  [["test", "--jsno"], 2, /unknown flag "--jsno"/],
  [["check", "--cwd=app/.pi/steering.ts/x", "ls"], 2, /x is not a directory/],
  [["check", "--cwd=faulty", "hangs"], 2, /a promise that never settles/],
  [["check", "--cwd=faulty", "leaks"], 2, /left unhandled: stray/],
  [["check", "--cwd=faulty", "--json", "logs"], 0, /^\{/],
  [["test", "--cwd=faulty", "throws"], 1, /^FAIL.*a function threw on.*threw: bug/s],
  [["check", "ls", "--cwd"], 2, /--cwd requires an argument/],
  [["check", "--cwd=nowhere", "ls"], 2, /nowhere is not a directory/],
  [["explain", "--cwd=broken", "ls"], 2, /1 config issue:.*steering\.ts/s],
];

test("verdicts, usage errors and exit codes", async (t) => {
  const { cli, workspace } = cliIn(t, files);
  for (const [args, code, expected] of CASES) {
    await t.test(args.join(" ") || "no arguments", () => {
      const { status, stdout, stderr } = cli(args);
      assert.match(code === 2 || stdout === "" ? stderr : stdout, expected);
      assert.equal(status, code);
    });
  }
  assert.deepEqual(workspace.takeStubCalls(), []);
});

test("standard input, however it was saved", (t) => {
  const { cli } = cliIn(t);
  const script = "cd app\ngit push --force\n";
  const saved = [script, `\ufeff${script.replaceAll("\n", "\r\n")}`, Buffer.from(`\ufeff${script}`, "utf16le")];
  for (const input of saved) assert.match(cli(["check"], input).stdout, /no-force-push/);
  assert.equal(cli(["check", "-"], "ls").status, 0);
});

test("JSON", (t) => {
  const { cli, workspace } = cliIn(t);
  assert.deepEqual(JSON.parse(cli(["check", "--json", "ls"]).stdout), {
    verdict: "allow",
    warnings: [],
    overrides: [],
  });

  const source = "cd 日本 && sudo git push -f";
  const { status, stdout } = cli(["explain", "--json", source]);
  const { verdict, rule, reason, span, commands } = JSON.parse(stdout);
  assert.deepEqual([status, verdict, rule], [1, "block", "no-force-push"]);
  assert.match(reason, /^\[steering:no-force-push@user\]/);
  assert.equal(source.slice(span.start, span.end), "git push -f");
  const { cwd, wrappers } = commands.find(({ program }) => program === "git");
  assert.deepEqual({ cwd, wrappers }, { cwd: [workspace.path("日本").replaceAll("\\", "/")], wrappers: ["sudo"] });
});

test("a config that the user has refused to trust is not run", (t) => {
  const { cli, workspace } = cliIn(t, { ".pi/steering.ts": "throw new Error('ran')" });
  workspace.write({
    "../.pi/agent/steering-trust.json": JSON.stringify({ version: 1, projects: { [workspace.project]: false } }),
  });
  const { status, stderr } = cli(["check", "ls"]);
  assert.match(stderr, /not trusted/);
  assert.equal(status, 0);
});

test("readers that have left do not change the exit code", async (t) => {
  const { workspace } = cliIn(t, files);
  for (const [command, code] of [
    ["logs", 0],
    ["throws", 1],
    ["", 2],
  ]) {
    const options = { cwd: workspace.path("faulty"), env: workspace.env };
    const child = spawn(process.execPath, [cliProgram, "explain"], options);
    for (const stream of [child.stdout, child.stderr]) await once(stream.destroy(), "close");
    child.stdin.end(command);
    assert.equal((await once(child, "exit"))[0], code);
  }
});

test("output that cannot be written is an error, not a verdict", { skip: !existsSync("/dev/full") }, (t) => {
  const { workspace } = cliIn(t);
  const full = openSync("/dev/full", "w");
  t.after(() => closeSync(full));
  const options = { cwd: workspace.project, env: workspace.env, stdio: ["ignore", full, "pipe"], encoding: "utf8" };
  const { status, stderr } = spawnSync(process.execPath, [cliProgram, "check", "ls"], options);
  assert.match(stderr, /^pi-steering: cannot write the output: ENOSPC.*\n$/);
  assert.equal(status, 2);
});
