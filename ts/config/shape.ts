/** Has the addon check each part of a config, since configs are run without being type-checked. */

import type { Fault, PackRuleEntry } from "../../index.js";
import { addon } from "../addon.js";
import type { Rule } from "../types/index.js";
import { matchersOf } from "./default-patterns.js";

export type { Fault };

/** What a rule is tried on: a shell command by its `command` or by its `pattern` alone, or something else. */
export type Judged = "command" | "pattern" | "other";

export interface KnownKeys {
  /** The `when` keys that enabled plugins register. */
  predicates: string[];
  /** The keys that only a disabled plugin registers, each with that plugin's name. */
  dormant: Record<string, string>;
}

type Part = Parameters<ReturnType<typeof addon>["checkShape"]>[0];

/** Whoever builds the runtime reports an addon that cannot load. The config still loads, to say which tools it guards. */
export function addonIfLoadable(): ReturnType<typeof addon> | undefined {
  try {
    return addon();
  } catch {
    return undefined;
  }
}

export function checkShape(
  part: Part,
  value: unknown,
  surroundings: Partial<KnownKeys> & { judged?: Judged } = {},
): Fault[] {
  return addonIfLoadable()?.checkShape(part, value, surroundings) ?? [];
}

export function judgedBy(rule: Rule): Judged {
  if (rule.tool !== "bash") return "other";
  return matchersOf(rule).command === undefined && rule.destroys === undefined ? "pattern" : "command";
}

export function judgedByPack({ tool }: PackRuleEntry): Judged {
  return tool === "bash" ? "command" : "other";
}
