// Plays an agent in a scratch project, with a scratch home, and lets the guard answer as it does in pi.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadPolicy } from "../dist/config/session-policy.js";
import { openGuard } from "../dist/hosts/shared/guard.js";
import { localExec } from "../dist/hosts/shared/local-exec.js";
import { MemoryLog } from "../dist/hosts/shared/memory-log.js";
import { lastingStore } from "../dist/hosts/shared/store.js";
import { root } from "./lib/run.mjs";

const home = realpathSync(mkdtempSync(join(tmpdir(), "steering-tour-")));
const cwd = join(home, "app");
for (const name of Object.keys(process.env).filter((name) => /^(XDG_|GIT_|PI_)/.test(name))) delete process.env[name];
Object.assign(process.env, { HOME: home, USERPROFILE: home });

/** @param {string} program @param {string[]} args */
const run = (program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8" });

function makeProject() {
  mkdirSync(cwd);
  writeFileSync(join(cwd, "app.js"), "start();\n");
  run("git", "init", "--quiet");
  run("git", "add", ".");
  run("git", "-c", "user.name=You", "-c", "user.email=you@example.invalid", "commit", "--quiet", "-m", "Start");
  writeFileSync(join(cwd, "app.js"), "start(); // an afternoon's work\n");
  writeFileSync(join(cwd, "notes.md"), "Ideas that are written down nowhere else.\n");
}

/** @param {ReturnType<typeof openGuard>} guard @param {string} command */
async function asAgent(guard, command) {
  const call = { id: command, parts: [{ toolName: "bash", input: { command } }] };
  const session = { cwd, sessionManager: new MemoryLog() };
  console.log(`\nagent$ ${command}`);
  const { block } = await guard.before(call, session, { loop: 0 });
  if (block) return console.log(block.report);
  run("sh", "-c", command);
  for (const notice of await guard.after(call, {}, session, { loop: 0 })) console.log(notice);
}

try {
  makeProject();
  console.log("In a scratch project, you have edited app.js and written notes.md. Neither is committed.");
  const { policy } = await loadPolicy(cwd);
  const host = { exec: localExec, appendEntry() {} };
  const guard = openGuard({ policy, host, store: lastingStore(), sessionId: "tour", tell: console.log });
  await asAgent(guard, "git checkout . && git clean -fd");
  await asAgent(guard, `echo ${btoa("rm notes.md")} | base64 -d | sh`);
  console.log(`\nyou$ pi-steering undo\n${run(process.execPath, join(root, "dist/cli/main.js"), "undo").trimEnd()}`);
  console.log(`\nyou$ cat notes.md\n${readFileSync(join(cwd, "notes.md"), "utf8")}`);
  console.log("Judge a command of your own, without running it: npm start -- explain 'git push -f'");
} finally {
  rmSync(home, { recursive: true, force: true });
}
