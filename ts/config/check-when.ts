/** What a `when` clause may hold, in a rule and in an exemption. */

import * as is from "./checks.js";
import { isRecord, suggestion } from "./values.js";

export interface ClauseSetting {
  /** The keys that enabled plugins register. */
  predicates: ReadonlySet<string>;
  /** The keys that only a disabled plugin registers, each with that plugin's name. */
  dormant: ReadonlyMap<string, string>;
  /** What is judged: the argument keys need a shell command, and under `command` no plugin can take them over. */
  subject: "command" | "pattern" | "other";
  exemption?: boolean;
}

/** Narrowest first. */
const SCOPES = ["tool_call", "agent_loop", "session"];

const scope = is.choice(...SCOPES);
/** Anything but "allow" blocks, so a slip here leaves the rule at its strictest. */
const onUnknown = is.withSeverity("suspect", is.choice("allow", "block"));
const names = is.oneOrMore(is.word);
const flag = is.expect(
  'an option such as "-f" or "--force"',
  (value) => typeof value === "string" && /^-./.test(value),
);

export const ARGUMENT_LEAVES = { subcommand: names, flag: is.oneOrMore(flag), operand: is.oneOrMore(is.pattern) };

const missing: is.Check = (value, field) => {
  const faults = is.fields({ event: is.word, in: scope, since: is.word, notIn: scope }, ["event", "in"])(value, field);
  if (faults.length > 0 || !isRecord(value) || value.notIn === undefined) return faults;
  const narrower = SCOPES.indexOf(String(value.notIn)) < SCOPES.indexOf(String(value.in));
  return narrower ? [] : is.fault(`${field}.notIn`, `must be a narrower scope than "${value.in}"`);
};

/** Data that is no pattern makes the leaf false. A function, or a string that does not compile, cannot be evaluated. */
const directory: is.Check = (value, field) =>
  (typeof value === "string" || typeof value === "function" ? is.pattern : is.withSeverity("suspect", is.pattern))(
    value,
    field,
  );

const directories = is.oneOrMore(directory, is.list);

const cwd: is.Check = (value, field) =>
  (isRecord(value) ? is.fields({ pattern: directories, onUnknown }, ["pattern"]) : directories)(value, field);

const LEAVES = { cwd, missing, happened: missing, condition: is.callback };

function checkOf(leaves: Record<string, is.Check>, key: string): is.Check | undefined {
  return Object.hasOwn(leaves, key) ? leaves[key] : undefined;
}

/** Whether the engine decides this key itself, even if a plugin registers one of that name. */
export function isBuiltInKey(key: string, subject: ClauseSetting["subject"]): boolean {
  return (
    key === "onUnknown" || Object.hasOwn(LEAVES, key) || (subject === "command" && Object.hasOwn(ARGUMENT_LEAVES, key))
  );
}

function checkLeaf(key: string, value: unknown, field: string, setting: ClauseSetting): is.Fault[] {
  const argument = checkOf(ARGUMENT_LEAVES, key);
  const builtIn = checkOf(LEAVES, key) ?? argument;
  if (builtIn && isBuiltInKey(key, setting.subject)) return builtIn(value, field);
  if (setting.predicates.has(key)) return [];
  const plugin = setting.dormant.get(key);
  if (plugin !== undefined) return is.fault(field, `comes from the disabled plugin "${plugin}"`, "dormant");
  if (argument) return setting.subject === "other" ? is.fault(field, "needs a bash rule") : argument(value, field);
  const near = suggestion(key, [...Object.keys({ ...LEAVES, ...ARGUMENT_LEAVES }), "not", ...setting.predicates]);
  return is.fault(field, `is not a built-in key, and no plugin registers it${near}`);
}

const NEVER_EXEMPTS = "is not allowed in an exemption, where unknown never exempts";

function checkModifier(value: unknown, field: string, setting: ClauseSetting, negated: boolean): is.Fault[] {
  if (setting.exemption) return is.fault(field, NEVER_EXEMPTS, "malformed");
  return negated ? onUnknown(value, field) : is.fault(field, "has no effect here: put it inside a key's value", "idle");
}

export function clause(setting: ClauseSetting, negated = false): is.Check {
  return (value, field) => {
    if (!isRecord(value)) return is.withSeverity("malformed", is.record)(value, field);
    if (Object.entries(value).every(([key, leaf]) => key === "onUnknown" || leaf === undefined)) {
      return is.fault(field, "contains no predicate leaves: give it a key such as cwd, or remove it", "malformed");
    }
    return Object.entries(value).flatMap(([key, leaf]) => {
      const place = is.child(field, key);
      if (leaf === undefined) return [];
      if (key === "onUnknown") return checkModifier(leaf, place, setting, negated);
      if (key === "not") {
        return negated
          ? is.fault(place, "is a nested not: remove both", "malformed")
          : clause(setting, true)(leaf, place);
      }
      if (setting.exemption && isRecord(leaf) && leaf.onUnknown !== undefined) {
        return is.fault(`${place}.onUnknown`, NEVER_EXEMPTS, "malformed");
      }
      return checkLeaf(key, leaf, place, setting);
    });
  };
}
