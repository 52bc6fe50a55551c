/** What `check` and `explain` share: their arguments, the judging, and the verdict's JSON and exit code. */

import { buffer } from "node:stream/consumers";
import type { Session, Verdict } from "../../runtime/api.js";
import { Guard } from "../../runtime/guard.js";
import { actionOf, findingsOf } from "../../runtime/verdict.js";
import { encodingOf } from "../../terminal/encoding.js";
import { type Style, styleOf } from "../../terminal/style.js";
import { localExec } from "../shared/local-exec.js";
import { MemoryLog } from "../shared/memory-log.js";
import { type Run, subcommand } from "./flags.js";
import { print } from "./output.js";
import { openProject } from "./project.js";

interface Presenter<Judged extends { verdict: Verdict }> {
  name: string;
  purpose: string;
  judge(guard: Guard, command: string, session: Session): Promise<Judged>;
  text(judged: Judged, style: Style): string;
  /** Fields to add to the verdict's JSON. */
  json?(judged: Judged): object;
}

const OPTIONS = {
  json: { type: "boolean" },
  cwd: { type: "string" },
} as const;

function usageOf({ name, purpose }: { name: string; purpose: string }): string {
  return `Usage: pi-steering ${name} [--json] [--cwd <dir>] ['<command>']

${purpose}
The command is never run. With no command, or with -, it is read from standard input.

Options:
  --json       Print JSON
  --cwd <dir>  Judge it in this directory, by the config that applies there

Exit code: 0 for allow or warn, 1 for block or ask, 2 for a usage or config error.`;
}

export function judgingSubcommand<Judged extends { verdict: Verdict }>(presenter: Presenter<Judged>): Run {
  const usage = usageOf(presenter);
  const excess = "put the whole command in one pair of quotes";
  return subcommand({ usage, options: OPTIONS, most: 1, excess }, async ({ values, positionals: [argument] }) => {
    const command = await commandOf(argument);
    if (command.trim() === "") throw new Error(`no command was given\n\n${usage}`);

    const { cwd, policy } = await openProject(values.cwd);
    const guard = new Guard({ policy, host: { exec: localExec, appendEntry: () => {} } });
    const judged = await presenter.judge(guard, command, { cwd, sessionManager: new MemoryLog() });
    const { verdict } = judged;
    if (values.json) print(JSON.stringify({ ...verdictJson(verdict), ...presenter.json?.(judged) }, null, 2));
    else print(presenter.text(judged, styleOf(process.stdout)));
    return verdict.block ? 1 : 0;
  });
}

async function commandOf(argument: string | undefined): Promise<string> {
  if (argument !== undefined && argument !== "-") return argument;
  if (argument === undefined && process.stdin.isTTY) return "";
  const bytes = await buffer(process.stdin);
  // Typed or saved on Windows, `--force` would end in a carriage return and match nothing.
  return new TextDecoder(encodingOf(bytes)).decode(bytes).replaceAll("\r\n", "\n");
}

function verdictJson(verdict: Verdict): object {
  const all = findingsOf(verdict).map(({ rule, source, message, notes, subject, span }) => ({
    rule,
    source,
    reason: message,
    notes,
    subject,
    span,
  }));
  return { verdict: actionOf(verdict), ...all[0], warnings: verdict.block ? [] : all, overrides: verdict.overrides };
}
