/** Judges a command on request, without running it, asking about it or storing anything. */

import type { Walked } from "../../../index.js";
import type { Policy } from "../../config/policy.js";
import type { Action, CallEffects, CallOptions, Decision, Finding, Host, Session } from "../../runtime/api.js";
import { compiled } from "../../runtime/compiled.js";
import { createRuntime } from "../../runtime/runtime.js";

export interface Verdict {
  verdict: Action | "allow";
  /** The one rule that stops the call, or else each warning. */
  findings: Finding[];
  overrides: Decision["overrides"];
}

export interface DryRun extends CallOptions {
  policy: Policy;
  exec: Host["exec"];
  session: Session;
}

export interface Explanation {
  command: string;
  cwd: string;
  verdict: Verdict;
  /** Both are absent when the command is past a limit, which the verdict then names. */
  walk: Walked | undefined;
  effects: CallEffects | undefined;
}

export function verdictOf(decision: Decision | undefined): Verdict {
  const findings = decision?.block ? [decision.block] : (decision?.warnings ?? []);
  return { verdict: findings[0]?.action ?? "allow", findings, overrides: decision?.overrides ?? [] };
}

export async function judgeCommand(command: string, { policy, exec, session, ...options }: DryRun): Promise<Verdict> {
  const runtime = createRuntime(policy, { exec, appendEntry: () => {} });
  return verdictOf(await runtime.judge({ toolName: "bash", input: { command } }, session, options));
}

export async function explainCommand(command: string, run: DryRun): Promise<Explanation> {
  const { policy, exec, session, ...options } = run;
  const verdict = await judgeCommand(command, run);
  const walk = walkCommand(command, run);
  const runtime = createRuntime(policy, { exec, appendEntry: () => {} });
  const effects = await runtime
    .effects({ toolName: "bash", input: { command } }, session, options)
    .catch(() => undefined);
  return { command, cwd: session.cwd, verdict, walk, effects };
}

/** What the command would run after the prefix. */
function walkCommand(command: string, { policy, session: { cwd }, prefix }: DryRun): Walked | undefined {
  const lead = prefix ? `${prefix}\n` : "";
  const inCommand = <T extends { start: number; end: number }>(items: T[]): T[] =>
    items
      .filter(({ start }) => start >= lead.length)
      .map((item) => ({ ...item, start: item.start - lead.length, end: item.end - lead.length }));
  try {
    const { commands, syntaxErrors } = compiled(policy).engine.listCommands(lead + command, { cwd, scripts: true });
    return { commands: inCommand(commands), syntaxErrors: inCommand(syntaxErrors) };
  } catch {
    return undefined;
  }
}
