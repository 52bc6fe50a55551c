/** The guard that pi uses, for one event of another agent's session. */

import { existsSync } from "node:fs";
import { formatDiagnostic } from "../../config/diagnostics.js";
import { loadPolicy } from "../../config/session-policy.js";
import { messageOf } from "../../config/values.js";
import type { Question, Session, ToolCall, ToolResult } from "../../runtime/api.js";
import { printableLines } from "../../terminal/text.js";
import { labelOf } from "../shared/checkpoints.js";
import { tagOf } from "../shared/consent.js";
import type { Answer } from "../shared/decisions.js";
import { Guard } from "../shared/guard.js";
import { localExec } from "../shared/local-exec.js";
import { MASK_NOTE } from "../shared/masking.js";
import { isOverspent, PASS_ENTRY, stoppedCalls } from "../shared/passes.js";
import { savedDecision } from "../shared/trust-store.js";
import { record } from "./fields.js";
import { commandForUser } from "./our-command.js";
import { placed } from "./placing.js";
import type { Adapter, AgentCall, AgentResult, Ending, Reply } from "./protocol.js";
import { StoredSession } from "./session-log.js";
import type { Turn } from "./turn.js";

interface SessionParts {
  adapter: Adapter;
  id: string;
  log: StoredSession;
  turn: Turn;
  loop: number;
  project: string;
}

type Call = AgentCall & { id: string };
type Rules = Awaited<ReturnType<typeof loadPolicy>>;

/** Marks a notice as given, so that a session gets it once. */
const NOTICE_ENTRY = "steering-notice";
/** The diagnostics that leave a config out without making it broken. */
const SKIPS = ["layer-foreign-owner", "layer-import-failed"];
/** Any other tool that is not known gets a checkpoint. A subagent's own calls are hooked one by one. */
const WRITES_NO_FILE =
  /^(agent|task\w*|invoke_agent|todo_?write|write_todos|update_(plan|topic)|(google_)?web_?(search|fetch)|ask_?user\w*|question|(activate_)?skill|(enter|exit)_?plan_?mode|toolsearch)$/i;
const PASS_TAKEN =
  "[steering:pass@internal] The user allowed this call once, and an identical call has just used that.";

const joined = (texts: string[]): string | undefined => [...new Set(texts)].join("\n\n") || undefined;

/** In the fields from which the runtime reads how one of pi's calls ended. With neither, nothing is proven. */
function outcomeOf(ending: Ending): Pick<ToolResult, "structuredContent" | "isError"> {
  if (typeof ending === "string") return ending === "unproven" ? {} : { isError: ending === "failed" };
  return { structuredContent: { exit_code: ending.exitCode }, isError: ending.exitCode !== 0 };
}

/** Enough of a call to tell which events it may lead to, without the content of a file. */
function outline({ toolName, input }: ToolCall): ToolCall {
  return { toolName, input: { ...record(input), content: undefined, edits: undefined } };
}

function offerOf(passId: string): string {
  return `The user, and only the user, can allow this call once with \`${commandForUser(`allow ${passId}`)}\``;
}

/** The agent shows this to the user. */
function questionText(question: Question, call: ToolCall): string {
  const { risk, facts } = question;
  return printableLines([risk, ...facts, "", `  ${cutCommand(labelOf(call))}`, "", tagOf(question)].join("\n"));
}

/** The agent shows the whole call too. The cut falls between words, since masking would not recognise half a secret. */
function cutCommand(command: string): string {
  const [first = ""] = command.trim().split("\n", 1);
  const short = first.length > 300 ? first.slice(0, first.lastIndexOf(" ", 300) + 1) : first;
  return short === command.trim() ? short : `${short} […]`;
}

function writingParts(call: ToolCall): ToolCall[] {
  return (call.parts ?? [call]).filter(({ toolName }) => !WRITES_NO_FILE.test(toolName));
}

export class AgentSession {
  readonly #parts: SessionParts;
  readonly #session: Session;
  readonly #guard: Guard;
  /** For the user and the model alike. */
  readonly #notices: string[] = [];
  /** The ids of the entries by which this process has used a pass. */
  readonly #spent: string[] = [];

  /** A hook fires in every clone, so a project's config runs only on a saved "yes". */
  static async open(parts: SessionParts): Promise<AgentSession> {
    // A config may read files by relative paths, as it can in pi.
    if (existsSync(parts.project)) process.chdir(parts.project);
    const untrusted: string[] = [];
    const trust = (file: string): boolean => {
      const isTrusted = savedDecision(file, parts.project) === true;
      if (!isTrusted) untrusted.push(file);
      return isTrusted;
    };
    const rules = await loadPolicy(parts.project, { trust, agent: parts.adapter.name });
    const session = new AgentSession(parts, rules);
    for (const file of untrusted) {
      const remedy = `The user can read it, and then run \`${commandForUser("trust")}\` in the project.`;
      session.#noticeOnce(`${file} is not trusted, so only the global and default rules apply. ${remedy}`);
    }
    const skipped = rules.problem === undefined ? rules.diagnostics.filter(({ kind }) => SKIPS.includes(kind)) : [];
    for (const found of skipped) session.#noticeOnce(formatDiagnostic(found));
    return session;
  }

  private constructor(parts: SessionParts, { policy, problem }: Rules) {
    this.#parts = parts;
    this.#session = { cwd: parts.project, sessionManager: parts.log };
    const host = { exec: localExec, appendEntry: (type: string, data?: unknown) => this.#append(type, data) };
    const tell = (text: string): void => this.#noticeOnce(text);
    this.#guard = new Guard({
      policy,
      problem,
      host,
      report: tell,
      checkpoints: { sessionId: parts.id, tell },
      isOneShot: true,
    });
  }

  async before(given: Call, { canAsk }: { canAsk: boolean }): Promise<Reply> {
    const { adapter, turn, loop, project } = this.#parts;
    const { call, prefix } = placed(given, project);
    const questions: string[] = [];
    const advice: string[] = [];
    const handOver = async (question: Question): Promise<Answer> => {
      questions.push(questionText(question, call));
      advice.push(`The user is asked about this call. If they refuse it:\n${question.report ?? question.message}`);
      return "asked";
    };
    const options = { loop, prefix, signal: undefined, unfinished: turn.othersRunning(given.id) };
    const {
      block,
      passId,
      warnings = [],
    } = (await this.#guard.check({ ...call, toolCallId: given.id }, this.#session, {
      ...options,
      ask: canAsk ? handOver : undefined,
    })) ?? {};
    if (block !== undefined) return this.#refusal(block, passId);
    if (this.#spent.length > 0 && isOverspent(new StoredSession(this.#parts.log.file), this.#spent))
      return { deny: PASS_TAKEN };
    await this.#guard.begin(given.id, writingParts(call), this.#session, options);

    // A hook cannot tell whether Copilot has anyone to ask.
    const askedId = questions.length > 0 && adapter.name === "copilot" && stoppedCalls(this.#parts.log).at(-1)?.call;
    if (askedId) questions.push(offerOf(askedId));
    const notes = [...warnings, ...this.#notices];
    const held = adapter.speaksBefore ? [] : notes;
    const watched = (call.parts ?? [call]).filter((part) => this.#guard.mayLeadToEvents(part, this.#session, options));
    const parts = watched.length > 0 ? await this.#guard.redact(watched.map(outline), this.#session) : [];
    if (parts.length + held.length > 0) turn.started({ call: given.id, parts, notes: held });
    return {
      ask: joined(this.#redacted(questions)),
      toModel: adapter.speaksBefore ? joined([...this.#redacted(advice), ...notes]) : undefined,
      toUser: joined(this.#notices),
    };
  }

  async after(given: Call, result: AgentResult): Promise<Reply> {
    const { turn, loop, project } = this.#parts;
    const { call, prefix } = placed(given, project);
    const outcome = { content: [{ type: "text", text: result.text }], ...outcomeOf(result.ending) };
    const options = { loop, prefix, signal: undefined };
    const [shown, notices] = await Promise.all([
      this.#guard.maskResult(result.shown, this.#session),
      this.#guard.end(given.id, writingParts(call), this.#session, options),
    ]);
    this.#notices.push(...notices);
    await this.#guard.observe({ ...call, ...outcome }, this.#session, options);
    const notes = [...turn.notesOf(given.id), ...this.#notices, ...(shown === undefined ? [] : [MASK_NOTE])];
    return { shown, toModel: joined(notes), toUser: joined(this.#notices) };
  }

  /** What changes from now on is the user's doing, and not that of a call which never reported back. */
  async settle(): Promise<Reply> {
    await this.#guard.checkpoints?.abandon();
    return { toUser: joined(this.#notices) };
  }

  #redacted(texts: string[]): string[] {
    return texts.map((text) => this.#guard.redactNow(text, this.#session));
  }

  #refusal(reason: string, passId: string | undefined): Reply {
    const offer = passId && offerOf(passId);
    const notes = offer ? [...this.#notices, offer] : this.#notices;
    // What follows a reason's first sentence is advice for the model.
    const [headline = ""] = reason.split(/\n|(?<=\.) (?=[A-Z])/, 1);
    return {
      deny: joined([reason, ...notes]),
      toUser: joined(offer ? [headline, ...notes] : notes),
    };
  }

  /** A store that cannot be written must not stop the agent, but a rule that waits for an event may now never pass. */
  #append(type: string, data: unknown): void {
    try {
      const id = this.#parts.log.append(type, this.#guard.redactNow(data, this.#session));
      if (type === PASS_ENTRY) this.#spent.push(id);
    } catch (error) {
      if (!(error instanceof Error && "syscall" in error)) throw error;
      const [cause] = messageOf(error).split(",");
      this.#noticeOnce(`This session's history cannot be saved (${cause}). \`pi-steering doctor\` says more.`);
    }
  }

  #noticeOnce(problem: string): void {
    const text = this.#guard.redactNow(`[steering] ${printableLines(problem)}`, this.#session);
    const entries = this.#parts.log.getEntries();
    if (entries.some(({ customType, data }) => customType === NOTICE_ENTRY && record(data).text === text)) return;
    this.#notices.push(text);
    this.#append(NOTICE_ENTRY, { version: 1, text });
  }
}
