/** Wording that rules share. */

import type { PredicateContext } from "../types/index.js";

/** A reason for a rule that fired only because the command's directory is unknown. `what` is what it would check. */
export function walkerUnknownCwdReason(ctx: PredicateContext, what: string): string {
  return (
    `The ${what} cannot be checked, because this command's directory is only decided when it runs ` +
    `(current directory: ${ctx.cwd}). Retry with a literal path.`
  );
}
