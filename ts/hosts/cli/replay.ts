/** `pi-steering replay`: what today's rules would have done to the tool calls of past sessions. */

import { messageOf } from "../../config/values.js";
import { head } from "../../terminal/columns.js";
import { styleOf } from "../../terminal/style.js";
import { count, printable } from "../../terminal/text.js";
import { Replayer, type ReplayOptions } from "../replay/replayer.js";
import { Report } from "../replay/report.js";
import { readEntries, sessionFiles } from "../replay/session-file.js";
import { localExec } from "../shared/local-exec.js";
import { subcommand } from "./flags.js";
import { print } from "./output.js";
import { openProject, requireRule } from "./project.js";

const USAGE = `Usage: pi-steering replay [options] <session file or folder>...

Shows what today's rules would have done to past tool calls, grouped by rule.
No recorded command is run. pi keeps its sessions in ~/.pi/agent/sessions.

Options:
  --rule <name>  Try this rule alone
  --all          List every call, not the first 10 of each rule
  --exec         Let the rules' own functions run programs, such as git
  --cwd <dir>    Use the config that applies in this directory
  --json         Print JSON, with every call

Exit code: 0 when the replay ran, 2 for a usage or config error or an unreadable file.`;

const OPTIONS = {
  rule: { type: "string" },
  all: { type: "boolean" },
  exec: { type: "boolean" },
  cwd: { type: "string" },
  json: { type: "boolean" },
} as const;
const CALLS_PER_RULE = 10;
const DAMAGE_NOTICES_PER_FILE = 20;

interface Job extends ReplayOptions {
  cwd: string;
  report: Report;
  progress: Progress;
  /** The calls counted so far, and whether in a fork. A fork's file repeats its parent's, and may be read first. */
  seen: Map<string, boolean>;
}

export const run = subcommand({ usage: USAGE, options: OPTIONS }, async ({ values, positionals }) => {
  if (positionals.length === 0) throw new Error(`name a session file or a folder of them\n\n${USAGE}`);
  const files = sessionFiles(positionals);
  if (files.length === 0) throw new Error(`no .jsonl session files in ${positionals.join(", ")}`);
  const { cwd, policy } = await openProject(values.cwd);
  if (values.rule !== undefined) requireRule(values.rule, policy);

  const report = new Report(values.all || values.json ? Number.POSITIVE_INFINITY : CALLS_PER_RULE);
  const totalBytes = files.reduce((sum, { bytes }) => sum + bytes, 0);
  const progress = new Progress(totalBytes, report);
  const exec = values.exec ? localExec : undefined;
  const job: Job = { cwd, policy, exec, only: values.rule, report, progress, seen: new Map() };
  let unreadable = 0;
  for (const { path } of files) {
    try {
      await replayFile(path, job);
    } catch (error) {
      if (!(error instanceof Error && "syscall" in error)) throw error;
      progress.notice(`${path}: ${messageOf(error)}`);
      unreadable++;
    }
  }
  progress.clear();
  if (report.sessions === 0) throw new Error(`no pi session was found in ${positionals.join(", ")}`);
  print(values.json ? JSON.stringify(report, null, 2) : report.render(styleOf(process.stdout)));
  return unreadable > 0 ? 2 : 0;
});

async function replayFile(file: string, job: Job): Promise<void> {
  const { report, progress, seen } = job;
  let replayer: Replayer | undefined;
  let isFork = false;
  let damaged = 0;
  for await (const { number: line, ...read } of readEntries(file, (bytes) => progress.advance(bytes))) {
    if ("damage" in read) {
      report.damaged.push({ file, line, problem: read.damage });
      if (++damaged <= DAMAGE_NOTICES_PER_FILE)
        progress.notice(`${file}:${line}: skipped a damaged line: ${read.damage}`);
      continue;
    }
    const { type, cwd, parentSession } = read.entry;
    if (type === "session" || (!replayer && type === "message")) {
      replayer = new Replayer(typeof cwd === "string" ? cwd : job.cwd, job);
      isFork = parentSession !== undefined;
      report.sessions++;
    }
    for (const call of (await replayer?.feed(read.entry)) ?? []) {
      const key = `${call.timestamp} ${call.id}`;
      const isCopy = seen.has(key) && (isFork || seen.get(key));
      if (isCopy) continue;
      seen.set(key, isFork);
      report.add(call, { file, line });
    }
  }
  const untold = damaged - DAMAGE_NOTICES_PER_FILE;
  if (untold > 0) progress.notice(`${file}: skipped ${count(untold, "more damaged line")}`);
  if (!replayer) progress.notice(`${file}: not a pi session`);
}

/** One line on standard error that rewrites itself, on a terminal only. */
class Progress {
  readonly #totalBytes: number;
  readonly #report: Report;
  #bytes = 0;

  constructor(totalBytes: number, report: Report) {
    this.#totalBytes = totalBytes;
    this.#report = report;
  }

  advance(bytes: number): void {
    this.#bytes += bytes;
    const percent = Math.floor((100 * this.#bytes) / Math.max(this.#totalBytes, this.#bytes));
    this.#show(`Replaying: ${percent}%, ${count(this.#report.calls, "call")}`);
  }

  notice(text: string): void {
    this.clear();
    console.error(printable(text));
  }

  clear(): void {
    this.#show("");
  }

  #show(text: string): void {
    if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${head(text, process.stderr.columns || text.length + 1)}`);
  }
}
