import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { packageRoot, Workspace } from "../pi/support/workspace.mjs";

export const cliProgram = join(packageRoot, "dist/cli/main.js");

/** A scratch project, and a function that runs the CLI in it. */
export function cliIn(t, files) {
  const workspace = new Workspace(files);
  t.after(() => workspace.remove());
  const cli = (args, input = "") =>
    spawnSync(process.execPath, [cliProgram, ...args], {
      cwd: workspace.project,
      env: workspace.env,
      encoding: "utf8",
      maxBuffer: 1 << 28,
      input,
    });
  return { workspace, cli };
}
