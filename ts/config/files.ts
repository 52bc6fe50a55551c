/** The one way to read a user's text file, and the one way to write a file. */

import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, resolve } from "node:path";

interface WriteOptions {
  /** Fail with `EEXIST` if there is a file already. */
  exclusive?: boolean;
  /** The mode of a new file. One that exists keeps its own. */
  mode?: number;
}

/** A lock is held for one read and one write, so an older one was left by a process that died. */
const STALE_LOCK_MS = 10_000;
const BYTE_ORDER_MARK = "\ufeff";

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** The text of a UTF-8 file, without a byte-order mark. The error for anything else names the file and the cause. */
export function readTextFile(file: string): string {
  return withoutMark(readExactly(file));
}

/** Like `readTextFile`, but gives nothing when there is no such file. */
export function readTextFileIfPresent(file: string): string | undefined {
  try {
    return readTextFile(file);
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

function withoutMark(text: string): string {
  return text.startsWith(BYTE_ORDER_MARK) ? text.slice(1) : text;
}

function readExactly(file: string): string {
  // Opening a FIFO would wait for a writer.
  if (!statSync(file).isFile()) throw new Error(`${file} is not a regular file`);
  const bytes = readFileSync(file);
  const text = bytes.toString();
  // UTF-16 without a byte-order mark is valid UTF-8, with a zero beside each ASCII character.
  if (Buffer.from(text).equals(bytes) && !bytes.subarray(0, 4).includes(0)) return text;
  throw new Error(`${file} is not UTF-8 text: it may be saved as UTF-16 or Windows-1252. Save it as UTF-8`);
}

/** Where a write to the path lands, also when it is a link to a file that does not exist yet. */
function landing(file: string): string {
  if (statSync(file, { throwIfNoEntry: false })) return realpathSync.native(file);
  if (!lstatSync(file, { throwIfNoEntry: false })) return file;
  return landing(resolve(realpathSync.native(dirname(file)), readlinkSync(file)));
}

/**
 * Whatever happens, the file holds its old content or the new, never a part. A link stays a link, the mode stays, and
 * missing folders are made.
 */
export function writeFileSafely(file: string, content: string | Uint8Array, options: WriteOptions = {}): void {
  const old = statSync(file, { throwIfNoEntry: false });
  // A device such as /dev/stdout has no content to lose, and must not be replaced.
  if (old && !old.isFile()) {
    writeFileSync(file, content, { flag: options.exclusive ? "wx" : "w" });
    return;
  }
  const target = landing(file);
  if (old && !options.exclusive) accessSync(target, constants.W_OK);
  mkdirSync(dirname(target), { recursive: true });
  const draft = `${target}.${process.pid}-${Math.random().toString(36).slice(2)}.tmp`;
  const descriptor = openSync(draft, "wx", old ? 0o600 : options.mode);
  try {
    try {
      writeFileSync(descriptor, content);
      if (old && process.getuid?.() === 0) fchownSync(descriptor, old.uid, old.gid);
      if (old) fchmodSync(descriptor, old.mode);
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
    if (options.exclusive) closeSync(openSync(file, "wx"));
    renameSync(draft, target);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/**
 * Changes a text file while no other process that uses this function does. `change` gets nothing for a missing file,
 * and gives nothing to leave the file alone. A byte-order mark is kept.
 */
export function updateFile(
  file: string,
  change: (text: string | undefined) => string | undefined,
  options: Pick<WriteOptions, "mode"> = {},
): void {
  const target = landing(file);
  mkdirSync(dirname(target), { recursive: true });
  whileLocked(target, () => {
    const old = statSync(target, { throwIfNoEntry: false }) && readExactly(file);
    const text = change(old === undefined ? undefined : withoutMark(old));
    const mark = old?.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
    if (text !== undefined && mark + text !== old) writeFileSafely(target, mark + text, options);
  });
}

/** Runs `work` while no other process holds the file's lock. The file's folder must exist. */
function whileLocked<T>(file: string, work: () => T): T {
  const lock = `${file}.lock`;
  while (!tryLock(lock)) sleep(2 + 8 * Math.random());
  try {
    return work();
  } finally {
    rmSync(lock, { force: true });
  }
}

function sleep(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

function tryLock(lock: string): boolean {
  try {
    closeSync(openSync(lock, "wx"));
    return true;
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  }
  const held = lstatSync(lock, { throwIfNoEntry: false });
  if (held && Math.abs(Date.now() - held.mtimeMs) > STALE_LOCK_MS) rmSync(lock, { force: true });
  return false;
}
