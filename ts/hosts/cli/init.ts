/** `pi-steering init`: a first config. */

import { loadPolicy } from "../../config/session-policy.js";
import { configTarget, initConfig } from "../shared/first-config.js";
import { isTrustedOutsidePi } from "../shared/trust-store.js";
import { readFlags } from "./flags.js";
import { divertConsole, print } from "./output.js";
import { directoryOf } from "./project.js";

const USAGE = `Usage: pi-steering init [options]

Writes a short config that turns on every pack, as .pi/steering.ts in the project.
If there is a config already, it shows the line to add and changes nothing.

Options:
  --global     Write your own config, which applies in every project
  --cwd <dir>  Use the project that this directory is in

Exit code: 0, or 2 for a usage error or a file that cannot be written.`;

const OPTIONS = {
  global: { type: "boolean" },
  cwd: { type: "string" },
  help: { type: "boolean", short: "h" },
} as const;

export async function run(args: string[]): Promise<number> {
  const { global, cwd: directory, help } = readFlags(args, OPTIONS, 0).values;
  if (help) {
    print(USAGE);
    return 0;
  }
  const cwd = directoryOf(directory);
  const target = configTarget(cwd, global ? "global" : "project");
  const arePacksOff = async (): Promise<boolean> => {
    divertConsole();
    const { policy } = await loadPolicy(cwd, { trust: (file) => !global && isTrustedOutsidePi(file, cwd) });
    return policy.packs.some(({ state }) => state === "off");
  };
  print(await initConfig(target, arePacksOff));
  if (!target.exists) print("In a pi that is running, type /reload. To see the rules: pi-steering list --packs");
  return 0;
}
