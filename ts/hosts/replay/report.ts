/** Groups replayed calls by the rule that fired, and renders the result. */

import type { Action } from "../../runtime/api.js";
import { actionOf, findingsOf } from "../../runtime/verdict.js";
import { head, tail } from "../../terminal/columns.js";
import { TONES } from "../../terminal/explanation.js";
import { lineWidth, type Style } from "../../terminal/style.js";
import { count, printable } from "../../terminal/text.js";
import type { ReplayedCall } from "./replayer.js";

interface Place {
  file: string;
  line: number;
}

interface Hit extends Place {
  timestamp: string;
  tool: string;
  subject: string;
  /** The command that the rule fired on, as it was written. */
  command?: string | undefined;
  neededExec: boolean;
}

interface RuleGroup {
  rule: string;
  source: string;
  action: Action;
  count: number;
  /** The first few. */
  calls: Hit[];
}

const MAX_SUBJECT_LENGTH = 500;
const SEVERITY: Action[] = ["block", "ask", "warn"];

export class Report {
  sessions = 0;
  readonly damaged: (Place & { problem: string })[] = [];
  readonly #verdicts = { allow: 0, warn: 0, ask: 0, block: 0 };
  readonly #groups = new Map<string, RuleGroup>();
  readonly #limit: number;

  #neededExec = 0;

  /** `limit` is the number of calls to keep for each rule. */
  constructor(limit: number) {
    this.#limit = limit;
  }

  get calls(): number {
    const { allow, warn, ask, block } = this.#verdicts;
    return allow + warn + ask + block;
  }

  add({ verdict, tool, command: text, timestamp, neededExec }: ReplayedCall, place: Place): void {
    this.#verdicts[actionOf(verdict)]++;
    if (neededExec) this.#neededExec++;
    for (const { rule, source, action, subject, span } of findingsOf(verdict)) {
      const key = `${rule}@${source}`;
      const group = this.#groups.get(key) ?? { rule, source, action, count: 0, calls: [] };
      this.#groups.set(key, group);
      group.count++;
      if (group.count > this.#limit) continue;
      const command = span && text?.slice(span.start, span.end).slice(0, MAX_SUBJECT_LENGTH);
      group.calls.push({
        ...place,
        timestamp,
        tool,
        subject: subject.slice(0, MAX_SUBJECT_LENGTH),
        command,
        neededExec,
      });
    }
  }

  toJSON(): object {
    const { sessions, calls, damaged } = this;
    return { sessions, calls, verdicts: this.#verdicts, neededExec: this.#neededExec, rules: this.#sorted(), damaged };
  }

  render(style: Style): string {
    const { block, ask, warn, allow } = this.#verdicts;
    const totals = [
      `${count(this.calls, "call")} in ${count(this.sessions, "session")}: ` +
        `${block} blocked, ${ask} asked about, ${warn} warned of, ${allow} allowed.`,
    ];
    if (this.#neededExec > 0) {
      totals.push(
        `On ${count(this.#neededExec, "call")} a rule wanted to run a program, and could not without --exec.`,
      );
    }
    if (this.damaged.length > 0) totals.push(`Skipped ${count(this.damaged.length, "damaged line")}.`);
    return [...this.#sorted().map((group) => renderGroup(group, style)), totals.join("\n")].join("\n\n");
  }

  #sorted(): RuleGroup[] {
    const rank = ({ action }: RuleGroup): number => SEVERITY.indexOf(action);
    return [...this.#groups.values()].sort((a, b) => rank(a) - rank(b) || b.count - a.count);
  }
}

const firstWord = (text: string): string | undefined => text.split(/\s/, 1)[0];

function renderGroup(group: RuleGroup, style: Style): string {
  const { paint, columns } = style;
  const { action, rule, source, calls } = group;
  const hits = calls.flatMap(({ tool, subject, command, file, line, neededExec }) => {
    const place = `${file}:${line}`;
    const text = `${neededExec ? "(unsure) " : ""}${tool === "bash" ? "" : `${tool} `}${subject}`;
    // The subject may be a path, or a command inside a script.
    const hidesCommand = command && firstWord(command) !== firstWord(subject);
    return [
      `  ${head(text, lineWidth(style) - 2)}`,
      ...(hidesCommand ? [`    ${head(`by ${command}`, lineWidth(style) - 4)}`] : []),
      `    ${paint("muted", columns ? tail(place, columns - 4) : printable(place))}`,
    ];
  });
  if (group.count > calls.length) hits.push(`  and ${group.count - calls.length} more (--all shows them)`);
  return [`${paint(TONES[action], action)} ${rule}@${source}: ${count(group.count, "call")}`, ...hits].join("\n");
}
