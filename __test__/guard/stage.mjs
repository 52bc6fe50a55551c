// Stages a scratch home with a git project in it, and judges commands there as `pi-steering check` does.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { loadPolicy } from "../../dist/config/session-policy.js";
import { localExec } from "../../dist/hosts/shared/local-exec.js";
import { MemoryLog } from "../../dist/hosts/shared/memory-log.js";
import { Guard } from "../../dist/runtime/guard.js";
import { ALLOWED, actionOf, findingsOf } from "../../dist/runtime/verdict.js";
import { homeVariables } from "../system.mjs";

const BASE = JSON.parse(fs.readFileSync(new URL("../fixtures/stage.json", import.meta.url), "utf8"));
const ALL_PACKS = 'export default { packs: "all" };';

function write(root, files) {
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), content, { mode: content.startsWith("#!") ? 0o755 : 0o644 });
  }
}

/** Leaves this process with only the variables of a user whose home is `home`. */
function moveInto(home) {
  for (const name of Object.keys(process.env))
    if (!/^(PATH|TMPDIR|TE?MP|SystemRoot)$/i.test(name)) delete process.env[name];
  Object.assign(process.env, { ...homeVariables(home), USER: "dev", GIT_CONFIG_NOSYSTEM: "1" });
}

/**
 * A scene has files, each as `{ path: content }`: `home`, and in the project `committed`, `modified` and `untracked`.
 * Its `config` is the text of `.pi/steering.ts`, or null for none. `judge` gives `{ verdict, findings }`, and runs nothing.
 */
export async function stage(t, { home: inHome, committed, modified, untracked, config = ALL_PACKS } = {}) {
  const root = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), "staged-")));
  t.after(() => fs.rmSync(root, { recursive: true }));
  const home = join(root, "dev");
  const cwd = join(home, "projects/app");
  moveInto(home);
  write(home, { ...BASE.home, ...inHome });
  write(cwd, { ...BASE.committed, ...committed, ...(config && { ".pi/steering.ts": config }) });
  const commit = "git -c user.name=dev -c user.email=dev@example.com commit -qm start";
  execFileSync("sh", ["-c", `git init -q -b main && git add -Af && ${commit}`], { cwd });
  write(cwd, { ...BASE.untracked, ...modified, ...untracked });
  const { policy, problem } = await loadPolicy(cwd);
  if (problem !== undefined) throw new Error(problem);
  const judge = async (command) => {
    moveInto(home);
    const session = { cwd, sessionManager: new MemoryLog() };
    const guard = new Guard({ policy, host: { exec: localExec, appendEntry() {} } });
    const verdict = (await guard.judge({ toolName: "bash", input: { command } }, session, { loop: 0 })) ?? ALLOWED;
    return { verdict: actionOf(verdict), findings: findingsOf(verdict) };
  };
  return { home, cwd, judge };
}
