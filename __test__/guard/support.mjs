// What the guard's suites share: fixtures, a seeded generator and a scratch shell whose programs only log.

import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after } from "node:test";

export function fixture(name) {
  const text = fs.readFileSync(new URL(`../fixtures/${name}.jsonl`, import.meta.url), "utf8");
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** `SEED` tries other inputs, and `ROUNDS` multiplies how many. */
export function random(seed) {
  let state = Number(process.env.SEED ?? seed);
  const below = (count) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * count);
  };
  return { below, pick: (items) => items[below(items.length)] };
}

export const rounds = (count) => count * Number(process.env.ROUNDS ?? 1);

export function scratch() {
  const folder = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), "steering-")));
  after(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

const locate = (tool) =>
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, tool))
    .find((path) => fs.existsSync(path));

/** The generated scripts use bash 4 and GNU's wrappers. */
export const realBash = { skip: process.platform !== "linux" && "needs GNU tools" };

/** A bash that can reach only `tools` and the stubs. Each stub logs its call, and then runs its text. */
export function stubbedBash(tools, stubs) {
  const root = scratch();
  const [bin, cwd, log] = ["bin", "work", "log"].map((name) => join(root, name));
  for (const folder of [bin, cwd]) fs.mkdirSync(folder);
  for (const tool of tools) fs.symlinkSync(locate(tool) ?? `/missing/${tool}`, join(bin, tool));
  for (const [name, text] of Object.entries(stubs)) {
    const record = `log() { IFS='\x1f'; printf '%s\\036' "$*" >> ${quote(log)}; }; log "$PWD" ${name} "$@"`;
    fs.writeFileSync(join(bin, name), `#!/bin/sh\n${record}\n${text}\n`, { mode: 0o755 });
  }
  const run = (script, env = {}) => {
    fs.writeFileSync(log, "");
    const options = { cwd, env: { PATH: bin, HOME: cwd, ...env }, stdio: ["ignore", "pipe", "pipe"], timeout: 60_000 };
    const { status, error } = spawnSync(locate("bash"), ["-c", script], options);
    if (error) throw error;
    const calls = fs
      .readFileSync(log, "utf8")
      .split("\x1e")
      .slice(0, -1)
      .map((line) => line.split("\x1f"));
    return { status, calls: calls.map(([cwd, program, ...args]) => ({ cwd, program, args })) };
  };
  return { bin, cwd, run };
}
