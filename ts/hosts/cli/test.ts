/** `pi-steering test`: holds each rule to the examples that it carries. */

import { devNull } from "node:os";
import { configsBelow, notInForceLines } from "../../config/below.js";
import type { ActiveRule } from "../../config/policy.js";
import { styleOf } from "../../terminal/style.js";
import { count, printable } from "../../terminal/text.js";
import type { SteeringDiagnostic, SteeringDiagnosticKind } from "../../types/index.js";
import { expand, summarize } from "../testing/events.js";
import { inFull, type Outcome, tryExamples } from "./examples.js";
import { subcommand } from "./flags.js";
import { print } from "./output.js";
import { openProject, requireRule } from "./project.js";

const USAGE = `Usage: pi-steering test [options] [rule]...

Runs the examples that the rules carry. Each is judged by its own rule alone,
without exemptions. Its command is never run. An example that has branch, files
or after is judged in a scratch repository, and any other with an empty history.

Options:
  --cwd <dir>  Use the config that applies in this directory
  --json       Print JSON

Exit code: 0 when every example holds, 1 when one does not, 2 for a usage or config error
or a config that was skipped.`;

const OPTIONS = { cwd: { type: "string" }, json: { type: "boolean" } } as const;

/** What to do about each way in which a config can be passed over without counting as broken. */
const REMEDIES: Partial<Record<SteeringDiagnosticKind, string>> = {
  "layer-foreign-owner": "Run this as the owner of the checkout, or make it yours with chown.",
  "layer-project-untrusted": "Trust the project first.",
  "layer-import-failed": "Mend it first.",
  "layer-stray-file": "Name it index.ts.",
};

/** Passing would say that rules hold which were never tried. */
function requireEveryConfig(diagnostics: readonly SteeringDiagnostic[]): void {
  const skipped = diagnostics.find(({ kind }) => kind in REMEDIES);
  if (skipped) throw new Error(`${skipped.path} was skipped, so its examples cannot run. ${REMEDIES[skipped.kind]}`);
}

function linesFor({ rule: { name }, path }: ActiveRule, outcomes: readonly Outcome[]): string[] {
  const { paint } = styleOf(process.stdout);
  const own = outcomes.filter(({ rule }) => rule === name);
  const failures = own.filter(({ failure }) => failure !== undefined);
  if (own.length === 0) return [paint("muted", `-     ${name}  no examples`)];
  if (failures.length === 0) return [`${paint("success", "ok")}    ${name}  ${count(own.length, "example")}`];
  const lines = [`${paint("error", "FAIL")}  ${name}${path === undefined ? "" : `  ${printable(path)}`}`];
  for (const { failure, example, error } of failures) {
    lines.push(printable(`        ${failure} ${summarize(expand(inFull(example)).event)}`));
    if (error !== undefined) lines.push(printable(`          ${error}`));
  }
  return lines;
}

export const run = subcommand({ usage: USAGE, options: OPTIONS }, async ({ values, positionals: wanted }) => {
  const { cwd, policy, diagnostics } = await openProject(values.cwd);
  requireEveryConfig(diagnostics);
  for (const line of notInForceLines(await configsBelow(cwd), cwd)) console.error(printable(line));
  // The cluster that this machine happens to point at is no part of an example.
  process.env.KUBECONFIG = devNull;
  for (const name of wanted) requireRule(name, policy);
  const packed = policy.packRules.find(({ rule }) => wanted.includes(rule.name));
  if (packed) throw new Error(`"${packed.rule.name}" is a pack's rule, so it has no examples here. Try it with check.`);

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
});
