/** Building entries from the addon's packed lists, and the options of `listFiles`. */

import { homedir } from "node:os";
import { basename, sep } from "node:path";
import type { EnvEntries, EnvListing, EnvListOptions } from "../../index.js";
import { nameList, optionalNumeric } from "./bridge.js";
import type { FileInfo, FileKind, FileListing, ListFilesOptions } from "./types.js";

const KINDS: readonly FileKind[] = ["file", "directory", "symlink"];
const DOUBLE = 8;

export function unpackInfo(path: string, [kind, size, mtimeMs]: [number, number, number]): FileInfo {
  return { name: basename(path), path, kind: KINDS[kind] as FileKind, size, mtimeMs };
}

export function unpackEntries(dir: string, { names, numbers }: EnvEntries): FileInfo[] {
  const prefix = dir.endsWith(sep) ? dir : dir + sep;
  const view = new DataView(numbers.buffer, numbers.byteOffset, numbers.byteLength);
  const field = (entry: number, index: number): number => view.getFloat64((entry * 3 + index) * DOUBLE, true);
  return names.split("/", numbers.byteLength / (3 * DOUBLE)).map((name, entry) => ({
    name,
    path: prefix + name,
    kind: KINDS[field(entry, 0)] as FileKind,
    size: field(entry, 1),
    mtimeMs: field(entry, 2),
  }));
}

export function unpackListing({ paths, kinds, truncated }: EnvListing): FileListing {
  const kindOf = (entry: number): FileKind => KINDS[kinds[entry] as number] as FileKind;
  return { entries: paths.split("\0", kinds.length).map((path, entry) => ({ path, kind: kindOf(entry) })), truncated };
}

export function listOptions(options: ListFilesOptions | undefined): EnvListOptions {
  const { env } = process;
  const git = {
    home: env.HOME || homedir(),
    xdgConfigHome: env.XDG_CONFIG_HOME || undefined,
    globalConfig: env.GIT_CONFIG_GLOBAL,
    systemConfig: env.GIT_CONFIG_NOSYSTEM ? "" : env.GIT_CONFIG_SYSTEM,
  };
  return {
    hidden: options?.hidden ?? true,
    git: (options?.gitignore ?? true) ? git : undefined,
    exclude: nameList(options?.exclude, "exclude"),
    maxEntries: optionalNumeric(options?.maxEntries),
    maxBytes: optionalNumeric(options?.maxBytes),
    timeoutMs: optionalNumeric(options?.timeoutMs),
  };
}
