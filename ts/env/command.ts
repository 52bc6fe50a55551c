/** Running one command: pulling its output, passing on an abort, and killing it if the host exits. */

import { setImmediate } from "node:timers/promises";
import type { EnvBatch, EnvChunk, EnvCommand, EnvExecRequest } from "../../index.js";
import { whileListening } from "./abort.js";
import { bridge, isStringList, toError, toExecutionError } from "./bridge.js";
import { ExecutionError } from "./errors.js";
import type { Result, ShellExecResult, Variables } from "./types.js";

interface Run {
  request: Omit<EnvExecRequest, "hostPath" | "programFiles">;
  signal: AbortSignal | undefined;
  onChunk(chunk: EnvChunk, bytes: Buffer): void;
  /** Whose `killCommands` ends it. */
  owner?: object;
}

const WINDOWS = process.platform === "win32";
/** Much of Windows fails without these, so Node passes them on even to a child with an environment of its own. */
const WINDOWS_ESSENTIALS = ["SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "TEMP", "USERPROFILE", "PATH"];

const running = new Map<EnvCommand, object | undefined>();

export function killCommands(owner: object): void {
  kill([...running.keys()].filter((command) => running.get(command) === owner));
}

function killAll(): void {
  kill([...running.keys()]);
}

function kill(commands: EnvCommand[]): void {
  // All are under way before the first is waited for, so that they share one search of the system's processes.
  for (const command of commands) command.cancel();
  for (const command of commands) command.kill();
}

/** `NAME=value` for each variable. Later layers win, and `undefined` unsets. */
export function mergeVariables(...layers: (Variables | undefined)[]): string[] {
  const merged = new Map<string, string>();
  if (WINDOWS) layers.unshift(Object.fromEntries(WINDOWS_ESSENTIALS.map((name) => [name, process.env[name]])));
  for (const layer of layers) {
    if (!layer) continue;
    for (const name of Object.getOwnPropertyNames(layer)) {
      const value = layer[name];
      const key = WINDOWS ? name.toUpperCase() : name;
      if (value === undefined) merged.delete(key);
      else merged.set(key, `${name}=${value}`);
    }
  }
  return [...merged.values()];
}

/** Registers the command before it first yields, so that a `killCommands` straight afterwards finds it. */
export async function runCommand(run: Run): Promise<Result<ShellExecResult, ExecutionError>> {
  const { signal } = run;
  if (signal?.aborted) return { ok: false, error: new ExecutionError("aborted", "aborted") };
  let command: EnvCommand;
  try {
    command = start(run.request);
  } catch (thrown) {
    return { ok: false, error: new ExecutionError("spawn_error", toError(thrown).message, toError(thrown)) };
  }
  if (running.size === 0) process.on("exit", killAll);
  running.set(command, run.owner);
  const [cancel, finish] = [() => command.cancel(), () => consume(command, run)];
  try {
    return await (signal ? whileListening(signal, cancel, finish) : finish());
  } catch (thrown) {
    cancel();
    return { ok: false, error: Object.assign(toExecutionError(thrown), { code: "spawn_error" as const }) };
  } finally {
    running.delete(command);
    if (running.size === 0) process.off("exit", killAll);
  }
}

function start(request: Run["request"]): EnvCommand {
  if (typeof request.command !== "string" && !isStringList(request.command)) {
    throw new TypeError("The command must be a string or an array of strings");
  }
  const { PATH: hostPath = "" } = process.env;
  const programFiles = WINDOWS ? ["ProgramFiles", "ProgramFiles(x86)"].flatMap((name) => process.env[name] ?? []) : [];
  return bridge().exec({ ...request, hostPath, programFiles });
}

async function consume(
  command: EnvCommand,
  { signal, onChunk }: Run,
): Promise<Result<ShellExecResult, ExecutionError>> {
  let callbackError: ExecutionError | undefined;
  for (;;) {
    const batch = await command.next();
    try {
      for (const chunk of callbackError ? [] : batch.chunks) onChunk(chunk, chunk.bytes as Buffer);
    } catch (thrown) {
      command.cancel();
      callbackError = new ExecutionError("callback_error", toError(thrown).message, toError(thrown));
    }
    if (batch.fault || batch.exitCode !== undefined) return outcome(batch, callbackError, signal);
    // Replies that follow one another closely would otherwise keep timers, and so an abort, from their turn.
    await setImmediate();
  }
}

function outcome(
  { exitCode, fault, spillPath }: EnvBatch,
  callbackError: ExecutionError | undefined,
  signal: AbortSignal | undefined,
): Result<ShellExecResult, ExecutionError> {
  const spill = spillPath === undefined ? {} : { spillPath };
  const isAborted = signal?.aborted && fault?.code !== "timeout";
  const error =
    callbackError ?? (isAborted ? new ExecutionError("aborted", "aborted") : fault && toExecutionError(fault));
  if (error) return { ok: false, error: Object.assign(error, spill) };
  return { ok: true, value: { exitCode: exitCode as number, ...spill } };
}
