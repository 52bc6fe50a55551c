// What the environment holds and gives back. Each case runs in a process of its own.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inProcess, isAlive, moduleSource, onLinux, scratch, until } from "./support.mjs";

const ADDON = new URL("../../dist/addon.js", import.meta.url).href;

/** Runs in the child. Watches are counted in the kernel's notes on each descriptor. */
async function census() {
  const fs = await import("node:fs");
  const read = (file) => {
    try {
      return fs.readFileSync(file, "utf8");
    } catch {
      return "";
    }
  };
  const [threads, descriptors] = [fs.readdirSync("/proc/self/task"), fs.readdirSync("/proc/self/fdinfo")];
  const processes = fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  return {
    threads: threads.filter((id) => /^(pi-env|notify)/.test(read(`/proc/self/task/${id}/comm`))).length,
    allThreads: threads.length,
    exitListeners: process.listenerCount("exit"),
    descriptors: descriptors.length,
    watches: descriptors.flatMap((fd) => read(`/proc/self/fdinfo/${fd}`).match(/^inotify/gm) ?? []).length,
    children: processes.filter((pid) => read(`/proc/${pid}/stat`).split(") ")[1]?.split(" ")[1] === `${process.pid}`)
      .length,
  };
}

/** Runs in the child: the census once only the two lasting threads are left, or after long enough. */
async function restingCensus(census) {
  for (const deadline = Date.now() + 30_000; ; await new Promise((resolve) => setTimeout(resolve, 100))) {
    const { allThreads, ...counts } = await census();
    if ((counts.threads <= 2 && counts.children === 0) || Date.now() > deadline) return counts;
  }
}

const withCensus = (main) =>
  `(given) => (${main})({ ...given, census: ${census}, rest: () => (${restingCensus})(${census}) })`;

test("loading the addon and making environments starts no thread and opens nothing", onLinux, async () => {
  const main = async ({ NativeExecutionEnv, census, addonUrl }) => {
    const { addon } = await import(addonUrl);
    const before = await census();
    addon().version();
    for (let count = 0; count < 100; count++) new NativeExecutionEnv({ cwd: "/" });
    return [before, await census()];
  };
  const [before, after] = await inProcess(withCensus(main), { data: { addonUrl: ADDON } });
  assert.deepEqual(after, before);
});

test("5,000 rounds of exec, watch and readers leave nothing behind", onLinux, async () => {
  const main = async ({ env, context, rest }) => {
    const must = (result) => result.value ?? Promise.reject(result.error);
    async function round(number) {
      const controller = new AbortController();
      const abortable = { abortSignal: controller.signal };
      const command = number % 100 === 1 ? "echo go; sleep 600" : number % 100 === 2 ? ["no-such-program"] : ["true"];
      const result = await env.exec(command, { onOutput: () => controller.abort() }, abortable);
      if (result.ok !== (command[0] === "true")) throw new Error(`round ${number}: ${result.error}`);
      await (await must(await env.watch([{ path: ".", recursive: true }], () => {}, context))).stop(context);
      for (const opening of [
        env.openBinaryReader("sub/file", undefined, context),
        env.openTextLineReader("sub/file", context),
        env.openDirReader(".", context),
      ]) {
        await (await must(await opening)).close(context);
      }
    }
    await round(0);
    const before = await rest();
    let next = 0;
    await Promise.all(
      [1, 2, 3, 4].map(async () => {
        while (next < 5000) await round(next++);
      }),
    );
    return [before, await rest()];
  };
  const [before, after] = await inProcess(withCensus(main), { cwd: scratch({ "sub/file": "text" }) });
  assert.deepEqual(after, before);
  assert.deepEqual([after.threads, after.watches, after.children], [2, 0, 0]);
});

test("a reader that is dropped without being closed gives its descriptor back", onLinux, async () => {
  const main = async ({ env, context, census }) => {
    await env.exists(".", context);
    const { descriptors } = await census();
    for (let count = 0; count < 50; count++) await env.openDirReader(".", context);
    for (let tries = 0; tries < 500 && (await census()).descriptors > descriptors + 1; tries++) {
      globalThis.gc();
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    return (await census()).descriptors - descriptors;
  };
  assert.ok((await inProcess(withCensus(main), { flags: ["--expose-gc"] })) <= 1);
});

for (const warm of [true, false]) {
  test(`running out of descriptors gives errors, then recovers (${warm ? "later" : "on the first call"})`, async () => {
    const main = async ({ env, context, warm, addonUrl }) => {
      const fs = await import("node:fs");
      (await import(addonUrl)).addon();
      const changes = [];
      if (warm) await env.watch([{ path: ".", recursive: true }], (change) => changes.push(change), context);
      const tryAll = async () => {
        const results = [
          await env.readTextFile("file", context),
          await env.writeFile("file", "x", context),
          await env.listFiles(".", undefined, context),
          await env.exec("true", undefined, context),
          await env.watch([{ path: "." }], () => {}, context),
        ];
        return results.map(({ ok, error }) => (ok ? "ok" : `${error.code} ${error.cause?.code}`));
      };
      const held = [];
      try {
        for (;;) held.push(fs.openSync("/dev/null"));
      } catch {}
      fs.mkdirSync(`${env.cwd}/new`);
      const starved = await tryAll();
      // One more each time, so that every step of starting up gets its turn to fail.
      for (let spare = 0; spare < 12; spare++) {
        fs.closeSync(held.pop());
        await tryAll();
      }
      for (const descriptor of held) fs.closeSync(descriptor);
      while (warm && !changes.some(({ paths }) => paths?.includes(`${env.cwd}/new/file`))) {
        fs.appendFileSync(`${env.cwd}/new/file`, "x");
        await new Promise((resolve) => setTimeout(resolve, 20));
      }
      return { starved, recovered: await tryAll() };
    };
    const under = ["sh", "-c", 'ulimit -n 200 && exec "$@"', "sh"];
    const report = await inProcess(main, { cwd: scratch({ file: "" }), under, data: { warm, addonUrl: ADDON } });
    assert.deepEqual(report, {
      starved: ["unknown", "unknown", "unknown", "spawn_error", "unknown"].map((code) => `${code} EMFILE`),
      recovered: Array(5).fill("ok"),
    });
  });
}

test("terminating busy workers neither hangs nor crashes, and ends their commands and watches", onLinux, async () => {
  const busy = async ({ env, context }) => {
    const { parentPort } = await import("node:worker_threads");
    const forever = async (work) => {
      for (;;) await work();
    };
    await env.watch([{ path: ".", recursive: true }], () => {}, context);
    void forever(() => env.exec(["true"], undefined, context));
    void forever(() => env.writeFile("churn/file", "x".repeat(400_000), context));
    void forever(() => env.readBinaryFile("churn/file", context));
    void forever(() => env.listFiles(".", undefined, context));
    void forever(async () => (await env.openDirReader(".", context)).value.close());
    void env.exec(["yes"], { onOutput() {} }, context);
    process.env.ONLY_IN_WORKER = "seen";
    await env.exec("echo $ONLY_IN_WORKER; sleep 600", { onOutput: (text) => parentPort.postMessage(text) }, context);
  };
  // The main thread never loads the addon, so each worker's end is also a chance to unload it.
  const main = async ({ worker: file, rest }) => {
    const { Worker } = await import("node:worker_threads");
    const { once } = await import("node:events");
    const said = new Set();
    async function round(delay) {
      const worker = new Worker(file);
      said.add((await once(worker, "message"))[0]);
      await new Promise((resolve) => setTimeout(resolve, delay));
      await worker.terminate();
    }
    await round(0);
    const before = await rest();
    for (let count = 0; count < 8; count++) await Promise.all([round(count), round(count * 3)]);
    return [before, await rest(), [...said]];
  };
  const worker = join(scratch({ "worker.mjs": moduleSource(busy, scratch()) }), "worker.mjs");
  const [before, after, said] = await inProcess(withCensus(main), { data: { worker } });
  assert.deepEqual(after, before);
  assert.deepEqual([after.watches, after.children, said], [0, 0, ["seen\n"]]);
});

test("an idle process exits, with a watcher, a reader and a background child still about", async (t) => {
  const cwd = scratch();
  const main = async ({ env, context }) => {
    globalThis.kept = [await env.watch([{ path: "." }], () => {}, context), await env.openDirReader(".", context)];
    return await env.exec("sleep 600 & echo $! > pid", undefined, context);
  };
  assert.deepEqual(await inProcess(main, { cwd }), { ok: true, value: { exitCode: 0 } });
  const pid = Number(readFileSync(join(cwd, "pid"), "utf8"));
  t.after(() => process.kill(pid));
  assert.ok(isAlive(pid));
});

test("a running command and a polling watcher each keep the process alive", async () => {
  const report = await inProcess(async ({ NativeExecutionEnv, env: { cwd }, context }) => {
    const env = new NativeExecutionEnv({ cwd, watch: { mode: "polling", pollIntervalMs: 200 } });
    let onChange;
    const changed = new Promise((resolve) => {
      onChange = resolve;
    });
    const { value } = await env.exec("sleep 0.2; exit 3", undefined, context);
    const watcher = (await env.watch([{ path: "file" }], onChange, context)).value;
    await env.writeFile("file", "", context);
    const { kind } = await changed;
    await watcher.stop(context);
    return [value.exitCode, kind];
  });
  assert.deepEqual(report, [3, "paths"]);
});

test("exit codes are not mixed up with those of Node's own children", async () => {
  const codes = await inProcess(async ({ env, context }) => {
    const { spawn } = await import("node:child_process");
    const { once } = await import("node:events");
    const viaNode = async (code) => (await once(spawn("sh", ["-c", `exit ${code}`]), "exit"))[0];
    const viaUs = async (code) => (await env.exec(`exit ${code}`, undefined, context)).value.exitCode;
    return Promise.all(Array.from({ length: 120 }, (_, code) => (code % 2 ? viaNode : viaUs)(code)));
  });
  assert.deepEqual(codes, [...Array(120).keys()]);
});

test("starting a command does not fork the host", onLinux, async () => {
  // A fork write-protects every page, so that the next write to each one faults.
  const { faults, pages, glibc } = await inProcess(async ({ env, context }) => {
    await env.exec(["true"], undefined, context);
    const blocks = Array.from({ length: 64 }, () => Buffer.alloc(1 << 20, 1));
    await env.exec(["true"], undefined, context);
    const before = process.resourceUsage().minorPageFault;
    for (const block of blocks) block.fill(2);
    const faults = process.resourceUsage().minorPageFault - before;
    return { faults, pages: 64 * 256, glibc: process.report.getReport().header.glibcVersionRuntime };
  });
  const mustFork = Number(glibc?.split(".")[1]) < 29;
  assert.ok(mustFork || faults < pages / 8, `${faults} faults in ${pages} pages`);
});

test("a worker that is still running at process.exit takes its command with it", async () => {
  const inWorker = async ({ env, context }) => {
    const { parentPort } = await import("node:worker_threads");
    await env.exec("echo $$; sleep 600; true", { onOutput: (text) => parentPort.postMessage(text) }, context);
  };
  const worker = join(scratch({ "worker.mjs": moduleSource(inWorker, scratch()) }), "worker.mjs");
  const main = async ({ worker }) => {
    const { Worker } = await import("node:worker_threads");
    new Worker(worker).on("message", (pid) => process.stdout.write(pid, () => process.exit(0)));
  };
  const pid = await inProcess(main, { data: { worker } });
  await until(() => !isAlive(pid));
});
