/** `requiresVersion`: one plain message, in place of all that a config for a newer release would seem to get wrong. */

import { createRequire } from "node:module";
import type { SteeringDiagnostic } from "../types/index.js";
import { diagnostic } from "./diagnostics.js";
import { readTextFile } from "./files.js";

/** Later releases run earlier configs, so each way to write a range only says where it starts. */
const MINIMUM = /^\s*(?:>=|[\^~])?\s*v?(\d+(?:\.\d+){0,2})\s*$/;

function isOlder(version: string, other: string): boolean {
  const own = version.split(".").map((part) => Number.parseInt(part, 10));
  const differences = other.split(".").map((part, index) => (own[index] ?? 0) - Number(part));
  return (differences.find((difference) => difference !== 0) ?? 0) < 0;
}

/** The error for a config that needs a newer release than this one. */
export function tooOldFor(required: unknown, path: string | undefined): SteeringDiagnostic | undefined {
  const minimum = typeof required === "string" ? MINIMUM.exec(required)?.[1] : undefined;
  if (minimum === undefined) return undefined;
  const { version }: { version: string } = createRequire(import.meta.url)("../../package.json");
  if (!isOlder(version, minimum)) return undefined;
  const message = `this config needs pi-steering-native ${minimum} or later, and this is ${version}: update the package`;
  return diagnostic("error", "version-too-old", message, path);
}

/** For a config that fails to load, as it does when it imports something that only a newer release has. */
export function versionWrittenIn(file: string): string | undefined {
  try {
    return /\brequiresVersion["']?\s*:\s*["'`]([^"'`\n]*)/.exec(readTextFile(file))?.[1];
  } catch {
    return undefined;
  }
}
