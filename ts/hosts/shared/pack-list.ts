/** The built-in packs and their state in one policy: first as data, which is the JSON output, and from that as text. */

import { builtInCatalog } from "../../config/built-in.js";
import type { PackStatus, Policy } from "../../config/policy.js";
import type { Action } from "../../runtime/api.js";
import { prose } from "../../terminal/columns.js";
import { TONES } from "../../terminal/explanation.js";
import type { Style } from "../../terminal/style.js";
import { paragraphs } from "../../terminal/text.js";

interface PackRow extends PackStatus {
  summary: string;
  rules: { name: string; active: boolean; action: Action; locked: boolean; reason: string }[];
}

const STATES = { on: "on", off: "off", replaced: "replaced by a plugin of that name" };
const HEADINGS = {
  on: "Packs that are on",
  replaced: "Packs that a plugin of the same name replaces",
  off: "Packs that are off",
};

export function packListing({ packs, packRules }: Policy): PackRow[] {
  return builtInCatalog().packs.map(({ name, summary, rules }) => ({
    name,
    state: packs.find((pack) => pack.name === name)?.state ?? "off",
    summary,
    rules: rules.map(({ name, action, reason }) => {
      const active = packRules.find(({ rule }) => rule.name === name)?.rule;
      return {
        name,
        active: active !== undefined,
        action: active?.action ?? action,
        locked: active?.locked ?? false,
        reason,
      };
    }),
  }));
}

export function renderPacks(packs: readonly PackRow[], style: Style): string {
  const { paint } = style;
  const linesOf = ({ name, state, summary, rules }: PackRow): string[] => {
    const lines = [`${paint("accent", name)}: ${STATES[state]}`, ...prose(summary, "  ", style)];
    for (const rule of rules) {
      const action = rule.active ? paint(TONES[rule.action], rule.action.padEnd(5)) : paint("muted", "off  ");
      lines.push(`  ${action}  ${rule.name}${rule.locked ? "  (locked)" : ""}`);
      for (const line of prose(rule.reason, " ".repeat(9), style)) lines.push(paint("muted", line));
    }
    return lines;
  };
  return paragraphs(packs.map(linesOf));
}

/** A line for each state that some pack is in. */
export function packSummary({ packs }: Policy): string[] {
  const lines: string[] = [];
  for (const [state, heading] of Object.entries(HEADINGS)) {
    const names = packs.filter((pack) => pack.state === state).map(({ name }) => name);
    if (names.length > 0) lines.push(`${heading}: ${names.join(", ")}.`);
  }
  return lines;
}
