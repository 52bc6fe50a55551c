/** The guard for one pi session: it answers tool calls and results, and keeps the footer up to date. */

import type {
  ToolCallEvent,
  ToolCallEventResult,
  ToolResultEvent,
  ToolResultEventResult,
} from "@earendil-works/pi-coding-agent";
import type { CallOptions, Host, ToolCall } from "../../runtime/api.js";
import { onThisMachine } from "../../runtime/git.js";
import { nextLoopIndex } from "../../runtime/history.js";
import { count } from "../../terminal/text.js";
import { lastingStore } from "../shared/checkpoints.js";
import { pastDecisions } from "../shared/decisions.js";
import type { DryRun } from "../shared/dry-run.js";
import { Guard } from "../shared/guard.js";
import { HeldWarnings } from "../shared/held-warnings.js";
import { isScriptsCall, MASK_NOTE } from "../shared/masking.js";
import type { LoopCounter } from "./loops.js";
import type { Context, Pi } from "./pi.js";
import { loadRules, type RulesInForce } from "./rules-in-force.js";
import { notify, showStatus, userInterface } from "./ui.js";

interface SessionParts {
  pi: Pi;
  ctx: Context;
  loops: LoopCounter;
  unfinished: Map<string, ToolCall>;
  /** Whether this session follows another in the same process, as after `/reload`. */
  isReplacement: boolean;
  /** Called before the user is asked anything. */
  onQuestion: () => void;
}

/** The sessions of one pi share their view of the work tree. */
const store = lastingStore();

export async function openSession(parts: SessionParts): Promise<GuardedSession> {
  const settings = parts.pi.getSettings?.();
  const rules = await loadRules({ ...parts, fallback: settings?.defaultProjectTrust });
  return new GuardedSession(parts, rules, settings?.shellCommandPrefix);
}

export class GuardedSession {
  readonly rules: RulesInForce;
  readonly guard: Guard;
  /** What has gone wrong in users' callbacks. Each is shown once. */
  readonly callbackProblems = new Set<string>();
  readonly #parts: SessionParts;
  readonly #exec: Host["exec"];
  readonly #prefix: string | undefined;
  readonly #firstLoop: number;
  readonly #warnings = new HeldWarnings();
  #blocked: number;

  constructor(parts: SessionParts, rules: RulesInForce, prefix: string | undefined) {
    const { pi, ctx } = parts;
    this.rules = rules;
    this.#parts = parts;
    this.#prefix = prefix;
    this.#exec = onThisMachine((command, args, options) => pi.exec(command, args, options));
    this.#firstLoop = nextLoopIndex(ctx.sessionManager);
    const outcomes = pastDecisions(ctx.sessionManager).map(({ outcome }) => outcome);
    this.#blocked = outcomes.filter((outcome) => outcome === "blocked" || outcome === "refused").length;
    // A program that embeds the extension with no session id gets no checkpoints.
    const sessionId = ctx.sessionManager.getSessionId?.();
    const tell = (notice: string): void => notify(ctx, notice, "warning");
    this.guard = new Guard({
      checkpoints: sessionId ? { sessionId: `pi:${sessionId}`, store, tell } : undefined,
      policy: rules.policy,
      host: { exec: this.#exec, appendEntry: (type, data) => pi.appendEntry(type, data) },
      problem: rules.broken?.fallback === "none" ? rules.broken.problem : undefined,
      undecided: rules.undecided,
      // With no UI, the runtime's own log line is enough.
      report: userInterface(ctx) && ((problem) => this.#showOnce(problem)),
    });
    this.guard.checkpoints?.session.prepare(ctx.cwd);
    if (this.guard.outage?.rule === "engine") notify(ctx, this.guard.outage.message, "error");
    this.#showStatus(ctx);
  }

  async beforeCall(event: ToolCallEvent, ctx: Context): Promise<ToolCallEventResult | undefined> {
    const { unfinished } = this.#parts;
    const { toolCallId, parentToolCallId } = event;
    unfinished.set(toolCallId, event);
    const ruling = await this.guard.check(event, ctx, {
      ...this.#callOptions(),
      signal: ctx.signal,
      unfinished,
      ask:
        userInterface(ctx) &&
        (async (question, offer) => (await import("./ask.js")).askAbout(event, question, ctx, offer)),
    });
    if (ruling?.block !== undefined) {
      unfinished.delete(toolCallId);
      this.#blocked++;
      this.#showStatus(ctx);
      return { block: true, reason: ruling.block };
    }
    this.#warnings.hold(ruling?.warnings ?? [], toolCallId, parentToolCallId);
    await this.guard.begin(toolCallId, [event], ctx, { ...this.#callOptions(), signal: ctx.signal });
    return undefined;
  }

  async afterCall(event: ToolResultEvent, ctx: Context): Promise<ToolResultEventResult | undefined> {
    const options = { ...this.#callOptions(), signal: ctx.signal };
    const losses = await this.guard.end(event.toolCallId, [event], ctx, options);
    // pi's terminal shows the end of a command's result, where the model reads the notice too.
    const isInView = ctx.mode === "tui" && event.toolName === "bash" && event.parentToolCallId === undefined;
    if (!isInView) for (const notice of losses) notify(ctx, notice, "warning");
    await this.guard.observe(event, ctx, options);
    const { unfinished } = this.#parts;
    unfinished.delete(event.toolCallId);
    if (isScriptsCall(event.parentToolCallId, unfinished)) {
      this.#warnings.passOn(event.toolCallId, event.parentToolCallId, losses);
      return undefined;
    }
    const warnings = this.#warnings.take(event.toolCallId);
    const { content, details, structuredContent } = event;
    const masked = await this.guard.maskResult({ content, details, structuredContent }, ctx);
    if (masked && masked.content !== content) warnings.push(MASK_NOTE);
    warnings.push(...losses);
    if (warnings.length === 0) return masked;
    const note = { type: "text", text: `\n\n${warnings.join("\n\n")}` } as const;
    // pi drops the structured content of a result whose content changes, unless it is handed back.
    return { structuredContent, ...masked, content: [...(masked?.content ?? content), note] };
  }

  dryRun(ctx: Context): DryRun {
    return { ...this.#callOptions(), policy: this.rules.policy, exec: this.#exec, session: ctx };
  }

  #callOptions(): CallOptions {
    return { loop: this.#firstLoop + this.#parts.loops.count, prefix: this.#prefix };
  }

  #showOnce(problem: string): void {
    if (this.callbackProblems.has(problem)) return;
    this.callbackProblems.add(problem);
    notify(this.#parts.ctx, `Steering: ${problem}`, "warning");
  }

  #showStatus(ctx: Context): void {
    const { outage } = this.guard;
    const { policy, broken } = this.rules;
    const packs = policy.packs.filter(({ state }) => state === "on").length;
    const parts = [
      outage ? `blocking, ${outage.rule} broken` : count(policy.rules.length, "rule"),
      ...(packs > 0 && !outage ? [count(packs, "pack")] : []),
      ...(broken && !outage ? ["config broken"] : []),
      ...(this.#blocked > 0 ? [`${this.#blocked} blocked`] : []),
    ];
    const tone = outage ? "error" : broken ? "warning" : "muted";
    showStatus(ctx, tone, parts.join(", "));
  }
}
