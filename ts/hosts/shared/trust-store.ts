/** Saved answers on whether a project's config may run: pi's, which are only read, and ours. */

import { basename, dirname, join } from "node:path";
import { readTextFileIfPresent, updateFile } from "../../config/files.js";
import { agentDir, ancestorsOf, canonical, OUR_TRUST_FILE, TRUST_FILE_OF_PI } from "../../config/places.js";
import { addonIfLoadable } from "../../config/shape.js";
import { messageOf } from "../../config/values.js";

/** A "no" in either store holds: pi saves a "yes" unasked when a folder gains, say, a prompt during a session. */
export function savedDecision(configFile: string, cwd: string): boolean | undefined {
  const project = projectOf(configFile);
  const own = decisionOn(project, canonical(cwd));
  if (own !== undefined) return own;
  // A linked work tree has its repository's trust.
  const main = addonIfLoadable()?.inMainWorkTree(project);
  return main ? decisionOn(main, main) : undefined;
}

function decisionOn(project: string, cwd: string): boolean | undefined {
  const ours = savedAnswer(project);
  if (ours === false) return false;
  return savedByPi(project, cwd) ?? ours;
}

/** What the user can do to have a skipped config loaded. */
export function howToTrust(configFile: string): string {
  return savedAnswer(projectOf(configFile)) === false
    ? `To be asked again, remove the project from ${join(agentDir(), OUR_TRUST_FILE)} and /reload.`
    : "To load it, use /trust and restart pi.";
}

function savedByPi(project: string, cwd: string): boolean | undefined {
  const saved = readObject(TRUST_FILE_OF_PI);
  const nearest = ancestorsOf(cwd).find((folder) => typeof saved[folder] === "boolean");
  if (nearest === undefined) return undefined;
  return saved[nearest] === true && saved[project] !== false;
}

function savedAnswer(project: string): boolean | undefined {
  const answer = answers()[project];
  return typeof answer === "boolean" ? answer : undefined;
}

export function saveAnswer(configFile: string, trusted: boolean): void {
  updateFile(join(agentDir(), OUR_TRUST_FILE), () => {
    const store = { version: 1, projects: { ...answers(), [projectOf(configFile)]: trusted } };
    return `${JSON.stringify(store, null, 2)}\n`;
  });
}

/** Outside pi nobody is asked: a config runs unless the user has refused it, or refuses projects by default. */
export function isTrustedOutsidePi(configFile: string, cwd: string): boolean {
  return savedDecision(configFile, cwd) ?? readObject("settings.json").defaultProjectTrust !== "never";
}

function projectOf(configFile: string): string {
  const folder = dirname(configFile);
  return canonical(dirname(basename(folder) === "steering" ? dirname(folder) : folder));
}

function answers(): Record<string, unknown> {
  return Object(readObject(OUR_TRUST_FILE).projects);
}

/** A file that cannot be read is an error, not an empty one: a saved "no" must not turn into a default "yes". */
function readObject(name: string): Record<string, unknown> {
  const file = join(agentDir(), name);
  try {
    return Object(JSON.parse(readTextFileIfPresent(file)?.trim() || "{}"));
  } catch (error) {
    throw new Error(`Cannot read the trust decisions in ${file}: ${messageOf(error)}. Mend that file.`);
  }
}
