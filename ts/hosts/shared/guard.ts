/** One session's guard, as pi and pi-durable both use it: the runtime, plus questions, outages and the audit trail. */

import type { Policy } from "../../config/policy.js";
import type { CallOptions, Finding, Host, Runtime, Session, ToolCall, ToolResult } from "../../runtime/api.js";
import { tagEntry } from "../../runtime/entries.js";
import { createRuntime } from "../../runtime/runtime.js";
import { printableLines } from "../../terminal/text.js";
import { untilAborted } from "./abort.js";
import { type CheckpointOptions, Checkpoints, labelOf } from "./checkpoints.js";
import { Consent, type Hearing } from "./consent.js";
import { DECISION_ENTRY, decisionRecord, type Outcome } from "./decisions.js";
import { isInFileAlready, MARK_RULE, markedText, markFinding } from "./marks.js";
import { Masker } from "./masking.js";
import { configOutage, engineOutage, INTERRUPTED, mayBeGuarded } from "./outage.js";
import { callIdOf, STOPPING_OUTCOMES } from "./passes.js";

interface GuardedCall extends ToolCall {
  toolCallId: string;
}

interface HookOptions extends CallOptions {
  /** Fires when the run is stopped. */
  signal: AbortSignal | undefined;
}

interface CheckOptions extends HookOptions {
  /** The calls that have no result yet, by id, this one among them. */
  unfinished: ReadonlyMap<string, ToolCall>;
  /** Absent when there is nobody to ask. */
  ask: Hearing["ask"];
}

interface Ruling {
  /** The text for the model, when the call must not run. */
  block?: string;
  /** The id under which the user can let the blocked call pass once. */
  passId?: string | undefined;
  warnings: string[];
}

export interface GuardOptions {
  policy: Policy;
  host: Host;
  /** A broken config's diagnostics. They block every call that the config may have covered. */
  problem?: string | undefined;
  /** Set while a config has not run for want of an answer: what every call that may write is refused with. */
  undecided?: Finding | undefined;
  report?: (problem: string) => void;
  /** Without it, nothing is saved and no work is the agent's own. */
  checkpoints?: CheckpointOptions | undefined;
  /** The process ends with this event, so nothing is read ahead for a later one. */
  isOneShot?: boolean;
}

const NOBODY_TO_ASK = "This needs the user's approval, and there is no way to ask for it here.";
const REFUSED = "The user was asked, and did not allow this call.";

const log = (problem: string): void => console.warn(printableLines(`[pi-steering] ${problem}`));

function refusalNote({ refusal }: Hearing): string {
  if (refusal === undefined) return NOBODY_TO_ASK;
  return refusal === "" ? REFUSED : `${REFUSED} They say:\n${refusal}`;
}

export class Guard {
  readonly policy: Policy;
  /** Set while the rules cannot be enforced. */
  readonly outage: Finding | undefined;
  readonly consent: Consent;
  readonly checkpoints: Checkpoints | undefined;
  readonly #host: Host;
  readonly #runtime: Runtime | undefined;
  readonly #masker: Masker;
  readonly #undecided: Finding | undefined;
  readonly #isHeadless: boolean;
  readonly #isOneShot: boolean;

  constructor({ policy, host, problem, undecided, report: show, checkpoints, isOneShot = false }: GuardOptions) {
    const report = (problem: string): void => (show ?? log)(this.#masker.redact(problem));
    this.policy = policy;
    this.#host = host;
    this.#isOneShot = isOneShot;
    this.#isHeadless = show === undefined;
    this.#masker = new Masker(policy, report);
    this.#undecided = undecided;
    this.consent = new Consent(policy, host, report);
    try {
      this.#runtime = createRuntime(policy, host, report);
      this.checkpoints = checkpoints && new Checkpoints(checkpoints, policy, host);
      if (this.checkpoints) this.#runtime.join(this.checkpoints.session);
      this.outage = problem === undefined ? undefined : configOutage(problem);
    } catch (error) {
      this.outage = engineOutage(error);
    }
  }

  /** Gives nothing when the call simply runs. */
  async check(call: GuardedCall, session: Session, options: CheckOptions): Promise<Ruling | undefined> {
    const redact = <Data>(data: Data): Promise<Data> => this.redact(data, session);
    const place = session.cwd + (options.prefix ?? "");
    const passIdFor = (finding: Finding) => (this.consent.isPassable(finding) ? callIdOf(call, place) : undefined);
    const record = async (outcome: Outcome, finding: Finding): Promise<void> => {
      const entry = decisionRecord(outcome, { ...finding, subject: await redact(finding.subject) }, call);
      const id = STOPPING_OUTCOMES.includes(outcome) ? passIdFor(finding) : undefined;
      this.#host.appendEntry(DECISION_ENTRY, tagEntry(id ? { ...entry, call: id } : entry, options.loop));
    };
    // The packs are built in, so under a broken config they can still judge a read themselves.
    const inDoubt = this.outage?.rule === "config" ? { ...this.policy, packRules: [] } : this.policy;
    if (this.outage && mayBeGuarded(call.toolName, inDoubt)) {
      await record("blocked", this.outage);
      return { block: this.outage.message, warnings: [] };
    }
    if (this.#undecided && this.#runtime?.writes(call.parts ?? [call], session, options)) {
      await record("blocked", this.#undecided);
      return { block: this.#undecided.message, warnings: [] };
    }
    // The first call may move a secret file to a name that gives nothing away.
    if (this.#runtime && !this.#isOneShot && !this.#masker.hasRead) await this.#masker.refresh(session.cwd);
    const hearing: Hearing = { session, ask: options.ask, record, redact };
    const passes = this.consent.passes(session);
    const taken = passes.take(call, place).filter((pass) => this.consent.isPassable(pass));
    const isMarkPassed = taken.some(({ rule }) => rule === MARK_RULE.rule);
    const marked = isMarkPassed ? undefined : await this.#markWrittenBy(call, session, options);
    if (marked) {
      passes.putBack(taken);
      await record("blocked", marked);
      return { block: marked.message, passId: passIdFor(marked), warnings: [] };
    }
    const judging = this.#runtime?.judge(call, session, {
      ...options,
      pending: () => [...options.unfinished].filter(([id]) => id !== call.toolCallId).map(([, other]) => other),
      ask: (question) => this.consent.seek(question, hearing),
      passed: taken.map(({ rule }) => rule),
      redact,
    });
    const interrupted = { block: INTERRUPTED, warnings: [], overrides: [] };
    const decision = judging && (await untilAborted(judging, options.signal, interrupted));
    if (decision?.block) {
      const { block } = decision;
      passes.putBack(taken);
      if (block.rule === "engine" && block.source === "internal" && this.#isHeadless) log(await redact(block.message));
      if (hearing.refusal === undefined) await record("blocked", block);
      const note = block.action === "ask" ? `\n\n${refusalNote(hearing)}` : "";
      return { block: (await redact(block.report ?? block.message)) + note, passId: passIdFor(block), warnings: [] };
    }
    for (const pass of taken) passes.spend(pass);
    if (!decision) return undefined;
    for (const warning of decision.warnings) await record("warned", warning);
    return { warnings: this.#masker.redact(decision.warnings.map(({ report, message }) => report ?? message)) };
  }

  async #markWrittenBy(call: ToolCall, session: Session, options: CallOptions): Promise<Finding | undefined> {
    for (const part of this.policy.masksSecrets ? (call.parts ?? [call]) : []) {
      const text = markedText(part);
      if (text === undefined || !this.#runtime?.writes([part], session, options)) continue;
      await this.#masker.refresh(session.cwd);
      const mark = this.#masker.secrets?.marksIn(text).find((one) => !isInFileAlready(one, part, session.cwd));
      if (mark !== undefined) return markFinding(mark);
    }
    return undefined;
  }

  /** Makes the checkpoint of a call that is allowed. Another agent's patch is one call with a part for each file. */
  async begin(callId: string, parts: readonly ToolCall[], session: Session, options: HookOptions): Promise<void> {
    for (const part of parts) await this.#runtime?.begin(part, session, options);
    const writes = this.checkpoints && this.#runtime?.writes(parts, session, options);
    if (!writes) return;
    // The call's text is stored as the label. A hook has read no secrets yet, and does so while the files are saved.
    const reading = this.#isOneShot ? this.#masker.refresh(session.cwd) : undefined;
    const typed = parts.map(labelOf).join(", ");
    const label = reading ? typed : this.#masker.redact(typed);
    const place = { session, signal: options.signal };
    await Promise.all([
      reading,
      this.checkpoints?.before(callId, label, writes, place, reading && this.#masker.secrets),
    ]);
  }

  /** Gives the notices, for the user and the model alike, of what a call destroyed. An abort does not end it. */
  async end(callId: string, parts: readonly ToolCall[], session: Session, options: HookOptions): Promise<string[]> {
    const mayWrite = (): boolean => Boolean(this.#runtime?.writes(parts, session, options));
    return (await this.checkpoints?.after(callId, mayWrite, { session, signal: undefined })) ?? [];
  }

  /** Whether the calls that are judged while this one runs have to know of it. */
  mayLeadToEvents(call: ToolCall, session: Session, options: CallOptions): boolean {
    return this.policy.observers.length > 0 && Boolean(this.#runtime?.possibleEvents(call, session, options).length);
  }

  /** A copy of a tool's result without secret values. Gives nothing if it holds none, or if masking is off. */
  async maskResult<Result>(result: Result, session: Session): Promise<Result | undefined> {
    if (!this.policy.masksSecrets || !this.#runtime) return undefined;
    await this.#masker.refresh(session.cwd);
    const masked = this.#masker.mask(result);
    return masked === result ? undefined : masked;
  }

  async observe(result: ToolResult, session: Session, options: HookOptions): Promise<void> {
    if (this.#runtime)
      await untilAborted(
        this.#runtime.observe(result, session, { ...options, keepsUnproved: true }),
        options.signal,
        undefined,
      );
  }

  /** A copy of something that is to be stored or shown, without secret values. */
  async redact<Data>(data: Data, { cwd }: Session): Promise<Data> {
    // With no addon, nothing can be masked, and no subject is stored either.
    if (this.#runtime && data !== "") await this.#masker.refresh(cwd);
    return this.#masker.redact(data);
  }

  /** The same at once, for a process that ends with this event. */
  redactNow<Data>(data: Data, { cwd }: Session): Data {
    if (this.#runtime) this.#masker.readOnce(cwd);
    return this.#masker.redact(data);
  }
}
