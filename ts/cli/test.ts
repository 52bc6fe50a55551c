/** `pi-steering test`: holds each rule to the examples that it carries. */

import { resolve } from "node:path";
import { parseArgs } from "node:util";
import type { ActiveRule, Policy } from "../config/policy.js";
import { suggestion } from "../config/values.js";
import type { Host, Runtime } from "../runtime/api.js";
import { createRuntime } from "../runtime/runtime.js";
import { styleOf } from "../terminal/style.js";
import { count, printable } from "../terminal/text.js";
import { expand, summarize } from "../testing/events.js";
import { mockExtensionContext } from "../testing/host.js";
import type { Example } from "../types/index.js";
import { openProject } from "./project.js";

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
}

function isolated(policy: Policy): Runtime {
  const rules = policy.rules.map((active) => ({ ...active, exemptions: [] }));
  return createRuntime({ ...policy, rules, onOpaque: "allow" }, SEALED_HOST);
}

const callOf = (example: Example) => expand(typeof example === "string" ? { command: example } : example);

async function tryExamples(runtime: Runtime, { rule, root = "." }: ActiveRule): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const expect of ["block", "allow"] as const) {
    for (const example of rule.examples?.[expect] ?? []) {
      const { event, cwd = "." } = callOf(example);
      const session = mockExtensionContext(resolve(root, cwd));
      const decision = await runtime.judge(event, session, { loop: 0, only: rule.name });
      const finding = decision?.block ?? decision?.warnings[0];
      let failure: string | undefined;
      if (finding?.source === "internal") failure = "the engine could not judge";
      else if (finding && expect === "allow") failure = "fired on";
      else if (!finding && expect === "block") failure = "did not fire on";
      outcomes.push({ rule: rule.name, expect, example, failure });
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
    ...failures.map(({ failure, example }) => printable(`        ${failure} ${summarize(callOf(example).event)}`)),
  ];
}

export async function run(args: string[]): Promise<number> {
  const { values, positionals: wanted } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  if (values.help) {
    console.log(USAGE);
    return 0;
  }
  const { policy } = await openProject(values.cwd);
  const names = policy.rules.map(({ rule }) => rule.name);
  const unknown = wanted.find((name) => !names.includes(name));
  if (unknown !== undefined) throw new Error(`no active rule is called "${unknown}"${suggestion(unknown, names)}`);

  const rules = policy.rules.filter(({ rule }) => wanted.length === 0 || wanted.includes(rule.name));
  const runtime = isolated(policy);
  const examples: Outcome[] = [];
  for (const rule of rules) examples.push(...(await tryExamples(runtime, rule)));
  const total = examples.length;
  const failed = examples.filter(({ failure }) => failure !== undefined).length;
  if (values.json) {
    console.log(JSON.stringify({ total, passed: total - failed, failed, examples }, null, 2));
  } else {
    console.log(rules.flatMap((rule) => linesFor(rule, examples)).join("\n"));
    console.log(`\n${count(total, "example")}: ${total - failed} passed, ${failed} failed`);
  }
  return failed === 0 ? 0 : 1;
}
