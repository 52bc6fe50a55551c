// The environment against NodeExecutionEnv, and listFiles against ripgrep, in one run. Arguments choose rows by name.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { NodeExecutionEnv } from "@earendil-works/pi-durable/env/node";
import { NativeExecutionEnv } from "pi-steering-native/env";
import { median } from "./support.mjs";

const cwd = mkdtempSync(join(tmpdir(), "env-bench-"));
process.on("exit", () => rmSync(cwd, { recursive: true, force: true }));
const context = { abortSignal: new AbortController().signal };
const [native, node] = [new NativeExecutionEnv({ cwd }), new NodeExecutionEnv({ cwd })];

function value(result) {
  if (!result.ok) throw result.error;
  return result.value;
}

/** Milliseconds for each of `calls` calls. */
async function time(call, calls = 1) {
  const start = performance.now();
  for (let count = 0; count < calls; count++) await call();
  return (performance.now() - start) / calls;
}

/** The medians of measurements that take turns, so that a busy spell on the machine falls on both. */
async function inTurns(rounds, ours, theirs) {
  const samples = [[], []];
  for (let round = 0; round < rounds; round++) {
    samples[0].push(await ours());
    samples[1].push(await theirs());
  }
  return samples.map(median);
}

/** The floor under `exec`: xargs starts bash and waits for it, with no pipes. One more start is xargs's own. */
function bareSpawn(calls = 100) {
  const start = performance.now();
  const { status } = spawnSync("xargs", ["-n1", "bash", "-c"], { input: "true\n".repeat(calls) });
  assert.equal(status, 0);
  return (performance.now() - start) / (calls + 1);
}

/** Times one call on both environments, once they have given the same answer. */
async function onBoth(call, { rounds, calls = 1 }) {
  assert.deepEqual(value(await call(native)), value(await call(node)));
  const measure = (env) => () => time(async () => value(await call(env)), calls);
  return inTurns(rounds, measure(native), measure(node));
}

/** Makes `name`, with `dirs` directories in groups of 100 and `files` files in each. */
function tree(name, dirs, files) {
  if (!mkdirSync(join(cwd, name), { recursive: true })) return name;
  for (let dir = 0; dir < dirs; dir++) {
    const path = join(cwd, name, `group-${Math.floor(dir / 100)}`, `dir-${dir}`);
    mkdirSync(path, { recursive: true });
    for (let file = 0; file < files; file++) writeFileSync(join(path, `file-${file}.ts`), "");
  }
  return name;
}

function file(name, size) {
  writeFileSync(
    join(cwd, name),
    Buffer.alloc(size, "A line of source code, with a word like café in it now and then.\n"),
  );
  return name;
}

const watchTree = (env, path, onChange = () => {}) => env.watch([{ path, recursive: true }], onChange, context);

async function watchSetUp(env, path) {
  const start = performance.now();
  const watcher = value(await watchTree(env, path));
  const elapsed = performance.now() - start;
  await watcher.stop(context);
  return elapsed;
}

/** Processor time from a write until its report. The wall clock would mostly show the 50 ms batch. */
async function costOfOneChange(env, path, rounds) {
  let onReport = () => {};
  const watcher = value(await watchTree(env, path, () => onReport()));
  const keepAlive = setInterval(() => {}, 60_000);
  const samples = [];
  for (let round = 0; round < rounds; round++) {
    await sleep(60);
    const before = process.cpuUsage();
    await new Promise((resolve) => {
      onReport = resolve;
      appendFileSync(join(cwd, path, "group-0/dir-0/changed"), "x");
    });
    const { user, system } = process.cpuUsage(before);
    samples.push((user + system) / 1000);
  }
  clearInterval(keepAlive);
  await watcher.stop(context);
  return median(samples);
}

async function scan(env, path) {
  const reader = value(await env.openBinaryReader(path, undefined, context));
  return reader.scanLines({ startLine: 0 }, context).finally(() => reader.close(context));
}

async function againstRipgrep() {
  const ripgrep = (...args) => spawnSync("rg", args, { cwd, maxBuffer: 1 << 26, stdio: ["ignore", "pipe", "ignore"] });
  if (ripgrep("--version").error) return "rg is not on PATH";
  const path = tree("project", 2500, 20);
  mkdirSync(join(cwd, path, ".git"));
  writeFileSync(join(cwd, path, ".gitignore"), "*.log\ndist/\nnode_modules/\n");
  const list = async () => value(await native.listFiles(path, { hidden: false, maxEntries: 100_000 }, context));
  const search = () => ripgrep("--files", path).stdout;
  assert.equal((await list()).entries.filter(({ kind }) => kind === "file").length, 50_000);
  assert.equal(search().toString().split("\n").length - 1, 50_000);
  return inTurns(
    9,
    () => time(list),
    () => time(search),
  );
}

/** Name, peer, the ratio of its time to ours that we aim for, and the measurement. */
const ROWS = [
  [
    "fileInfo",
    "Node",
    1,
    (path = file("small", 4096)) => onBoth((env) => env.fileInfo(path, context), { rounds: 31, calls: 500 }),
  ],
  [
    "read 4 KiB",
    "Node",
    2,
    (path = file("small", 4096)) => onBoth((env) => env.readTextFile(path, context), { rounds: 31, calls: 200 }),
  ],
  ["exec", "Node", 1.8, () => onBoth((env) => env.exec("true", { onOutput() {} }, context), { rounds: 21, calls: 10 })],
  [
    "exec",
    "bare spawn",
    1 / 1.2,
    () => inTurns(21, () => time(() => native.exec("true", { onOutput() {} }, context), 20), bareSpawn),
  ],
  [
    "listDir, 10,000 entries",
    "Node",
    6,
    (path = `${tree("flat", 1, 10_000)}/group-0/dir-0`) => onBoth((env) => env.listDir(path, context), { rounds: 7 }),
  ],
  ["scanLines, 50 MB", "Node", 25, (path = file("large", 50e6)) => onBoth((env) => scan(env, path), { rounds: 3 })],
  ["listFiles, 50,000 files", "rg --files", 1 / 1.5, againstRipgrep],
  [
    "watch set-up, 9,900 directories",
    "Node",
    10,
    (path = tree("wide", 9800, 0)) =>
      inTurns(
        3,
        () => watchSetUp(native, path),
        () => watchSetUp(node, path),
      ),
  ],
  [
    "one change in 9,900 directories, CPU",
    "Node",
    undefined,
    async (path = tree("wide", 9800, 0)) => [
      await costOfOneChange(native, path, 9),
      await costOfOneChange(node, path, 1),
    ],
  ],
  [
    "one change in 9,900 directories, CPU",
    "ours in 10",
    0.5,
    () =>
      inTurns(
        3,
        () => costOfOneChange(native, tree("wide", 9800, 0), 9),
        () => costOfOneChange(native, tree("narrow", 8, 0), 9),
      ),
  ],
  [
    "exec from a 1 GB host",
    "Node",
    10,
    async () => {
      const ballast = Buffer.alloc(2 ** 30, 1);
      const times = await onBoth((env) => env.exec("true", { onOutput() {} }, context), { rounds: 7, calls: 5 });
      assert.ok(process.memoryUsage.rss() >= ballast.length);
      return times;
    },
  ],
];

const duration = (ms) => (ms < 1 ? `${(ms * 1000).toFixed(0)} µs` : `${ms.toFixed(ms < 100 ? 1 : 0)} ms`);
const ratio = (number) => `${number.toFixed(number < 10 ? 2 : 0)}×`;
const print = (...cells) =>
  console.log(
    cells
      .map((cell, index) => cell.padEnd([38, 11, 10, 10, 9][index] ?? 0))
      .join(" ")
      .trimEnd(),
  );

const filters = process.argv.slice(2);
print("Environment", "Peer", "Ours", "Theirs", "Speed-up", "Target");
for (const [name, peer, target, measure] of ROWS) {
  if (filters.length > 0 && !filters.some((filter) => name.includes(filter))) continue;
  const times = await measure();
  if (typeof times === "string") {
    print(name, peer, `skipped: ${times}`);
    continue;
  }
  const [ours, theirs] = times;
  const verdict = target === undefined ? "" : `${ratio(target)} ${theirs / ours >= target ? "met" : "MISSED"}`;
  print(name, peer, duration(ours), duration(theirs), ratio(theirs / ours), verdict);
}
