// How commands end, and what becomes of their children.

import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { context, envWith, failure, inProcess, isAlive, onLinux, run, scratch, until, value } from "./support.mjs";

const SLEEPER = "sh -c 'echo $$; exec sleep 600'";

for (const [name, script, options] of [
  ["a background child", `${SLEEPER} & wait`, {}],
  ["a child in another group", `set -m; ${SLEEPER} & wait`, {}],
  ["a child of timeout", `timeout 600 ${SLEEPER}; true`, onLinux],
  ["a child of setsid", "setsid sh -c 'echo $$; exec sleep 600 >/dev/null 2>&1' & wait", onLinux],
  ["an orphan in another group", "(set -m; sleep 600 >/dev/null 2>&1 & echo $! > pid); cat pid; sleep 600", {}],
  ["an orphan in another session", `(setsid ${SLEEPER} &); sleep 600`, onLinux],
]) {
  test(`an abort kills ${name}`, options, async () => {
    const controller = new AbortController();
    let pid;
    const onOutput = (text) => {
      pid ??= text;
      controller.abort();
    };
    assert.equal(
      failure(await envWith().exec(script, { onOutput }, { abortSignal: controller.signal })).code,
      "aborted",
    );
    await until(() => !isAlive(pid));
  });
}

test("a timeout kills the tree, keeps the output, and spares other commands", onLinux, async () => {
  const env = envWith();
  const other = env.exec("until [ -e go ]; do sleep 0.05; done", undefined, context);
  let result;
  // On a busy machine a short timeout can come before the child has spoken.
  for (let timeout = 0.25; !result?.stdout; timeout *= 2) {
    result = await run(env, `setsid ${SLEEPER} & wait`, { timeout, spill: { afterBytes: 0, afterLines: 0 } });
    assert.deepEqual([failure(result).code, result.error.message], ["timeout", `timeout:${timeout}`]);
  }
  assert.equal(readFileSync(result.error.spillPath, "utf8"), result.stdout);
  await until(() => !isAlive(result.stdout));
  await env.writeFile("go", "", context);
  assert.equal(value(await other).exitCode, 0);
});

test("many commands that share a signal add one listener, and all their trees are killed", onLinux, async () => {
  const [env, controller, pids] = [envWith(), new AbortController(), []];
  const shared = { abortSignal: controller.signal };
  const spared = env.exec("until [ -e go ]; do sleep 0.05; done", undefined, context);
  const options = { onOutput: (text) => pids.push(text) };
  const calls = Array.from({ length: 30 }, () => env.exec(`(setsid ${SLEEPER} &); sleep 600`, options, shared));
  await Promise.all(calls.map(() => env.listDir(".", shared)));
  await until(() => pids.length === calls.length);
  const listeners = () => getEventListeners(controller.signal, "abort").length;
  const during = listeners();
  controller.abort();
  for (const result of await Promise.all(calls)) assert.equal(failure(result).code, "aborted");
  await until(() => !pids.some(isAlive));
  await env.writeFile("go", "", context);
  assert.deepEqual([during, listeners(), value(await spared).exitCode], [1, 0, 0]);
});

test("a command that is stopped and continued gives its own exit code", async () => {
  const script = "(while kill -CONT $$; do sleep 0.1; done) >/dev/null 2>&1 & kill -STOP $$; kill $!; exit 5";
  assert.deepEqual(value(await envWith().exec(script, undefined, context)), { exitCode: 5 });
});

test("a flood of output does not keep a timer's abort waiting", async () => {
  const result = await envWith().exec(["yes"], { onOutput() {} }, { abortSignal: AbortSignal.timeout(100) });
  assert.equal(failure(result).code, "aborted");
});

test("a callback that throws kills the command, is not called again, and outranks an abort", async () => {
  const controller = new AbortController();
  const thrown = new Error("full");
  const pids = [];
  const onOutput = (text) => {
    pids.push(Number.parseInt(text, 10));
    controller.abort();
    throw thrown;
  };
  const error = failure(await envWith().exec("echo $$; yes", { onOutput }, { abortSignal: controller.signal }));
  assert.deepEqual([error.code, error.message, error.cause, pids.length], ["callback_error", "full", thrown, 1]);
  await until(() => !isAlive(pids[0]));
});

test("a background child that never stops printing delays neither the result nor its exit code", async (t) => {
  const env = envWith();
  const result = await run(env, "while echo tick; do sleep 0.01; done & echo $! > pid; exit 7");
  const pid = Number(readFileSync(join(env.cwd, "pid"), "utf8"));
  t.after(() => process.kill(pid));
  assert.equal(value(result).exitCode, 7);
  await env.cleanup(context);
  assert.ok(isAlive(pid));
});

test("a background child can go on writing after the result", async () => {
  const env = envWith();
  const child = "until [ -e go ]; do sleep 0.02; done; head -c 1000000 /dev/zero && echo more >&2 && touch survived";
  value(await env.exec(`(${child}) &`, undefined, context));
  await env.writeFile("go", "", context);
  await until(() => existsSync(join(env.cwd, "survived")));
});

test("cleanup kills this instance's commands, even one just asked for, and leaves it usable", async () => {
  const [env, other] = [envWith(), envWith()];
  const spared = other.exec("until [ -e go ]; do sleep 0.02; done", undefined, context);
  let running;
  await new Promise((onOutput) => {
    running = env.exec(SLEEPER, { onOutput }, context);
  });
  for (let round = 0; round < 30; round++) {
    const fresh = env.exec("sleep 600", undefined, context);
    for (const end = performance.now() + round / 20; performance.now() < end; );
    await env.cleanup(context);
    assert.deepEqual(value(await fresh), { exitCode: 137 });
  }
  assert.deepEqual(value(await running), { exitCode: 137 });
  await other.writeFile("go", "", context);
  assert.equal(value(await spared).exitCode, 0);
  assert.equal((await run(env, "echo again")).stdout, "again\n");
});

test("process.exit kills running commands", async () => {
  const pid = await inProcess(
    ({ env, context, script }) => {
      const onOutput = (text) => process.stdout.write(text, () => process.exit(0));
      return env.exec(`set -m; ${script} & wait`, { onOutput }, context);
    },
    { cwd: scratch(), data: { script: SLEEPER } },
  );
  await until(() => !isAlive(pid));
});
