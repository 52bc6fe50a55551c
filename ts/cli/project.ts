/** The directory and the rules that a subcommand works with. */

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { formatDiagnostic } from "../config/diagnostics.js";
import type { Policy } from "../config/policy.js";
import { loadPolicy } from "../config/session-policy.js";
import { isTrustedOutsidePi } from "../host/trust-store.js";
import { printableLines } from "../terminal/text.js";

/** Throws when the config is broken, since a verdict from part of the rules would mislead. */
export async function openProject(directory = "."): Promise<{ cwd: string; policy: Policy }> {
  const cwd = resolve(directory);
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`--cwd: ${cwd} is not a directory`);
  const { policy, diagnostics, problem } = await loadPolicy(cwd, { trust: (file) => isTrustedOutsidePi(file, cwd) });
  if (problem !== undefined) throw new Error(problem);
  for (const diagnostic of diagnostics) console.error(printableLines(formatDiagnostic(diagnostic)));
  return { cwd, policy };
}
