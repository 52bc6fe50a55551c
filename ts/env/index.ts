/** `pi-steering-native/env`: pi-durable's execution environment, and operations for pi's bash tool. */

export { type BashOperations, type BashOperationsOptions, createBashOperations } from "./bash-operations.js";
export { NativeExecutionEnv, type NativeExecutionEnvOptions } from "./env.js";
export type { ExecutionError, FileError } from "./errors.js";
export type { FileChange, FileChange as WatchChange, FileWatcher, WatchOptions, WatchTarget } from "./types.js";
