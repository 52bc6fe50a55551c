// Seeded comparisons: file calls with NodeExecutionEnv, and scanLines with pi-durable's LineScanner.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { LineScanner } from "@earendil-works/pi-durable/env";
import { NodeExecutionEnv } from "@earendil-works/pi-durable/env/node";
import { context, envWith, random, scratch, value } from "./support.mjs";

const SEEDS = Number(process.env.ENV_TEST_SEEDS ?? 12);
const NAMES = ["a", "a", "b", "b", "é ☃", "to-a", "to-nothing", "to-itself"];
const ODD_PATHS = ["nul\0", "x".repeat(300), "a/../b/", "./a//b", "~nobody", "file://%"];
const PIECES = [
  "word",
  "\n",
  "\n",
  "\r\n",
  "\ufeff",
  "é",
  "😀",
  [0xff],
  [0xe2, 0x82],
  [0xf0, 0x9f],
  [0xed, 0xa0, 0x80],
];

const bytesOf = ({ below, pick }, most) =>
  Buffer.concat(Array.from({ length: below(most) }, () => Buffer.from(pick(PIECES))));

/** Opens a reader, uses it, closes it and uses it again. */
async function withReader(opening, use) {
  const opened = await opening;
  if (!opened.ok) return opened;
  const results = await use(opened.value);
  await opened.value.close(context);
  return [results, await use(opened.value)];
}

/** One call, as its description and a function of the environment. */
function randomCall(dice) {
  const { below, pick } = dice;
  const path = () =>
    below(20) ? Array.from({ length: pick([1, 1, 2, 2, 3]) }, () => pick(NAMES)).join("/") : pick(ODD_PATHS);
  const flag = () => pick([true, false, undefined]);
  const number = () => pick([0, 1, 2, 3, 7, 40, 2 ** 40, -1, 1.5, Number.NaN, Number.POSITIVE_INFINITY]);
  const content = () => (below(2) ? bytesOf(dice, 12) : pick(["", "lone \ud800", "\ufeffone\ntwo\n"]));
  const ctx = below(25) ? context : { abortSignal: AbortSignal.abort() };
  const plain = (name, ...args) => [[name, ...args], (env) => env[name](...args, ctx)];
  const [file, a, b, noFollow] = [path(), number(), number(), flag()];
  return pick([
    () => plain(pick(["writeFile", "appendFile"]), file, content()),
    () => plain(pick(["writeFile", "appendFile"]), file, content()),
    () => plain(pick(["readTextFile", "readBinaryFile", "listDir", "canonicalPath"]), file),
    () => plain(pick(["fileInfo", "exists", "flushFile", "absolutePath"]), file),
    () => plain("readTextLines", file, { maxLines: pick([undefined, 0, 1, 2.5]) }),
    () => plain("truncateFile", file, pick([0, 3, 50, -1, 0.5])),
    () => plain("renameFile", file, path()),
    () => plain("createDir", file, { recursive: flag() }),
    () => plain("remove", file, { recursive: flag(), force: flag() }),
    () => [
      ["binary reader", file, a, b, noFollow],
      (env) =>
        withReader(env.openBinaryReader(file, { noFollow }, ctx), async (reader) => [
          await reader.info(context),
          await reader.read(a, b, context),
          await reader.scanLines({ startLine: a, endLine: b }, context),
        ]),
    ],
    () => [
      ["line reader", file],
      (env) =>
        withReader(env.openTextLineReader(file, ctx), async (reader) => [
          await reader.readLine(context),
          await reader.readLine(context),
          await reader.readLine(context),
        ]),
    ],
    () => [
      ["directory reader", file],
      (env) =>
        withReader(env.openDirReader(file, ctx), async (reader) => {
          const page = await reader.next(100, context);
          return page.ok ? page.value.entries.sort((x, y) => (x.name < y.name ? -1 : 1)) : page;
        }),
    ],
  ])();
}

/** Leaves out what must differ: the directory, times, and wording that is not the system's. */
function comparable(result, cwd) {
  const json = JSON.stringify(result, function (key, item) {
    if (this[key] instanceof Uint8Array)
      return `${this[key].constructor.name} ${Buffer.from(this[key]).toString("hex")}`;
    if (key === "mtimeMs" || (key === "size" && this.kind === "directory")) return typeof item;
    if (!(item instanceof Error)) return item;
    const { name, code, path, cause, message } = item;
    if (cause?.code === "ERR_INVALID_ARG_VALUE") return { name, code };
    if (code === "is_directory") return { name, code, path, message };
    return cause ? { name, code, path, errno: cause.code, message } : { name, code, path };
  });
  return JSON.parse(json.replaceAll(cwd, "."));
}

for (let seed = 1; seed <= SEEDS; seed++) {
  test(`random file calls agree with NodeExecutionEnv, seed ${seed}`, async () => {
    const dice = random(seed);
    const [ours, theirs] = [envWith(), new NodeExecutionEnv({ cwd: scratch() })];
    for (const { cwd } of [ours, theirs]) {
      for (const to of ["a", "nothing", "itself"])
        symlinkSync(to === "itself" ? "to-itself" : to, join(cwd, `to-${to}`));
    }
    for (let step = 0; step < 400; step++) {
      const [description, call] = randomCall(dice);
      const actual = comparable(await call(ours), ours.cwd);
      const expected = comparable(await call(theirs), theirs.cwd);
      assert.deepEqual({ step, description, result: actual }, { step, description, result: expected });
    }
    const tree = ({ cwd }) => execFileSync("find", ["."], { cwd, encoding: "utf8" }).split("\n").sort();
    assert.deepEqual(tree(ours), tree(theirs));
  });
}

test("times are the very numbers that NodeExecutionEnv gives", async () => {
  const ours = envWith({ a: "", b: "", c: "" });
  const theirs = new NodeExecutionEnv({ cwd: ours.cwd });
  assert.deepEqual(await ours.listDir(".", context), await theirs.listDir(".", context));
  assert.deepEqual(await ours.fileInfo(".", context), await theirs.fileInfo(".", context));
});

test("scanLines agrees with LineScanner, across the edges of its chunks too", async () => {
  const dice = random(99);
  const env = envWith();
  for (let round = 0; round < SEEDS * 25; round++) {
    // The padding puts the awkward bytes around a multiple of 128 KiB.
    const padding = round % 5 ? 0 : 131_072 * (1 + dice.below(2)) - dice.below(30);
    const start = bytesOf(dice, 4);
    const bytes = Buffer.concat([start, Buffer.alloc(Math.max(0, padding - start.length), "x"), bytesOf(dice, 40)]);
    writeFileSync(join(env.cwd, "file"), bytes);
    const reader = value(await env.openBinaryReader("file", undefined, context));
    for (let range = 0; range < 6; range++) {
      const startLine = range && dice.below(10);
      const endLine = dice.pick([undefined, Number.POSITIVE_INFINITY, startLine + 1, startLine + 1 + dice.below(8)]);
      const oracle = new LineScanner(startLine, endLine);
      oracle.push(bytes);
      const scan = value(await reader.scanLines({ startLine, endLine }, context));
      assert.deepEqual(scan, oracle.finish(), `round ${round}, lines ${startLine} to ${endLine}`);
    }
    await reader.close(context);
    const lines = new TextDecoder().decode(bytes).split("\n");
    if (lines.at(-1) === "") lines.pop();
    assert.deepEqual(value(await env.readTextLines("file", undefined, context)), lines);
  }
});
