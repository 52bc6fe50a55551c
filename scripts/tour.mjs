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

const home = realpathSync.native(mkdtempSync(join(tmpdir(), "steering-tour-")));
const cwd = join(home, "app");
for (const name of Object.keys(process.env).filter((name) => /^(XDG_|GIT_|PI_)/.test(name))) delete process.env[name];
Object.assign(process.env, { HOME: home, USERPROFILE: home, GIT_PAGER: "cat" });

/** @param {string} program @param {string[]} args */
const run = (program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8" });

function makeProject() {
  mkdirSync(cwd);
  writeFileSync(join(cwd, "app.js"), "start();\n");
  run("git", "init", "--quiet", "--initial-branch=main");
  run("git", "config", "user.name", "You");
  run("git", "config", "user.email", "you@example.invalid");
  run("git", "add", ".");
  run("git", "commit", "--quiet", "-m", "Start");
  writeFileSync(join(cwd, "notes.md"), "Ideas that are written down nowhere else.\n");
}

const session = { cwd, sessionManager: new MemoryLog() };

/** @param {ReturnType<typeof openGuard>} guard @param {string} prompt @param {string[]} commands */
async function ask(guard, prompt, commands) {
  console.log(`\nyou> ${prompt}`);
  await guard.prompt(prompt, undefined, session);
  for (const command of commands) {
    const call = { id: command, parts: [{ toolName: "bash", input: { command } }] };
    console.log(`agent$ ${command}`);
    const { block } = await guard.before(call, session, { loop: 0 });
    if (block) {
      console.log(block.report);
      continue;
    }
    run("sh", "-c", command);
    for (const notice of await guard.after(call, {}, session, { loop: 0 })) console.log(notice);
  }
}

/** @param {string[]} args */
function steering(...args) {
  console.log(`\nyou$ pi-steering ${args.join(" ")}`);
  execFileSync(process.execPath, [join(root, "dist/cli/main.js"), ...args], { cwd, stdio: "inherit" });
}

try {
  makeProject();
  console.log("In a scratch project, you have written notes.md, and have not committed it.");
  const { policy } = await loadPolicy(cwd);
  const host = { exec: localExec, appendEntry() {} };
  const guard = openGuard({ policy, host, store: lastingStore(), sessionId: "pi:tour", tell: console.log });
  await ask(guard, "Add a cart", ["echo 'cart();' > cart.js", "git add cart.js && git commit -qm Cart"]);
  await ask(guard, "Tidy up", ["git clean -fd", "mv app.js main.js", `echo ${btoa("rm notes.md")} | base64 -d | sh`]);
  steering("review");
  steering("rewind", "2");
  console.log(`\nyou$ cat notes.md\n${readFileSync(join(cwd, "notes.md"), "utf8")}`);
  console.log("Judge a command of your own, without running it: npm start -- explain 'git push -f'");
} finally {
  rmSync(home, { recursive: true, force: true });
}
