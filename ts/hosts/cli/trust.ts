/** `pi-steering trust`: lets other agents' hooks run a project's config. */

import { join } from "node:path";
import { agentDir, projectConfigs, TRUST_FILE_OF_PI } from "../../config/places.js";
import { projectOf } from "../../config/project.js";
import { printable } from "../../terminal/text.js";
import { saveAnswer, savedDecision } from "../shared/trust-store.js";
import { readFlags } from "./flags.js";
import { print } from "./output.js";
import { directoryOf } from "./project.js";

const USAGE = `Usage: pi-steering trust [--revoke] [--cwd <dir>]

Saves that this project's steering config may run. Other agents' hooks run it only after that, and pi no longer asks.
A config is code that runs with your permissions, so read it first. The answer also holds for later changes to it.

Options:
  --revoke     Save that it may not run, in any agent
  --cwd <dir>  Answer for the project in this directory

Exit code: 0, 1 when pi's own saved "no" overrules the answer, or 2 for a usage or file error.`;

const OPTIONS = {
  revoke: { type: "boolean" },
  cwd: { type: "string" },
  help: { type: "boolean", short: "h" },
} as const;

export async function run(args: string[]): Promise<number> {
  const { help, revoke, cwd: given } = readFlags(args, OPTIONS, 0).values;
  if (help) {
    print(USAGE);
    return 0;
  }
  const cwd = directoryOf(given);
  const found = projectConfigs(cwd);
  const files = found.length > 0 ? found : [join(projectOf(cwd), ".pi", "steering.ts")];
  for (const file of files) {
    saveAnswer(file, !revoke);
    print(
      printable(`${revoke ? "Not trusted" : "Trusted"}: ${file}${found.length > 0 ? "" : " (it does not exist yet)"}`),
    );
  }
  if (revoke || files.every((file) => savedDecision(file, cwd))) return 0;
  console.error(
    printable(
      `It still does not run, because ${join(agentDir(), TRUST_FILE_OF_PI)} refuses this folder. Use /trust in pi.`,
    ),
  );
  return 1;
}
