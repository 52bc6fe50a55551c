/** The backend that lets pi's own bash tool run its commands natively. */

import { optionalNumeric } from "./bridge.js";
import { mergeVariables, runCommand } from "./command.js";
import { expand, resolvePath } from "./paths.js";
import type { Variables } from "./types.js";

/** What pi's `createBashToolDefinition` takes as `operations`. */
export interface BashOperations {
  exec(
    command: string,
    cwd: string,
    options: { onData(data: Uint8Array): void; signal?: AbortSignal; timeout?: number; env?: Variables },
  ): Promise<{ exitCode: number }>;
}

export interface BashOperationsOptions {
  shellPath?: string;
}

/** pi recognises an abort and a timeout by the messages `aborted` and `timeout:<seconds>`, which our errors have. */
export function createBashOperations({ shellPath }: BashOperationsOptions = {}): BashOperations {
  return {
    async exec(command, cwd, { onData, signal, timeout, env }) {
      const result = await runCommand({
        request: {
          command,
          cwd: resolvePath(".", cwd),
          variables: mergeVariables(env ?? process.env),
          shellPath: shellPath ? expand(shellPath) : undefined,
          timeout: optionalNumeric(timeout),
          output: "bytes",
        },
        signal,
        onChunk: (_chunk, bytes) => onData(bytes),
      });
      if (!result.ok) throw result.error;
      return result.value;
    },
  };
}
