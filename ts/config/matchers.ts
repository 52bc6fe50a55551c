/** What a bash rule matches by, which for a spread default rule is not all that it holds. */

import type { BashRule } from "../types/index.js";

/**
 * Holds the `command` that a default rule was shipped with. A spread copies it. It is a shared symbol because a config
 * may get the rule from another copy of this package than the one that reads it, as it does under the hook's bundle.
 */
export const SHIPPED_COMMAND = Symbol.for("pi-steering.shippedCommand");

/** A `pattern` given to a spread default rule takes the place of the shipped `command`. */
export function matchersOf(rule: BashRule): Pick<BashRule, "command" | "pattern"> {
  const { command, pattern } = rule;
  if (command !== Reflect.get(rule, SHIPPED_COMMAND)) return { command, pattern };
  const isGiven = pattern !== undefined && Object.getOwnPropertyDescriptor(rule, "pattern")?.enumerable !== false;
  return isGiven ? { command: undefined, pattern } : { command, pattern: undefined };
}
