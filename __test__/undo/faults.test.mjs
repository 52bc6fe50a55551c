// Kills, a full disk and two agents at once lose nothing.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { packageRoot } from "../pi/support/workspace.mjs";
import { hidden, repositoryFor, sizeOf, snapshot } from "./support.mjs";

const agentProgram = join(import.meta.dirname, "agent.mjs");
const ROUNDS = 6 * Number(process.env.ROUNDS ?? 1);
const unix = { skip: process.platform === "win32" };

let seed = Number(process.env.SEED ?? 1);
function random() {
  seed = (seed * 48271) % 0x7fffffff;
  return seed / 0x7fffffff;
}

/** Gives its output, and how long it worked. With `killAfter`, it is killed that many milliseconds into its work. */
async function runAgent(repository, plan, { killAfter, wrapper = [] } = {}) {
  const [program, ...args] = [...wrapper, process.execPath, agentProgram, JSON.stringify(plan)];
  const child = spawn(program, args, { cwd: repository.project, env: repository.env, stdio: ["ignore", "pipe", 2] });
  let output = "";
  let started;
  child.stdout.on("data", (chunk) => {
    if (output === "" && killAfter !== undefined) setTimeout(() => child.kill("SIGKILL"), killAfter);
    started ??= performance.now();
    output += chunk;
  });
  await once(child, "close");
  return { output, took: performance.now() - started };
}

const manyFiles = (version) =>
  Object.fromEntries(
    Array.from({ length: 30 }, (_, at) => [`work/${at % 5}/${at}`, `${version} ${at}\n`.repeat(5000)]),
  );

test("a kill at any point of a checkpoint leaves the earlier ones whole", unix, async (t) => {
  const repository = repositoryFor(t).addUsersWork();
  const original = repository.files();
  await runAgent(repository, { commands: [hidden("git clean -fdxq; git checkout -q .")] });
  const [{ id }] = repository.list();
  const git = snapshot(repository.path(".git"));
  const plan = { commands: [hidden("true"), hidden("true")] };
  repository.write(manyFiles("timed"));
  const { took } = await runAgent(repository, plan);
  for (let round = 0; round < ROUNDS; round++) {
    repository.write(manyFiles(round));
    // With no record of its size, the store is pruned too.
    if (round % 2) rmSync(join(repository.store, "lock"));
    await runAgent(repository, plan, { killAfter: random() * took });
  }
  const work = snapshot(repository.path("work"));
  await runAgent(repository, { commands: [hidden("rm -r work")], undoes: true });
  assert.deepEqual(snapshot(repository.path("work")), work);
  rmSync(repository.path("work"), { recursive: true });
  assert.equal(repository.undo(String(id)).status, 0);
  assert.deepEqual(repository.files(), original);
  assert.deepEqual(snapshot(repository.path(".git")), git);
});

test("an undo that is killed at any point loses neither version, and can be completed", unix, async (t) => {
  const repository = repositoryFor(t);
  repository.write(manyFiles("first"));
  const first = repository.files();
  await runAgent(repository, { commands: [hidden("rm -r work")] });
  const [{ id }] = repository.list();
  repository.write(manyFiles("timed"));
  const pristine = join(repository.root, "pristine");
  cpSync(repository.store, pristine, { recursive: true });
  const { took } = await runAgent(repository, { undoes: true });
  for (let round = 0; round < ROUNDS; round++) {
    rmSync(repository.store, { recursive: true });
    cpSync(pristine, repository.store, { recursive: true });
    repository.write(manyFiles(round));
    const later = repository.files();
    await runAgent(repository, { undoes: true }, { killAfter: random() * took });
    const left = repository.files();
    for (const file of Object.keys(first)) assert.ok([first[file], later[file]].includes(left[file]), file);
    const hasEnded = repository.list().some((own) => own.id > id && own.finished);
    assert.equal(repository.undo(...(hasEnded ? [String(id)] : [])).status, 0);
    assert.deepEqual(repository.files(), first);
    for (const own of repository.list().filter((own) => own.id > id)) repository.undo(String(own.id));
    assert.deepEqual(repository.files(), later);
  }
});

test("two agents at once each get their work back", unix, async (t) => {
  const repository = repositoryFor(t);
  const names = ["one", "two"];
  const steps = Array.from({ length: 10 }, (_, at) => at);
  for (const name of names) repository.write(Object.fromEntries(steps.map((at) => [`${name}/${at}`, `${name} ${at}`])));
  const original = repository.files();
  const plans = names.map((name) => ({ sessionId: name, commands: steps.map((at) => hidden(`rm ${name}/${at}`)) }));
  const runs = await Promise.all(plans.map((plan) => runAgent(repository, plan)));
  for (const { output } of runs) assert.equal(output.match(/^notice: /gm).length, steps.length, output);
  const ids = repository.list().map(({ id }) => id);
  assert.equal(new Set(ids).size, 20);
  for (const id of ids) assert.equal(repository.undo(String(id)).status, 0);
  assert.deepEqual(repository.files(), original);
});

test(
  "files that cannot be written whole are named, and undo overwrites nothing that it cannot save",
  unix,
  async (t) => {
    const repository = repositoryFor(t);
    repository.write({ big: "b".repeat(200_000), small: "small" });
    const wrapper = ["sh", "-c", 'trap "" XFSZ; ulimit -f 100; exec "$@"', "sh"];
    const { output } = await runAgent(repository, { commands: [hidden("rm big small")] }, { wrapper });
    assert.match(output, /told: Not saved in checkpoints.*: big \(File too large/);
    repository.write({ small: "s".repeat(200_000) });
    await runAgent(repository, { undoes: true }, { wrapper });
    assert.equal(repository.read("small").length, 200_000);
    assert.ok(sizeOf(repository.store) < 40_000);
    assert.equal(repository.undo().status, 1);
    assert.equal(repository.read("small"), "small");
  },
);

const canMount = spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "none", import.meta.dirname]).status === 0;

test("on a full disk the agent goes on, and earlier checkpoints still come back", { skip: !canMount }, (t) => {
  const repository = repositoryFor(t).addUsersWork();
  const original = repository.files();
  mkdirSync(repository.state, { recursive: true });
  const script = `
    mount -t tmpfs -o size=1m none "$STATE"
    node "$AGENT" "$1"
    cat /dev/zero > "$STATE/filler"
    node "$AGENT" "$2"
    node "$CLI" undo`;
  const plans = [[hidden("git clean -fdxq")], ["echo new > new", hidden("true"), "rm new"]];
  const env = {
    ...repository.env,
    STATE: repository.state,
    AGENT: agentProgram,
    CLI: join(packageRoot, "dist/cli/main.js"),
  };
  const args = ["-rm", "sh", "-c", script, "sh", ...plans.map((commands) => JSON.stringify({ commands }))];
  const { stdout, status } = spawnSync("unshare", args, { cwd: repository.project, env, encoding: "utf8" });
  assert.equal(stdout.match(/told: Checkpoints cannot be written.*No space left/g).length, 1, stdout);
  assert.equal(stdout.match(/^done$/gm).length, 2);
  assert.equal(status, 0);
  assert.deepEqual(repository.files(), original);
});
