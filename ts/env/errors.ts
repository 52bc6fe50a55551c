/** The two errors of the contract, with pi-durable's names and fields. Callers read `code`, never the class. */

export type FileErrorCode =
  | "aborted"
  | "not_found"
  | "permission_denied"
  | "not_directory"
  | "is_directory"
  | "invalid"
  | "not_supported"
  | "unknown";

export type ExecutionErrorCode =
  "aborted" | "timeout" | "shell_unavailable" | "spawn_error" | "callback_error" | "unknown";

export class FileError extends Error {
  override name = "FileError";
  code: FileErrorCode;
  path?: string;

  constructor(code: FileErrorCode, message: string, path?: string, cause?: Error) {
    super(message, cause && { cause });
    this.code = code;
    this.path = path;
  }
}

export class ExecutionError extends Error {
  override name = "ExecutionError";
  code: ExecutionErrorCode;
  /** The output so far, if a command that timed out or was aborted had begun to spill. */
  spillPath?: string;

  constructor(code: ExecutionErrorCode, message: string, cause?: Error) {
    super(message, cause && { cause });
    this.code = code;
  }
}
