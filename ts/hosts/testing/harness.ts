/** Runs a config in memory, with the same guard as in pi. */

import { formatDiagnostic } from "../../config/diagnostics.js";
import { configOf } from "../../config/merge.js";
import { runnable } from "../../config/observers.js";
import { type Contributions, contributionsOf, joinModifiers } from "../../config/plugins.js";
import { policyOf } from "../../config/resolve.js";
import { DEFAULT_RULES } from "../../rules/defaults.js";
import type { Action, Finding, Host, Session } from "../../runtime/api.js";
import { Guard } from "../../runtime/guard.js";
import { ALLOWED, findingsOf } from "../../runtime/verdict.js";
import type {
  AnyPredicateHandler,
  Exemption,
  Modifier,
  Observer,
  Rule,
  SteeringConfig,
  SteeringDiagnostic,
  Tracker,
} from "../../types/index.js";
import type { FinishedCallEvent, ToolCallEvent } from "./events.js";

export interface Block {
  block: true;
  reason: string;
}

/** A rule that fired, with the whole text that the agent would get. */
export interface Verdict {
  action: Action;
  rule: string;
  reason: string;
}

/** What the enabled plugins contribute. It holds the plugins' own objects. */
interface ResolvedPlugins {
  predicates: Record<string, AnyPredicateHandler>;
  observers: Observer[];
  rules: Rule[];
  trackers: Record<string, Tracker<unknown>>;
  /** The plugins' `trackerExtensions`. */
  trackerModifiers: Record<string, Record<string, Modifier<unknown>[]>>;
  /** `trackers`, each with its extensions after its own modifiers. */
  composedTrackers: Record<string, Tracker<unknown>>;
  /** A plugin's name, by the name of each of its rules. */
  rulePluginOwners: Record<string, string>;
  exemptions?: Exemption[];
  diagnostics: SteeringDiagnostic[];
}

export interface Harness {
  /** Answers as pi's `tool_call` handler does with no user there: an `ask` blocks, and a warning is an allow. */
  evaluate: (event: ToolCallEvent, ctx: Session, agentLoopIndex: number) => Promise<Block | undefined>;
  /** Like `evaluate`, but tells the actions apart: one block, one ask, any number of warnings, or nothing. */
  judge: (event: ToolCallEvent, ctx: Session, agentLoopIndex: number) => Promise<Verdict[]>;
  /** Shows a finished call to the observers. */
  dispatch: (event: FinishedCallEvent, ctx: Session, agentLoopIndex: number) => Promise<void>;
  /** The merged config, without its disabled rules. */
  readonly config: SteeringConfig;
  readonly resolved: ResolvedPlugins;
  readonly diagnostics: readonly SteeringDiagnostic[];
}

export interface LoadHarnessOptions {
  readonly config: SteeringConfig;
  /** Default: false. */
  readonly includeDefaults?: boolean;
  /** Default: one that rejects `exec` and discards entries. */
  readonly host?: Host;
}

export const STOCK_HOST: Host = {
  exec: (command) => Promise.reject(new Error(`loadHarness: exec not stubbed, so ${command} cannot run. Pass a host.`)),
  appendEntry: () => {},
};

const NOTHING = Promise.resolve(undefined);

/** Stands in when the config has an error, so that a test can look at `diagnostics`. */
const NO_RULES: Pick<Guard, "judge" | "observe"> = { judge: () => undefined, observe: () => NOTHING };

function blockOf({ block }: { block?: Finding }): Block | undefined {
  return block && { block: true, reason: block.message };
}

function resolvedOf(contributions: Contributions): ResolvedPlugins {
  const { predicates, observers, rules, exemptions, trackers, trackerExtensions, diagnostics } = contributions;
  const composed = Object.entries(trackers).map(([name, tracker]) => {
    const added = trackerExtensions[name];
    return [name, added ? { ...tracker, modifiers: joinModifiers(tracker.modifiers, added) } : tracker];
  });
  return {
    predicates,
    observers: observers.map(({ item }) => runnable(item)),
    rules: rules.map(({ item }) => item),
    trackers,
    trackerModifiers: trackerExtensions,
    composedTrackers: Object.fromEntries(composed),
    rulePluginOwners: Object.fromEntries(rules.map(({ item, plugin }) => [item.name, plugin ?? "user"])),
    ...(exemptions.length > 0 ? { exemptions: exemptions.map(({ item }) => item) } : {}),
    diagnostics,
  };
}

/** Throws for a clause that has no meaning. Any other error is left in `diagnostics`, and then nothing is blocked. */
export function loadHarness({ config, includeDefaults = false, host = STOCK_HOST }: LoadHarnessOptions): Harness {
  const { policy, merged, contributions, diagnostics, dropped } = policyOf(config, { includeDefaults });
  const faults = diagnostics.filter(({ kind, type }) => kind === "invalid-field" && type !== "info");
  const malformed = faults.find(({ type }) => type === "error");
  if (malformed) throw new Error(`[pi-steering] ${malformed.message}`);
  // A rule that was left out would otherwise show only as a puzzling allow.
  for (const fault of faults) console.warn(`[pi-steering] ${formatDiagnostic(fault)}`);
  for (const { message } of dropped) console.info(`[pi-steering] ${message}`);

  const hasError = diagnostics.some(({ type }) => type === "error");
  const guard = hasError ? NO_RULES : new Guard({ policy, host });
  const rules = merged.rules.filter(({ item }) => !merged.disabledRules.has(item.name));
  for (const item of DEFAULT_RULES) {
    const isInForce = policy.rules.some(({ rule, builtIn }) => builtIn && rule.name === item.name);
    if (isInForce) rules.push({ item, layer: { config } });
  }
  return {
    evaluate: (event, ctx, loop) => guard.judge(event, ctx, { loop })?.then(blockOf) ?? NOTHING,
    judge: async (event, ctx, loop) => {
      const verdict = (await guard.judge(event, ctx, { loop })) ?? ALLOWED;
      return findingsOf(verdict).map(({ action, rule, message }) => ({ action, rule, reason: message }));
    },
    dispatch: (event, ctx, loop) => guard.observe(event, ctx, { loop }),
    config: configOf({ ...merged, rules }),
    resolved: resolvedOf(hasError ? { ...contributionsOf({ ...merged, plugins: [] }), diagnostics } : contributions),
    diagnostics,
  };
}
