/** A policy made ready for the engine. That is costly, and holds nothing of a session, so all sessions share it. */

import { homedir } from "node:os";
import type { Engine } from "../../index.js";
import { addon } from "../addon.js";
import type { Policy } from "../config/policy.js";
import { type Callback, lower } from "./lower.js";
import { type ToolNamer, toolNamer } from "./tool-names.js";
import { Trackers } from "./trackers.js";

export interface Compiled {
  engine: Engine;
  callbacks: Callback[];
  trackers: Trackers;
  nameOf: ToolNamer;
}

const byPolicy = new WeakMap<Policy, Compiled>();

/** The variables that are known at the start of each call. A plugin's own `env` tracker can add to them. */
function inheritedBy({ trackers }: Policy): Record<string, string> {
  const { HOME = homedir(), USER } = process.env;
  const added: [string, string][] = trackers.env?.initial instanceof Map ? [...trackers.env.initial] : [];
  const known = added.filter(([name, value]) => name !== "PWD" && typeof value === "string");
  return { HOME, ...(USER !== undefined && { USER }), ...Object.fromEntries(known) };
}

function compile(policy: Policy): Compiled {
  const env = inheritedBy(policy);
  const { rules, observers } = policy;
  const ofRules = rules.map(({ rule }): string => rule.tool);
  const nameOf = toolNamer([...ofRules, ...observers.map(({ watch }): unknown => watch?.toolName)]);
  const { config, callbacks } = lower(policy, env, nameOf);
  const trackers = new Trackers(policy, env);
  return { engine: new (addon().Engine)(config, trackers.followed()), callbacks, trackers, nameOf };
}

export function compiled(policy: Policy): Compiled {
  const known = byPolicy.get(policy) ?? compile(policy);
  byPolicy.set(policy, known);
  return known;
}
