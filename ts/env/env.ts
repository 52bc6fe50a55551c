/** `NativeExecutionEnv`: resolves paths and options here, and leaves the work to the addon. */

import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { isUint8Array } from "node:util/types";
import { attempt, attemptRead, bridge, numeric, optionalNumeric } from "./bridge.js";
import { killCommands, mergeVariables, runCommand } from "./command.js";
import { listOptions, unpackEntries, unpackInfo, unpackListing } from "./entries.js";
import type { ExecutionError } from "./errors.js";
import { resolvePath } from "./paths.js";
import { binaryReader, dirReader, lineReader, openReader, takeLines } from "./readers.js";
import type {
  BinaryReader,
  Context,
  DirReader,
  FileChange,
  FileInfo,
  FileListing,
  FileResult,
  FileWatcher,
  ListFilesOptions,
  Result,
  ShellExecOptions,
  ShellExecResult,
  TextLineReader,
  Variables,
  WatchOptions,
  WatchTarget,
} from "./types.js";
import { openWatcher } from "./watch.js";

export interface NativeExecutionEnvOptions {
  cwd: string;
  /** The shell for commands given as a string. Default: bash, or else sh. */
  shellPath?: string;
  /** Variables that every command gets on top of `process.env`. */
  shellEnv?: Variables;
  watch?: WatchOptions;
}

function write(file: string, content: string | Uint8Array, append: boolean): Promise<void> {
  if (typeof content !== "string" && !isUint8Array(content)) {
    throw new TypeError("The content must be a string or a Uint8Array");
  }
  return bridge().write(file, content, append);
}

/** pi-durable's `ExecutionEnv` on this machine. An instance owns no thread or descriptor, so make as many as you like. */
export class NativeExecutionEnv {
  /** `NodeExecutionEnv`'s id: pi-durable locks a file by id and path, and the two see the same files. */
  readonly id: string = "node:local";
  cwd: string;
  // Not a #private field, which would fail behind a Proxy or an `Object.create` wrapper.
  private readonly options: NativeExecutionEnvOptions;

  constructor(options: NativeExecutionEnvOptions) {
    this.cwd = options.cwd;
    this.options = { ...options };
  }

  async absolutePath(path: string, _context?: Context): FileResult<string> {
    return { ok: true, value: resolvePath(this.cwd, path) };
  }

  async joinPath(parts: string[], _context?: Context): FileResult<string> {
    return { ok: true, value: join(...parts) };
  }

  async canonicalPath(path: string, context: Context): FileResult<string> {
    const file = resolvePath(this.cwd, path);
    return attempt(file, context, () => bridge().canonicalPath(file));
  }

  async fileInfo(path: string, context: Context): FileResult<FileInfo> {
    const file = resolvePath(this.cwd, path);
    return attempt(file, context, async () => {
      const cached = bridge().cachedInfo(file);
      // Even a cached answer waits for a turn of the event loop, or a caller that polls would starve it.
      return unpackInfo(file, await (cached ? setImmediate(cached) : bridge().info(file)));
    });
  }

  async exists(path: string, context: Context): FileResult<boolean> {
    const file = resolvePath(this.cwd, path);
    return attempt(file, context, () => bridge().exists(file));
  }

  async readTextFile(path: string, context: Context): FileResult<string> {
    const file = resolvePath(this.cwd, path);
    return attemptRead(file, context, (cancel) => bridge().readText(file, cancel));
  }

  async readBinaryFile(path: string, context: Context): FileResult<Uint8Array> {
    const file = resolvePath(this.cwd, path);
    return attemptRead(file, context, (cancel) => bridge().readBytes(file, cancel));
  }

  async readTextLines(
    path: string,
    options: { maxLines?: number } | undefined,
    context: Context,
  ): FileResult<string[]> {
    const file = resolvePath(this.cwd, path);
    const maxLines = options?.maxLines ?? Number.POSITIVE_INFINITY;
    if (maxLines <= 0) return { ok: true, value: [] };
    const opened = await attempt(file, context, () => bridge().openLines(file));
    return opened.ok ? takeLines(opened.value, file, maxLines, context) : opened;
  }

  async openTextLineReader(path: string, context: Context): FileResult<TextLineReader> {
    const file = resolvePath(this.cwd, path);
    return openReader(file, context, () => bridge().openLines(file), lineReader);
  }

  async openBinaryReader(
    path: string,
    options: { noFollow?: boolean } | undefined,
    context: Context,
  ): FileResult<BinaryReader> {
    const file = resolvePath(this.cwd, path);
    return openReader(file, context, () => bridge().openBinary(file, options?.noFollow ?? false), binaryReader);
  }

  async writeFile(path: string, content: string | Uint8Array, context: Context): FileResult<void> {
    const file = resolvePath(this.cwd, path);
    return attempt(file, context, () => write(file, content, false));
  }

  async appendFile(path: string, content: string | Uint8Array, context: Context): FileResult<void> {
    const file = resolvePath(this.cwd, path);
    return attempt(file, context, () => write(file, content, true));
  }

  async truncateFile(path: string, size: number, context: Context): FileResult<void> {
    const file = resolvePath(this.cwd, path);
    return attempt(file, context, () => bridge().truncate(file, numeric(size)));
  }

  async flushFile(path: string, context: Context): FileResult<void> {
    const file = resolvePath(this.cwd, path);
    return attempt(file, context, () => bridge().flush(file));
  }

  async renameFile(sourcePath: string, destinationPath: string, context: Context): FileResult<void> {
    const source = resolvePath(this.cwd, sourcePath);
    const destination = resolvePath(this.cwd, destinationPath);
    return attempt(destination, context, () => bridge().rename(source, destination));
  }

  async listDir(path: string, context: Context): FileResult<FileInfo[]> {
    const dir = resolvePath(this.cwd, path);
    return attemptRead(dir, context, async (cancel) => unpackEntries(dir, await bridge().listDir(dir, cancel)));
  }

  async listFiles(path: string, options: ListFilesOptions | undefined, context: Context): FileResult<FileListing> {
    const dir = resolvePath(this.cwd, path);
    return attemptRead(dir, context, (cancel) =>
      bridge().listFiles(dir, listOptions(options), cancel).then(unpackListing),
    );
  }

  async openDirReader(path: string, context: Context): FileResult<DirReader> {
    const dir = resolvePath(this.cwd, path);
    return openReader(dir, context, () => bridge().openDir(dir), dirReader);
  }

  async createDir(path: string, options: { recursive?: boolean } | undefined, context: Context): FileResult<void> {
    const dir = resolvePath(this.cwd, path);
    return attempt(dir, context, () => bridge().createDir(dir, options?.recursive ?? true));
  }

  async remove(
    path: string,
    options: { recursive?: boolean; force?: boolean } | undefined,
    context: Context,
  ): FileResult<void> {
    const file = resolvePath(this.cwd, path);
    return attempt(file, context, () => bridge().remove(file, options?.recursive ?? false, options?.force ?? false));
  }

  async createTempDir(prefix: string | undefined, context: Context): FileResult<string> {
    return attempt(undefined, context, () => bridge().createTempDir(tmpdir(), prefix ?? "tmp-"));
  }

  async createTempFile(
    options: { prefix?: string; suffix?: string } | undefined,
    context: Context,
  ): FileResult<string> {
    const { prefix, suffix } = options ?? {};
    return attempt(undefined, context, () => bridge().createTempFile(tmpdir(), prefix ?? "", suffix ?? ""));
  }

  async watch(
    targets: readonly WatchTarget[],
    onChange: (change: FileChange) => void,
    context: Context,
  ): FileResult<FileWatcher> {
    return openWatcher(this.cwd, targets, this.options.watch ?? {}, onChange, context);
  }

  async exec<CallerContext extends Context>(
    command: string | readonly string[],
    options: ShellExecOptions<CallerContext> | undefined,
    context: CallerContext,
  ): Promise<Result<ShellExecResult, ExecutionError>> {
    const { cwd, env, inheritEnv = true, timeout, onOutput, spill, window } = options ?? {};
    const { shellPath, shellEnv } = this.options;
    return runCommand({
      request: {
        command: command as string | string[],
        cwd: resolvePath(this.cwd, cwd ?? ""),
        variables: inheritEnv ? mergeVariables(process.env, shellEnv, env) : mergeVariables(env),
        shellPath: shellPath || undefined,
        timeout: optionalNumeric(timeout),
        output: onOutput ? "text" : undefined,
        window: window ?? undefined,
        spill: spill ? { ...spill, tempDir: tmpdir() } : undefined,
      },
      signal: context.abortSignal,
      onChunk({ stderr, skipped }, bytes) {
        onOutput?.(bytes.toString(), context, { stream: stderr ? "stderr" : "stdout", ...(skipped && { skipped }) });
      },
      owner: this,
    });
  }

  /** Kills the commands that this instance is running. They resolve with exit code 137, and it stays usable. */
  async cleanup(_context?: Context): Promise<void> {
    killCommands(this);
  }
}
