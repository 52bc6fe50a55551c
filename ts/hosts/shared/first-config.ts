/** What `pi-steering init` and `/steering init` do: write a first config, or say what to add to the one there is. */

import { join, resolve } from "node:path";
import { writeFileSafely } from "../../config/files.js";
import { canonical, entryFiles, placesFor } from "../../config/places.js";
import { projectOf } from "../../config/project.js";
import { messageOf } from "../../config/values.js";
import { printable } from "../../terminal/text.js";

const FIRST_CONFIG = `// Rules for the coding agent. After an edit, type /reload in pi.
import { defineConfig } from "pi-steering-native";

export default defineConfig({
  // Ask before the agent loses work, harms the system, leaks a secret, wipes a
  // database, destroys infrastructure or publishes. To see each rule and its
  // reason, type /steering packs, or run \`pi-steering list --packs\`.
  // To change one pack: { all: true, database: "block", publishing: false }
  packs: "all",

  // Your own rules. \`pi-steering test\` runs their examples.
  rules: [
    // {
    //   name: "no-amend",
    //   tool: "bash",
    //   command: { program: "git", subcommand: "commit", flag: "--amend" },
    //   reason: "Make a new commit instead.",
    //   examples: { block: ["git commit --amend"], allow: ["git commit -m Fix"] },
    // },
  ],
});
`;

export interface ConfigTarget {
  file: string;
  exists: boolean;
}

/** A second config beside one that already applies would only confuse, so the nearest that exists is the target. */
export function configTarget(cwd: string, scope: "project" | "global"): ConfigTarget {
  const { project, global } = placesFor(cwd);
  const root = join(projectOf(cwd), ".pi");
  const fresh = project.includes(root) ? root : join(resolve(cwd), ".pi");
  // In the home directory, `.pi` is a global place.
  const isGlobal = scope === "global" || canonical(join(fresh, "..")) === canonical(join(global[1], ".."));
  const places = isGlobal ? global : project.slice(0, project.indexOf(fresh) + 1);
  const [existing] = places.flatMap((place) => entryFiles(place));
  return { file: existing ?? join(isGlobal ? global[0] : fresh, "steering.ts"), exists: existing !== undefined };
}

/** Gives what to tell the user. A config that exists is never changed. */
export async function initConfig({ file, exists }: ConfigTarget, arePacksOff: () => Promise<boolean>): Promise<string> {
  const shown = printable(file);
  if (exists && !(await arePacksOff())) return `There is a config already, and no pack is off:\n  ${shown}`;
  if (exists) {
    return `There is a config already:\n  ${shown}\nTo turn on every pack, add this line to the object that it exports:\n  packs: "all",`;
  }
  try {
    writeFileSafely(file, FIRST_CONFIG, { exclusive: true });
  } catch (error) {
    throw new Error(`Cannot write ${file}: ${messageOf(error)}`);
  }
  return `Wrote a config that turns on every pack:\n  ${shown}`;
}
