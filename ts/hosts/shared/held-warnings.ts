/** Warnings that wait for their call's result. */

import type { Finding } from "../../runtime/api.js";

export class HeldWarnings {
  readonly #byCall = new Map<string, Set<string>>();

  /** The model sees a nested call's result only if the caller prints it, so the caller carries its warnings too. */
  hold(findings: readonly Finding[], callId: string, callerId: string | undefined): void {
    const warnings = findings.map(({ report }) => report);
    // A call that another extension blocked has no result, and some providers use its id again.
    this.#byCall.delete(callId);
    if (warnings.length === 0) return;
    this.#byCall.set(callId, new Set(warnings));
    if (callerId !== undefined) this.#byCall.set(callerId, new Set([...this.take(callerId), ...warnings]));
  }

  /** Leaves all that there is to say of a nested call to its caller's result. */
  passOn(callId: string, callerId: string, notices: readonly string[]): void {
    this.#byCall.set(callerId, new Set([...this.take(callerId), ...this.take(callId), ...notices]));
  }

  take(callId: string): string[] {
    const warnings = [...(this.#byCall.get(callId) ?? [])];
    this.#byCall.delete(callId);
    return warnings;
  }
}
