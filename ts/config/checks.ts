/** Building blocks for checking a value's shape at load, since configs are run without being type-checked. */

import { describe, isRecord, messageOf, nearest } from "./values.js";

/**
 * - `malformed`: has no meaning at all. An error, and what holds it is left out.
 * - `unusable`: cannot be evaluated. A warning, and what holds it is left out.
 * - `suspect`: probably a slip, but safe to go on with. A warning.
 * - `idle`: has no effect. Information.
 * - `dormant`: needs a plugin that was turned off. Information, and what holds it is left out.
 */
export type Severity = "malformed" | "unusable" | "suspect" | "idle" | "dormant";

export interface Fault {
  /** The path to the value, such as `when.cwd[1]`. */
  field: string;
  /** Reads on from the field's name. */
  text: string;
  severity: Severity;
}

export type Check = (value: unknown, field: string) => Fault[];

export function fault(field: string, text: string, severity: Severity = "unusable"): Fault[] {
  return [{ field, text, severity }];
}

export function expect(wanted: string, test: (value: unknown) => boolean): Check {
  return (value, field) => (test(value) ? [] : fault(field, `must be ${wanted}, not ${describe(value)}`));
}

export const anything: Check = () => [];
export const text = expect("a string", (value) => typeof value === "string");
export const word = expect("a string that is not empty", (value) => typeof value === "string" && value !== "");
export const boolean = expect("true or false", (value) => typeof value === "boolean");
export const callback = expect("a function", (value) => typeof value === "function");
export const record = expect("an object", isRecord);

export function choice(...choices: string[]): Check {
  const wanted = choices.map(describe).join(" or ");
  return expect(wanted, (value) => choices.includes(value as string));
}

export const pattern: Check = (value, field) => {
  if (value instanceof RegExp) return [];
  if (typeof value !== "string") return fault(field, `must be a string or a RegExp, not ${describe(value)}`);
  try {
    new RegExp(value);
    return [];
  } catch (error) {
    return fault(field, `is not a valid pattern: ${messageOf(error)}`);
  }
};

export function orCallback(check: Check): Check {
  return (value, field) => (typeof value === "function" ? [] : check(value, field));
}

export function list(item: Check): Check {
  return (value, field) =>
    Array.isArray(value)
      ? Array.from(value).flatMap((entry, index) => item(entry, `${field}[${index}]`))
      : fault(field, `must be a list, not ${describe(value)}`);
}

/** A list with nothing in it would match nothing, and so turn its rule off unnoticed. */
export function filledList(item: Check): Check {
  return (value, field) =>
    Array.isArray(value) && value.length === 0 ? fault(field, "must not be empty") : list(item)(value, field);
}

export function oneOrMore(item: Check, many: (item: Check) => Check = filledList): Check {
  return (value, field) => (Array.isArray(value) ? many(item) : item)(value, field);
}

export function withSeverity(severity: Severity, check: Check): Check {
  return (value, field) => check(value, field).map((found) => ({ ...found, severity }));
}

export function child(field: string, key: string): string {
  return field === "" ? key : `${field}.${key}`;
}

/** An object whose keys are free and whose values all have one shape. */
export function table(entry: Check): Check {
  return (value, field) =>
    isRecord(value)
      ? Object.entries(value).flatMap(([key, inner]) => entry(inner, child(field, key)))
      : record(value, field);
}

/** An object with known keys. Another key is suspect if it is near a known one, and otherwise the author's own note. */
export function fields(known: Readonly<Record<string, Check>>, required: readonly string[] = []): Check {
  return (value, field) => {
    if (!isRecord(value)) return record(value, field);
    const faults = Object.keys(value)
      .filter((key) => !Object.hasOwn(known, key) && value[key] !== undefined)
      .flatMap((key) => {
        const near = nearest(key, Object.keys(known));
        return near === undefined || value[near] !== undefined
          ? fault(child(field, key), "is not a known field, and is ignored", "idle")
          : fault(child(field, key), `is not a known field (did you mean "${near}"?)`, "suspect");
      });
    for (const [key, check] of Object.entries(known)) {
      if (value[key] !== undefined) faults.push(...check(value[key], child(field, key)));
      else if (required.includes(key)) faults.push(...fault(child(field, key), "is missing"));
    }
    return faults;
  };
}
