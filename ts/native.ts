/** The public part of the N-API layer. */

import type * as Addon from "../index.js";
import { addon } from "./addon.js";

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
export const RuleSet: typeof Addon.RuleSet = addon().RuleSet;
export type RuleSet = Addon.RuleSet;
