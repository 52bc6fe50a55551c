/** Turns a policy into data for the addon, and a table of the user's functions that it calls by number. */

import { addon } from "../addon.js";
import { matchersOf } from "../config/default-patterns.js";
import type { ActivePackRule, ActiveRule, Policy } from "../config/policy.js";
import { type Judged, judgedBy, judgedByPack } from "../config/shape.js";
import { describe } from "../config/values.js";
import type { PredicateContext } from "../types/index.js";
import { gitLeaf, withCommitParsed } from "./git.js";
import type { ToolNamer } from "./tool-names.js";

export interface Callback {
  owner: ActiveRule | ActivePackRule;
  /** The field that it stands in, such as `when.branch`. */
  field: string;
  /** Undefined is unknown. */
  run(context: PredicateContext): Promise<boolean | string | undefined>;
}

type UserFunction = (context: PredicateContext) => unknown;
type Read = (result: unknown) => boolean | string | undefined;

const FILE_CONDITIONS = [
  "does",
  "sweeping",
  "places",
  "existing",
  "tracked",
  "searches",
  "onBranch",
  "secret",
  "unsaved",
  "ifEmpty",
];
const DATA_FIELDS = ["name", "field", "pattern", "action", "destroys", "access", "paths", ...FILE_CONDITIONS];

const threeValued: Read = (result) => {
  if (typeof result === "boolean") return result;
  if (result === "unknown") return undefined;
  throw new TypeError(`it returned ${describe(result)}, where true, false or "unknown" is expected`);
};

const text: Read = (result) => {
  if (typeof result === "string") return result;
  throw new TypeError(`it returned ${describe(result)}, where a string is expected`);
};

export function lower(
  policy: Policy,
  env: Record<string, string>,
  nameOf: ToolNamer,
): { config: object; callbacks: Callback[] } {
  const callbacks: Callback[] = [];
  const lowering = (owner: Callback["owner"], judged: Judged) => {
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
      const isPlugins = Object.hasOwn(policy.predicates, key) && !addon().isBuiltInKey(key, judged);
      const handler = isPlugins ? policy.predicates[key] : undefined;
      if (!handler) return value;
      const call =
        gitLeaf(handler, value, policy) ??
        (refer(at, (context: PredicateContext) => handler(value, context), threeValued) as object);
      return {
        ...call,
        onUnknown: (value as { onUnknown?: unknown } | null)?.onUnknown === "allow" ? "allow" : "block",
      };
    };
    const clause = (at: string, when: object): object => {
      const leaves = Object.entries(when).filter(([, value]) => value !== undefined);
      return Object.fromEntries(leaves.map(([key, value]) => [key, leaf(`${at}.${key}`, key, value)]));
    };
    const exemptions = owner.exemptions.map((when) => clause("exemption", when));
    return { refer, clause, settled: { root: owner.root, noOverride: !owner.overridable, exemptions } };
  };
  const packRules = policy.packRules.map((owner) => {
    const { name, action } = owner.rule;
    return { builtIn: name, action, ...lowering(owner, judgedByPack(owner.rule)).settled };
  });
  const rules = policy.rules.map((owner) => {
    const { rule } = owner;
    const { refer, clause, settled } = lowering(owner, judgedBy(rule));
    if (owner.builtIn) return { builtIn: rule.name, ...settled };
    return {
      ...Object.fromEntries(DATA_FIELDS.map((key) => [key, Reflect.get(rule, key)])),
      ...(rule.tool === "bash" && { ...withCommitParsed(matchersOf(rule)), field: "command" }),
      tool: nameOf(rule.tool),
      source: owner.source,
      inScripts: owner.inScripts,
      ...settled,
      requires: refer("requires", rule.requires, Boolean),
      unless: refer("unless", rule.unless, Boolean),
      when: clause("when", rule.when ?? {}),
      onFire: refer("onFire", rule.onFire, () => undefined),
      reason: refer("reason", rule.reason, text),
    };
  });
  const observers = policy.observers.map(({ watch, writes }) => ({
    watch: { ...watch, toolName: watch?.toolName && nameOf(watch.toolName) },
    writes,
  }));
  const onOpaque = policy.onOpaque === "allow" ? undefined : policy.onOpaque;
  const { cliDescriptors, files } = policy;
  const config = { observers, onOpaque, env, cliDescriptors, files, protected: policy.protected };
  return { config: { ...config, rules: [...rules, ...packRules] }, callbacks };
}
