// What the environment's tests share.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { NativeExecutionEnv } from "pi-steering-native/env";
import { isWindows } from "../system.mjs";

export { sleep };
export const context = { abortSignal: undefined };
export const onLinux = { skip: process.platform !== "linux" };

// Spill files and other temporary files of a test process go here too.
const root = realpathSync.native(mkdtempSync(join(tmpdir(), "env-test-")));
export const TEMPORARY = isWindows ? "TEMP" : "TMPDIR";
process.env[TEMPORARY] = root;
process.on("exit", () => rmSync(root, { recursive: true, force: true }));

/** A new directory with these files. A name that ends in a slash is a directory. */
export function scratch(files = {}) {
  const dir = mkdtempSync(join(root, "case-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(name.endsWith("/") ? join(dir, name) : dirname(join(dir, name)), { recursive: true });
    if (!name.endsWith("/")) writeFileSync(join(dir, name), content);
  }
  return dir;
}

export const envWith = (files, options) => new NativeExecutionEnv({ cwd: scratch(files), ...options });

export function value(result) {
  if (!result.ok) throw result.error;
  return result.value;
}

export function failure(result) {
  assert.equal(result.ok, false, "expected a failure");
  assert.ok(result.error instanceof Error);
  return result.error;
}

/** Runs a command and gathers its output. */
export async function run(env, command, options = {}, callContext = context) {
  const output = { stdout: "", stderr: "" };
  const onOutput = (text, _, { stream }) => {
    output[stream] += text;
  };
  const result = await env.exec(command, { onOutput, ...options }, callContext);
  return { ...result, ...output };
}

/** Waits for a condition. The limit is only there to end a test that has failed. */
export async function until(condition, what = condition.toString()) {
  for (const deadline = Date.now() + 30_000; !(await condition()); await sleep(10)) {
    assert.ok(Date.now() < deadline, `gave up waiting for ${what}`);
  }
}

/** A zombie counts as dead: in a container nothing may reap it. */
export function isAlive(pid) {
  assert.ok(Number(pid) > 0, `not a process id: ${pid}`);
  try {
    process.kill(Number(pid), 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${Number(pid)}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** A seeded generator: `below(n)` and `pick(list)`. */
export function random(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  const below = (limit) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * limit);
  };
  return { below, pick: (list) => list[below(list.length)] };
}

const ENTRY = import.meta.resolve("pi-steering-native/env");

/** The source of a module that runs `main({ env, context, ...data })`. `main` cannot use names from around it. */
export function moduleSource(main, cwd, data = {}) {
  return `import { NativeExecutionEnv } from ${JSON.stringify(ENTRY)};
    const env = new NativeExecutionEnv({ cwd: ${JSON.stringify(cwd)} });
    const report = await (${main})({ NativeExecutionEnv, env, context: {}, ...${JSON.stringify(data)} });
    if (report !== undefined) console.log(JSON.stringify(report));`;
}

/** Runs `main` in a new Node process, which has to exit by itself with code 0, and gives what it returned. */
export function inProcess(main, { cwd = scratch(), data, under = [], flags = [] } = {}) {
  const file = join(scratch({ "main.mjs": moduleSource(main, cwd, data) }), "main.mjs");
  const [program, ...args] = [...under, process.execPath, ...flags, file];
  return new Promise((resolve, reject) => {
    execFile(program, args, { timeout: 120_000, killSignal: "SIGKILL" }, (error, stdout) =>
      error ? reject(error) : resolve(stdout ? JSON.parse(stdout) : undefined),
    );
  });
}
