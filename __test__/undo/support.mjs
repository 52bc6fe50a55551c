// A scratch home with a real repository, and the means to compare its files byte for byte.

import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  chmodSync,
  constants,
  copyFileSync,
  lstatSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, sep } from "node:path";
import { packageRoot, Workspace } from "../pi/support/workspace.mjs";

export const cli = join(packageRoot, "dist/cli/main.js");

/** A command whose text the guard cannot read. */
export const hidden = (command) => `echo ${Buffer.from(command).toString("base64")} | base64 -d | sh`;

function hasClones() {
  // Node cannot ask for a clone on macOS, whose volumes all have them.
  if (process.platform === "darwin") return true;
  const folder = mkdtempSync(join(tmpdir(), "steering-"));
  try {
    writeFileSync(join(folder, "file"), "x");
    copyFileSync(join(folder, "file"), join(folder, "clone"), constants.COPYFILE_FICLONE_FORCE);
    return true;
  } catch {
    return false;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Options for a test of what is too large to keep. */
export const needsCopies = { skip: hasClones() && "a clone has no size limit" };

export class Repository extends Workspace {
  state = join(this.home, ".local/state");
  store = join(this.state, "pi-steering-native/checkpoints/v2");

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

  cli(subcommand, ...args) {
    const options = { cwd: this.home, env: this.env, encoding: "utf8", maxBuffer: 1e8 };
    return spawnSync(process.execPath, [cli, subcommand, "--cwd", this.project, ...args], options);
  }

  undo(...args) {
    return this.cli("undo", ...args);
  }

  /** Runs a command for real. It gets only relative paths, which stay in the scratch home. */
  sh(command, { cwd = this.project } = {}) {
    return spawnSync("bash", ["-c", command], { cwd, env: this.env, encoding: "utf8" });
  }

  list() {
    return JSON.parse(this.undo("--list", "--json").stdout).checkpoints;
  }

  /** One line for each file, folder, ref, stash and entry of the index, and what `git status` says. */
  inventory() {
    const isWork = (name) => !name.split(/[\\/]/).includes(".git");
    const folders = readdirSync(this.project, { recursive: true })
      .filter(isWork)
      .filter((name) => lstatSync(this.path(name)).isDirectory());
    const git = "git for-each-ref; git stash list --format='%H %gs'; git ls-files --stage; git status --branch";
    return [
      ...folders.map((name) => `${name} ${lstatSync(this.path(name)).mode.toString(8)}`),
      ...Object.entries(snapshot(this.project, isWork)).map((file) => file.join(" ")),
      ...this.sh(git).stdout.split("\n"),
    ].sort();
  }

  /** The project's files without `.git`. */
  files() {
    return snapshot(this.project, (path) => !/^\.git(\/|$)/.test(path));
  }
}

export const numbered = (lines, end = "\n") =>
  Array.from({ length: lines }, (_, at) => `line ${at + 1}${end}`).join("");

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
  const names = readdirSync(folder, { recursive: true }).map((name) => name.replaceAll(sep, "/"));
  const entries = names.filter(isWanted).sort();
  return Object.fromEntries(
    entries.flatMap((name) => {
      const path = join(folder, name);
      const found = lstatSync(path);
      if (found.isDirectory()) return [];
      return [[name, `${found.mode.toString(8)} ${found.isFile() ? contentOf(path) : readlinkSync(path)}`]];
    }),
  );
}

/** Without the links to files that are still in a project. */
export function sizeOf(folder) {
  const files = readdirSync(folder, { recursive: true }).map((name) => lstatSync(join(folder, name)));
  return files.reduce((sum, file) => sum + (file.isFile() && file.nlink === 1 ? file.size : 0), 0);
}

/** Gives numbers from 0 up to 1. `SEED` tries others. */
export function seeded(seed = Number(process.env.SEED ?? 1)) {
  let state = (seed * 2654435761) % 0x7fffffff || 1;
  const random = () => {
    state = (state * 48271) % 0x7fffffff;
    return state / 0x7fffffff;
  };
  return Object.assign(random, { pick: (items) => items[Math.floor(random() * items.length)] });
}
