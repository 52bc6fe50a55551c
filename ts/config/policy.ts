/** The flattened, validated form of a config, which is all that the runtime is given. */

import type {
  AnyPredicateHandler,
  CliDescriptor,
  ExemptionWhenClause,
  Modifier,
  Observer,
  Rule,
  Tracker,
} from "../types/index.js";

export interface ActiveRule {
  rule: Rule;
  /** `user`, or the name of the plugin that ships the rule. */
  source: string;
  overridable: boolean;
  /** Those of configs first, then those of plugins. */
  exemptions: ExemptionWhenClause[];
  /** The folder that relative paths are against. Default: the session's directory. */
  root?: string;
  /** The config file that brought the rule in. */
  path?: string;
}

export interface Policy {
  /** In evaluation order. */
  rules: ActiveRule[];
  /** In dispatch order, without those whose events nothing reads. */
  observers: Observer[];
  predicates: Record<string, AnyPredicateHandler>;
  /** The plugins' own objects, without their extensions. */
  trackers: Record<string, Tracker<unknown>>;
  /** By tracker (`cwd` and `env` too), then by program. */
  trackerExtensions: Record<string, Record<string, Modifier<unknown>[]>>;
  cliDescriptors: Record<string, CliDescriptor>;
  onOpaque: "allow" | "ask" | "block";
}
