/** `pi-steering test`: holds each rule to the examples that it carries. */

import { resolve } from "node:path";
import type { ActiveRule, Policy } from "../../config/policy.js";
import type { Host } from "../../runtime/api.js";
import { createRuntime } from "../../runtime/runtime.js";
import { styleOf } from "../../terminal/style.js";
import { count, printable } from "../../terminal/text.js";
import { expand, summarize } from "../testing/events.js";
import { mockExtensionContext } from "../testing/host.js";
import type { Example } from "../../types/index.js";
import { readFlags } from "./flags.js";
import { print } from "./output.js";
import { openProject, requireRule } from "./project.js";

const USAGE = `Usage: pi-steering test [options] [rule]...

Runs the examples that the rules carry. Each is judged by its own rule alone,
without exemptions and with an empty history. No program is run: exec fails.

Options:
  --cwd <dir>  Use the config that applies in this directory
  --json       Print JSON

Exit code: 0 when every example holds, 1 when one does not, 2 for a usage or config error.`;

const OPTIONS = { cwd: { type: "string" }, json: { type: "boolean" }, help: { type: "boolean", short: "h" } } as const;

/** An example must give the same result on every machine, so nothing outside it is consulted. */
const SEALED_HOST: Host = {
  exec: async () => ({ stdout: "", stderr: "pi-steering test runs no programs", code: 127, killed: false }),
  appendEntry: () => {},
};

interface Outcome {
  rule: string;
  expect: "block" | "allow";
  example: Example;
  /** Why the example does not hold. */
  failure?: string;
  /** What a function of the rule threw. */
  error?: string;
}

const callOf = (example: Example) => expand(typeof example === "string" ? { command: example } : example);

async function tryExamples(policy: Policy, active: ActiveRule): Promise<Outcome[]> {
  const { rule, root = "." } = active;
  const errors: string[] = [];
  const alone: Policy = { ...policy, rules: [{ ...active, exemptions: [] }], onOpaque: "allow" };
  const runtime = createRuntime(alone, SEALED_HOST, (problem) => errors.push(problem));
  const outcomes: Outcome[] = [];
  for (const expect of ["block", "allow"] as const) {
    for (const example of rule.examples?.[expect] ?? []) {
      const { event, cwd = "." } = callOf(example);
      const session = mockExtensionContext(resolve(root, cwd));
      const decision = await runtime.judge(event, session, { loop: 0 });
      const finding = decision?.block ?? decision?.warnings[0];
      const [error] = errors.splice(0);
      let failure: string | undefined;
      if (finding?.source === "internal") failure = "the engine could not judge";
      // A function that throws makes its rule fire, so a `block` example would hold for the wrong reason.
      else if (error !== undefined) failure = "a function threw on";
      else if (finding && expect === "allow") failure = "fired on";
      else if (!finding && expect === "block") failure = "did not fire on";
      outcomes.push({ rule: rule.name, expect, example, failure, error });
    }
  }
  return outcomes;
}

function linesFor({ rule: { name }, path }: ActiveRule, outcomes: readonly Outcome[]): string[] {
  const { paint } = styleOf(process.stdout);
  const own = outcomes.filter(({ rule }) => rule === name);
  const failures = own.filter(({ failure }) => failure !== undefined);
  if (own.length === 0) return [paint("muted", `-     ${name}  no examples`)];
  if (failures.length === 0) return [`${paint("success", "ok")}    ${name}  ${count(own.length, "example")}`];
  return [
    `${paint("error", "FAIL")}  ${name}${path === undefined ? "" : `  ${printable(path)}`}`,
    ...failures.flatMap(({ failure, example, error }) => [
      printable(`        ${failure} ${summarize(callOf(example).event)}`),
      ...(error === undefined ? [] : [printable(`          ${error}`)]),
    ]),
  ];
}

export async function run(args: string[]): Promise<number> {
  const { values, positionals: wanted } = readFlags(args, OPTIONS);
  if (values.help) {
    print(USAGE);
    return 0;
  }
  const { policy } = await openProject(values.cwd);
  for (const name of wanted) requireRule(name, policy);

  const rules = policy.rules.filter(({ rule }) => wanted.length === 0 || wanted.includes(rule.name));
  const examples: Outcome[] = [];
  for (const rule of rules) examples.push(...(await tryExamples(policy, rule)));
  const total = examples.length;
  const failed = examples.filter(({ failure }) => failure !== undefined).length;
  if (values.json) {
    print(JSON.stringify({ total, passed: total - failed, failed, examples }, null, 2));
  } else {
    print(rules.flatMap((rule) => linesFor(rule, examples)).join("\n"));
    print(`\n${count(total, "example")}: ${total - failed} passed, ${failed} failed`);
  }
  return failed === 0 ? 0 : 1;
}
