/** Reads from a repository's files what git would say about it. Whenever git might say otherwise, there is no answer. */

import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Repository } from "../../../index.js";
import { addon } from "../../addon.js";

/** Each of these changes where git looks for the repository. */
const RELOCATING = ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_CEILING_DIRECTORIES"];

/** Each of these adds settings that are in no file that is read here. */
const CONFIGURING = ["GIT_CONFIG", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GIT_CONFIG_SYSTEM"];

const isSet = (name: string): boolean => process.env[name] !== undefined;

/** Only a regular file is read, since opening a FIFO would never return. */
function textOf(path: string): string {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8") : "";
}

function repositoryOf(cwd: string): Repository | undefined {
  return RELOCATING.some(isSet) ? undefined : (addon().findRepository(cwd, process.geteuid?.()) ?? undefined);
}

/** Names the work tree that a folder is in, by its git directory. */
export function repositoryAt(cwd: string): string | undefined {
  return repositoryOf(cwd)?.gitDir;
}

/** The current branch, or `""` on a detached HEAD. */
export function readBranch(cwd: string): string | undefined {
  return repositoryOf(cwd)?.branch;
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
  const repository = CONFIGURING.some(isSet) ? undefined : repositoryOf(cwd);
  if (!repository) return undefined;
  try {
    const url = originIn(textOf(join(repository.commonDir, "config")));
    const mayBeElsewhere = (file: string): boolean => /\[\s*(?:include|remote)/i.test(textOf(file));
    return url === null && sharedConfigs().some(mayBeElsewhere) ? undefined : url;
  } catch {
    // git is asked instead, and reports whatever is wrong.
    return undefined;
  }
}
