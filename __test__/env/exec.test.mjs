// Starting commands and receiving their output.

import assert from "node:assert/strict";
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { isWindows, notInWine, notOnWindows } from "../system.mjs";
import {
  context,
  envWith,
  failure,
  onLinux,
  random,
  run,
  scratch,
  sleep,
  TEMPORARY,
  until,
  value,
} from "./support.mjs";

describe("starting", () => {
  test("the streams are pipes that can be opened by name", notOnWindows("it has no /dev"), async () => {
    const { stdout, stderr } = await run(envWith(), "echo oops > /dev/stderr; echo twice | tee /dev/stdout");
    assert.deepEqual({ stdout, stderr }, { stdout: "twice\ntwice\n", stderr: "oops\n" });
  });

  test("a child has its own session, default signals, no input and none of our descriptors", onLinux, async () => {
    const env = envWith();
    const { stdout } = await run(env, ["cat", "/proc/self/stat", "/proc/self/status", "-"]);
    const fields = stdout.split(" ");
    assert.equal(fields[5], fields[0]);
    assert.match(stdout, /SigBlk:\s+0+\nSigIgn:\s+0+\n/);
    const reader = value(await env.openDirReader(".", context));
    assert.doesNotMatch((await run(env, ["ls", "-l", "/proc/self/fd"])).stdout, /case-/);
    await reader.close(context);
  });

  test("variables come from the process, then shellEnv, then env", async (t) => {
    Object.assign(process.env, { A: "process", B: "process", C: "process", D: "process" });
    t.after(() => ["A", "B", "C", "D"].map((name) => delete process.env[name]));
    const env = envWith({}, { shellEnv: { B: "shell", C: "shell" } });
    const show = 'echo "$A $B $C ${D-unset}"';
    assert.equal((await run(env, show, { env: { C: "call", D: undefined } })).stdout, "process shell call unset\n");
    const print = [process.execPath, "-p", "[process.env.A, process.env.C].join()"];
    assert.equal((await run(env, print, { env: { C: "a=b" }, inheritEnv: false })).stdout, ",a=b\n");
    if (!isWindows) assert.equal((await run(env, ["env"], { env: { C: "c" }, inheritEnv: false })).stdout, "C=c\n");
  });

  test(
    "a program is looked up in the child's PATH, and needs no #! line",
    notOnWindows("it starts no script"),
    async () => {
      const env = envWith({ "first/tool": "echo not executable", "second/tool": 'echo "ran ${1-as $0}"' });
      chmodSync(join(env.cwd, "second/tool"), 0o755);
      assert.equal((await run(env, ["tool", "it"], { env: { PATH: "first:second" } })).stdout, "ran it\n");
      const { stdout } = await run(env, ["./tool"], { cwd: "second" });
      assert.match(stdout, process.platform === "linux" ? /^ran as \.\/tool\n$/ : /^ran as .*tool\n$/);
      assert.equal(failure(await run(env, ["tool"], { env: { PATH: "first" } })).message, "spawn tool EACCES");
    },
  );

  test("an option that is null counts as absent", async () => {
    const options = { cwd: null, env: null, onOutput: null, spill: null, window: null };
    assert.deepEqual(value(await envWith().exec("echo hi", options, context)), { exitCode: 0 });
  });

  test("shellPath chooses the shell", notOnWindows("it has no /bin/sh"), async () => {
    assert.equal((await run(envWith({}, { shellPath: "/bin/sh" }), "echo $0")).stdout, "/bin/sh\n");
    assert.equal(failure(await run(envWith({}, { shellPath: "/no/shell" }), "true")).code, "shell_unavailable");
  });

  for (const [command, options, code, message] of [
    ["touch ran", { cwd: "missing" }, "spawn_error", /does not exist: .*missing/],
    ["touch ran", { cwd: "file" }, "spawn_error", /not a directory: .*file/],
    ["touch ran\0", {}, "spawn_error", /NUL/],
    ["touch ran", { env: { A: "\0" } }, "spawn_error", /NUL/],
    ...(isWindows ? [] : [[["touch", "ran", "x".repeat(3 << 20)], {}, "spawn_error", /E2BIG/]]),
    [["no-such-program"], {}, "spawn_error", /^spawn no-such-program ENOENT$/],
    [[""], {}, "spawn_error", /empty/],
    [["touch", "ran", 5], {}, "spawn_error", /a string or an array of strings/],
    ...[0, -1, Number.NaN, Number.POSITIVE_INFINITY, 2147484, "5"].map((timeout) => [
      "touch ran",
      { timeout },
      "timeout",
      /Invalid timeout/,
    ]),
  ]) {
    test(`nothing runs, and the error says ${message}`, async () => {
      const env = envWith({ file: "" });
      const error = failure(await env.exec(command, options, context));
      assert.deepEqual([error.name, error.code], ["ExecutionError", code]);
      assert.match(error.message, message);
      assert.deepEqual(readdirSync(env.cwd), ["file"]);
    });
  }

  test("death by a signal is 128 and its number, real-time signals included", onLinux, async () => {
    for (const signal of [9, 15, 34, 64]) {
      assert.deepEqual(value(await envWith().exec(`kill -${signal} $$`, undefined, context)), {
        exitCode: 128 + signal,
      });
    }
  });
});

describe("output", () => {
  test("each stream is decoded by itself, across chunks, without its leading mark", async () => {
    const script = String.raw`printf '\357\273'; printf '\357\273\277\303' >&2; sleep 0.05
      printf '\277\342\202'; printf '\251\377' >&2; sleep 0.05; printf '\254\357\273\277\360\237'`;
    const own = { abortSignal: undefined };
    const seen = { stdout: "", stderr: "" };
    const onOutput = (text, given, info) => {
      assert.ok(text !== "" && given === own && !("skipped" in info));
      seen[info.stream] += text;
    };
    value(await envWith().exec(script, { onOutput }, own));
    assert.deepEqual(seen, { stdout: "€\ufeff\ufffd", stderr: "é\ufffd" });
  });

  test(
    "a stalled consumer holds the command back, and then gets everything",
    notInWine("the stand-in for bash holds the output"),
    async () => {
      const env = envWith();
      let bytes = 0;
      let finishedEarly;
      const onOutput = (text) => {
        if (bytes === 0) {
          Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400);
          finishedEarly = existsSync(join(env.cwd, "done"));
        }
        bytes += text.length;
      };
      value(await env.exec("head -c 4000000 /dev/zero; touch done", { onOutput }, context));
      assert.deepEqual({ finishedEarly, bytes }, { finishedEarly: false, bytes: 4_000_000 });
    },
  );

  test("the end of the output survives a consumer that stalls for longer than the drain", async () => {
    let text = "";
    const onOutput = (chunk) => {
      if (text === "") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1300);
      text += chunk;
    };
    value(
      await envWith().exec(
        "sleep 3 & printf go; sleep 0.1; head -c 300000 /dev/zero; printf end",
        { onOutput },
        context,
      ),
    );
    assert.equal(text, `go${"\0".repeat(300_000)}end`);
  });

  test("a slow filter that outlives the shell is waited for", onLinux, async () => {
    const script = "exec > >(while read -r line; do echo $line; sleep 0.01; done); seq 250";
    // A busy machine can make the filter pause for long enough to count as silent.
    await until(async () => (await run(envWith(), script)).stdout.endsWith("\n250\n"));
  });

  test("a window skips most of a flood, exactly accounted for and never inside the tail", async () => {
    const { below, pick } = random(5);
    for (let round = 0; round < 8; round++) {
      const pieces = Array.from({ length: 3000 }, () =>
        pick(["a", "é", "😀", "long ".repeat(9), round % 2 ? "\n" : ""]),
      );
      const whole = Buffer.from(pieces.join("").repeat(80));
      const window = { maxBytes: below(3000), maxLines: below(50), minIntervalMs: 20, bytesPerSecond: 1e6 };
      let position = 0;
      let delivered = 0;
      const onOutput = (text, _, { skipped }) => {
        const chunk = Buffer.from(text);
        if (skipped) {
          const gap = whole.toString("latin1", position, position + skipped.bytes);
          assert.equal(skipped.newlines, gap.split("\n").length - 1);
          assert.equal(skipped.endsWithNewline, gap.endsWith("\n"));
          assert.ok(chunk.length > window.maxBytes || text.split("\n").length - 1 > window.maxLines);
          position += skipped.bytes;
        }
        assert.ok(chunk.equals(whole.subarray(position, position + chunk.length)));
        position += chunk.length;
        delivered += chunk.length;
      };
      value(await envWith({ whole }).exec(["cat", "whole"], { window, onOutput }, context));
      assert.equal(position, whole.length);
      assert.ok(delivered < whole.length / 4, `${delivered} of ${whole.length} bytes were delivered`);
    }
  });

  test("a window paces deliveries without delaying the end, and merges the streams after a skip", async () => {
    const window = { maxBytes: 4, maxLines: 99, minIntervalMs: 3_000_000, bytesPerSecond: 1e9 };
    const env = envWith();
    const calls = [];
    const onOutput = (text, _, info) => {
      calls.push({ text, ...info });
      void env.writeFile("seen", "", context);
    };
    const script = "printf 1; until [ -e seen ]; do sleep 0.01; done; printf 'ab\\ncde'; sleep 0.3; printf fg >&2";
    value(await env.exec(script, { window, onOutput }, context));
    assert.deepEqual(calls, [
      { text: "1", stream: "stdout" },
      { text: "cdefg", stream: "stderr", skipped: { bytes: 3, newlines: 1, endsWithNewline: true } },
    ]);
  });

  test("nothing is delivered after the result", async () => {
    let late = 0;
    let settled = false;
    const onOutput = () => {
      if (settled) late++;
    };
    await envWith().exec("(sleep 0.25; echo late) & echo now", { onOutput }, context);
    settled = true;
    await sleep(400);
    assert.equal(late, 0);
  });
});

describe("spill", () => {
  for (const [output, afterBytes, afterLines, spills] of [
    ["abcd", 4, 9, false],
    ["abcde", 4, 9, true],
    ["a\nb\n", 99, 2, false],
    ["a\nb\nc", 99, 2, true],
    ["", 0, 0, false],
  ]) {
    test(`${JSON.stringify(output)} against ${afterBytes} bytes and ${afterLines} lines`, async () => {
      const result = value(
        await envWith({ output }).exec(["cat", "output"], { spill: { afterBytes, afterLines } }, context),
      );
      assert.equal("spillPath" in result, spills);
      if (spills) assert.equal(readFileSync(result.spillPath, "utf8"), output);
    });
  }

  test("the file has every raw byte of both streams, whatever the window skips", async () => {
    const window = { maxBytes: 10, maxLines: 1, minIntervalMs: 0, bytesPerSecond: 1e9 };
    const script = "printf '\\377' >&2; head -c 5000000 /dev/zero";
    const { spillPath } = value(await run(envWith(), script, { window, spill: { afterBytes: 100, afterLines: 9 } }));
    assert.match(spillPath, /[\\/]tmp-\w+[\\/]pi-output-[\da-f-]{36}\.log$/);
    const bytes = readFileSync(spillPath);
    assert.deepEqual([bytes.length, bytes.includes(0xff)], [5_000_001, true]);
  });

  test("an abort carries the path", async () => {
    const controller = new AbortController();
    const options = { spill: { afterBytes: 1, afterLines: 1 }, onOutput: () => controller.abort() };
    const error = failure(await envWith().exec("echo so far; sleep 60", options, { abortSignal: controller.signal }));
    assert.deepEqual([error.code, readFileSync(error.spillPath, "utf8")], ["aborted", "so far\n"]);
  });

  test("output under a very high threshold leaves no file, and a file that cannot be made fails the command", async (t) => {
    const usual = process.env[TEMPORARY];
    t.after(() => Object.assign(process.env, { [TEMPORARY]: usual }));
    process.env[TEMPORARY] = scratch();
    const high = { spill: { afterBytes: 1e12, afterLines: 1e12 } };
    assert.deepEqual(value(await envWith().exec("head -c 20000000 /dev/zero", high, context)), { exitCode: 0 });
    assert.deepEqual(readdirSync(process.env[TEMPORARY]), []);
    process.env[TEMPORARY] = join(usual, "missing");
    const error = failure(
      await envWith().exec("echo hi; sleep 600", { spill: { afterBytes: 0, afterLines: 0 } }, context),
    );
    assert.equal(error.code, "unknown");
    assert.match(error.message, /full output: ENOENT/);
  });
});
