/** `pi-steering init`: a first config. */

import { AGENT_NAMES } from "../../config/agents.js";
import { projectOf } from "../../config/project.js";
import { printable } from "../../terminal/text.js";
import { checkPi } from "../doctor/pi.js";
import { configTarget, initConfig } from "../shared/first-config.js";
import { subcommand } from "./flags.js";
import { initAgents, offerAgents } from "./init-agents.js";
import { print } from "./output.js";
import { directoryOf } from "./project.js";

const USAGE = `Usage: pi-steering init [options]

Writes a short config for your own rules, as .pi/steering.ts in the project, and trusts it.
If there is a config already, it changes nothing. The built-in packs are on with or without one.
On a terminal, it then offers to guard the other agents that it finds.

Options:
  --global        Write your own config, which applies in every project
  --agent <name>  Write no config, and install the hook in: ${AGENT_NAMES.join(", ")}
  --project       Put the hook in the project's settings, for the team, and not in your own
  --remove        With --agent: take the hook out
  --dry-run       With --agent: show what would change
  --cwd <dir>     Use the project that this directory is in

Exit code: 0, or 2 for a usage error or a file that cannot be written.`;

const OPTIONS = {
  global: { type: "boolean" },
  agent: { type: "string", multiple: true },
  project: { type: "boolean" },
  remove: { type: "boolean" },
  "dry-run": { type: "boolean" },
  cwd: { type: "string" },
} as const;

export const run = subcommand({ usage: USAGE, options: OPTIONS, most: 0 }, async ({ values }) => {
  const { global, agent, project, remove = false, "dry-run": dryRun = false, cwd: directory } = values;
  const cwd = directoryOf(directory);
  if (global && project) throw new Error("--global and --project exclude each other");
  const request = { cwd, project: project ? projectOf(cwd) : undefined, remove, dryRun };
  if (agent) return initAgents(agent, request);
  if (remove || dryRun) throw new Error(`${remove ? "--remove" : "--dry-run"} needs --agent <name>`);
  const target = configTarget(cwd, global ? "global" : "project");
  print(initConfig(target));
  if (!target.exists) print("In a pi that is running, type /reload. To see the rules: pi-steering list --packs");
  const [pi] = checkPi(cwd);
  if (pi?.remedy !== undefined) print(printable(`pi: ${pi.text} ${pi.remedy}`));
  return offerAgents(request);
});
