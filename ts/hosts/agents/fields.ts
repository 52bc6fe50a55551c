/** Reading the fields of a payload, with errors that name them. */

import { isAbsolute, resolve } from "node:path";
import { isRecord } from "../../config/values.js";
import type { Fields } from "./protocol.js";

export function text(fields: Fields, key: string): string {
  const value = fields[key];
  if (typeof value !== "string") throw new TypeError(`the payload's \`${key}\` is not a string`);
  return value;
}

/** An empty string counts as absent. */
export function optionalText(fields: Fields, key: string): string | undefined {
  return fields[key] === undefined || fields[key] === null ? undefined : text(fields, key) || undefined;
}

export function record(value: unknown): Fields {
  return isRecord(value) ? (value as Fields) : {};
}

export function texts(value: unknown): string[] {
  return [value].flat().filter((item) => typeof item === "string");
}

/** The folder that a field names, against `base`. */
export function folder(fields: Fields, key: string, base?: string): string {
  const given = optionalText(fields, key) ?? ".";
  return isAbsolute(given) ? resolve(given) : resolve(base ?? process.cwd(), given);
}

/** Milliseconds, from a number of them or from a date. */
export function timeOf({ timestamp }: Fields): number {
  return typeof timestamp === "number" ? timestamp : Date.parse(`${timestamp}`);
}

/** Leaves out what is undefined, and gives nothing in place of an empty object. */
export function compact(fields: Fields): Fields | undefined {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}
