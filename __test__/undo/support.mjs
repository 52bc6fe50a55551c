// A scratch home with a real repository, and the means to compare its files byte for byte.

import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, lstatSync, readdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { packageRoot, Workspace } from "../pi/support/workspace.mjs";

const cli = join(packageRoot, "dist/cli/main.js");

/** A command whose text the guard cannot read. */
export const hidden = (command) => `echo ${Buffer.from(command).toString("base64")} | base64 -d | sh`;

export class Repository extends Workspace {
  state = join(this.home, ".local/state");
  store = join(this.state, "pi-steering-native/checkpoints/v1");

  /** `committed` are its files. */
  constructor(committed = { "src/app.js": "committed\n", ".gitignore": ".env\n.pi/\nnode_modules/\n" }) {
    super({ ...committed, "../.gitconfig": "[user]\nname = T\nemail = t@example.com\n[maintenance]\nauto = false\n" });
    rmSync(join(this.root, "bin/git"));
    this.git("init", "-q", "-b", "main");
    this.git("add", "-A");
    this.git("commit", "-qm", "first");
  }

  git(...args) {
    return execFileSync("git", args, { cwd: this.project, env: this.env, encoding: "utf8" }).trim();
  }

  /** An edit, an executable, bytes that are no text, a link and an ignored secret. */
  addUsersWork() {
    this.write({
      "src/app.js": "the user's edit\r\n",
      "tools/run.sh": "#!/bin/sh\n",
      "photo.bin": Buffer.from([0, 255, 13, 10, 200]),
      ".env": "KEY=1\n",
    });
    chmodSync(this.path("tools/run.sh"), 0o750);
    chmodSync(this.path(".env"), 0o600);
    symlinkSync("src/app.js", this.path("link"));
    return this;
  }

  undo(...args) {
    const options = { cwd: this.home, env: this.env, encoding: "utf8" };
    return spawnSync(process.execPath, [cli, "undo", "--cwd", this.project, ...args], options);
  }

  list() {
    return JSON.parse(this.undo("--list", "--json").stdout).checkpoints;
  }

  /** The project's files without `.git`. */
  files() {
    return snapshot(this.project, (path) => !/^\.git(\/|$)/.test(path));
  }
}

export function repositoryFor(t, committed) {
  const repository = new Repository(committed);
  t.after(() => repository.remove());
  return repository;
}

/** Long content goes by its hash: a failed comparison of it would take gigabytes to show. */
function contentOf(path) {
  const text = readFileSync(path, "latin1");
  return text.length > 100 ? `${text.slice(0, 10)} ${createHash("sha256").update(text).digest("hex")}` : text;
}

/** Each file's and link's mode and bytes. */
export function snapshot(folder, isWanted = () => true) {
  const entries = readdirSync(folder, { recursive: true }).filter(isWanted).sort();
  return Object.fromEntries(
    entries.flatMap((name) => {
      const path = join(folder, name);
      const found = lstatSync(path);
      if (found.isDirectory()) return [];
      return [[name, `${found.mode.toString(8)} ${found.isFile() ? contentOf(path) : readlinkSync(path)}`]];
    }),
  );
}

export const sizeOf = (folder) =>
  readdirSync(folder, { recursive: true }).reduce((sum, name) => sum + lstatSync(join(folder, name)).size, 0);
