/** What `pi-steering init --agent` does, and what it leaves to the user. */

import { existsSync, lstatSync, rmSync } from "node:fs";
import { AGENT_NAMES, AGENTS, type AgentName, agentFiles } from "../../../config/agents.js";
import { readTextFileIfPresent, updateFile } from "../../../config/files.js";
import { projectConfigs } from "../../../config/places.js";
import { savedDecision } from "../../shared/trust-store.js";
import { commandForUser, findOnPath, isInstalledFor, ourProgram } from "../our-command.js";
import { obstaclesIn } from "./obstacles.js";
import { type Target, withOurHook, withoutOurHook } from "./settings.js";

export interface Request {
  cwd: string;
  /** The project's root, to install for the team. */
  project: string | undefined;
  remove: boolean;
  dryRun: boolean;
}

/** The agents that seem to be on this machine. */
export function agentsFound(): AgentName[] {
  return AGENT_NAMES.filter((name) => existsSync(AGENTS[name].userFolder()) || findOnPath(name).length > 0);
}

export function targetOf(agent: AgentName, project: string | undefined): Target {
  return { agent, scope: project === undefined ? "user" : "project", file: agentFiles(agent, project).hooks };
}

/** The lines of `text` that `other` lacks, for texts that differ only by insertions. */
function linesOnlyIn(text: string, other: string): string[] {
  const bare = (line: string): string => line.trimEnd().replace(/,$/, "");
  const lines = text.split("\n");
  const others = other.split("\n").map(bare);
  const start = lines.findIndex((line, index) => bare(line) !== others[index]);
  const end = lines.findLastIndex((line, index) => bare(line) !== others[index - lines.length + others.length]);
  return start === -1 ? [] : lines.slice(start, Math.max(end + 1, start + lines.length - others.length));
}

function apply(target: Target, remove: boolean): void {
  let isEmptied = false;
  updateFile(target.file, (old) => {
    const text = remove ? withoutOurHook(target, old ?? "") : withOurHook(target, old);
    isEmptied = text === undefined;
    // The target of a link belongs to someone's dotfiles, so it stays.
    return text ?? (target.agent === "opencode" ? "" : "{}\n");
  });
  if (isEmptied && !lstatSync(target.file).isSymbolicLink()) rmSync(target.file);
}

function stepsLeft(agent: AgentName, { cwd, project }: Request): string[] {
  const steps = obstaclesIn(agent, cwd).map(({ text, remedy }) => `${text} ${remedy}`);
  if (projectConfigs(cwd).some((file) => savedDecision(file, cwd) !== true)) {
    steps.push(
      `Read this project's config, and then run \`${commandForUser("trust")}\`. Until then it does not apply.`,
    );
  }
  if (project !== undefined) {
    if (!isInstalledFor(project)) {
      steps.push("Install pi-steering-native in the project, or globally. Until then every call is refused.");
    }
    steps.push("Commit the file. Each teammate needs the package too, and runs `pi-steering trust` once.");
  } else if (ourProgram()[1].includes("/_npx/")) {
    steps.push(
      "The hook points into npx's cache, which gets cleared. Install the package globally, and run this again.",
    );
  }
  steps.push(`Restart ${AGENTS[agent].title}. \`${commandForUser("doctor")}\` shows whether the guard is in force.`);
  return steps;
}

/** Gives the lines to show. Throws, and changes nothing, when the file cannot be understood. */
export function install(agent: AgentName, request: Request): string[] {
  const { project, remove, dryRun } = request;
  const target = targetOf(agent, project);
  const old = readTextFileIfPresent(target.file) ?? "";
  const text = (remove ? withoutOurHook(target, old) : withOurHook(target, old)) ?? "";
  const where = `${AGENTS[agent].title}: ${target.file}`;
  if (text !== old && dryRun) {
    const changed = remove ? linesOnlyIn(old, text) : linesOnlyIn(text, old);
    return [`Would ${remove ? "remove from" : "write for"} ${where}`, ...changed.map((line) => `  ${line.trimEnd()}`)];
  }
  if (text !== old) apply(target, remove);
  if (remove) return [`${text === old ? "Not installed in" : "Removed from"} ${where}`];
  const steps = dryRun ? [] : stepsLeft(agent, request).map((step) => `  - ${step}`);
  return [`${text === old ? "Already installed in" : "Installed in"} ${where}`, ...steps];
}
