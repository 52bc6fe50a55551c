/** All the ways in which the user lets a call past a rule. None of them is in the agent's hands. */

import type { Policy } from "../../config/policy.js";
import { messageOf } from "../../config/values.js";
import type { Consented, Finding, Host, Question, Session } from "../../runtime/api.js";
import { type Answer, pastDecisions } from "./decisions.js";
import { Passes } from "./passes.js";

/** An answer, or a refusal with what the agent should do instead. */
export type Reply = Answer | { instruction: string };

export interface Offer {
  /** Whether the call can be allowed for good in this project. */
  always: boolean;
}

/** One call's side of a question. */
export interface Hearing {
  session: Session;
  /** Absent when there is nobody to ask. */
  ask: ((question: Question, offer: Offer) => Promise<Reply>) | undefined;
  record(answer: Answer, finding: Finding): Promise<void>;
  /** Masks secret values. */
  redact(text: string): Promise<string>;
  /** Set once the user has refused: what they want the agent told, which may be nothing. */
  refusal?: string;
}

type Named = Pick<Finding, "rule" | "source">;

const ruleKey = ({ rule, source }: Named): string => `${rule}@${source}`;

export const tagOf = (finding: Named): string => `[steering:${ruleKey(finding)}]`;

export class Consent {
  readonly #policy: Policy;
  readonly #host: Host;
  readonly #report: (problem: string) => void;
  #forSession: Set<string> | undefined;
  #passes: Passes | undefined;
  #lastQuestion: Promise<unknown> = Promise.resolve();

  constructor(policy: Policy, host: Host, report: (problem: string) => void) {
    this.#policy = policy;
    this.#host = host;
    this.#report = report;
  }

  passes({ sessionManager }: Session): Passes {
    this.#passes ??= new Passes(sessionManager, (type, data) => this.#host.appendEntry(type, data));
    return this.#passes;
  }

  isLocked({ rule: name }: Named): boolean {
    const { rules, packRules } = this.#policy;
    return [...rules, ...packRules].some(({ rule }) => rule.name === name && rule.locked);
  }

  /** Where the guard itself failed, there is no verdict for the user to overrule. */
  isPassable(finding: Named): boolean {
    return (finding.source !== "internal" || finding.rule === "on-opaque") && !this.isLocked(finding);
  }

  /** Calls can be judged at once, but the user answers one question at a time, and one answer may settle the next. */
  seek(finding: Question, hearing: Hearing): Promise<Consented> {
    const question = () => this.#seek(finding, hearing);
    const answer = this.#lastQuestion.then(question, question);
    this.#lastQuestion = answer;
    return answer;
  }

  async #seek(finding: Question, hearing: Hearing): Promise<Consented> {
    const { session, ask, record, redact } = hearing;
    const forSession = this.#allowedRules(session);
    if (forSession.has(ruleKey(finding))) return "call";
    // Leave to change the guard's own files for good would be leave to do anything.
    const always =
      finding.target !== undefined && !this.isLocked(finding) && !finding.rule.startsWith("protect-steering-");
    const store = always ? await import("./approvals.js") : undefined;
    if (this.#orReport(() => store?.isApproved(session.cwd, finding))) return "target";
    if (!ask) return "no";

    const reply = await ask(finding, { always });
    const answer = typeof reply === "string" ? reply : "refused";
    await record(answer, finding);
    if (answer === "refused") {
      hearing.refusal = typeof reply === "string" ? "" : reply.instruction;
      return "no";
    }
    if (answer === "allowed-for-session") forSession.add(ruleKey(finding));
    if (answer !== "allowed-always" || !store) return "call";
    const subject = await redact(finding.target?.[0] ?? "");
    this.#orReport(() => store.saveApproval(session.cwd, finding, subject));
    return "target";
  }

  #orReport<Result>(work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      this.#report(messageOf(error));
      return undefined;
    }
  }

  #allowedRules({ sessionManager }: Session): Set<string> {
    this.#forSession ??= new Set(
      pastDecisions(sessionManager)
        .filter(({ outcome }) => outcome === "allowed-for-session")
        .map(ruleKey),
    );
    return this.#forSession;
  }
}
