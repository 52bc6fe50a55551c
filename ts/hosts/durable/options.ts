/** The options of `./durable`. They name no type of pi-durable's, so that they check where it is not installed. */

import type { Host } from "../../runtime/api.js";
import type { SteeringConfig } from "../../types/index.js";

/** A call that an `ask` rule holds back. */
export interface SteeringQuestion {
  conversationId: number;
  toolName: string;
  input: unknown;
  rule: string;
  /** The rule's tagged reason. */
  reason: string;
  signal: AbortSignal | undefined;
}

export type SteeringAnswer = "once" | "conversation" | "refuse";

export interface SteeringExtensionOptions {
  /** The directory of a conversation whose agent has no `cwd`. Give the one that your `env` uses. Default: the process's. */
  cwd?: string;
  /** Use this config, with the default rules, instead of the files that apply in the conversation's directory. */
  config?: SteeringConfig;
  /** Asked before a project's config file is run. Default: every one is trusted. */
  trust?: (configFile: string) => boolean | Promise<boolean>;
  /** Answers `ask` rules. Without it, they block. */
  ask?: (question: SteeringQuestion) => SteeringAnswer | Promise<SteeringAnswer>;
  /** Turns on the `work` pack, checkpoints and undo. Only for an environment on this machine. Default: false. */
  protectWork?: boolean;
  /** Is told what checkpoints could not save, and what a call destroyed. Default: the console. */
  onNotice?: (notice: string, conversationId: number) => void;
  /** The `commandPrefix` that you gave the bash tool. */
  commandPrefix?: string;
  /** Runs programs for the rules' own functions. Default: on this machine. */
  exec?: Host["exec"];
}
