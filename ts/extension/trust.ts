/**
 * Decides whether a project's config may run. pi calls a folder trusted when it holds nothing that pi itself would
 * load, so its word alone would let any cloned repository run code through `.pi/steering.ts`.
 */

import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { agentDir, ancestorsOf } from "../config/places.js";
import { messageOf } from "../config/values.js";
import { printable } from "../terminal/text.js";
import type { Context } from "./pi.js";
import { notify, userInterface } from "./ui.js";

/** When `.pi` holds one of these, pi has put the question itself. */
const GATED_BY_PI = [
  "settings.json",
  "mcp.json",
  "extensions",
  "skills",
  "prompts",
  "themes",
  "SYSTEM.md",
  "APPEND_SYSTEM.md",
];
const CHOICES: Record<string, boolean> = { "Trust it": true, "Do not trust it": false };

export interface TrustOptions {
  ctx: Context;
  /** pi's `defaultProjectTrust`. */
  fallback: string | undefined;
  onQuestion: () => void;
}

export async function isTrusted(configFile: string, { ctx, fallback, onQuestion }: TrustOptions): Promise<boolean> {
  const project = realpathSync(projectOf(configFile));
  const decided = decisionOfPi(project, ctx) ?? remembered()[project];
  if (typeof decided === "boolean") return decided;
  if (fallback === "always" || fallback === "never") return fallback === "always";
  const ui = userInterface(ctx);
  if (!ui) return true;
  onQuestion();
  const title = `Trust this project's steering config?\n  ${printable(configFile)}\n\nLoading it runs its code with your permissions.`;
  const answer = CHOICES[(await ui.select(title, Object.keys(CHOICES), { blockedKind: "permission" })) ?? ""];
  if (answer === undefined) return false;
  try {
    remember(project, answer);
  } catch (error) {
    notify(ctx, `Steering could not save your answer, and will ask again: ${messageOf(error)}`, "warning");
  }
  return answer;
}

function projectOf(configFile: string): string {
  const folder = dirname(configFile);
  return dirname(basename(folder) === "steering" ? dirname(folder) : folder);
}

function decisionOfPi(project: string, ctx: Context): boolean | undefined {
  if (ctx.isProjectTrusted?.() === false) return false;
  // pi tells extensions only the outcome, so its flag and its store are read to learn whether anyone decided.
  if (process.argv.includes("--approve") || process.argv.includes("-a")) return true;
  const saved = readObject(join(agentDir(), "trust.json"));
  const nearest = ancestorsOf(realpathSync(ctx.cwd)).find((folder) => typeof saved[folder] === "boolean");
  if (nearest !== undefined) return saved[nearest] === true && saved[project] !== false;
  return GATED_BY_PI.some((name) => existsSync(join(ctx.cwd, ".pi", name))) ? true : undefined;
}

/** Our answers are kept apart from pi's store, where a yes would also trust the project's future extensions. */
function storeFile(): string {
  return join(agentDir(), "steering-trust.json");
}

function remembered(): Record<string, unknown> {
  return Object(readObject(storeFile()).projects);
}

function remember(project: string, trusted: boolean): void {
  const file = storeFile();
  const draft = `${file}.${process.pid}.tmp`;
  const store = { version: 1, projects: { ...remembered(), [project]: trusted } };
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(draft, `${JSON.stringify(store, null, 2)}\n`);
  renameSync(draft, file);
}

/** A store that cannot be read is an error, not an empty one: a saved "no" must not turn into a default "yes". */
function readObject(file: string): Record<string, unknown> {
  if (!existsSync(file)) return {};
  try {
    return Object(JSON.parse(readFileSync(file, "utf8").replace(/^\ufeff/, "")));
  } catch (error) {
    throw new Error(`Cannot read the trust decisions in ${file}: ${messageOf(error)}. Mend or delete that file.`);
  }
}
