/** What a host does while the rules cannot be enforced: it blocks, but leaves the agent able to look around. */

import type { Policy } from "../../config/policy.js";
import { messageOf } from "../../config/values.js";
import type { Finding } from "../../runtime/api.js";
import { READ_ONLY_TOOLS } from "../../runtime/tools.js";

const READS = ["read", "print", "send"];

function coversReading({ access, does }: { access?: string; does?: readonly string[] }): boolean {
  return does ? does.some((kind) => READS.includes(kind)) : access !== "write";
}

/** Whether some rule may cover the tool. A config that did not load may name any tool that changes something. */
export function mayBeGuarded(toolName: string, policy?: Policy): boolean {
  if (!READ_ONLY_TOOLS.has(toolName)) return true;
  const rules = policy ? [...policy.rules, ...policy.packRules] : [];
  return rules.some(({ rule }) => rule.tool === toolName || (rule.tool === "file" && coversReading(Object(rule))));
}

export function engineOutage(error: unknown): Finding {
  return outage("engine", `The guard cannot run, so this call is blocked. Tell the user:\n${messageOf(error)}`);
}

export function configOutage(problem: string): Finding {
  const remedy = "Ask the user to mend it and reload.";
  return outage("config", `The steering config is broken, so this call is blocked. ${remedy}\n${problem}`);
}

/** Running the config would run a stranger's code, and going on without it would turn somebody's rules off in silence. */
export function undecidedConfig(files: readonly string[]): Finding {
  return outage(
    "trust",
    `Nobody has said whether ${files.join(" and ")} may run, and there is nobody to ask. Until then, calls that may ` +
      "write are refused. The user can read it, and then run `pi-steering trust` in the project to put it in force, " +
      "or `pi-steering trust --revoke` to go on without it. Starting pi with `--approve` trusts it for one run.",
  );
}

export const INTERRUPTED = outage("interrupted", "The run was stopped before this call had been judged.");

function outage(rule: string, text: string): Finding {
  return { rule, source: "internal", action: "block", message: `[steering:${rule}@internal] ${text}`, subject: "" };
}
