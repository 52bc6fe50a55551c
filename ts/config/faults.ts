/** Turns what the checks found into diagnostics. */

import type { SteeringDiagnostic } from "../types/index.js";
import { diagnostic } from "./diagnostics.js";
import type { Fault } from "./shape.js";

const OUTCOMES: Record<Fault["severity"], { type: SteeringDiagnostic["type"]; usable: boolean }> = {
  malformed: { type: "error", usable: false },
  unusable: { type: "warning", usable: false },
  suspect: { type: "warning", usable: true },
  idle: { type: "info", usable: true },
  dormant: { type: "info", usable: false },
};

/** Reports each fault of `owner`, such as `rule "x"`, and says whether the owner can still be used. */
export function reportFaults(
  faults: readonly Fault[],
  owner: string,
  path: string | undefined,
  diagnostics: SteeringDiagnostic[],
): boolean {
  for (const { field, text, severity } of faults) {
    const { type, usable } = OUTCOMES[severity];
    const message = `${owner}${usable ? "" : " is left out"}: ${field === "" ? "it" : field} ${text}`;
    diagnostics.push(diagnostic(type, "invalid-field", message, path));
  }
  return faults.every(({ severity }) => OUTCOMES[severity].usable);
}
