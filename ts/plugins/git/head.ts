/** Reads from a repository's files what git would say about it. Whenever git might say otherwise, there is no answer. */

import { existsSync, lstatSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";

/** Each of these changes where git looks for the repository. */
const RELOCATING = ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_CEILING_DIRECTORIES"];

/** Each of these adds settings that are in no file that is read here. */
const CONFIGURING = ["GIT_CONFIG", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GIT_CONFIG_SYSTEM"];

const isSet = (name: string): boolean => process.env[name] !== undefined;

const statOf = (path: string): Stats | undefined => statSync(path, { throwIfNoEntry: false });

/** Only a regular file is read, since opening a FIFO would never return. */
function textOf(path: string): string | undefined {
  return statOf(path)?.isFile() ? readFileSync(path, "utf8") : undefined;
}

function gitDirOf(cwd: string): string | undefined {
  if (!isAbsolute(cwd) || RELOCATING.some(isSet)) return undefined;
  let folder = realpathSync.native(cwd);
  let device: number | undefined;
  for (;;) {
    const { dev, uid } = statSync(folder);
    device ??= dev;
    if (dev !== device) return undefined;
    const dotGit = join(folder, ".git");
    const found = statOf(dotGit);
    if (found) {
      // git refuses another user's repository unless it is listed as safe.
      const user = process.geteuid?.() ?? uid;
      if (uid !== user || found.uid !== user) return undefined;
      if (found.isDirectory()) return dotGit;
      // A linked worktree or a submodule has a file here that points to its real directory.
      const target = /^gitdir: (.+?)[\r\n]*$/.exec(textOf(dotGit) ?? "")?.[1];
      return target && resolve(folder, target);
    }
    // This may be a bare repository, or the inside of a `.git`.
    if (statOf(join(folder, "HEAD")) || folder === dirname(folder)) return undefined;
    folder = dirname(folder);
  }
}

function fromRepository<Answer>(
  cwd: string,
  read: (gitDir: string, commonDir: string) => Answer | undefined,
): Answer | undefined {
  try {
    const gitDir = gitDirOf(cwd);
    if (gitDir === undefined) return undefined;
    const commonDir = resolve(gitDir, textOf(join(gitDir, "commondir"))?.trim() ?? ".");
    const complete = existsSync(join(commonDir, "objects")) && existsSync(join(commonDir, "refs"));
    return complete && lstatSync(join(gitDir, "HEAD")).isFile() ? read(gitDir, commonDir) : undefined;
  } catch {
    // git is asked instead, and reports whatever is wrong.
    return undefined;
  }
}

/** Names the work tree that a folder is in, by its git directory. */
export function repositoryAt(cwd: string): string | undefined {
  return fromRepository(cwd, (gitDir) => gitDir);
}

/** The current branch, or `""` on a detached HEAD. */
export function readBranch(cwd: string): string | undefined {
  return fromRepository(cwd, (gitDir, commonDir) => {
    const head = readFileSync(join(gitDir, "HEAD"), "utf8").trimEnd();
    if (/^[0-9a-f]{40,64}$/.test(head)) return "";
    const name = /^ref: refs\/heads\/(\S+)$/.exec(head)?.[1];
    // The reftable format keeps only a placeholder in HEAD.
    if (name === undefined || name === ".invalid") return undefined;
    const isAlias = textOf(join(commonDir, "refs", "heads", name))?.startsWith("ref:");
    return isAlias ? undefined : name;
  });
}

/** Settings that are simple enough to read line by line: no includes, escapes, continued lines or old-style names. */
const NEEDS_GIT = /^\s*\[\s*(?:include|remote\.)|\\|worktreeConfig/im;

/** The last `url` of `origin`, or null for none. */
function originIn(config: string): string | null | undefined {
  if (NEEDS_GIT.test(config)) return undefined;
  let url: string | null = null;
  let inOrigin = false;
  for (const line of config.split("\n").map((one) => one.trim())) {
    if (line.startsWith("[")) {
      if (!line.endsWith("]")) return undefined;
      const [, section, name] = /^\[(\w+)\s+"(.*)"\]$/.exec(line) ?? [];
      inOrigin = section?.toLowerCase() === "remote" && name === "origin";
    } else if (inOrigin && /^url\b/i.test(line)) {
      const value = /^url\s*=\s*([^\s"#;]+)$/i.exec(line)?.[1];
      if (value === undefined) return undefined;
      url = value;
    }
  }
  return url;
}

/** The files beneath a repository's own config, which only count when that names no origin. */
function sharedConfigs(): string[] {
  const { GIT_CONFIG_GLOBAL: given, XDG_CONFIG_HOME: xdg } = process.env;
  const personal = [join(homedir(), ".gitconfig"), join(xdg || join(homedir(), ".config"), "git", "config")];
  return ["/etc/gitconfig", ...(given === undefined ? personal : [given])];
}

/** The URL of `origin`, or null when there is none. */
export function readOrigin(cwd: string): string | null | undefined {
  if (CONFIGURING.some(isSet)) return undefined;
  return fromRepository(cwd, (_, commonDir) => {
    const url = originIn(textOf(join(commonDir, "config")) ?? "");
    const mayBeElsewhere = (file: string): boolean => /\[\s*(?:include|remote)/i.test(textOf(file) ?? "");
    return url === null && sharedConfigs().some(mayBeElsewhere) ? undefined : url;
  });
}
