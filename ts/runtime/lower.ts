/** Turns a policy into data for the addon, and a table of the user's functions that it calls by number. */

import { addon } from "../addon.js";
import { matchersOf } from "../config/matchers.js";
import type { ActivePackRule, ActiveRule, Policy } from "../config/policy.js";
import { type Judged, judgedBy, judgedByBuiltIn } from "../config/shape.js";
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

/** Makes the engine's answer from what a user's function returned. */
type Read = (result: unknown) => boolean | string | undefined;

const threeValued: Read = (result) => {
  if (typeof result === "boolean") return result;
  if (result === "unknown") return undefined;
  throw new TypeError(`it returned ${describe(result)}, where true, false or "unknown" is expected`);
};

const text: Read = (result) => {
  if (typeof result === "string") return result;
  throw new TypeError(`it returned ${describe(result)}, where a string is expected`);
};

/** Lowers the parts of one rule that may hold functions. */
class Lowering {
  readonly #owner: Callback["owner"];
  readonly #judged: Judged;
  readonly #policy: Policy;
  readonly #callbacks: Callback[];

  constructor(owner: Callback["owner"], judged: Judged, policy: Policy, callbacks: Callback[]) {
    this.#owner = owner;
    this.#judged = judged;
    this.#policy = policy;
    this.#callbacks = callbacks;
  }

  /** What the configs have settled for the rule, be it a user's or built in. */
  settled(): object {
    const { root, overridable, exemptions } = this.#owner;
    return { root, noOverride: !overridable, exemptions: exemptions.map((when) => this.clause("exemption", when)) };
  }

  /** A function becomes its number, and anything else stays as it is. */
  value(field: string, value: unknown, read: Read): unknown {
    if (typeof value !== "function") return value;
    return this.#call(field, (context) => value.call(this.#owner.rule, context), read);
  }

  clause(field: string, when: object): object {
    const leaves = Object.entries(when).filter(([, value]) => value !== undefined);
    return Object.fromEntries(leaves.map(([key, value]) => [key, this.#leaf(`${field}.${key}`, key, value)]));
  }

  #leaf(field: string, key: string, value: unknown): unknown {
    if (key === "not") return this.clause(field, value as object);
    if (key === "condition") return this.value(field, value, Boolean);
    const { predicates } = this.#policy;
    const handler = Object.hasOwn(predicates, key) ? predicates[key] : undefined;
    if (!handler || addon().isBuiltInKey(key, this.#judged)) return value;
    const test =
      gitLeaf(handler, value, this.#policy) ?? this.#call(field, (context) => handler(value, context), threeValued);
    return { ...test, onUnknown: Object(value).onUnknown === "allow" ? "allow" : "block" };
  }

  #call(field: string, call: (context: PredicateContext) => unknown, read: Read): object {
    this.#callbacks.push({ owner: this.#owner, field, run: async (context) => read(await call(context)) });
    return { $call: this.#callbacks.length - 1 };
  }
}

export function lower(
  policy: Policy,
  env: Record<string, string>,
  nameOf: ToolNamer,
): { config: object; callbacks: Callback[] } {
  const callbacks: Callback[] = [];
  // Any other field is the author's own note, which need not be plain data.
  const dataFields = ["name", "action", ...addon().matcherFields()];

  function builtInRule(owner: Callback["owner"]): object {
    const lowering = new Lowering(owner, judgedByBuiltIn(owner.rule), policy, callbacks);
    return { builtIn: owner.rule.name, action: owner.rule.action, ...lowering.settled() };
  }

  function usersRule(owner: ActiveRule): object {
    const { rule } = owner;
    const lowering = new Lowering(owner, judgedBy(rule), policy, callbacks);
    return {
      ...Object.fromEntries(dataFields.map((key) => [key, Reflect.get(rule, key)])),
      ...(rule.tool === "bash" && { ...withCommitParsed(matchersOf(rule)), field: "command" }),
      tool: nameOf(rule.tool),
      source: owner.source,
      inScripts: owner.inScripts,
      ...lowering.settled(),
      requires: lowering.value("requires", rule.requires, Boolean),
      unless: lowering.value("unless", rule.unless, Boolean),
      when: lowering.clause("when", rule.when ?? {}),
      onFire: lowering.value("onFire", rule.onFire, () => undefined),
      reason: lowering.value("reason", rule.reason, text),
    };
  }

  const config = {
    rules: [
      ...policy.rules.map((owner) => (owner.builtIn ? builtInRule(owner) : usersRule(owner))),
      ...policy.packRules.map(builtInRule),
    ],
    observers: policy.observers.map(({ watch, writes }) => ({
      watch: { ...watch, toolName: watch?.toolName && nameOf(watch.toolName) },
      writes,
    })),
    onOpaque: policy.onOpaque === "allow" ? undefined : policy.onOpaque,
    cliDescriptors: policy.cliDescriptors,
    files: policy.files,
    protected: policy.protected,
    env,
  };
  return { config, callbacks };
}
