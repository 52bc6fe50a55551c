/** The guard for one pi-durable conversation. */

import { randomUUID } from "node:crypto";
import type { ToolExecutionResult, ToolHookCall } from "@earendil-works/pi-durable";
import type { Question, Session } from "../../runtime/api.js";
import { historyOf } from "../../runtime/history.js";
import { printableLines } from "../../terminal/text.js";
import type { CheckpointOptions } from "../shared/checkpoints.js";
import type { Answer } from "../shared/decisions.js";
import { Guard, type GuardOptions } from "../shared/guard.js";
import { HeldWarnings } from "../shared/held-warnings.js";
import { localExec } from "../shared/local-exec.js";
import { isScriptsCall, MASK_NOTE } from "../shared/masking.js";
import { History } from "./history.js";
import type { SteeringAnswer, SteeringExtensionOptions } from "./options.js";

export interface Rules extends Pick<GuardOptions, "policy" | "problem"> {
  /** Whether calls run on this machine. */
  local: boolean;
}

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

/** Conversation ids repeat between storages, so a transcript gets a name of its own for the store. */
const NAME_ENTRY = "steering-session";

export class Conversation {
  readonly history = new History();
  readonly #id: number;
  readonly #options: SteeringExtensionOptions;
  readonly #store: CheckpointOptions["store"];
  readonly #warnings = new HeldWarnings();
  #guard: Guard | undefined;
  #now: () => number = Date.now;

  constructor(id: number, options: SteeringExtensionOptions, store: CheckpointOptions["store"]) {
    this.#store = store;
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
        (async ({ rule, message, risk, facts }: Question) => {
          const stakes = [risk, ...facts].join("\n");
          return ANSWERS[await ask({ ...question, rule, reason: message, stakes })] ?? "refused";
        }),
    });
    if (ruling?.block !== undefined) return { block: ruling.block };
    this.#warnings.hold(ruling?.warnings ?? [], call.id, call.parent?.callId);
    const options = { loop, prefix: commandPrefix, signal: moment.signal };
    await this.#guardFor(moment).begin(call.id, [guarded], this.#session(moment), options);
    return undefined;
  }

  async afterTool(call: ToolHookCall, result: ToolExecutionResult, moment: Moment): Promise<ToolExecutionResult> {
    const { output, structuredOutput, details, isError = false, diagnostics = [] } = result;
    const ran = !diagnostics.some(({ code }) => NEVER_RAN.has(code ?? ""));
    const losses = await this.#end(call, ran, moment);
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
    const callerId = call.parent?.callId;
    if (isScriptsCall(callerId, this.history.unfinished)) {
      this.#warnings.passOn(call.id, callerId, losses);
      return result;
    }
    const masked = (await this.#guardFor(moment).maskResult(result, this.#session(moment))) ?? result;
    const messages = [...this.#warnings.take(call.id), ...losses, ...(masked.output === output ? [] : [MASK_NOTE])];
    const warnings = messages.map((message) => ({ severity: "warn", code: "steering", message }) as const);
    const warned =
      ran && warnings.length > 0 ? { ...masked, diagnostics: [...(masked.diagnostics ?? []), ...warnings] } : masked;
    // A nested call's result never reaches the transcript, so its caller's result carries its entries.
    return call.parent ? warned : this.history.saveWith(warned);
  }

  async #end(call: ToolHookCall, ran: boolean, moment: Moment): Promise<string[]> {
    const guard = this.#guardFor(moment);
    if (!ran) await guard.checkpoints?.abandon(call.id);
    const options = { loop: this.history.loop, prefix: this.#options.commandPrefix, signal: moment.signal };
    const losses = await guard.end(
      call.id,
      [{ toolName: call.name, input: call.arguments }],
      this.#session(moment),
      options,
    );
    for (const notice of losses) this.#tell(notice);
    return losses;
  }

  #tell(notice: string): void {
    if (this.#options.onNotice) this.#options.onNotice(notice, this.#id);
    else console.warn(`[pi-steering] ${printableLines(notice)}`);
  }

  #checkpoints(): CheckpointOptions {
    const stored = historyOf(this.history.log).byType.get(NAME_ENTRY)?.[0]?.data as { name: string } | undefined;
    const name = stored?.name ?? randomUUID();
    if (!stored) this.history.append(NAME_ENTRY, { version: 1, name }, this.#now());
    return { sessionId: `durable:${name}:${this.#id}`, store: this.#store, tell: (notice) => this.#tell(notice) };
  }

  #session({ cwd }: Moment): Session {
    return { cwd, sessionManager: this.history.log };
  }

  /** The rules change when the conversation moves to another directory, or a broken config is mended. */
  #guardFor({ rules, now }: Moment): Guard {
    this.#now = now;
    if (this.#guard?.policy !== rules.policy) {
      const exec = this.#options.exec ?? localExec;
      const appendEntry = (type: string, data: unknown): void => this.history.append(type, data, this.#now());
      const checkpoints = rules.local ? this.#checkpoints() : undefined;
      this.#guard = new Guard({ ...rules, checkpoints, host: { exec, appendEntry } });
    }
    return this.#guard;
  }
}
