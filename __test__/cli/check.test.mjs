import assert from "node:assert/strict";
import { test } from "node:test";
import { banning, configOf } from "../pi/support/workspace.mjs";
import { cliIn } from "./support.mjs";

const files = {
  "app/.pi/steering.ts": configOf(
    `${banning("deploy")},
     { name: "publish", tool: "bash", pattern: /^npm publish/, action: "ask", reason: "Public." },
     { name: "slow", tool: "bash", pattern: /^npm install/, action: "warn", noOverride: false, reason: "Slow." }`,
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
  [["check", "--jsno", "ls"], 2, /unknown option --jsno/],
  [["check", "ls", "--cwd"], 2, /--cwd needs a directory/],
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
  assert.deepEqual({ cwd, wrappers }, { cwd: [workspace.path("日本")], wrappers: ["sudo"] });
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
