/** `pi-steering approvals`: lists and revokes what the user has always allowed. It cannot grant anything. */

import { styleOf } from "../../terminal/style.js";
import { count } from "../../terminal/text.js";
import { renderApprovals } from "../shared/approval-list.js";
import { openStore } from "../shared/store.js";
import { subcommand } from "./flags.js";
import { print } from "./output.js";
import { directoryOf } from "./project.js";

const USAGE = `Usage: pi-steering approvals [options]

Lists the commands that you have always allowed in this project.

Options:
  --all          List those of every project
  --revoke <id>  Revoke one. May be repeated. "all" revokes this project's.
  --cwd <dir>    Use the project that this directory is in
  --json         Print JSON: those listed, or those revoked

Exit code: 0, or 2 for a usage error, an unknown id or a file that cannot be read.`;

const OPTIONS = {
  all: { type: "boolean" },
  revoke: { type: "string", multiple: true },
  cwd: { type: "string" },
  json: { type: "boolean" },
} as const;

export const run = subcommand({ usage: USAGE, options: OPTIONS, most: 0 }, async ({ values }) => {
  const { all, revoke, cwd: directory, json } = values;
  if (all && revoke) throw new Error("--all only lists. To revoke this project's approvals, use --revoke all.");
  const cwd = directoryOf(directory);
  const approvals = revoke ? openStore().revoke(revoke, cwd) : openStore().approvals(all ? undefined : cwd);
  const hint = "To revoke one: pi-steering approvals --revoke <id>";
  if (json) print(JSON.stringify({ approvals }, null, 2));
  else if (revoke) print(`Revoked ${count(approvals.length, "approval")}.`);
  else if (approvals.length === 0) print(`Nothing is always allowed${all ? "" : " in this project"}.`);
  else print(`${renderApprovals(approvals, styleOf(process.stdout))}\n\n${hint}`);
  return 0;
});
