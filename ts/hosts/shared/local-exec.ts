/** Runs programs for users' callbacks where the host has no `exec` of its own. */

import { execFile } from "node:child_process";
import { resolve as resolvePath } from "node:path";
import type { Host } from "../../runtime/api.js";
import { onThisMachine } from "../../runtime/git.js";

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

type Exec = Host["exec"];

/** In a session of its own, so that an abort reaches all that the program has started. */
const abortableExec: Exec = async (command, args, { cwd = ".", timeout, signal } = {}) => {
  const { mergeVariables, runCommand } = await import("../../env/command.js");
  const output: Record<"stdout" | "stderr", Buffer[]> = { stdout: [], stderr: [] };
  let bytes = 0;
  const result = await runCommand({
    request: {
      command: [command, ...args],
      cwd: resolvePath(cwd),
      variables: mergeVariables(process.env),
      timeout: timeout ? timeout / 1000 : undefined,
      output: "bytes",
    },
    signal,
    onChunk({ stderr }, chunk) {
      bytes += chunk.length;
      if (bytes > MAX_OUTPUT_BYTES) throw new Error(`the output is over ${MAX_OUTPUT_BYTES >> 20} MB`);
      output[stderr ? "stderr" : "stdout"].push(chunk);
    },
  });
  const stdout = Buffer.concat(output.stdout).toString();
  const stderr = Buffer.concat(output.stderr).toString();
  if (result.ok) return { stdout, stderr, code: result.value.exitCode, killed: false };
  return { stdout, stderr: stderr || result.error.message, code: 1, killed: result.error.code !== "spawn_error" };
};

/** In our own process group, so that Ctrl+C on a terminal reaches it. */
const attachedExec: Exec = (command, args, options) =>
  new Promise((resolve) => {
    const settings = { ...options, maxBuffer: MAX_OUTPUT_BYTES, windowsHide: true };
    const child = execFile(command, args, settings, (error, stdout, stderr) => {
      if (!error) return resolve({ stdout, stderr, code: 0, killed: false });
      const { code, killed = false, message } = error;
      if (typeof code === "number") resolve({ stdout, stderr, code, killed });
      else resolve({ stdout, stderr: stderr || message, code: 1, killed });
    });
    child.stdin?.end();
  });

/** Like pi's `exec`, it reports a failure to start as exit code 1 and does not reject. */
export const localExec = onThisMachine((command, args, options) =>
  options?.signal ? abortableExec(command, args, options) : attachedExec(command, args, options),
);
