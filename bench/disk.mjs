// How long a verdict holds the event loop in a large repository, beside one `git status` there.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadHarness, mockExtensionContext } from "pi-steering-native/testing";
import { selfProtection } from "./self-protection.mjs";
import { bash, median, race, table } from "./support.mjs";

const COMMANDS = [
  "rm -rf node_modules",
  "rm -rf node_modules/*/*/*",
  "find . -name '*.tmp' -delete",
  "grep -rl old src | xargs sed -i s/old/new/",
  "git clean -fdx",
  "git checkout .",
  "rsync -a --delete src/ node_modules/",
];

const cwd = realpathSync(mkdtempSync(join(tmpdir(), "steering-bench-")));
const git = (...args) => execFileSync("git", ["-c", "user.name=b", "-c", "user.email=b@b", ...args], { cwd });

function fill(top, files) {
  for (let at = 0; at < files; at++) {
    const folder = join(cwd, top, `p${Math.floor(at / 200)}`, `d${Math.floor(at / 20) % 10}`);
    if (at % 20 === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `f${at % 20}.js`), "x\n");
  }
}

/** In milliseconds: the whole verdict, and the longest time between two turns of the event loop. */
async function timed(judge) {
  const start = performance.now();
  let [last, longest, isDone] = [start, 0, false];
  judge().finally(() => {
    isDone = true;
  });
  do {
    await new Promise((resolve) => setTimeout(resolve, 1));
    [longest, last] = [Math.max(longest, performance.now() - last), performance.now()];
  } while (!isDone);
  return [last - start, longest];
}

try {
  fill("src", 20_000);
  fill("node_modules", 80_000);
  writeFileSync(join(cwd, ".gitignore"), "node_modules\n");
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    ["commit", "-qm", "start"],
  ])
    git(...args);
  const status = (await race([() => git("status", "--porcelain")], 9))[0] / 1000;
  const rules = [
    { name: "env", tool: "file", access: "write", paths: [".env*"], reason: "No." },
    ...(await selfProtection(cwd)),
  ];
  const { evaluate } = loadHarness({ config: { rules, packs: ["work"] }, includeDefaults: true });
  const rows = [["command", "verdict", "loop held", "of git status"]];
  for (const command of COMMANDS) {
    const runs = [];
    for (let run = 0; run < 5; run++)
      runs.push(await timed(() => evaluate(bash(command), mockExtensionContext(cwd), 0)));
    const held = Math.max(...runs.map(([, longest]) => longest));
    const whole = median(runs.map(([time]) => time));
    rows.push([command, `${whole.toFixed(0)} ms`, `${held.toFixed(1)} ms`, `${(held / status).toFixed(2)}×`]);
  }
  table(`A verdict on 100,000 files, where git status takes ${status.toFixed(0)} ms`, rows);
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
