// File behaviour that neither the conformance suite nor the random comparison reaches.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, linkSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { isWindows, notOnWindows } from "../system.mjs";
import { context, envWith, failure, onLinux, scratch, TEMPORARY, value } from "./support.mjs";

test("the id is NodeExecutionEnv's, and cwd can be changed", async () => {
  const env = envWith();
  assert.equal(env.id, "node:local");
  env.cwd = scratch({ note: "moved" });
  assert.equal(value(await env.readTextFile("note", context)), "moved");
});

test("paths resolve from home, URLs and the directory, and only a non-string rejects", async () => {
  const env = envWith();
  const table = {
    "~": homedir(),
    "~/x/": join(homedir(), "x"),
    "~x": join(env.cwd, "~x"),
    "": env.cwd,
    [pathToFileURL("/a b").href]: resolve("/a b"),
  };
  for (const [path, absolute] of Object.entries(table))
    assert.equal(value(await env.absolutePath(path, context)), absolute);
  assert.equal(value(await env.joinPath(["/a/b", ".."], context)), join("/a"));
  await assert.rejects(env.readTextFile(7, context), /TypeError: A path must be a string/);
});

test("an argument of the wrong type is a failure that names it", async () => {
  const env = envWith();
  const watch = (targets, onChange = () => {}, on = env) => on.watch(targets, onChange, context);
  for (const [call, code, message] of [
    [env.writeFile("x", 7, context), "unknown", /content must be a string or a Uint8Array/],
    [env.listFiles(".", { exclude: "dist" }, context), "invalid", /exclude must be an array/],
    [watch([{ path: ".", exclude: { names: "dist" } }]), "invalid", /exclude.names must be an array/],
    [watch(["."]), "unknown", /path must be a string/],
    [watch([{ path: "." }], null), "invalid", /onChange must be a function/],
    [watch([{ path: "." }], undefined, envWith({}, { watch: { mode: "poll" } })), "invalid", /watch.mode must be/],
  ]) {
    const error = failure(await call);
    assert.equal(error.code, code);
    assert.match(error.message, message);
  }
});

test("an error has Node's message and cause", async () => {
  const env = envWith();
  const error = failure(await env.readTextFile("gone", context));
  const path = join(env.cwd, "gone");
  assert.equal(String(error), `FileError: ENOENT: no such file or directory, open '${path}'`);
  assert.deepEqual({ ...error.cause }, { code: "ENOENT", errno: -2, syscall: "open", path });
});

test("a FIFO is refused at once by every call that would wait on it", notOnWindows("it has none"), async () => {
  const env = envWith();
  execFileSync("mkfifo", ["pipe"], { cwd: env.cwd });
  const calls = [
    env.readTextFile("pipe", context),
    env.readBinaryFile("pipe", context),
    env.readTextLines("pipe", undefined, context),
    env.openTextLineReader("pipe", context),
    env.openBinaryReader("pipe", undefined, context),
    env.writeFile("pipe", "x", context),
    env.appendFile("pipe", "x", context),
    env.truncateFile("pipe", 0, context),
    env.flushFile("pipe", context),
    env.fileInfo("pipe", context),
  ];
  for (const result of await Promise.all(calls)) assert.equal(failure(result).code, "invalid");
  assert.deepEqual(value(await env.listDir(".", context)), []);
});

test("devices and files of unknown size are read, and an endless one can be aborted", onLinux, async () => {
  const env = envWith();
  value(await env.writeFile("/dev/null", "x", context));
  assert.equal(value(await env.readTextFile("/dev/null", context)), "");
  assert.deepEqual(value(await env.readBinaryFile("/proc/version", context)), readFileSync("/proc/version"));
  const controller = new AbortController();
  const reading = env.readBinaryFile("/dev/zero", { abortSignal: controller.signal });
  controller.abort();
  assert.equal(failure(await reading).code, "aborted");
});

test("a file too large for a string or a buffer is an error, and can still be read in parts", async () => {
  const env = envWith({ sparse: "" });
  value(await env.truncateFile("sparse", 600e6, context));
  assert.equal(failure(await env.readTextFile("sparse", context)).code, "unknown");
  value(await env.truncateFile("sparse", 2 ** 32 + 3, context));
  assert.equal(failure(await env.readBinaryFile("sparse", context)).code, "unknown");
  const reader = value(await env.openBinaryReader("sparse", undefined, context));
  assert.deepEqual(value(await reader.read(2 ** 32, 2 ** 50, context)), new Uint8Array(3));
  await reader.close(context);
});

test("large contents and views into larger buffers make the round trip", async () => {
  const env = envWith();
  const bytes = Buffer.alloc(9 << 20, "0123456");
  value(await env.writeFile("big", bytes.subarray(5), context));
  assert.ok(value(await env.readBinaryFile("big", context)).equals(bytes.subarray(5)));
});

test("a write goes through links and keeps the mode", notOnWindows("it has no modes"), async () => {
  const env = envWith({ real: "old" });
  const at = (name) => join(env.cwd, name);
  chmodSync(at("real"), 0o751);
  linkSync(at("real"), at("hard"));
  symlinkSync("real", at("soft"));
  value(await env.writeFile("soft", "new", context));
  assert.equal(readFileSync(at("hard"), "utf8"), "new");
  assert.equal(statSync(at("real")).mode & 0o777, 0o751);
});

test("listDir is in byte order and leaves out a name that is not UTF-8", onLinux, async () => {
  const env = envWith({ "😀": "", "\uff5e": "", b: "", B: "" });
  writeFileSync(Buffer.from(`${env.cwd}/\xff`, "latin1"), "");
  const names = value(await env.listDir(".", context)).map(({ name }) => name);
  assert.deepEqual(names, ["B", "b", "\uff5e", "😀"]);
});

test("a line reader loses nothing to an abort, and answers overlapping calls in order", async () => {
  const long = "é".repeat(200_000);
  const env = envWith({ text: `one\n${long}\nthree` });
  const reader = value(await env.openTextLineReader("text", context));
  const controller = new AbortController();
  const abandoned = reader.readLine({ abortSignal: controller.signal });
  queueMicrotask(() => controller.abort());
  assert.equal(failure(await abandoned).code, "aborted");
  const lines = await Promise.all([1, 2, 3, 4].map(() => reader.readLine(context)));
  assert.deepEqual(
    lines.map((line) => value(line)?.text),
    ["one", long, "three", undefined],
  );
  await reader.close(context);
});

test("temporary files follow TMPDIR, each in a private directory", async () => {
  const env = envWith();
  const dir = value(await env.createTempDir(undefined, context));
  assert.equal(dirname(dir), process.env[TEMPORARY]);
  assert.match(basename(dir), /^tmp-\w{6}$/);
  const file = value(await env.createTempFile({ prefix: "p-", suffix: ".txt" }, context));
  assert.match(basename(file), /^p-[\da-f-]{36}\.txt$/);
  assert.equal(statSync(file).size, 0);
  if (!isWindows) assert.equal(statSync(dirname(file)).mode & 0o777, 0o700);
  assert.equal(failure(await env.createTempDir("no/such-", context)).code, "not_found");
});

test("a loop that polls fileInfo lets timers run, and sees what they write", async () => {
  const env = envWith({ file: "" });
  setTimeout(() => writeFileSync(join(env.cwd, "file"), "grown"), 5);
  let size = 0;
  for (let polls = 0; size === 0 && polls < 1e6; polls++) ({ size } = value(await env.fileInfo("file", context)));
  assert.equal(size, 5);
});
