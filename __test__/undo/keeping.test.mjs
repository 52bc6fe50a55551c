// What is kept of a call that the hook lets through, and when it asks first.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Hooked } from "./hooked.mjs";
import { hidden, needsCopies, repositoryFor, sizeOf } from "./support.mjs";

/** A sparse file, which takes no space except on NTFS. */
function writeLarge(repository, file, size = 5e9) {
  repository.write({ [file]: "start" });
  truncateSync(repository.path(file), size);
}

test("a foreseen removal of any size comes back", (t) => {
  const repository = repositoryFor(t, { ".gitignore": "data/\n" });
  const agent = new Hooked(repository);
  for (const [command, file] of [
    ["rm data/big", "data/big"],
    ["git clean -fdxq", "data/big"],
    ["rm ../big", "../big"],
  ]) {
    writeLarge(repository, file);
    const { told } = agent.call(command, { approve: true });
    assert.match(told, /Its 5 GB stay in use on the disk.*pi-steering forget \d+/, command);
    assert.equal(repository.undo().status, 0);
    const { size, nlink } = statSync(repository.path(file));
    assert.deepEqual([size, nlink], [5e9, 1]);
  }
});

test("the space that a removed file holds can be freed", (t) => {
  const repository = repositoryFor(t, { ".gitignore": "data/\n" });
  const agent = new Hooked(repository);
  writeLarge(repository, "data/big");
  const [, id] = /forget (\d+)/.exec(agent.call("rm data/big").told);
  assert.match(repository.cli("doctor").stdout, /with 5\.0 GB of checkpoints/);
  assert.equal(agent.call(`pi-steering forget ${id}`).decision, "ask");
  assert.match(repository.cli("forget", id).stdout, /Dropped 1 checkpoint, which freed 5\.0 GB/);
  assert.ok(sizeOf(repository.store) < 5e6);
  assert.deepEqual([repository.cli("forget", id).status, repository.cli("forget").status], [1, 1]);
});

test(
  "what cannot be kept is asked about, unless it is output, the agent's own, or checkpoints are off",
  needsCopies,
  (t) => {
    const repository = repositoryFor(t, { ".gitignore": "dist/\n" });
    const agent = new Hooked(repository);
    for (const file of ["dump.sql", "dist/bundle"]) writeLarge(repository, file);
    for (const command of ["echo x > dump.sql", "sed -i d dump.sql", "shred -u dump.sql", "mv dump.sql a && rm a"]) {
      const { reason } = agent.call(command);
      assert.match(
        reason,
        /dump\.sql \(larger than 100 MB\)\.\nUndo cannot bring it back\..*keep-unrecoverable@work/s,
        command,
      );
      assert.equal(statSync(repository.path("dump.sql")).nlink, 1);
    }
    agent.prompt("Go on");
    assert.match(repository.cli("doctor").stdout, /Not kept: dump\.sql \(larger than 100 MB\)/);
    const quiet = [
      "echo x >> dump.sql",
      "mv dump.sql old.sql",
      "echo x > dist/bundle",
      "truncate -s 1G own",
      "echo x > own",
    ];
    for (const command of quiet) assert.ok(agent.call(command).ran, command);

    repository.write({ "../.pi/agent/steering.ts": "export default { checkpoints: false };" });
    assert.ok(agent.call("echo x > old.sql").ran);
  },
);

test("a file that an unknown tool's input names is kept, wherever it is", (t) => {
  const repository = repositoryFor(t);
  repository.write({ "../Documents/letter.txt": "Dear reader" });
  const call = { tool_name: "mcp__files__write_file", tool_input: { edits: [{ target: "~/Documents/letter.txt" }] } };
  const { told } = new Hooked(repository).call(call, {
    act: () => repository.write({ "../Documents/letter.txt": "" }),
  });
  assert.match(told, /Emptied or replaced: .*letter\.txt/);
  assert.equal(repository.undo().status, 0);
  assert.equal(repository.read("../Documents/letter.txt"), "Dear reader");
});

test("a repository that a command changes into gets its own snapshots", (t) => {
  const repository = repositoryFor(t);
  repository.sh("git init -q ../other && echo mine > ../other/notes");
  assert.match(new Hooked(repository).call(`cd ../other && ${hidden("rm notes")}`).told, /Removed: notes\n/);
  assert.equal(repository.undo("--cwd", repository.path("../other")).status, 0);
  assert.equal(repository.read("../other/notes"), "mine\n");
});

const hasOtherVolume = process.platform === "linux" && existsSync("/dev/shm");

test("with the store on another volume, links lie beside the project", { skip: !hasOtherVolume }, (t) => {
  const repository = repositoryFor(t).addUsersWork();
  const state = mkdtempSync("/dev/shm/steering-");
  t.after(() => rmSync(state, { recursive: true }));
  if (statSync(state).dev === statSync(repository.project).dev) return t.skip("the temporary folder is on that volume");
  mkdirSync(join(repository.home, ".local"));
  symlinkSync(state, repository.state);
  writeLarge(repository, "big");
  const agent = new Hooked(repository);
  agent.call("rm big");
  agent.call(hidden("rm -rf .git"));
  assert.match(agent.call("rm -rf ../.pi-steering-store", { act() {} }).reason, /steering:/);
  assert.deepEqual([repository.undo().status, repository.undo().status], [0, 0]);
  assert.equal(statSync(repository.path("big")).size, 5e9);
  repository.git("fsck", "--strict");
  assert.equal(repository.cli("forget", "--all").status, 0);
  assert.ok(!readdirSync(repository.home).includes(".pi-steering-store"));
});

const canMakeXfs = process.getuid?.() === 0 && spawnSync("mkfs.xfs", ["-V"]).status === 0;

test("on a volume with clones, an unseen removal of any size comes back, and took no space", {
  skip: !canMakeXfs,
}, (t) => {
  const repository = repositoryFor(t);
  const gigabytes = Number(process.env.CLONED_GB ?? 0.2);
  const [image, volume] = [join(repository.root, "image"), join(repository.home, "volume")];
  mkdirSync(volume);
  const script = `truncate -s ${gigabytes * 2000 + 500}M "$1" && mkfs.xfs -q "$1" && mount -o loop "$1" "$2"`;
  const mounted = spawnSync("sh", ["-c", script, "sh", image, volume]);
  if (mounted.status !== 0) return t.skip("this machine mounts no images");
  try {
    repository.project = join(volume, "project");
    const sh = (command) => repository.sh(command).stdout;
    repository.sh(`git init -q ${repository.project}`, { cwd: volume });
    const sum = sh(`head -c ${gigabytes * 1e9} /dev/urandom | tee data | cksum`);
    const used = () =>
      Number(sh("sync -f . && df -B1 --output=used . | tail -1")) +
      (existsSync(repository.store) ? sizeOf(repository.store) : 0);
    const before = used();
    const act = () => assert.ok(used() - before < 10e6) ?? sh("rm data");
    assert.match(new Hooked(repository).call(hidden("rm data"), { act }).told, /Removed: data\nTo bring/);
    assert.equal(repository.undo().status, 0);
    assert.equal(sh("cksum < data"), sum);
  } finally {
    spawnSync("umount", [volume]);
  }
});
