/** Where configs are looked for, and which file each place holds. */

import { existsSync, lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { SteeringDiagnostic } from "../types/index.js";
import { diagnostic } from "./diagnostics.js";
import { errorCode } from "./files.js";

/** Folders that may hold `steering.ts` or `steering/`. */
interface Places {
  /** Nearest first. */
  project: string[];
  /** In order of preference. Only one of them is loaded. */
  global: [agent: string, home: string];
}

/** Bun's `homedir` keeps the value from its start, where Node's follows `HOME`. */
export function homeDir(): string {
  return (process.platform !== "win32" && process.env.HOME) || homedir();
}

export function agentDir(): string {
  const given = process.env.PI_CODING_AGENT_DIR;
  if (!given) return join(homeDir(), ".pi", "agent");
  return resolve(given.replace(/^~(?=$|[\\/])/, homeDir));
}

/** Where what must outlast a session is kept, outside every project. */
export function stateDir(): string {
  const underHome = join(homeDir(), ".local/state");
  // Earlier releases used that folder on Windows too, and what is stored there stays in use.
  const isInUse = process.platform === "win32" && existsSync(join(underHome, OUR_FOLDER));
  return ourFolderIn(process.env.XDG_STATE_HOME, isInUse ? underHome : usual(underHome));
}

/** The sessions of other agents, which hold the user's approvals. */
export function sessionsDir(): string {
  return join(stateDir(), "sessions");
}

/** Compiled code is run, so it is kept where only this user can write, and not in a shared temporary folder. */
export function cacheDir(): string {
  return ourFolderIn(process.env.XDG_CACHE_HOME, usual(join(homeDir(), ".cache")));
}

const OUR_FOLDER = "pi-steering-native";

/** Windows has one folder for state and caches. */
function usual(elsewhere: string): string {
  return process.platform === "win32" ? process.env.LOCALAPPDATA || join(homeDir(), "AppData/Local") : elsewhere;
}

/** A relative value would put the folder in whatever project we run in, and the XDG specification calls it invalid. */
function ourFolderIn(given: string | undefined, otherwise: string): string {
  return join(given && isAbsolute(given) ? given : otherwise, OUR_FOLDER);
}

/** Kept apart from pi's store, where a yes would also trust the project's future extensions. */
export const OUR_TRUST_FILE = "steering-trust.json";
export const TRUST_FILE_OF_PI = "trust.json";

/** The files in which a "no" switches a project's config off. */
export function trustFiles(): string[] {
  return [OUR_TRUST_FILE, TRUST_FILE_OF_PI].map((name) => join(agentDir(), name));
}

/** The files that say which packages pi loads, the project's first. */
export function piSettingsFiles(cwd: string): string[] {
  return [join(resolve(cwd), ".pi", "settings.json"), join(agentDir(), "settings.json")];
}

export function checkpointsDir(): string {
  return join(stateDir(), "checkpoints");
}

/** The commands that the user has allowed for good. */
export function approvalsFile(): string {
  return join(stateDir(), "approvals.json");
}

/** The path without symbolic links, as far as it exists. */
export function canonical(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

/** The folder and each one above it. */
export function ancestorsOf(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...ancestorsOf(parent)];
}

export function placesFor(cwd: string): Places {
  const folders = ancestorsOf(resolve(cwd));
  const home = canonical(homeDir());
  const homeIndex = folders.findIndex((folder) => canonical(folder) === home);
  // The home directory's `.pi` is a global place, and a project's only for a session that starts there.
  const project = homeIndex === -1 ? folders : folders.slice(0, Math.max(homeIndex, 1));
  return { project: project.map((folder) => join(folder, ".pi")), global: [agentDir(), join(homeDir(), ".pi")] };
}

/** The entry files that a place holds, or may hold out of our sight, the one to load first. */
export function entryFiles(place: string): string[] {
  return [join(place, "steering", "index.ts"), join(place, "steering.ts")].filter(
    (file) => existsSync(file) || obstacleTo(file, place) !== undefined,
  );
}

/** Why it cannot be told what a config file holds, or whether there is one. A file that is simply absent has no obstacle. */
export function obstacleTo(file: string, place: string): string | undefined {
  const top = basename(dirname(place)) === ".pi" ? dirname(place) : place;
  const steps = ancestorsOf(file).filter((path) => path.length >= top.length);
  for (const path of steps.reverse()) {
    try {
      if (!lstatSync(path, { throwIfNoEntry: false })) return undefined;
    } catch (error) {
      // A home folder that is not ours to enter, as in a container, is no sign of a config.
      const isBarred = path !== top && errorCode(error) !== "ENOTDIR";
      return isBarred ? `the folder ${dirname(path)} cannot be read (${errorCode(error)})` : undefined;
    }
    if (!existsSync(path)) return `${path} is a link that leads to nothing that can be read`;
  }
  return undefined;
}

/** The projects' configs that apply in a directory, nearest first. */
export function projectConfigs(cwd: string): string[] {
  const { project, global } = placesFor(cwd);
  const [agent, home] = global.map(canonical);
  const isGlobal = (place: string): boolean =>
    place === agent || (place === home && entryFiles(global[0]).length === 0);
  return project.filter((place) => !isGlobal(canonical(place))).flatMap((place) => entryFiles(place).slice(0, 1));
}

export function coexistence(place: string): SteeringDiagnostic {
  const prefix = basename(place) === ".pi" ? ".pi/" : "";
  const message = `both ${prefix}steering.ts and ${prefix}steering/index.ts exist, and only the second is loaded`;
  return diagnostic("warning", "layer-form-coexistence", message, prefix ? dirname(place) : place);
}

/** For a place with no entry file: files that someone may have meant as a config. */
export function strayFiles(place: string): SteeringDiagnostic[] {
  const folder = join(place, "steering");
  const shown = basename(place) === ".pi" ? ".pi/steering/" : "steering/";
  const message = `ignoring non-.ts file under ${shown}: the config must be index.ts`;
  try {
    if (!existsSync(folder) || foreignOwned(folder) !== undefined) return [];
    return readdirSync(folder, { withFileTypes: true })
      .filter((entry) => !entry.isDirectory() && !entry.name.startsWith(".") && !entry.name.endsWith(".ts"))
      .map((entry) => diagnostic("warning", "layer-stray-file", message, join(folder, entry.name)));
  } catch {
    // What is not a readable folder holds no config.
    return [];
  }
}

/** The first of the paths that belongs to neither the user nor root, as a link or as what the link leads to. */
export function foreignOwned(...paths: string[]): string | undefined {
  const user = process.getuid?.();
  if (user === undefined) return undefined;
  const isForeign = (path: string, stat: typeof statSync): boolean => {
    try {
      return ![user, 0].includes(stat(path).uid);
    } catch {
      return false;
    }
  };
  return paths.find((path) => isForeign(path, lstatSync) || isForeign(path, statSync));
}
