/** The hook entries that each agent gets. */

import type { AgentName } from "../../../config/agents.js";
import { ourProgram, quoted } from "../our-command.js";
import type { Fields } from "../protocol.js";

export type HookAgent = Exclude<AgentName, "opencode">;
export type Scope = "user" | "project";

interface Wiring {
  /** The event that can stop a call comes first. */
  events: [before: string, ...others: string[]];
  /** The entries stand in groups that share a matcher. Ours has none, and so gets every tool. */
  isGrouped: boolean;
  /** The folder of the project's own programs, as the hook's shell can name it on anyone's machine. */
  projectBin: string;
  /** What a file of this kind must have beside `hooks`. */
  preamble?: Fields;
  entry(command: string): Fields;
  /** The entry for the first event, with which a crash refuses the call. */
  strictEntry(command: string, scope: Scope): Fields;
}

const TIMEOUT_SECONDS = 60;

/** Exit code 2 refuses the call, where 1 and 127 would let it run. */
function orRefuse(command: string, scope: Scope, refusal = "exit 2"): string {
  return process.platform === "win32" && scope === "user" ? command : `${command} || ${refusal}`;
}

const claudeEntry = (command: string): Fields => ({ type: "command", command, timeout: TIMEOUT_SECONDS });
const strictClaudeEntry: Wiring["strictEntry"] = (command, scope) => ({
  ...claudeEntry(orRefuse(command, scope)),
  onFailure: "block",
});
const geminiEntry = (command: string): Fields => ({
  name: "pi-steering",
  type: "command",
  command,
  timeout: TIMEOUT_SECONDS * 1000,
});
const copilotEntry = (command: string): Fields => ({
  type: "command",
  bash: command,
  powershell: command.replace(/^PATH=".*?" /, ""),
  timeoutSec: TIMEOUT_SECONDS,
});

export const WIRING: Record<HookAgent, Wiring> = {
  claude: {
    events: ["PreToolUse", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "Stop"],
    isGrouped: true,
    projectBin: "$CLAUDE_PROJECT_DIR/node_modules/.bin",
    entry: claudeEntry,
    strictEntry: strictClaudeEntry,
  },
  codex: {
    events: ["PreToolUse", "PostToolUse", "UserPromptSubmit", "Stop"],
    isGrouped: true,
    // Its hooks run in the session's folder, which may lie below the project's root.
    projectBin: "$PWD/node_modules/.bin:$(git rev-parse --show-toplevel 2>/dev/null)/node_modules/.bin",
    entry: claudeEntry,
    strictEntry: strictClaudeEntry,
  },
  gemini: {
    events: ["BeforeTool", "AfterTool", "BeforeAgent", "AfterAgent"],
    isGrouped: true,
    // It would put the text of $PWD into the command before the shell reads it.
    projectBin: "$(pwd)/node_modules/.bin",
    entry: geminiEntry,
    // It heeds the exit code only when there is also a message.
    strictEntry: (command, scope) =>
      geminiEntry(orRefuse(command, scope, "{ echo 'The steering guard could not run.' >&2; exit 2; }")),
  },
  copilot: {
    events: ["preToolUse", "postToolUse", "postToolUseFailure", "userPromptSubmitted", "agentStop"],
    isGrouped: false,
    projectBin: "$COPILOT_PROJECT_DIR/node_modules/.bin",
    preamble: { version: 1 },
    entry: copilotEntry,
    strictEntry: copilotEntry,
  },
  cursor: {
    events: ["preToolUse", "postToolUse", "postToolUseFailure", "beforeSubmitPrompt", "stop"],
    isGrouped: false,
    projectBin: "$PWD/node_modules/.bin",
    preamble: { version: 1 },
    entry: (command) => ({ command, timeout: TIMEOUT_SECONDS }),
    strictEntry: (command) => ({ command, timeout: TIMEOUT_SECONDS, failClosed: true }),
  },
};

/** A project's file is shared, so it finds the program among the project's own, and then on `PATH`. */
function hookCommand(agent: HookAgent, scope: Scope): string {
  if (scope === "user") return `${ourProgram().map(quoted).join(" ")} hook ${agent}`;
  return `PATH="${WIRING[agent].projectBin}:$PATH" pi-steering hook ${agent} --project`;
}

export function entriesFor(agent: HookAgent, scope: Scope): Map<string, Fields> {
  const { events, entry, strictEntry } = WIRING[agent];
  const command = hookCommand(agent, scope);
  return new Map(events.map((event, index) => [event, index === 0 ? strictEntry(command, scope) : entry(command)]));
}
