// Watching, beyond the conformance suite.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { isWindows, needsLinks, notOnWindows } from "../system.mjs";
import { context, envWith, failure, inProcess, onLinux, random, scratch, sleep, until, value } from "./support.mjs";

const covers = (reported, path) => `${path}/`.startsWith(`${reported}/`);

async function watching(t, env, targets) {
  const changes = [];
  const watcher = value(await env.watch(targets, (change) => changes.push(change), context));
  t.after(() => watcher.stop(context));
  const at = (path) => join(env.cwd, path);
  const paths = () => changes.flatMap((change) => change.paths ?? []);
  /** Makes a change, and waits for a report that covers `path`. Stragglers from the step before are let pass first. */
  async function expect(path, change) {
    await sleep(120);
    changes.length = 0;
    await change();
    await until(() => paths().some((reported) => covers(reported, at(path))), `a report of ${path}`);
  }
  const write = (path) => () => env.appendFile(path, "more", context);
  return { watcher, changes, paths, at, expect, write };
}

// On Windows every watcher polls, unless it is told otherwise.
for (const mode of isWindows ? ["polling"] : ["native", "polling"]) {
  const open = (files, options) => envWith(files, { watch: { mode, pollIntervalMs: 30, ...options } });

  describe(`${mode} mode`, { concurrency: true }, () => {
    test("a file under a linked parent, before and after the link is turned elsewhere", needsLinks, async (t) => {
      const env = open({ "one/note": "", "two/note": "" });
      fs.symlinkSync("one", join(env.cwd, "link"));
      const { expect, write, at, watcher } = await watching(t, env, [{ path: "link/note" }]);
      assert.equal(watcher.mode, mode);
      await expect("link/note", write("one/note"));
      await expect("link/note", () => {
        fs.symlinkSync(at("two"), at("next"));
        fs.renameSync(at("next"), at("link"));
      });
      await expect("link/note", write("two/note"));
    });

    test("a chain of dangling links gains its destination, and a loop is undone", needsLinks, async (t) => {
      const env = open({ "in/": "" });
      for (const [link, to] of [
        ["first", "in/second"],
        ["in/second", "../far/away"],
        ["loop", "loop"],
      ]) {
        fs.symlinkSync(to, join(env.cwd, link));
      }
      const { expect, write, at } = await watching(t, env, [{ path: "first", recursive: true }, { path: "loop" }]);
      await expect("first", write("far/away/deep/file"));
      await expect("first/deep/file", write("far/away/deep/file"));
      await expect("loop", () => {
        fs.unlinkSync(at("loop"));
        fs.writeFileSync(at("loop"), "");
      });
    });

    test("a change under a name that is not UTF-8 is reported as the directory above", onLinux, async (t) => {
      const env = open({ "tree/": "" });
      const odd = (rest) => Buffer.from(`${env.cwd}/tree/\xff${rest}`, "latin1");
      fs.mkdirSync(odd("/below"), { recursive: true });
      const { expect } = await watching(t, env, [{ path: "tree", recursive: true }]);
      await expect("tree", () => fs.writeFileSync(odd("/below/file"), ""));
    });

    test(
      "chmod is reported; reads, neighbours, excluded trees and what links lead to are not",
      notOnWindows("it has no modes"),
      async (t) => {
        const env = open({ "tree/a": "text", "tree/b": "", "tree/skip/x": "", "outside/x": "", "flat/sub/x": "" });
        fs.symlinkSync("../outside", join(env.cwd, "tree/link"));
        const targets = [
          { path: "tree", recursive: true, exclude: { names: ["skip"], hidden: true } },
          { path: "flat" },
        ];
        const { expect, paths, at, write } = await watching(t, env, targets);
        // Making the files just before the watch can bring a spurious report of a target. It comes no later than this one.
        await until(async () => {
          await write("tree/b")();
          return paths().includes(at("tree/b"));
        });
        await expect("tree/b", async () => {
          fs.readFileSync(at("tree/a"));
          fs.readdirSync(at("tree"));
          for (const path of ["tree/skip/x", "tree/.new/x", "outside/x", "flat/sub/x", "treetop"]) await write(path)();
          fs.chmodSync(at("tree/b"), 0o600);
        });
        await sleep(150);
        assert.deepEqual([...new Set(paths())], [at("tree/b")]);
      },
    );

    test("too many directories is invalid at first and a failure later; overlaps count once", async (t) => {
      const env = open({ "tree/a/": "", "tree/b/": "", "other/": "" }, { maxDirectories: 3 });
      const tree = { path: "tree", recursive: true };
      assert.equal(failure(await env.watch([tree, { path: "other" }], () => {}, context)).code, "invalid");
      const { changes, at } = await watching(t, env, [tree, tree]);
      fs.mkdirSync(at("tree/c"));
      await until(() => changes.length > 0);
      fs.writeFileSync(at("tree/file"), "");
      await sleep(150);
      assert.deepEqual(
        changes.map(({ kind, error }) => [kind, error.code]),
        [["failed", "invalid"]],
      );
    });

    test("a renamed directory counts once against the limit", async (t) => {
      const env = open({ "tree/old/a/": "", "tree/old/b/": "", "tree/old/c/": "" }, { maxDirectories: 6 });
      const { expect, write, at } = await watching(t, env, [{ path: "tree", recursive: true }]);
      await expect("tree/new", () => fs.renameSync(at("tree/old"), at("tree/new")));
      await expect("tree/new/c/file", write("tree/new/c/file"));
    });

    test("after random upheaval, every directory is still covered", async (t) => {
      const env = open({ "top/tree/": "" });
      const { expect, paths, at } = await watching(t, env, [{ path: "top/tree", recursive: true }]);
      const { below, pick } = random(3);
      const somewhere = () => ["top/tree", ...Array.from({ length: below(4) }, () => pick(["a", "b", "c"]))].join("/");
      for (let round = 0; round < 4; round++) {
        for (let step = 0; step < 60; step++) {
          await pick([
            () => env.createDir(somewhere(), undefined, context),
            () => env.createDir(somewhere(), undefined, context),
            () => env.renameFile(somewhere(), somewhere(), context),
            () => env.renameFile(pick(["top", somewhere()]), `away-${round}-${step}`, context),
            () => env.remove(`${somewhere()}/a`, { recursive: true }, context),
            () => sleep(below(20)),
          ])();
        }
        await env.createDir("top/tree/a/b", undefined, context);
        const probes = ["", ...fs.readdirSync(at("top/tree"), { recursive: true })].map((dir) =>
          at(`top/tree/${dir}/probe`),
        );
        await expect("top/tree/probe", () => probes.map((probe) => fs.writeFileSync(probe, "")));
        await until(() => probes.every((probe) => paths().some((reported) => covers(reported, probe))));
        for (const probe of probes) fs.unlinkSync(probe);
      }
    });
  });
}

test("a batch is sorted and unique, has no undefined keys, and survives a listener that throws", async (t) => {
  const env = envWith();
  const changes = [];
  const listener = (change) => {
    changes.push(change);
    if (changes.length === 1) throw new Error("ignored");
    return Promise.reject(new Error("ignored too"));
  };
  const controller = new AbortController();
  const watcher = value(await env.watch([{ path: "." }], listener, { abortSignal: controller.signal }));
  t.after(() => watcher.close(context));
  assert.equal(watcher.close, watcher.stop);
  controller.abort();
  await env.cleanup(context);
  for (const last of ["x", "y", "z"]) {
    for (const name of ["b", "a", "b", last]) fs.appendFileSync(join(env.cwd, name), "more");
    await until(() => changes.at(-1)?.paths.includes(join(env.cwd, last)));
  }
  for (const change of changes) assert.deepEqual(change, { kind: "paths", paths: [...new Set(change.paths)].sort() });
});

test("stopping one watcher leaves another of the same directory working", async (t) => {
  const env = envWith({ "tree/sub/": "" });
  const first = await watching(t, env, [{ path: "tree", recursive: true }]);
  const second = await watching(t, env, [{ path: "tree/sub" }]);
  await first.watcher.stop(context);
  await second.expect("tree/sub/file", second.write("tree/sub/file"));
  assert.deepEqual(first.changes, []);
});

test("a watched file that is written through another hard link", onLinux, async (t) => {
  const env = envWith({ "a/file": "", "b/": "" });
  fs.linkSync(join(env.cwd, "a/file"), join(env.cwd, "b/same"));
  const { expect, write } = await watching(t, env, [{ path: "a/file" }]);
  await expect("a/file", write("b/same"));
});

test("one change neither rescans the tree nor watches what is excluded", onLinux, async (t) => {
  const env = envWith({ "tree/far/below/": "", "tree/near/": "", "tree/skip/deep/": "" });
  const { expect, write, at } = await watching(t, env, [
    { path: "tree", recursive: true, exclude: { names: ["skip"] } },
  ]);
  // Listing a directory moves an access time as old as this, except on a noatime mount.
  fs.utimesSync(at("tree/far"), 1, 2);
  await expect("tree/near/new/file", write("tree/near/new/file"));
  assert.equal(fs.statSync(at("tree/far")).atimeMs, 1000);
  const inotify = fs.readdirSync("/proc/self/fdinfo").flatMap((fd) => {
    const info = `/proc/self/fdinfo/${fd}`;
    return fs.existsSync(info) ? fs.readFileSync(info, "utf8") : [];
  });
  const isWatched = (dir) =>
    inotify.some((info) => info.includes(` ino:${fs.statSync(at(dir), { bigint: true }).ino.toString(16)} `));
  assert.deepEqual(["tree/far", "tree/skip", "tree/skip/deep"].map(isWatched), [true, false, false]);
});

test(
  "more events than can be held are an overflow, after which the watch goes on",
  notOnWindows("it polls"),
  async (t) => {
    const env = envWith({ file: "" });
    const { changes, at, expect, write } = await watching(t, env, [{ path: ".", recursive: true }]);
    // The first batch goes out while this thread is busy, and no other is asked for until it is free.
    fs.appendFileSync(at("file"), "x");
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
    for (let count = 0; count < 12_000; count++) {
      fs.renameSync(at("file"), at(`a${count}`));
      fs.renameSync(at(`a${count}`), at(`b${count}`));
      fs.renameSync(at(`b${count}`), at(`c${count}`));
      fs.renameSync(at(`c${count}`), at("file"));
    }
    fs.mkdirSync(at("late"));
    await until(() => changes.some(({ kind }) => kind === "overflow"));
    assert.deepEqual(
      changes.find(({ kind }) => kind === "overflow"),
      { kind: "overflow", overflow: true },
    );
    await expect("late/file", write("late/file"));
  },
);

// A user namespace has an inotify limit of its own, so the machine's is left alone.
const FEW_WATCHES = ["unshare", "-Ur", "sh", "-c", 'echo 40 > /proc/sys/user/max_inotify_watches && exec "$@"', "sh"];
const canLimitWatches = spawnSync(FEW_WATCHES[0], [...FEW_WATCHES.slice(1), "true"]).status === 0;

test("running out of kernel watches is an overflow and a turn to polling", { skip: !canLimitWatches }, async () => {
  const report = await inProcess(
    async ({ NativeExecutionEnv, env: { cwd }, context }) => {
      const env = new NativeExecutionEnv({ cwd, watch: { pollIntervalMs: 20 } });
      const changes = [];
      const seen = async (test) => {
        while (!changes.some(test)) await new Promise((resolve) => setTimeout(resolve, 10));
      };
      const open = async () =>
        (await env.watch([{ path: ".", recursive: true }], (change) => changes.push(change), context)).value;
      const watcher = await open();
      const modes = [watcher.mode];
      for (let count = 0; count < 60; count++) await env.createDir(`d${count}`, undefined, context);
      await seen(({ kind }) => kind === "overflow");
      await env.writeFile("d59/file", "", context);
      await seen(({ paths }) => paths?.includes(`${cwd}/d59/file`));
      const second = await open();
      modes.push(watcher.mode, second.mode);
      await Promise.all([watcher.stop(), second.stop()]);
      return modes;
    },
    { under: FEW_WATCHES },
  );
  assert.deepEqual(report, ["native", "polling", "polling"]);
});

test(
  "an unreadable target is refused; an unreadable directory below one is skipped until it opens",
  notOnWindows("it has no modes"),
  async () => {
    const cwd = scratch();
    fs.chmodSync(process.env.TMPDIR, 0o711);
    fs.chmodSync(cwd, 0o777);
    const report = await inProcess(
      async ({ env, context }) => {
        const fs = await import("node:fs");
        await env.exists(".", context);
        if (process.getuid() === 0) process.setuid(65534);
        fs.mkdirSync(`${env.cwd}/shut/inner`, { recursive: true });
        fs.chmodSync(`${env.cwd}/shut`, 0);
        const refused = await Promise.all(
          ["shut", "shut/inner"].map((path) => env.watch([{ path }], () => {}, context)),
        );
        refused.push(await env.readTextFile("shut/inner/x", context));
        const listed = (await env.listFiles(".", undefined, context)).value.entries.map(({ path }) => path);
        const paths = [];
        const seen = async (path) => {
          while (!paths.includes(`${env.cwd}/${path}`)) await new Promise((resolve) => setTimeout(resolve, 10));
        };
        await env.watch([{ path: ".", recursive: true }], (change) => paths.push(...change.paths), context);
        fs.chmodSync(`${env.cwd}/shut`, 0o777);
        await seen("shut");
        fs.writeFileSync(`${env.cwd}/shut/inner/file`, "");
        await seen("shut/inner/file");
        return { codes: refused.map(({ error }) => error.code), listed };
      },
      { cwd },
    );
    assert.deepEqual(report, { codes: Array(3).fill("permission_denied"), listed: ["shut"] });
  },
);
