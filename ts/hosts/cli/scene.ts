/** The scratch home and repository in which `pi-steering test` judges an example that sets a scene. */

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { errorCode } from "../../config/files.js";
import type { Scene, ToolCallShorthand } from "../../types/index.js";

/** Each of these would lead git, kubectl or the guard out of the scratch home. */
const LEADS_OUT = /^(?:GIT_|XDG_|KUBECONFIG$)/;
const AUTHOR = ["-c", "user.name=example", "-c", "user.email=example@example.invalid"];

export function setsScene({ branch, files, after }: Scene): boolean {
  return (branch ?? files ?? after) !== undefined;
}

/** While one is open, this process takes its home for its own. */
export class Stage {
  readonly #home = realpathSync.native(mkdtempSync(join(tmpdir(), "steering-scene-")));
  readonly project = join(this.#home, "project");
  readonly #environment = { ...process.env };

  constructor() {
    for (const name of Object.keys(process.env)) if (LEADS_OUT.test(name)) delete process.env[name];
    Object.assign(process.env, { HOME: this.#home, GIT_CONFIG_NOSYSTEM: "1" });
    mkdirSync(this.project);
  }

  /** As in a fresh clone: all is committed, and each branch is level with its upstream. */
  set({ branch = "main", files = {} }: Scene): void {
    this.#git("init", "--quiet", "--template=");
    this.#git("symbolic-ref", "HEAD", `refs/heads/${branch}`);
    for (const [path, text] of Object.entries(files)) this.#write(this.#locate(path, "."), text);
    this.#git("add", "--all");
    this.#git(...AUTHOR, "commit", "--quiet", "--allow-empty", "--message=Scene");
    this.#git("remote", "add", "origin", "https://example.invalid/project.git");
    for (const name of new Set([branch, "main"])) {
      this.#git("update-ref", `refs/remotes/origin/${name}`, "HEAD");
      this.#git("update-ref", `refs/heads/${name}`, "HEAD");
      this.#git("branch", "--quiet", `--set-upstream-to=origin/${name}`, "--", name);
    }
  }

  /** Does to the files what a write or an edit would. */
  perform(call: ToolCallShorthand): void {
    if ("write" in call) this.#write(this.#locate(call.write.path, call.cwd), call.write.content);
    if (!("edit" in call)) return;
    const file = this.#locate(call.edit.path, call.cwd);
    for (const { oldText, newText } of call.edit.edits) {
      const text = readFileSync(file, "utf8");
      if (!text.includes(oldText)) throw new Error(`${call.edit.path} does not hold ${JSON.stringify(oldText)}`);
      const edited = text.replace(oldText, () => newText);
      this.#write(file, edited);
    }
  }

  holds(path: string): boolean {
    return resolve(path).startsWith(this.#home + sep);
  }

  close(): void {
    for (const name of Object.keys(process.env)) if (!(name in this.#environment)) delete process.env[name];
    Object.assign(process.env, this.#environment);
    rmSync(this.#home, { recursive: true, force: true });
  }

  #locate(path: string, cwd = "."): string {
    const file = path.startsWith("~/") ? join(this.#home, path.slice(2)) : resolve(this.project, cwd, path);
    if (!this.holds(file)) throw new Error(`${path} is outside the scene: give a relative path, or one under ~/`);
    return file;
  }

  #write(file: string, text: string): void {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }

  #git(...args: string[]): void {
    try {
      execFileSync("git", args, { cwd: this.project, env: process.env, stdio: "pipe" });
    } catch (error) {
      if (errorCode(error) === "ENOENT") throw new Error("a scene needs git, which is not on PATH");
      throw new Error(`git: ${String(Object(error).stderr ?? error).trim()}`);
    }
  }
}
