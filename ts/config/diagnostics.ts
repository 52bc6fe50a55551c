/** Making diagnostics, and judging from them whether a config is broken. */

import type { SteeringDiagnostic, SteeringDiagnosticKind } from "../types/index.js";

export function diagnostic(
  type: SteeringDiagnostic["type"],
  kind: SteeringDiagnosticKind,
  message: string,
  path: string | undefined,
): SteeringDiagnostic {
  return path === undefined ? { type, kind, message } : { type, kind, message, path };
}

export function formatDiagnostic({ type, path, message }: SteeringDiagnostic): string {
  return `[${type}] ${path === undefined ? "" : `${path}: `}${message}`;
}

/** Whether it says that a config was left out. In a config that is not broken, nothing else would show that. */
export function isSkippedLayer({ kind }: SteeringDiagnostic): boolean {
  return kind === "layer-foreign-owner" || kind === "layer-import-failed";
}

/** One text for all that makes the config broken, or undefined when nothing does. */
export function problemOf(diagnostics: readonly SteeringDiagnostic[], failOnWarnings = true): string | undefined {
  const errors = diagnostics.filter(({ type }) => type === "error");
  const warnings = diagnostics.filter(({ type }) => type === "warning");
  if (errors.length === 0 && (warnings.length === 0 || !failOnWarnings)) return undefined;
  const issues = [...errors, ...warnings].map((issue) => `  - ${formatDiagnostic(issue)}`);
  return [`${issues.length} config ${issues.length === 1 ? "issue" : "issues"}:`, ...issues].join("\n");
}
