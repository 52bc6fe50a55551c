/** `pi-steering undo`. It loads no config, so it works when that is broken or the project is gone. */

import { resolve } from "node:path";
import { styleOf } from "../../terminal/style.js";
import { NOTHING_TO_UNDO, renderList, renderUndo } from "../../terminal/undo.js";
import { checkpointId, listCheckpoints, undo } from "../shared/undo.js";
import { Refusal, reportingRefusals, subcommand } from "./flags.js";
import { print } from "./output.js";

const USAGE = `Usage: pi-steering undo [id] [options]

Brings back the unsaved work that an agent's call removed or changed: that of the
project's latest such call, or of the one with this id. It deletes nothing, and
saves what it overwrites first.

Options:
  --list       Show the calls that can be undone, newest first
  --dry-run    Show what would change
  --json       Print JSON
  --cwd <dir>  A folder of the project, which need not exist any more

Exit code: 0 if all is back, 1 if something is not or there is no such call, and
2 if the store cannot be used.`;

const OPTIONS = {
  list: { type: "boolean" },
  "dry-run": { type: "boolean" },
  json: { type: "boolean" },
  cwd: { type: "string" },
} as const;

/** A shell that stands in a removed folder still knows its name. */
function folderOf(given = "."): string {
  try {
    return resolve(given);
  } catch {
    if (process.env.PWD) return resolve(process.env.PWD, given);
    throw new Refusal("the current folder has been removed. Give its whole path with --cwd.");
  }
}

const SYNTAX = { usage: USAGE, options: OPTIONS, most: 1, excess: "it takes one id" };

const undoCall = subcommand(SYNTAX, async ({ values, positionals: [given] }) => {
  const id = given === undefined ? undefined : checkpointId(given);
  if (given !== undefined && id === undefined) throw new Refusal(`${JSON.stringify(given)} is not an id. See --list.`);
  const cwd = folderOf(values.cwd);
  const style = styleOf(process.stdout);
  if (values.list) {
    const all = (await listCheckpoints(cwd)).filter((checkpoint) => id === undefined || checkpoint.id === id);
    print(values.json ? JSON.stringify({ version: 1, checkpoints: all }, null, 2) : renderList(all, style));
    return 0;
  }
  const dryRun = values["dry-run"] === true;
  const done = await undo(cwd, { id, dryRun });
  if (!done)
    throw new Refusal(id === undefined ? NOTHING_TO_UNDO : `this project has no checkpoint ${id}. See --list.`);
  const view = { isPlan: dryRun, program: "pi-steering undo" };
  print(values.json ? JSON.stringify({ version: 1, dryRun, ...done }, null, 2) : renderUndo(done, view, style));
  return done.steps.some(({ kind, action }) => action === "skip" && kind !== "staged") ? 1 : 0;
});

export const run = reportingRefusals("undo", undoCall);
