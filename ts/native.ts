/** The public part of the N-API layer. */

import type * as Addon from "../index.js";
import { addon } from "./addon.js";
import { messageOf } from "./config/values.js";
import { neutralCall } from "./runtime/neutral-call.js";
import { type ToolNamer, toolNamer } from "./runtime/tool-names.js";
import type { PackName } from "./types/index.js";

export type {
  Finding,
  Redirect,
  ShellSyntaxError,
  Span,
  Verdict,
  Walked,
  WalkedCommand,
  WalkOptions,
} from "../index.js";

export const walk: typeof Addon.walk = addon().walk;

/** Rules compiled once. They have the shape of a config's rules, without functions, and there is no history. */
export class RuleSet {
  readonly #rules: Addon.RuleSet;
  readonly #nameOf: ToolNamer;

  /** Throws an error that names the rule if one is malformed. No pack is on unless `packs` names it. */
  constructor(rules: readonly object[], options?: { packs?: "all" | "none" | readonly PackName[] }) {
    this.#nameOf = toolNamer([rules].flat().map((rule) => Object(rule).tool));
    const named = (rule: object): object => {
      const { tool } = Object(rule);
      return typeof tool === "string" && this.#nameOf(tool) !== tool ? { ...rule, tool: this.#nameOf(tool) } : rule;
    };
    this.#rules = new (addon().RuleSet)(Array.isArray(rules) ? rules.map(named) : rules, options);
  }

  /** Judges a tool call, on this thread. One that cannot be judged is blocked by rule `engine`. */
  check(tool: string, input: object, cwd?: string | null): Addon.Verdict {
    try {
      return this.#rules.check(neutralCall({ parts: [{ toolName: tool, input }] }, { cwd: cwd ?? "." }, this.#nameOf));
    } catch (error) {
      return { block: addon().engineFinding(messageOf(error)), warnings: [] };
    }
  }
}
