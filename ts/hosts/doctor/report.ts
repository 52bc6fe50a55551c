/** What `pi-steering doctor` finds, and how it is shown. */

import type { Style } from "../../terminal/style.js";
import { printableLines } from "../../terminal/text.js";

export interface Check {
  /** `addon`, `config`, `store`, `pi` or an agent's name. */
  subject: string;
  /** `off` is an agent that the guard is not installed in, which may be on purpose. */
  state: "ok" | "off" | "wrong";
  text: string;
  remedy?: string;
}

export const ok = (subject: string, text: string): Check => ({ subject, state: "ok", text });
export const wrong = (subject: string, text: string, remedy: string): Check => ({
  subject,
  state: "wrong",
  text,
  remedy,
});

const TONES = { ok: "success", off: "muted", wrong: "error" } as const;
const INDENT = " ".repeat(17);

export function renderChecks(checks: readonly Check[], style: Style): string {
  const lines = checks.map(({ subject, state, text, remedy }) => {
    const body = printableLines(remedy === undefined ? text : `${text}\n${remedy}`).replaceAll("\n", `\n${INDENT}`);
    return `${style.paint(TONES[state], state.padEnd(7))}${subject.padEnd(10)}${body}`;
  });
  return lines.join("\n");
}
