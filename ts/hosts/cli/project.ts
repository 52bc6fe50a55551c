/** The directory and the rules that a subcommand works with. */

import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { formatDiagnostic } from "../../config/diagnostics.js";
import type { Policy } from "../../config/policy.js";
import { loadPolicy } from "../../config/session-policy.js";
import { suggestion } from "../../config/shape.js";
import { printableLines } from "../../terminal/text.js";
import type { SteeringDiagnostic } from "../../types/index.js";
import { isTrustedOutsidePi } from "../shared/trust-store.js";
import { divertConsole } from "./output.js";

interface Project {
  cwd: string;
  policy: Policy;
  diagnostics: SteeringDiagnostic[];
}

/** The value of `--cwd` as an absolute path. */
export function directoryOf(directory = "."): string {
  const cwd = resolve(directory);
  if (!existsSync(cwd) || !statSync(cwd).isDirectory()) throw new Error(`--cwd: ${cwd} is not a directory`);
  return cwd;
}

/**
 * Throws when the config is broken, since a verdict from part of the rules would mislead. From here on `console`
 * writes to standard error.
 */
export async function openProject(directory?: string): Promise<Project> {
  const cwd = directoryOf(directory);
  divertConsole();
  const { policy, diagnostics, problem } = await loadPolicy(cwd, { trust: (file) => isTrustedOutsidePi(file, cwd) });
  if (problem !== undefined) throw new Error(problem);
  for (const diagnostic of diagnostics) console.error(printableLines(formatDiagnostic(diagnostic)));
  return { cwd, policy, diagnostics };
}

export function requireRule(name: string, { rules, packRules }: Policy): void {
  const names = [...rules, ...packRules].map(({ rule }) => rule.name);
  if (names.includes(name)) return;
  const hint = suggestion(name, names) || `. The rules are: ${names.join(", ")}`;
  throw new Error(`no active rule is called "${name}"${hint}`);
}
