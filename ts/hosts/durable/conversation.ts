/** The guard for one pi-durable conversation. */

import type { ToolExecutionResult, ToolHookCall } from "@earendil-works/pi-durable";
import { withBranchFromFiles } from "../../plugins/git/fast-exec.js";
import type { Finding, Session } from "../../runtime/api.js";
import type { Answer } from "../shared/decisions.js";
import { Guard, type GuardOptions } from "../shared/guard.js";
import { HeldWarnings } from "../shared/held-warnings.js";
import { localExec } from "../shared/local-exec.js";
import { MASK_NOTE } from "../shared/masking.js";
import { History } from "./history.js";
import type { SteeringAnswer, SteeringExtensionOptions } from "./options.js";

export type Rules = Pick<GuardOptions, "policy" | "problem">;

/** What holds for one call of a hook. */
export interface Moment {
  cwd: string;
  rules: Rules;
  signal: AbortSignal | undefined;
  now(): number;
}

const ANSWERS: Record<SteeringAnswer, Answer> = {
  once: "allowed-once",
  conversation: "allowed-for-session",
  refuse: "refused",
};
/** The diagnostic codes of results that the Harness writes for a call that never started. */
const NEVER_RAN = new Set(["blocked", "tool_unavailable", "invalid_arguments", "invalid_park", "abandoned"]);

export class Conversation {
  readonly history = new History();
  readonly #id: number;
  readonly #options: SteeringExtensionOptions;
  readonly #warnings = new HeldWarnings();
  #guard: Guard | undefined;
  #now: () => number = Date.now;

  constructor(id: number, options: SteeringExtensionOptions) {
    this.#id = id;
    this.#options = options;
  }

  async beforeTool(call: ToolHookCall, moment: Moment): Promise<{ block: string } | undefined> {
    const { unfinished, loop } = this.history;
    const { ask, commandPrefix } = this.#options;
    const guarded = { toolName: call.name, input: call.arguments };
    unfinished.set(call.id, guarded);
    const question = { ...guarded, conversationId: this.#id, signal: moment.signal };
    const ruling = await this.#guardFor(moment).check({ ...guarded, toolCallId: call.id }, this.#session(moment), {
      loop,
      prefix: commandPrefix,
      signal: moment.signal,
      unfinished,
      ask:
        ask &&
        (async ({ rule, message }: Finding) => ANSWERS[await ask({ ...question, rule, reason: message })] ?? "refused"),
    });
    if (ruling?.block !== undefined) return { block: ruling.block };
    this.#warnings.hold(ruling?.warnings ?? [], call.id, call.parent?.callId);
    return undefined;
  }

  async afterTool(call: ToolHookCall, result: ToolExecutionResult, moment: Moment): Promise<ToolExecutionResult> {
    const { output, structuredOutput, details, isError = false, diagnostics = [] } = result;
    const ran = !diagnostics.some(({ code }) => NEVER_RAN.has(code ?? ""));
    if (ran) {
      const { exitCode } = Object(structuredOutput);
      const structuredContent = typeof exitCode === "number" ? { exit_code: exitCode } : structuredOutput;
      await this.#guardFor(moment).observe(
        { toolName: call.name, input: call.arguments, content: output, details, structuredContent, isError },
        this.#session(moment),
        { loop: this.history.loop, prefix: this.#options.commandPrefix, signal: moment.signal },
      );
    }
    this.history.unfinished.delete(call.id);
    const masked = (await this.#guardFor(moment).maskResult(result, this.#session(moment))) ?? result;
    const messages = [...this.#warnings.take(call.id), ...(masked.output === output ? [] : [MASK_NOTE])];
    const warnings = messages.map((message) => ({ severity: "warn", code: "steering", message }) as const);
    const warned =
      ran && warnings.length > 0 ? { ...masked, diagnostics: [...(masked.diagnostics ?? []), ...warnings] } : masked;
    // A nested call's result never reaches the transcript, so its caller's result carries its entries.
    return call.parent ? warned : this.history.saveWith(warned);
  }

  #session({ cwd }: Moment): Session {
    return { cwd, sessionManager: this.history.log };
  }

  /** The rules change when the conversation moves to another directory, or a broken config is mended. */
  #guardFor({ rules, now }: Moment): Guard {
    this.#now = now;
    if (this.#guard?.policy !== rules.policy) {
      const exec = this.#options.exec ?? withBranchFromFiles(localExec);
      const appendEntry = (type: string, data: unknown): void => this.history.append(type, data, this.#now());
      this.#guard = new Guard({ ...rules, host: { exec, appendEntry } });
    }
    return this.#guard;
  }
}
