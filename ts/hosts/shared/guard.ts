/** One session's guard, as pi and pi-durable both use it: the runtime, plus questions, outages and the audit trail. */

import type { Policy } from "../../config/policy.js";
import type { CallOptions, Finding, Host, Runtime, Session, ToolCall, ToolResult } from "../../runtime/api.js";
import { tagEntry } from "../../runtime/entries.js";
import { createRuntime } from "../../runtime/runtime.js";
import { untilAborted } from "./abort.js";
import { type Answer, DECISION_ENTRY, decisionRecord, type Outcome, pastDecisions } from "./decisions.js";
import { configOutage, engineOutage, INTERRUPTED, mayBeGuarded } from "./outage.js";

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
  ask: ((finding: Finding) => Promise<Answer>) | undefined;
}

interface Ruling {
  /** The text for the model, when the call must not run. */
  block?: string;
  warnings: string[];
}

export interface GuardOptions {
  policy: Policy;
  host: Host;
  /** A broken config's diagnostics. They block every call that the config may have covered. */
  problem?: string | undefined;
  report?: (problem: string) => void;
}

const NOBODY_TO_ASK = "This needs the user's approval, and there is no way to ask for it here.";
const REFUSED = "The user was asked, and did not allow this call.";

const ruleKey = ({ rule, source }: { rule: string; source: string }): string => `${rule}@${source}`;

export class Guard {
  readonly policy: Policy;
  /** Set while the rules cannot be enforced. */
  readonly outage: Finding | undefined;
  readonly #host: Host;
  readonly #runtime: Runtime | undefined;
  #allowedForSession: Set<string> | undefined;
  #lastQuestion: Promise<unknown> = Promise.resolve();

  constructor({ policy, host, problem, report }: GuardOptions) {
    this.policy = policy;
    this.#host = host;
    try {
      this.#runtime = createRuntime(policy, host, report);
      this.outage = problem === undefined ? undefined : configOutage(problem);
    } catch (error) {
      this.outage = engineOutage(error);
    }
  }

  /** Gives nothing when the call simply runs. */
  async check(call: GuardedCall, session: Session, options: CheckOptions): Promise<Ruling | undefined> {
    const record = (outcome: Outcome, finding: Finding): void =>
      this.#host.appendEntry(DECISION_ENTRY, tagEntry(decisionRecord(outcome, finding, call), options.loop));
    if (this.outage && mayBeGuarded(call.toolName, this.policy)) {
      record("blocked", this.outage);
      return { block: this.outage.message, warnings: [] };
    }
    const { ask, unfinished } = options;
    let refused = false;
    const approve = async (finding: Finding): Promise<boolean> => {
      const allowed = this.#allowedRules(session);
      if (allowed.has(ruleKey(finding))) return true;
      if (!ask) return false;
      const answer = await ask(finding);
      record(answer, finding);
      if (answer === "allowed-for-session") allowed.add(ruleKey(finding));
      refused = answer === "refused";
      return !refused;
    };
    const judging = this.#runtime?.judge(call, session, {
      ...options,
      pending: () => [...unfinished].filter(([id]) => id !== call.toolCallId).map(([, other]) => other),
      ask: (finding) => this.#inTurn(() => approve(finding)),
    });
    if (!judging) return undefined;
    const { block, warnings } = await untilAborted(judging, options.signal, {
      block: INTERRUPTED,
      warnings: [],
      overrides: [],
    });
    if (block) {
      if (!refused) record("blocked", block);
      const note = block.action === "ask" ? `\n\n${refused ? REFUSED : NOBODY_TO_ASK}` : "";
      return { block: block.message + note, warnings: [] };
    }
    for (const warning of warnings) record("warned", warning);
    return { warnings: warnings.map(({ message }) => message) };
  }

  async observe(result: ToolResult, session: Session, options: HookOptions): Promise<void> {
    if (this.#runtime) await untilAborted(this.#runtime.observe(result, session, options), options.signal, undefined);
  }

  /** Calls can be judged at once, but the user answers one question at a time, and one answer may settle the next. */
  #inTurn<T>(question: () => Promise<T>): Promise<T> {
    const answer = this.#lastQuestion.then(question, question);
    this.#lastQuestion = answer;
    return answer;
  }

  #allowedRules(session: Session): Set<string> {
    this.#allowedForSession ??= new Set(
      pastDecisions(session.sessionManager)
        .filter(({ outcome }) => outcome === "allowed-for-session")
        .map(ruleKey),
    );
    return this.#allowedForSession;
  }
}
