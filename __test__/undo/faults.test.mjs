// Kills, a full disk, damage and many agents at once lose nothing, and never pass for success.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { packageRoot } from "../pi/support/workspace.mjs";
import { Hooked } from "./hooked.mjs";
import { hidden, needsCopies, repositoryFor, seeded, snapshot } from "./support.mjs";

const agentProgram = join(import.meta.dirname, "agent.mjs");
const ROUNDS = 6 * Number(process.env.ROUNDS ?? 1);

const random = seeded();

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

test("a kill at any point of a snapshot leaves the earlier ones whole", async (t) => {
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
    // So small a store has to be tidied too.
    await runAgent(
      repository,
      { ...plan, checkpoints: { maxStoreMB: round % 2 ? 8 : 100 } },
      { killAfter: random() * took },
    );
  }
  const work = snapshot(repository.path("work"));
  await runAgent(repository, { commands: [hidden("rm -r work")], undoes: true });
  assert.deepEqual(snapshot(repository.path("work")), work);
  rmSync(repository.path("work"), { recursive: true });
  assert.equal(repository.undo(String(id)).status, 0);
  assert.deepEqual(repository.files(), original);
  assert.deepEqual(snapshot(repository.path(".git")), git);
});

test("an undo that is killed at any point loses neither version, and can be completed", async (t) => {
  const repository = repositoryFor(t);
  const timed = async (round, killAfter) => {
    repository.write(manyFiles(`first ${round}`));
    const first = repository.files();
    const git = repository.git("for-each-ref");
    await runAgent(repository, { commands: [hidden("rm -rf work .git")] });
    const [{ id }] = repository.list();
    repository.write(manyFiles(`later ${round}`));
    const later = repository.files();
    const { took } = await runAgent(repository, { undoes: true }, { killAfter });
    const left = repository.files();
    for (const file of Object.keys(first)) assert.ok([first[file], later[file]].includes(left[file]), file);

    assert.equal(repository.undo("--force", String(id)).status, 0);
    assert.deepEqual(repository.files(), first);
    assert.equal(repository.git("for-each-ref"), git);
    repository.git("fsck", "--strict");
    for (const own of repository.list().filter((own) => own.id > id && own.kind === "undo")) {
      assert.equal(repository.undo(String(own.id)).status, 0);
    }
    assert.deepEqual(repository.files(), later);
    return took;
  };
  const took = await timed("whole");
  for (let round = 0; round < ROUNDS; round++) await timed(round, random() * took);
});

test("a migration that is killed at any point is completed by the next", async (t) => {
  const repository = repositoryFor(t);
  const sample = join(packageRoot, "crates/timeline/tests/sample-v1");
  const old = join(repository.store, "../v1");
  const record = JSON.parse(readFileSync(join(sample, "records/1.json"), "utf8"));
  const ids = Array.from({ length: 60 }, (_, at) => 60 - at);
  const migrate = (killAfter) => {
    rmSync(repository.store, { recursive: true, force: true });
    cpSync(join(sample, "objects"), join(old, "objects"), { recursive: true });
    for (const id of ids) {
      const project = id % 3 === 0 ? repository.project : join(repository.home, `other-${id % 12}`);
      const own = { ...record, id, time: Date.now() - 1000 + id, project, refs: { branches: {}, stashes: [] } };
      mkdirSync(join(old, `projects/${id % 12}`), { recursive: true });
      writeFileSync(join(old, `projects/${id % 12}/${id}.json`), JSON.stringify(own));
    }
    return runAgent(repository, { commands: [hidden("true")] }, { killAfter });
  };
  const { took } = await migrate();
  for (let round = 0; round < ROUNDS; round++) {
    await migrate(random() * took);
    const listed = repository.list().map(({ id }) => id);
    assert.deepEqual(
      listed,
      ids.filter((id) => id % 3 === 0),
    );
    assert.equal(repository.undo("30").status, 0);
    assert.equal(repository.read("a"), "edited\n");
    assert.ok(!existsSync(old));
  }
});

test("eight agents' hooks at once each get their work back", async (t) => {
  const repository = repositoryFor(t);
  const names = Array.from({ length: 8 }, (_, at) => `agent${at}`);
  const steps = [0, 1];
  for (const name of names) repository.write(Object.fromEntries(steps.map((at) => [`${name}/${at}`, `${name} ${at}`])));
  const original = repository.files();
  const work = async (name) => {
    const agent = new Hooked(repository, name);
    let told = "";
    for (const at of steps) {
      const fields = agent.fieldsOf(at === 0 ? `rm ${name}/${at}` : hidden(`rm ${name}/${at}`));
      assert.deepEqual(await agent.sendAsync("PreToolUse", fields), {
        told: "",
        decision: undefined,
        reason: undefined,
        toModel: "",
      });
      rmSync(repository.path(`${name}/${at}`));
      told += (await agent.sendAsync("PostToolUse", fields)).told;
    }
    return told;
  };
  const told = (await Promise.all(names.map(work))).join("\n");
  for (const file of Object.keys(original).filter((file) => file.startsWith("agent")))
    assert.ok(told.includes(file), file);
  for (const [, id] of told.matchAll(/undo (\d+)`/g)) assert.equal(repository.undo(id).status, 0);
  assert.deepEqual(repository.files(), original);
});

test("damage anywhere in the store brings back the right bytes or none, and says so", (t) => {
  const repository = repositoryFor(t);
  repository.write(manyFiles("only"));
  const original = repository.files();
  new Hooked(repository).call(hidden("rm -r work"));
  const pristine = join(repository.root, "pristine");
  cpSync(repository.store, pristine, { recursive: true });
  for (let round = 0; round < ROUNDS; round++) {
    for (const folder of [repository.store, repository.path("work")]) rmSync(folder, { recursive: true, force: true });
    cpSync(pristine, repository.store, { recursive: true });
    for (const name of readdirSync(repository.store).filter((name) => /\.db(-wal)?$/.test(name))) {
      const bytes = readFileSync(join(repository.store, name));
      const start = Math.floor(random() * bytes.length);
      writeFileSync(join(repository.store, name), bytes.fill(0x55, start, Math.min(start + 3000, bytes.length)));
    }
    const { status } = repository.undo();
    const now = repository.files();
    for (const file of Object.keys(now)) assert.equal(now[file], original[file]);
    if (status === 0) assert.deepEqual(now, original);
    assert.ok(new Hooked(repository).call("echo new > new && rm new").ran);
  }
});

test("with a store that cannot be written, the user is asked before their work is destroyed", (t) => {
  const repository = repositoryFor(t).addUsersWork();
  repository.write({ "../.local/state": "a file" });
  const agent = new Hooked(repository);
  assert.match(agent.call("rm photo.bin").reason, /photo\.bin \(the store cannot be written\)/);
  for (const command of ["echo x > .gitignore", "echo x > new"]) assert.ok(agent.call(command).ran, command);
});

const canMount = spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "none", import.meta.dirname]).status === 0;

test("on a full disk the agent goes on, is stopped where it would destroy, and earlier losses come back", {
  skip: !canMount || needsCopies.skip,
}, (t) => {
  const repository = repositoryFor(t).addUsersWork();
  const original = repository.files();
  mkdirSync(repository.state, { recursive: true });
  const script = `
    mount -t tmpfs -o size=32m none "$STATE"
    node "$AGENT" "$1"
    cat /dev/zero > "$STATE/filler"
    seq 500000 > later
    node "$AGENT" "$2"
    node "$CLI" undo 1`;
  const plans = [[hidden("git clean -fdxq")], [hidden("true"), ": > later", hidden("git checkout -q .")]];
  const env = {
    ...repository.env,
    STATE: repository.state,
    AGENT: agentProgram,
    CLI: join(packageRoot, "dist/cli/main.js"),
  };
  const args = [
    "-rm",
    "sh",
    "-c",
    `${script} && node "$CLI" undo`,
    "sh",
    ...plans.map((commands) => JSON.stringify({ commands })),
  ];
  const { stdout, status } = spawnSync("unshare", args, { cwd: repository.project, env, encoding: "utf8" });
  assert.match(stdout, /told: Not saved in checkpoints.*later/);
  assert.match(stdout, /blocked: keep-unrecoverable\nnotice: .*\nPut back to what git has: src\/app\.js/);
  assert.equal(status, 0, stdout);
  const { later, ...rest } = repository.files();
  assert.deepEqual(rest, original);
  assert.ok(repository.read("later").endsWith("500000\n"));
});
