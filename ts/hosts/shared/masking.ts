/** What hosts share about masked results. */

import type { ToolCall } from "../../runtime/api.js";

/** Without it, a model might write the mark back into a file in the place of the value. */
export const MASK_NOTE =
  "[steering:masking@secrets] Each [secret:KEY] above stands for that key's value, which is kept from you. " +
  "The real value is still there: refer to it by its key, and never write the mark into a file.";

/**
 * Whether a call was made by a script of code mode. A script takes results as data, and may write them to a file, so
 * they get no marks and no notes. The model sees only what the script prints, and that is masked.
 */
export function isScriptsCall(
  callerId: string | undefined,
  unfinished: ReadonlyMap<string, ToolCall>,
): callerId is string {
  return callerId !== undefined && unfinished.get(callerId)?.toolName === "codemode";
}
