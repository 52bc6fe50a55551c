/** Building blocks for checking a JSON config before it is converted. */

import { describe, isRecord, messageOf } from "./values.js";

export interface Fault {
  /** The path to the value, such as `<root>.rules[1].pattern`. */
  field: string;
  /** Reads on from the field's name. */
  text: string;
}

export type Check = (value: unknown, field: string) => Fault[];

export function fault(field: string, text: string): Fault[] {
  return [{ field, text }];
}

function expect(wanted: string, test: (value: unknown) => boolean): Check {
  return (value, field) => (test(value) ? [] : fault(field, `must be ${wanted}, not ${describe(value)}`));
}

export const text = expect("a string", (value) => typeof value === "string");
export const word = expect("a string that is not empty", (value) => typeof value === "string" && value !== "");
export const boolean = expect("true or false", (value) => typeof value === "boolean");

export function choice(...choices: string[]): Check {
  return expect(choices.map(describe).join(" or "), (value) => choices.includes(value as string));
}

export const pattern: Check = (value, field) => {
  if (typeof value !== "string") return text(value, field);
  try {
    new RegExp(value);
    return [];
  } catch (error) {
    return fault(field, `is not a valid pattern: ${messageOf(error)}`);
  }
};

export function list(item: Check): Check {
  return (value, field) =>
    Array.isArray(value)
      ? Array.from(value).flatMap((entry, index) => item(entry, `${field}[${index}]`))
      : fault(field, `must be a list, not ${describe(value)}`);
}

export function fields(known: Readonly<Record<string, Check>>, required: readonly string[] = []): Check {
  return (value, field) => {
    if (!isRecord(value)) return expect("an object", isRecord)(value, field);
    return Object.entries(known).flatMap(([key, check]) => {
      if (value[key] !== undefined) return check(value[key], `${field}.${key}`);
      return required.includes(key) ? fault(`${field}.${key}`, "is missing") : [];
    });
  };
}
