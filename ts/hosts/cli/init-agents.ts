/** The part of `pi-steering init` that installs the guard in other agents. */

import { createInterface } from "node:readline/promises";
import { AGENT_NAMES, AGENTS, type AgentName, hasOurHook, isAgentName } from "../../config/agents.js";
import { suggestion } from "../../config/shape.js";
import { messageOf } from "../../config/values.js";
import { printableLines } from "../../terminal/text.js";
import { commandForUser } from "../agents/our-command.js";
import { agentsFound, install, type Request } from "../agents/setup/install.js";
import { print } from "./output.js";

function agentNamed(name: string): AgentName {
  if (isAgentName(name)) return name;
  const hint = name === "pi" ? ". Add the package to pi with `pi install`" : suggestion(name, [...AGENT_NAMES]);
  throw new Error(`--agent: "${name}" is not one of ${AGENT_NAMES.join(", ")}${hint}`);
}

/** One agent's broken settings do not hold up the others. */
export function initAgents(names: readonly string[], request: Request): number {
  let code = 0;
  for (const agent of new Set(names.flatMap((name) => name.split(",")).map(agentNamed))) {
    try {
      print(printableLines(install(agent, request).join("\n")));
    } catch (error) {
      const fault = `nothing was changed for ${AGENTS[agent].title}: ${messageOf(error)}`;
      console.error(printableLines(`pi-steering init: ${fault}`));
      code = 2;
    }
  }
  return code;
}

/** On a terminal, asks about each agent that is on this machine and not yet guarded. Elsewhere it only names them. */
export async function offerAgents(request: Request): Promise<number> {
  const unguarded = agentsFound().filter(
    (agent) => !hasOurHook(agent, undefined) && !hasOurHook(agent, request.project),
  );
  if (unguarded.length === 0) return 0;
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    const command = commandForUser(`init --agent ${unguarded.join(",")}`);
    print(printableLines(`To guard the other agents on this machine: ${command}`));
    return 0;
  }
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<undefined>((resolve) => terminal.once("close", () => resolve(undefined)));
  const chosen: AgentName[] = [];
  for (const agent of unguarded) {
    const question = terminal.question(`Guard ${AGENTS[agent].title} too? [Y/n] `).catch(() => undefined);
    const answer = await Promise.race([question, closed]);
    if (answer === undefined) return 0;
    if (/^(y|yes|)$/i.test(answer.trim())) chosen.push(agent);
  }
  terminal.close();
  return initAgents(chosen, request);
}
