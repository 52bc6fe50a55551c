/** The shapes of pi-durable's environment, declared here so that they check without it being installed. */

import type { FileError } from "./errors.js";

/** The part of pi-durable's context that the environment reads. */
export interface Context {
  readonly abortSignal?: AbortSignal | undefined;
}

export type Result<Value, Failure> = { ok: true; value: Value } | { ok: false; error: Failure };
export type FileResult<Value> = Promise<Result<Value, FileError>>;
export type Variables = Readonly<Record<string, string | undefined>>;
export type FileKind = "file" | "directory" | "symlink";

export interface FileInfo {
  name: string;
  path: string;
  kind: FileKind;
  size: number;
  mtimeMs: number;
}

export interface TextLine {
  text: string;
  terminated: boolean;
}

export interface TextLineReader {
  readLine(context: Context): FileResult<TextLine | undefined>;
  close(context?: Context): Promise<void>;
}

/** Byte offsets in the file, then sizes of the decoded text. */
interface LineScan {
  newlines: number;
  start: number;
  end: number;
  firstLineEnd: number;
  lastLineStart: number;
  selectedBytes: number;
  firstLineBytes: number;
}

export interface BinaryReader {
  info(context: Context): FileResult<FileInfo>;
  read(offset: number, length: number, context: Context): FileResult<Uint8Array>;
  scanLines(options: { startLine: number; endLine?: number }, context: Context): FileResult<LineScan>;
  close(context?: Context): Promise<void>;
}

export interface DirReader {
  next(maxEntries: number, context: Context): FileResult<{ entries: FileInfo[]; done: boolean }>;
  close(context?: Context): Promise<void>;
}

export interface ListFilesOptions {
  hidden?: boolean;
  gitignore?: boolean;
  exclude?: readonly string[];
  maxEntries?: number;
  maxBytes?: number;
  timeoutMs?: number;
}

export interface FileListing {
  entries: { path: string; kind: FileKind }[];
  truncated: boolean;
}

export interface WatchTarget {
  path: string;
  recursive?: boolean;
  exclude?: { hidden?: boolean; names?: readonly string[] };
}

export interface WatchOptions {
  /** By default `polling` on Windows and on network and FUSE volumes, and `native` elsewhere. */
  mode?: "native" | "polling";
  /** Default 2,000. */
  pollIntervalMs?: number;
  /** For each watcher. Default 10,000. */
  maxDirectories?: number;
}

/** Callers written for pi-durable 1.3 tell these apart by their keys, and later ones by `kind`. */
export type FileChange =
  | { readonly kind: "paths"; readonly paths: string[] }
  | { readonly kind: "overflow"; readonly overflow: true }
  | { readonly kind: "failed"; readonly error: FileError };

export interface FileWatcher {
  /** Turns to `polling` if the kernel runs out of watches. */
  readonly mode: "native" | "polling";
  stop(context?: Context): Promise<void>;
  /** pi-durable 1.3's name for `stop`. */
  close(context?: Context): Promise<void>;
}

interface ShellOutputInfo {
  stream: "stdout" | "stderr";
  skipped?: { bytes: number; newlines: number; endsWithNewline: boolean };
}

export interface ShellExecOptions<CallerContext> {
  cwd?: string;
  env?: Variables;
  inheritEnv?: boolean;
  /** In seconds. */
  timeout?: number;
  onOutput?: (text: string, context: CallerContext, info: ShellOutputInfo) => void;
  spill?: { afterBytes: number; afterLines: number };
  window?: { maxBytes: number; maxLines: number; minIntervalMs: number; bytesPerSecond: number };
}

export interface ShellExecResult {
  exitCode: number;
  spillPath?: string;
}
