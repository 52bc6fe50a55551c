/** Judges the examples that one rule carries. */

import { resolve } from "node:path";
import { builtInRule } from "../../config/built-in.js";
import type { ActiveRule, Policy } from "../../config/policy.js";
import { messageOf } from "../../config/values.js";
import type { Host, Verdict } from "../../runtime/api.js";
import { onThisMachine } from "../../runtime/git.js";
import { Guard } from "../../runtime/guard.js";
import type { Example } from "../../types/index.js";
import { localExec } from "../shared/local-exec.js";
import { MemoryLog } from "../shared/memory-log.js";
import { expand } from "../testing/events.js";
import { mockExtensionContext } from "../testing/host.js";
import { Stage, setsScene } from "./scene.js";

export interface Outcome {
  rule: string;
  expect: "block" | "allow";
  example: Example;
  /** Why the example does not hold. */
  failure?: string;
  /** What a function of the rule threw, or why the scene could not be set. */
  error?: string;
}

type FullExample = Exclude<Example, string>;
type Report = (problem: string) => void;

/** An example must give the same result on every machine, so nothing outside it is consulted. */
const SEALED_HOST: Host = {
  exec: async () => ({ stdout: "", stderr: "pi-steering test runs no programs", code: 127, killed: false }),
  appendEntry: () => {},
};

/** A bare string stands for a bash command. */
export function inFull<Call>(call: string | Call): Call | { command: string } {
  return typeof call === "string" ? { command: call } : call;
}

async function judgeInScene(example: FullExample, alone: Policy, report: Report): Promise<Verdict | undefined> {
  const stage = new Stage();
  try {
    stage.set(example);
    const log = new MemoryLog();
    const exec: Host["exec"] = (command, args, options) => {
      const isGitInScene = command === "git" && stage.holds(options?.cwd ?? ".");
      return isGitInScene ? localExec(command, args, options) : SEALED_HOST.exec(command, args, options);
    };
    const host: Host = {
      exec: onThisMachine(exec),
      appendEntry: (type, data) => log.append(type, data, new Date().toISOString()),
    };
    const rules = alone.rules.map((active) => ({ ...active, root: stage.project }));
    const guard = new Guard({ policy: { ...alone, rules }, host, report });
    const sessionOf = (cwd = ".") => ({ cwd: resolve(stage.project, cwd), sessionManager: log });
    for (const earlier of (example.after ?? []).map(inFull)) {
      const { event, cwd } = expand(earlier);
      if ((await guard.judge(event, sessionOf(cwd), { loop: 0 }))?.block) continue;
      const exitCode = ("exitCode" in earlier ? earlier.exitCode : undefined) ?? 0;
      if (exitCode === 0) stage.perform(earlier);
      const result = { ...event, content: [], details: { exitCode }, isError: exitCode !== 0 };
      await guard.observe(result, sessionOf(cwd), { loop: 0 });
    }
    return await guard.judge(expand(example).event, sessionOf(example.cwd), { loop: 0 });
  } finally {
    stage.close();
  }
}

export async function tryExamples(policy: Policy, active: ActiveRule): Promise<Outcome[]> {
  const { root = "." } = active;
  const rule = active.builtIn ? builtInRule(active.rule.name, policy.protected) : active.rule;
  const errors: string[] = [];
  const report: Report = (problem) => errors.push(problem);
  const alone: Policy = { ...policy, rules: [{ ...active, exemptions: [] }], packRules: [], onOpaque: "allow" };
  const guard = new Guard({ policy: alone, host: SEALED_HOST, report });
  const judge = async (example: FullExample): Promise<Verdict | undefined> => {
    if (setsScene(example)) return judgeInScene(example, alone, report);
    return guard.judge(expand(example).event, mockExtensionContext(resolve(root, example.cwd ?? ".")), { loop: 0 });
  };

  const outcomes: Outcome[] = [];
  for (const expect of ["block", "allow"] as const) {
    for (const example of rule.examples?.[expect] ?? []) {
      const outcome: Outcome = { rule: rule.name, expect, example };
      try {
        outcome.failure = failureOf(expect, await judge(inFull(example)), errors);
        outcome.error = errors[0];
      } catch (error) {
        outcome.failure = "the scene could not be set for";
        outcome.error = messageOf(error);
      }
      errors.length = 0;
      outcomes.push(outcome);
    }
  }
  return outcomes;
}

function failureOf(expect: Outcome["expect"], verdict: Verdict | undefined, errors: string[]): string | undefined {
  const finding = verdict?.block ?? verdict?.warnings[0];
  if (finding?.source === "internal") return "the engine could not judge";
  // A function that throws makes its rule fire, so a `block` example would hold for the wrong reason.
  if (errors.length > 0) return "a function threw on";
  if (finding) return expect === "allow" ? "fired on" : undefined;
  return expect === "block" ? "did not fire on" : undefined;
}
