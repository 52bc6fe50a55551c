/** Turns a policy into data for the addon, and a table of the user's functions that it calls by number. */

import { subjectOf } from "../config/check-rule.js";
import { isBuiltInKey } from "../config/check-when.js";
import { matchersOf } from "../config/default-patterns.js";
import type { ActiveRule, Policy } from "../config/policy.js";
import { describe } from "../config/values.js";
import type { PredicateContext } from "../types/index.js";
import { toolNameAsCalled } from "./tools.js";

export interface Callback {
  owner: ActiveRule;
  /** The field that it stands in, such as `when.branch`. */
  field: string;
  /** Undefined is unknown. */
  run(context: PredicateContext): Promise<boolean | string | undefined>;
}

type UserFunction = (context: PredicateContext) => unknown;
type Read = (result: unknown) => boolean | string | undefined;

const DATA_FIELDS = ["name", "field", "pattern", "action", "access", "paths"];

const threeValued: Read = (result) => {
  if (typeof result === "boolean") return result;
  if (result === "unknown") return undefined;
  throw new TypeError(`it returned ${describe(result)}, where true, false or "unknown" is expected`);
};

const text: Read = (result) => {
  if (typeof result === "string") return result;
  throw new TypeError(`it returned ${describe(result)}, where a string is expected`);
};

export function lower(policy: Policy, env: Record<string, string>): { config: object; callbacks: Callback[] } {
  const callbacks: Callback[] = [];
  const rules = policy.rules.map((owner) => {
    const { rule } = owner;
    const refer = (field: string, value: unknown, read: Read): unknown => {
      if (typeof value !== "function") return value;
      const run = async (context: PredicateContext): ReturnType<Callback["run"]> =>
        read(await (value as UserFunction).call(rule, context));
      return { $call: callbacks.push({ owner, field, run }) - 1 };
    };
    const leaf = (at: string, key: string, value: unknown): unknown => {
      if (key === "not") return clause(at, value as object);
      if (key === "condition") return refer(at, value, Boolean);
      const isBuiltIn = isBuiltInKey(key, subjectOf(rule));
      const handler = !isBuiltIn && Object.hasOwn(policy.predicates, key) ? policy.predicates[key] : undefined;
      if (!handler) return value;
      const call = refer(at, (context: PredicateContext) => handler(value, context), threeValued) as object;
      return {
        ...call,
        onUnknown: (value as { onUnknown?: unknown } | null)?.onUnknown === "allow" ? "allow" : "block",
      };
    };
    const clause = (at: string, when: object): object => {
      const leaves = Object.entries(when).filter(([, value]) => value !== undefined);
      return Object.fromEntries(leaves.map(([key, value]) => [key, leaf(`${at}.${key}`, key, value)]));
    };
    return {
      ...Object.fromEntries(DATA_FIELDS.map((key) => [key, Reflect.get(rule, key)])),
      ...(rule.tool === "bash" && { ...matchersOf(rule), field: "command" }),
      tool: toolNameAsCalled(rule.tool),
      source: owner.source,
      root: owner.root,
      noOverride: !owner.overridable,
      requires: refer("requires", rule.requires, Boolean),
      unless: refer("unless", rule.unless, Boolean),
      when: clause("when", rule.when ?? {}),
      exemptions: owner.exemptions.map((when) => clause("exemption", when)),
      onFire: refer("onFire", rule.onFire, () => undefined),
      reason: refer("reason", rule.reason, text),
    };
  });
  const observers = policy.observers.map(({ watch, writes }) => ({
    watch: { ...watch, toolName: watch?.toolName && toolNameAsCalled(watch.toolName) },
    writes,
  }));
  const onOpaque = policy.onOpaque === "allow" ? undefined : policy.onOpaque;
  return { config: { rules, observers, onOpaque, env, cliDescriptors: policy.cliDescriptors }, callbacks };
}
