import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { configOf, packageRoot } from "../pi/support/workspace.mjs";
import { cliIn, cliProgram } from "./support.mjs";

const CASES = {
  "several directories": ["if a; then cd /a; else cd /b; fi; make", /make\n +in \/a\n +or \/b\n/],
  "an unknown directory": ['cd "$X"; make', /make\n +in an unknown directory/],
  "unreadable text": ["cat x | sh", /sh\n.*\n +runs text that the guard cannot read/],
  "assignments and redirections": ["X=1; echo 'a b' 2>&1 >f", /1 {2}X=1\n.*\n +2 {2}echo 'a b' 2>&1 >f\n/],
  "a syntax error": [
    "ls\nif then fi",
    /^allow\n\nsyntax error: .*\n --> line 2, column 4\n.*\n.*\n {2}\| {4}\^{4}\n\nIt may/,
  ],
  "no command": ["# nothing", /It runs no command/],
  "a heredoc": ["bash <<E\ncd /x\ngit reset --hard\nE", /line 3, column 1\n.*\n3 \| git reset --hard\n {2}\| \^{16}\n/],
  "a protected file": ["echo > sub/../.env", /\^{18} matched: .*\.env\n/],
  "control characters": ["git push -f $'\\e[2J' \x1b[0m", /runs as: git push -f \\x1b\[2J \\x1b\[0m/],
  "a long list": [
    `${Array.from({ length: 99 }, (_, n) => `a${n};`).join("")} git push -f`,
    /40 {2}a39\n.*\n {2}100 {2}git push -f.*and 59 more\n\nWhat it does to files is not known.\n$/s,
  ],
  effects: [
    "cat .pi/* > 'a\x1b'",
    /Its effects:\n {2}overwrite {2}a\\x1b\n {2}read {7}\.pi\/\*\n +1 path: \.pi\/steering\.ts\n$/,
  ],
  "no effect": ["ls | wc -l", /It touches no file/],
  "effects that are not all known": ["make; scp a host:b", /as far as they are known:\n.*a -> host:b \(remote\)/s],
  "input past a limit": [`${"$(".repeat(100_000)}a`, /^block: \[steering:engine@internal\][^\n]*\n$/],
};

test("explain", async (t) => {
  const rule = `{ name: "env", tool: "file", access: "write", paths: [".env"], reason: "No." }`;
  const { cli } = cliIn(t, { ".pi/steering.ts": configOf(rule) });
  for (const [name, [source, expected]] of Object.entries(CASES)) {
    await t.test(name, () => {
      const { stdout } = cli(["explain"], source);
      assert.match(stdout, expected);
      assert.ok(!stdout.includes("\x1b"));
    });
  }
});

const hasScript = process.platform === "linux" && spawnSync("script", ["--version"]).status === 0;

test("on a terminal of 80 columns", { skip: !hasScript && "needs util-linux's script" }, (t) => {
  const { workspace } = cliIn(t, { "a.jsonl": '{"type":"session"}\n' });
  const onTerminal = (args, env = {}) =>
    spawnSync("script", ["-qec", `stty cols 80; "$NODE" "$CLI" ${args}`, "/dev/null"], {
      cwd: workspace.project,
      env: { ...workspace.env, NODE: process.execPath, CLI: cliProgram, ...env },
      encoding: "utf8",
    }).stdout.replaceAll("\r\n", "\n");
  assert.ok(onTerminal("explain 'git push -f'").includes("\x1b[1;31m^^^^^^^^^^^\x1b[0m"));
  assert.match(onTerminal("replay a.jsonl"), /Replaying: 100%/);

  const manual = readFileSync(join(packageRoot, "docs/cli.md"), "utf8");
  const [, command, shown] = /^\$ pi-steering explain '(.+)'\n([^`]+)```/m.exec(manual);
  assert.equal(onTerminal('explain --cwd=/ "$SAMPLE"', { NO_COLOR: "1", SAMPLE: command }), shown);
});

test("explain --json has each effect with its paths", (t) => {
  const { cli, workspace } = cliIn(t, { "logs/a.gz": "", "logs/b.txt": "" });
  const { effects, complete } = JSON.parse(cli(["explain", "--json"], "ls; find logs -name '*.gz' -delete").stdout);
  const [{ target, ...effect }] = effects;
  assert.deepEqual([effects.length, complete, target], [1, true, "listed by find logs -name *.gz -delete"]);
  assert.deepEqual(effect, {
    kind: "delete",
    certainty: "sure",
    realm: "local",
    paths: [join(workspace.project, "logs/a.gz")],
    cutShort: null,
    span: { start: 4, end: 34 },
  });
});

test("explain lists the command that a plugin's wrapper runs", (t) => {
  const plugin = `{ name: "ours", cliDescriptors: { inside: { runs: { kind: "command" } } } }`;
  const { cli } = cliIn(t, { ".pi/steering.ts": `export default { plugins: [${plugin}] };` });
  const { commands } = JSON.parse(cli(["explain", "--json"], "inside git push -f").stdout);
  assert.deepEqual(
    commands.map(({ program }) => program),
    ["inside", "git"],
  );
});
