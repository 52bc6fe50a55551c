/** Calling the addon: its one bridge, abort signals, and its faults as the contract's errors. */

import { constants } from "node:os";
import type { EnvBridge, EnvCancel, EnvFault } from "../../index.js";
import { addon } from "../addon.js";
import { whileListening } from "./abort.js";
import { ExecutionError, type ExecutionErrorCode, FileError, type FileErrorCode } from "./errors.js";
import type { Context, FileResult } from "./types.js";

let shared: EnvBridge | undefined;

export function bridge(): EnvBridge {
  shared ??= new (addon().EnvBridge)(() => {});
  return shared;
}

export function aborted(path: string | undefined): FileError {
  return new FileError("aborted", "aborted", path);
}

/** Runs a call unless it is aborted already. Whatever it throws becomes a result. */
export async function attempt<T>(path: string | undefined, context: Context, call: () => Promise<T>): FileResult<T> {
  if (context.abortSignal?.aborted) return { ok: false, error: aborted(path) };
  try {
    return { ok: true, value: await call() };
  } catch (thrown) {
    return { ok: false, error: toFileError(thrown, path) };
  }
}

/** As `attempt`, for a call that changes nothing and so can be given up half way. */
export function attemptRead<T>(
  path: string,
  context: Context,
  call: (cancel?: EnvCancel) => Promise<T>,
): FileResult<T> {
  const signal = context.abortSignal;
  if (!signal) return attempt(path, context, call);
  return attempt(path, context, async () => {
    const cancel = new (addon().EnvCancel)();
    const value = await whileListening(
      signal,
      () => cancel.cancel(),
      () => call(cancel),
    );
    if (signal.aborted) throw aborted(path);
    return value;
  });
}

/** The addon takes numbers only, and refuses NaN with the message that any other bad number gets. */
export function numeric(value: unknown): number {
  return typeof value === "number" ? value : Number.NaN;
}

export function optionalNumeric(value: unknown): number | undefined {
  return value === undefined ? undefined : numeric(value);
}

export function isStringList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === "string");
}

/** A lone string would otherwise be taken for its letters, and exclude the wrong names without a word. */
export function nameList(names: readonly string[] | undefined, option: string): string[] {
  const list = names ?? [];
  if (!isStringList(list)) throw new FileError("invalid", `${option} must be an array of strings`);
  return list;
}

function isFault(thrown: unknown): thrown is EnvFault {
  return typeof thrown === "object" && thrown !== null && !("stack" in thrown) && "code" in thrown;
}

function causeOf({ message, errnoName, syscall, path }: EnvFault): Error | undefined {
  if (errnoName === undefined) return undefined;
  const number = (constants.errno as Partial<Record<string, number>>)[errnoName];
  return Object.assign(new Error(message), { code: errnoName, errno: number && -number, syscall, path });
}

export function toError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

export function toFileError(thrown: unknown, path?: string): FileError {
  if (thrown instanceof FileError) return thrown;
  if (!isFault(thrown)) return new FileError("unknown", toError(thrown).message, path, toError(thrown));
  return new FileError(thrown.code as FileErrorCode, thrown.message, thrown.path ?? path, causeOf(thrown));
}

export function toExecutionError(thrown: unknown): ExecutionError {
  if (!isFault(thrown)) return new ExecutionError("unknown", toError(thrown).message, toError(thrown));
  return new ExecutionError(thrown.code as ExecutionErrorCode, thrown.message, causeOf(thrown));
}
