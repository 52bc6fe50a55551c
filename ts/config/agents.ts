/** The other coding agents that the guard can be installed in, and where each keeps its hooks. */

import { join, resolve } from "node:path";
import { readTextFileIfPresent } from "./files.js";
import { homeDir } from "./places.js";

export const AGENT_NAMES = ["claude", "codex", "gemini", "copilot", "cursor", "opencode"] as const;
export type AgentName = (typeof AGENT_NAMES)[number];

/** Paths within one of an agent's folders. */
interface Layout {
  /** The file that our hook goes into. */
  hooks: string;
  /** The files in which a setting can switch hooks off. */
  switches: string[];
}

interface Agent {
  title: string;
  userFolder(): string;
  user: Layout;
  /** Against the project's root. */
  project: Layout;
}

function userFolder(variable: string, name: string, within = ""): string {
  return resolve(process.env[variable] || join(homeDir(), name), within);
}

export const AGENTS: Record<AgentName, Agent> = {
  claude: {
    title: "Claude Code",
    userFolder: () => userFolder("CLAUDE_CONFIG_DIR", ".claude"),
    user: { hooks: "settings.json", switches: ["settings.json"] },
    project: { hooks: ".claude/settings.json", switches: [".claude/settings.json", ".claude/settings.local.json"] },
  },
  codex: {
    title: "Codex",
    userFolder: () => userFolder("CODEX_HOME", ".codex"),
    user: { hooks: "hooks.json", switches: ["config.toml"] },
    project: { hooks: ".codex/hooks.json", switches: [".codex/config.toml"] },
  },
  gemini: {
    title: "Gemini CLI",
    userFolder: () => userFolder("GEMINI_CLI_HOME", "", ".gemini"),
    user: { hooks: "settings.json", switches: ["settings.json"] },
    project: { hooks: ".gemini/settings.json", switches: [".gemini/settings.json"] },
  },
  copilot: {
    title: "Copilot CLI",
    userFolder: () => userFolder("COPILOT_HOME", ".copilot"),
    user: { hooks: "hooks/pi-steering.json", switches: ["config.json", "settings.json"] },
    project: {
      hooks: ".github/hooks/pi-steering.json",
      switches: [
        ".claude/settings.json",
        ".claude/settings.local.json",
        ".github/copilot/settings.json",
        ".github/copilot/settings.local.json",
      ],
    },
  },
  cursor: {
    title: "Cursor",
    userFolder: () => join(homeDir(), ".cursor"),
    user: { hooks: "hooks.json", switches: [] },
    project: { hooks: ".cursor/hooks.json", switches: [] },
  },
  opencode: {
    title: "opencode",
    userFolder: () => userFolder("XDG_CONFIG_HOME", ".config", "opencode"),
    user: { hooks: "plugins/pi-steering.js", switches: [] },
    project: { hooks: ".opencode/plugins/pi-steering.js", switches: [] },
  },
};

export function isAgentName(name: unknown): name is AgentName {
  return AGENT_NAMES.includes(name as AgentName);
}

/** An agent's files in a project, or with no project the user's own. */
export function agentFiles(name: AgentName, project?: string): Layout {
  const agent = AGENTS[name];
  const folder = project ?? agent.userFolder();
  const { hooks, switches } = project === undefined ? agent.user : agent.project;
  return { hooks: join(folder, hooks), switches: switches.map((file) => join(folder, file)) };
}

/** Whether a command, or the text of a file, starts our hook for the agent. */
export function startsOurHook(text: string, name: AgentName): boolean {
  return new RegExp(String.raw`(?:pi-steering(?:\.cmd)?|cli/main\.js)[\\'", ]+hook[", ]+${name}\b`).test(text);
}

export function hasOurHook(name: AgentName, project: string | undefined): boolean {
  try {
    return startsOurHook(readTextFileIfPresent(agentFiles(name, project).hooks) ?? "", name);
  } catch {
    // The agent cannot read the file either.
    return false;
  }
}

/**
 * The files by which the guard could be taken out of an agent: the one that is running, and those that it is installed
 * in. The settings of an agent that it does not guard are ordinary files.
 */
export function guardedAgentFiles(projects: readonly string[], running?: AgentName): string[] {
  const scopes = [undefined, ...new Set(projects)];
  const guarded = AGENT_NAMES.filter((name) => name === running || scopes.some((scope) => hasOurHook(name, scope)));
  const layouts = guarded.flatMap((name) => scopes.map((scope) => agentFiles(name, scope)));
  return [...new Set(layouts.flatMap(({ hooks, switches }) => [hooks, ...switches]))];
}
