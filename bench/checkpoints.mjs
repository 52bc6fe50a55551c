// What the guard adds to a call in pi, before and after together, against one `git status` in the same repository.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { median, micro, race, ratio, table } from "./support.mjs";

const SIZES = (process.env.TRACKED ?? "20000 200000").split(" ").map(Number);
const UNSAVED = Number(process.env.UNSAVED ?? 20);
const ROUNDS = 40;

const home = realpathSync(mkdtempSync(join(tmpdir(), "steering-bench-")));
Object.assign(process.env, { HOME: home, XDG_STATE_HOME: join(home, "state"), PI_CODING_AGENT_DIR: join(home, "pi") });
const { default: steering } = await import("../dist/pi-steering.js");
const { openStore } = await import("../dist/hosts/shared/store.js");

const gitIn = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=B", "-c", "user.email=b@example.com", "-c", "gc.auto=0", ...args], { cwd });

/** Twenty files to a folder. Twice as many are ignored as tracked. */
async function makeRepository(tracked) {
  const cwd = join(home, `project-${tracked}`);
  const fill = (top, files, text) => {
    for (let at = 0; at < files; at++) {
      const file = join(cwd, top, `${Math.floor(at / 1000)}/${Math.floor(at / 20) % 50}/${at % 20}.js`);
      if (at % 20 === 0) mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text(at));
    }
  };
  fill("src", tracked, (at) => `export default ${at % 100};\n`);
  fill("node_modules", tracked * 2, () => "");
  writeFileSync(join(cwd, ".gitignore"), "node_modules/\n");
  // Otherwise git and the guard would both have to read the newest files again.
  await sleep(1100);
  for (const step of ["init -q", "add -A", "commit -qm first"]) gitIn(cwd, ...step.split(" "));
  fill("notes", UNSAVED, (at) => `note ${at}\n`);
  return cwd;
}

/** The extension, behind as much of pi's API as it uses. */
function startGuard(cwd) {
  const handlers = new Map();
  steering({ on: (event, handler) => handlers.set(event, handler), exec() {}, appendEntry() {} });
  const entries = [];
  const ctx = { cwd, sessionManager: { getEntries: () => entries, getSessionId: () => cwd } };
  return (event, data) => handlers.get(event)(data, ctx);
}

async function timed(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) * 1000;
}

async function measure(tracked) {
  const cwd = await makeRepository(tracked);
  const emit = startGuard(cwd);
  const start = await timed(() => emit("session_start", { reason: "startup" }));
  let serial = 0;
  const added = async (toolName, input, act) => {
    const call = { toolCallId: `call-${serial++}`, toolName, input };
    const before = await timed(async () => assert.equal(await emit("tool_call", call), undefined));
    act();
    const result = { ...call, content: [], isError: false, structuredContent: { exit_code: 0 } };
    return before + (await timed(() => emit("tool_result", result)));
  };
  const change = () => writeFileSync(join(cwd, "src/0/0/0.js"), `export default "${serial}";\n`);
  const calls = {
    "A read-only command": () => added("bash", { command: "grep -n default src/0/0/0.js | head -5" }, () => {}),
    "The edit tool": () => added("edit", { path: "src/0/0/0.js", edits: [] }, change),
    "An unknown command that changes one file": () => added("bash", { command: "generate --all" }, change),
  };
  const first = await calls["The edit tool"]();
  const times = new Map([...Object.keys(calls), "git"].map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++) {
    times.get("git").push(await timed(() => gitIn(cwd, "status", "--porcelain")));
    for (const [name, call] of Object.entries(calls)) times.get(name).push(await call());
  }
  const { Ok: checkpoints } = JSON.parse(await openStore().checkpoints(cwd));
  assert.equal(checkpoints.length, 2 * ROUNDS + 1);

  const { openGuard } = await import("../dist/hosts/shared/guard.js");
  const { policyOf } = await import("../dist/config/resolve.js");
  const { policy } = policyOf({}, { includeDefaults: false });
  const scan = async () => {
    const guard = openGuard({ policy, host: {}, store: openStore, sessionId: "hook", tell: assert.fail });
    const call = { id: "call", parts: [{ toolName: "bash", input: { command: "generate" } }] };
    await guard.before(call, { cwd, sessionManager: { getEntries: () => [] } }, { loop: 0 });
  };
  const [scanned, beside] = await race([scan, () => gitIn(cwd, "status", "--porcelain")], 8);

  const status = median(times.get("git"));
  const row = (name, time, peer = status) => [name, micro(time), ratio(peer, time)];
  table(`${tracked} tracked, ${tracked * 2} ignored and ${UNSAVED} unsaved files: git status takes ${micro(status)}`, [
    ["", "Added", "Faster than git status"],
    ...Object.keys(calls).map((name) => row(name, median(times.get(name)))),
    row("The session's start, with loading the guard", start),
    row("A first call that waits for the first scan", first),
    row("A checkpoint with a scan, as in a hook", scanned, beside),
  ]);
  rmSync(cwd, { recursive: true });
}

try {
  for (const tracked of SIZES) await measure(tracked);
} finally {
  rmSync(home, { recursive: true, force: true });
}
