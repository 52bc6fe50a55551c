/** Drives the native engine: hands it each call, and runs the user's functions when it asks. It decides nothing. */

import type { CheckpointSession, Engine, Evaluation, EventRun, PlacedCall, Step, Writes } from "../../index.js";
import type { Policy } from "../config/policy.js";
import { messageOf } from "../config/values.js";
import { printableLines } from "../terminal/text.js";
import type { PredicateContext, ToolResultEvent } from "../types/index.js";
import type {
  CallEffects,
  CallOptions,
  Decision,
  Host,
  JudgeOptions,
  ObserveOptions,
  Runtime,
  Session,
  ToolCall,
  ToolResult,
} from "./api.js";
import { compiled } from "./compiled.js";
import { candidateContext, type Described, memoisedExec, observerContext } from "./context.js";
import { engineFinding } from "./engine-finding.js";
import { GIT_HEADS, IS_LOCAL } from "./git.js";
import { historyOf, UNPROVED_ENTRY } from "./history.js";
import type { Callback } from "./lower.js";
import { recordingEnd, recordStart, testedFiles } from "./tested-files.js";
import type { ToolNamer } from "./tool-names.js";
import { neutralCall, READ_ONLY_TOOLS, watchedCall } from "./tools.js";
import { type Trackers, Tracking } from "./trackers.js";
import { exitCodeOf, INTERRUPTED } from "./watch.js";

class NativeRuntime implements Runtime {
  readonly #policy: Policy;
  readonly #host: Host;
  readonly #report: ((problem: string) => void) | undefined;
  readonly #engine: Engine;
  readonly #callbacks: Callback[];
  readonly #trackers: Trackers;
  readonly #tiesEventsToFiles: boolean;
  readonly #nameOf: ToolNamer;

  constructor(policy: Policy, host: Host, report: ((problem: string) => void) | undefined) {
    const { engine, callbacks, trackers, nameOf } = compiled(policy);
    this.#policy = policy;
    this.#host = host;
    this.#report = report;
    this.#callbacks = callbacks;
    this.#trackers = trackers;
    this.#nameOf = nameOf;
    this.#engine = engine.fork();
    this.#tiesEventsToFiles = engine.tiesEventsToFiles();
  }

  judge(call: ToolCall, session: Session, options: JudgeOptions): undefined | Promise<Decision> {
    if (call.parts) return this.#judgeParts(call.parts, session, options);
    try {
      const tracking = this.#tracking();
      const placed = { call: neutralCall(call, session.cwd, this.#nameOf), cwd: session.cwd, prefix: options.prefix };
      const terms = {
        isLocal: IS_LOCAL in Object(this.#host.exec),
        only: options.only,
        passed: options.passed?.slice(),
      };
      const evaluation = this.#engine.judge({ ...placed, trackers: tracking?.calls() }, terms);
      if (evaluation === null) return undefined;
      return this.#drive(evaluation, call, session, options, tracking).catch((error: unknown) => this.#refuse(error));
    } catch (error) {
      return Promise.resolve(this.#refuse(error));
    }
  }

  async #judgeParts(parts: readonly ToolCall[], session: Session, options: JudgeOptions): Promise<Decision> {
    const all: Decision = { warnings: [], overrides: [] };
    for (const part of parts) {
      const decision = await this.judge(part, session, options);
      if (decision?.block) return decision;
      all.warnings.push(...(decision?.warnings ?? []));
      all.overrides.push(...(decision?.overrides ?? []));
    }
    return all;
  }

  async #drive(
    evaluation: Evaluation,
    call: ToolCall,
    session: Session,
    options: JudgeOptions,
    tracking: Tracking | undefined,
  ): Promise<Decision> {
    const shared = {
      ...observerContext(this.#host, session, options.loop),
      exec: memoisedExec(this.#host, session, options.signal),
    };
    let latest: { candidate: number; context: PredicateContext } | undefined;
    const overrides: Decision["overrides"] = [];
    let pendingEvents: string[] | undefined;
    const contextOf = (candidate: number, callback: Callback): PredicateContext => {
      if (latest?.candidate !== candidate) {
        const described = JSON.parse(evaluation.describe(candidate)) as Described;
        const isFileRule = callback.owner.rule.tool === "file";
        const subject = candidateContext(call, described, isFileRule, tracking ?? new Tracking(this.#trackers));
        latest = {
          candidate,
          context: Object.assign({ ...shared, ...subject }, { [GIT_HEADS]: () => evaluation.heads(candidate) }),
        };
      }
      return latest.context;
    };

    for (let step: Step = evaluation.resume(); ; ) {
      switch (step.kind) {
        case "Done":
          return { ...(step.block && { block: step.block }), warnings: step.warnings, overrides };
        case "Disk":
          await abortable(evaluation.work(), () => evaluation.abort(), options.signal);
          step = evaluation.resumeAfterWork();
          break;
        case "Call": {
          const callback = this.#callbacks[step.id] as Callback;
          step = evaluation.resume(await this.#call(callback, contextOf(step.candidate, callback)));
          break;
        }
        case "Git": {
          const output = await shared.exec("git", step.args, { cwd: step.cwd }).catch(() => undefined);
          step =
            typeof output?.exitCode === "number"
              ? evaluation.resumeWithOutput(output.exitCode, output.stdout ?? "")
              : evaluation.resume();
          break;
        }
        case "History":
          pendingEvents ??= (options.pending?.() ?? []).flatMap((other) =>
            this.possibleEvents(other, session, options),
          );
          step = evaluation.resumeWithHistory(historyOf(session.sessionManager).index, options.loop, pendingEvents);
          break;
        case "Changes": {
          const beside = this.writes(options.pending?.() ?? [], session, options);
          const looking = evaluation.inquire(testedFiles(session.sessionManager, step.event), beside);
          await abortable(looking, () => evaluation.abort(), options.signal);
          step = evaluation.resumeWithChanges();
          break;
        }
        case "Override": {
          const override = { rule: step.rule, reason: step.reason };
          const { command, path } = call.input as Record<string, unknown>;
          const subject = call.toolName === "bash" ? { command } : { path };
          const entry = { ...override, ...subject, timestamp: new Date().toISOString() };
          shared.appendEntry("steering-override", options.redact ? await options.redact(entry) : entry);
          overrides.push(override);
          step = evaluation.resume();
          break;
        }
        case "Ask": {
          const { finding, risk, facts, target }: Extract<Step, { kind: "Ask" }> = step;
          const consented = await options.ask?.({ ...finding, risk, facts, target });
          step = consented === "target" ? evaluation.resumePastTarget() : evaluation.resume(consented === "call");
        }
      }
    }
  }

  async #call({ owner, field, run }: Callback, context: PredicateContext): ReturnType<Callback["run"]> {
    try {
      return await run(context);
    } catch (error) {
      this.#warn(`Rule "${owner.rule.name}"@${owner.source}: ${field} threw`, error);
      return undefined;
    }
  }

  async effects(call: ToolCall, { cwd }: Session, { prefix }: CallOptions): Promise<CallEffects> {
    const placed = { call: neutralCall(call, cwd, this.#nameOf), cwd, prefix, trackers: this.#tracking()?.calls() };
    return JSON.parse(await this.#engine.effects(placed));
  }

  join(session: CheckpointSession): void {
    this.#engine.join(session);
  }

  writes(parts: readonly ToolCall[], { cwd }: Session, { prefix }: CallOptions): Writes | null {
    const others = parts.filter(({ toolName }) => !READ_ONLY_TOOLS.has(toolName));
    if (others.length === 0) return null;
    try {
      const trackers = () => this.#tracking()?.calls();
      return this.#engine.writes(
        others.map((part) => ({ call: neutralCall(part, cwd, this.#nameOf), cwd, prefix, trackers: trackers() })),
      );
    } catch {
      // A call that cannot be read may do anything.
      return this.#engine.writes([{ call: { tool: "", input: {} }, cwd }]);
    }
  }

  possibleEvents(call: ToolCall, session: Session, options: CallOptions): string[] {
    return this.#engine.possibleEvents(this.#watched(call, session, options));
  }

  begin(call: ToolCall, session: Session, options: CallOptions): Promise<void> | undefined {
    if (!this.#tiesEventsToFiles) return undefined;
    const record = async (): Promise<void> => recordStart(this.#runs(call, session, options), this.#host);
    return record().catch((error: unknown) => this.#warn("the files were not noted before a call", error));
  }

  #runs(call: ToolCall, session: Session, options: CallOptions): EventRun[] {
    return this.#tiesEventsToFiles ? this.#engine.runs(this.#watched(call, session, options)) : [];
  }

  async observe(result: ToolResult, session: Session, options: ObserveOptions): Promise<void> {
    if (this.#policy.observers.length === 0) return;
    if (result.parts) {
      for (const part of result.parts) await this.observe({ ...result, parts: undefined, ...part }, session, options);
      return;
    }
    try {
      const { toolName, input, content: output } = result;
      const code = exitCodeOf(result);
      const { due, unproved } = this.#engine.observe(this.#watched(result, session, options), code);
      const exitCode = code === undefined ? {} : { exitCode: code === INTERRUPTED ? 1 : code };
      const event: ToolResultEvent = { toolName, input, output, ...exitCode };
      const context = observerContext(this.#host, session, options.loop);
      if (options.keepsUnproved)
        for (const one of unproved) context.appendEntry(UNPROVED_ENTRY, { version: 1, ...one });
      const runs = due.length > 0 ? this.#runs(result, session, options) : [];
      await recordingEnd(runs, { host: this.#host, log: session.sessionManager }, async () => {
        for (const observer of due.flatMap((index) => this.#policy.observers[index] ?? [])) {
          try {
            await observer.onResult(event, { ...context });
          } catch (error) {
            this.#warn(`observer "${observer.name}" threw`, error);
          }
        }
      });
    } catch (error) {
      this.#warn("observers were skipped, because matching their watches threw", error);
    }
  }

  #tracking(): Tracking | undefined {
    return this.#trackers.modifiers.size > 0 ? new Tracking(this.#trackers) : undefined;
  }

  #watched(call: ToolCall, { cwd }: Session, { prefix }: CallOptions): PlacedCall {
    return { call: watchedCall(call, this.#nameOf), cwd, prefix, trackers: this.#tracking()?.calls() };
  }

  #refuse(error: unknown): Decision {
    const cause = messageOf(error);
    if (!this.#report)
      console.error(printableLines(`[pi-steering] steering engine threw, so the call is blocked: ${cause}`));
    return { block: engineFinding(cause), warnings: [], overrides: [] };
  }

  #warn(what: string, error: unknown): void {
    const problem = `${what}: ${messageOf(error)}`;
    if (this.#report) this.#report(problem);
    else console.warn(printableLines(`[pi-steering] ${problem}`));
  }
}

async function abortable(work: Promise<void>, abort: () => void, signal: AbortSignal | undefined): Promise<void> {
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  await work.finally(() => signal?.removeEventListener("abort", abort));
}

/** Throws if the addon cannot load. `report` is told of each failure in a user's function, in place of the console. */
export function createRuntime(policy: Policy, host: Host, report?: (problem: string) => void): Runtime {
  return new NativeRuntime(policy, host, report);
}
