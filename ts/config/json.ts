/** Converts the old JSON config format, which has no functions, plugins or observers. */

import type { Rule, SteeringConfig } from "../types/index.js";
import * as is from "./json-checks.js";
import { suggestion } from "./shape.js";
import { isRecord } from "./values.js";

export class FromJSONError extends Error {
  /** Where the fault is, such as `<root>.rules[1].pattern`. */
  readonly path: string;

  constructor(message: string, path: string) {
    super(`${path}: ${message}`);
    this.name = "FromJSONError";
    this.path = path;
  }
}

const needsTypeScript: is.Check = (_, field) =>
  is.fault(field, "cannot be written in JSON: convert the rest, then add it to the TypeScript config");

function refusing(...keys: string[]): Record<string, is.Check> {
  return Object.fromEntries(keys.map((key) => [key, needsTypeScript]));
}

/** Annotations that editors and people put in JSON, which has no comments. */
const NOTE = /^(\$schema|\$comment|_?comments?|description|\/\/.*|_.*)$/;

/** Dropping an unknown key could change what a rule does, so one is refused. */
function only(known: Record<string, is.Check>, required?: string[]): is.Check {
  return (value, field) => {
    const unknown = Object.keys(isRecord(value) ? value : {}).find(
      (key) => !Object.hasOwn(known, key) && !NOTE.test(key),
    );
    if (unknown === undefined) return is.fields(known, required)(value, field);
    return is.fault(`${field}.${unknown}`, `is not part of the JSON format${suggestion(unknown, Object.keys(known))}`);
  };
}

const rule: is.Check = (value, field) => {
  const known = {
    name: is.word,
    tool: is.choice("bash", "write", "edit"),
    field: isRecord(value) && value.tool === "bash" ? is.choice("command") : is.choice("path", "content"),
    pattern: is.pattern,
    requires: is.pattern,
    unless: is.pattern,
    when: only({ cwd: is.pattern }),
    reason: is.text,
    noOverride: is.boolean,
    ...refusing("observer", "writes", "onFire"),
  };
  return only(known, ["name", "tool", "field", "pattern", "reason"])(value, field);
};

const CONFIG = only({
  disable: is.list(is.text),
  defaultNoOverride: is.boolean,
  rules: is.list(rule),
  ...refusing("plugins", "observers", "exemptions", "disabledPlugins", "disableDefaults", "packs"),
});

interface JsonConfig {
  disable?: string[];
  defaultNoOverride?: boolean;
  rules?: Rule[];
}

function ruleOf({ name, tool, field, pattern, requires, unless, when, reason, noOverride }: Rule): Rule {
  // An empty `when` means nothing in JSON, but is an error in a config.
  const clause = when?.cwd === undefined ? undefined : { cwd: when.cwd };
  return withoutUndefined({ name, tool, field, pattern, requires, unless, when: clause, reason, noOverride }) as Rule;
}

function withoutUndefined(object: object): object {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));
}

/** Takes parsed JSON. Throws a `FromJSONError` for anything that it cannot carry over. */
export function fromJSON(json: unknown): SteeringConfig {
  const [fault] = CONFIG(json, "<root>");
  if (fault) throw new FromJSONError(`it ${fault.text}`, fault.field);
  const { disable, defaultNoOverride, rules } = json as JsonConfig;
  return withoutUndefined({ defaultNoOverride, disabledRules: disable?.slice(), rules: rules?.map(ruleOf) });
}
