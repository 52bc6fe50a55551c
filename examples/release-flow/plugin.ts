/** A workflow plugin: commits name a ticket, pushes follow a passing test run, and publishing is for the user to allow. */

import { definePredicate, type Observer, type Plugin, type PredicateShape } from "pi-steering-native";

declare global {
  interface PiSteeringPredicates {
    /** Whether the text of the commit's `-m` options matches. Unknown when the message comes from elsewhere. */
    commitMessage: PredicateShape<RegExp, { pattern: RegExp }>;
  }
}

export const commitMessage = definePredicate<RegExp | { pattern: RegExp }>((wanted, ctx) => {
  const args = (ctx.input.args ?? []).map((word) => word.value);
  const paragraphs = args.flatMap((arg, index) => {
    const option = /^(?:-[asnqv]*m|--message=?)(.*)$/s.exec(arg);
    return option ? [option[1] || (args[index + 1] ?? "")] : [];
  });
  if (paragraphs.length === 0) return "unknown";
  return paragraphs.join("\n\n").search(wanted instanceof RegExp ? wanted : wanted.pattern) !== -1;
});

export const testRuns = {
  name: "test-runs",
  writes: ["tests-passed"],
  watch: { toolName: "bash", inputMatches: { command: /^npm (run )?test$/ }, exitCode: "success" },
  onResult: (_event, ctx) => ctx.appendEntry("tests-passed"),
} as const satisfies Observer;

/** A merge that stops on a conflict has still changed the code, so the exit code does not matter. */
export const incomingChanges = {
  name: "incoming-changes",
  writes: ["code-changed"],
  watch: { toolName: "bash", inputMatches: { command: /^git (pull|merge|rebase)( |$)/ } },
  onResult: (_event, ctx) => ctx.appendEntry("code-changed"),
} as const satisfies Observer;

export default {
  name: "release-flow",
  predicates: { commitMessage },
  observers: [testRuns, incomingChanges],
  rules: [
    {
      name: "ticket-in-message",
      tool: "bash",
      command: "git",
      when: { subcommand: "commit", not: { commitMessage: /\b[A-Z]+-\d+\b/, onUnknown: "allow" } },
      reason: "Name the ticket in the commit message, such as SHOP-42.",
      examples: {
        block: ["git commit -m 'Fix the basket'"],
        allow: ["git commit -am 'SHOP-42 Fix the basket'", "git commit --amend --no-edit"],
      },
    },
    {
      name: "test-before-push",
      tool: "bash",
      command: "git",
      when: { subcommand: "push", missing: { event: "tests-passed", in: "agent_loop", since: "code-changed" } },
      reason: "Run `npm test` first, and again after a pull, a merge or a rebase.",
      examples: {
        block: ["git push", "npm test | tail && git push", "npm test && git pull && git push"],
        allow: ["npm test && git push", "if npm test; then git push; fi"],
      },
    },
    {
      name: "confirm-publish",
      tool: "bash",
      command: { program: ["npm", "pnpm"], subcommand: "publish", except: [{ flag: "--dry-run" }] },
      action: "ask",
      reason: "A published version cannot be taken back.",
      examples: { block: ["npm publish"], allow: ["npm publish --dry-run"] },
    },
  ],
} as const satisfies Plugin;
