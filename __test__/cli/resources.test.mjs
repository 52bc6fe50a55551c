// What the guard holds on to: memory over many sessions, and programs after an abort.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { policyOf } from "../../dist/config/resolve.js";
import { localExec } from "../../dist/hosts/shared/local-exec.js";
import { MemoryLog } from "../../dist/hosts/shared/memory-log.js";
import { Guard } from "../../dist/runtime/guard.js";
import { cliIn } from "./support.mjs";

const RULES = `
process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS));
export default { rules: Array.from({ length: 100 }, (_, n) => ({
  name: "secret-" + n, tool: "bash", field: "command", reason: "No.",
  pattern: new RegExp("\\\\bsecret_" + n + "\\\\w{0,40}=\\\\S{8,200}", "i"),
})) };`;

test("memory does not grow with the number of sessions, in one folder or in many", (t) => {
  const { cli, workspace } = cliIn(t, { ".pi/steering.ts": RULES });
  const peakMegabytes = (sessions) => {
    const files = Array.from({ length: sessions }, (_, n) => {
      const call = { type: "toolCall", id: `${n}`, name: "bash", arguments: { command: "echo secret_7=12345678" } };
      const entries = [
        { type: "session", cwd: n % 2 ? workspace.project : `/elsewhere/${n}` },
        { type: "message", message: { role: "assistant", content: [call] } },
      ];
      return [`sessions-${sessions}/${n}.jsonl`, entries.map((entry) => JSON.stringify(entry)).join("\n")];
    });
    workspace.write(Object.fromEntries(files));
    const { status, stderr } = cli(["replay", `sessions-${sessions}`]);
    assert.equal(status, 0, stderr);
    return Number(/peak (\d+)/.exec(stderr)[1]) / 1024;
  };
  const [few, many] = [2, 300].map(peakMegabytes);
  assert.ok(many < few + 150, `${few} MB for 2 sessions, and ${many} MB for 300`);
});

test("an abort ends what a rule's ctx.exec has started", { skip: process.platform !== "linux" }, async (t) => {
  const { workspace } = cliIn(t);
  const condition = (ctx) => ctx.exec("sh", ["-c", "sleep 600 & echo $! > pid.tmp; mv pid.tmp pid; wait"]);
  const rule = { name: "r", tool: "bash", field: "command", pattern: "ls", when: { condition }, reason: "No." };
  const guard = new Guard({
    ...policyOf({ rules: [rule] }, { includeDefaults: false }),
    host: { exec: localExec, appendEntry() {} },
  });
  const controller = new AbortController();
  const checking = guard.judge(
    { toolName: "bash", input: { command: "ls" } },
    { cwd: workspace.project, sessionManager: new MemoryLog() },
    { loop: 0, signal: controller.signal },
  );
  while (!existsSync(workspace.path("pid"))) await sleep(10);
  const pid = Number(workspace.read("pid"));
  controller.abort();
  await checking;
  const isAlive = () => {
    try {
      return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
    } catch {
      return false;
    }
  };
  for (let tries = 0; tries < 3000 && isAlive(); tries++) await sleep(10);
  t.after(() => isAlive() && process.kill(pid));
  assert.ok(!isAlive());
});
