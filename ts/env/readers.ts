/** The binary, line and directory readers. */

import type { EnvBinaryReader, EnvDirReader, EnvLineReader } from "../../index.js";
import { aborted, attempt, attemptRead, numeric, optionalNumeric } from "./bridge.js";
import { unpackEntries, unpackInfo } from "./entries.js";
import { FileError } from "./errors.js";
import type { BinaryReader, Context, DirReader, FileResult, TextLine, TextLineReader } from "./types.js";

/** Opens a reader, and closes it again if the caller gave up meanwhile. */
export function openReader<Native extends { close(): void }, Reader>(
  path: string,
  context: Context,
  open: () => Promise<Native>,
  wrap: (native: Native, path: string) => Reader,
): FileResult<Reader> {
  return attempt(path, context, async () => {
    const native = await open();
    if (!context.abortSignal?.aborted) return wrap(native, path);
    native.close();
    throw aborted(path);
  });
}

/** Makes overlapping calls take effect in the order in which they were made. */
function inTurn(): <T>(call: () => FileResult<T>) => FileResult<T> {
  let last: Promise<unknown> = Promise.resolve();
  return (call) => {
    const result = last.then(call, call);
    last = result;
    return result;
  };
}

export function binaryReader(native: EnvBinaryReader, path: string): BinaryReader {
  return {
    info: (context) => attempt(path, context, async () => unpackInfo(path, await native.info())),
    read: (offset, length, context) =>
      attempt(path, context, async () => {
        const bytes = await native.read(numeric(offset), numeric(length));
        return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
      }),
    scanLines: (options, context) =>
      attemptRead(path, context, (cancel) =>
        native.scanLines(numeric(options.startLine), optionalNumeric(options.endLine), cancel),
      ),
    close: async () => native.close(),
  };
}

export function dirReader(native: EnvDirReader, path: string): DirReader {
  const queue = inTurn();
  return {
    next: (maxEntries, context) =>
      queue(() =>
        attempt(path, context, async () => {
          const page = await native.next(numeric(maxEntries));
          return { entries: unpackEntries(path, page), done: page.done };
        }),
      ),
    close: async () => native.close(),
  };
}

export function lineReader(native: EnvLineReader, path: string): TextLineReader {
  const queue = inTurn();
  let text = "";
  let position = 0;
  let closed = false;

  async function readLine(context: Context): FileResult<TextLine | undefined> {
    if (context.abortSignal?.aborted) return { ok: false, error: aborted(path) };
    if (closed) return { ok: false, error: new FileError("invalid", "The reader is closed", path) };
    if (position >= text.length) {
      // Stored before an abort is noticed, so that the next call gets these lines.
      const fetched = await attemptRead(path, context, async (cancel) => {
        text = await native.nextLines(cancel);
        position = 0;
      });
      if (!fetched.ok) return fetched;
      if (text === "") return { ok: true, value: undefined };
    }
    const newline = text.indexOf("\n", position);
    const end = newline < 0 ? text.length : newline;
    const value = { text: text.slice(position, end), terminated: newline >= 0 };
    position = end + 1;
    return { ok: true, value };
  }

  return {
    readLine: (context) => queue(() => readLine(context)),
    async close() {
      closed = true;
      native.close();
    },
  };
}

/** Up to `maxLines` lines from a reader, which it closes. */
export function takeLines(
  native: EnvLineReader,
  path: string,
  maxLines: number,
  context: Context,
): FileResult<string[]> {
  return attemptRead(path, context, async (cancel) => {
    const lines: string[] = [];
    while (lines.length < maxLines) {
      const text = await native.nextLines(cancel);
      if (text === "") break;
      for (const line of (text.endsWith("\n") ? text.slice(0, -1) : text).split("\n")) {
        if (lines.length < maxLines) lines.push(line);
      }
    }
    return lines;
  }).finally(() => native.close());
}
