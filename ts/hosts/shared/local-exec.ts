/** Runs programs for users' callbacks where the host has no `exec` of its own. */

import { execFile } from "node:child_process";
import type { Host } from "../../runtime/api.js";

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** Like pi's `exec`, it reports a failure to start as exit code 1 and does not reject. */
export const localExec: Host["exec"] = (command, args, options) =>
  new Promise((resolve) => {
    const settings = { ...options, maxBuffer: MAX_OUTPUT_BYTES, windowsHide: true };
    const child = execFile(command, args, settings, (error, stdout, stderr) => {
      if (!error) return resolve({ stdout, stderr, code: 0, killed: false });
      const { code, killed = false, message } = error;
      const exited = typeof code === "number";
      resolve({ stdout, stderr: exited ? stderr : stderr || message, code: exited ? code : 1, killed });
    });
    child.stdin?.end();
  });
