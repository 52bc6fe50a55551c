/** The built-in packs and their state in one policy: first as data, which is the JSON output, and from that as text. */

import { builtInCatalog } from "../../config/built-in.js";
import type { PackStatus, Policy } from "../../config/policy.js";
import type { Action } from "../../runtime/api.js";
import { wrap } from "../../terminal/columns.js";
import { TONES } from "../../terminal/explanation.js";
import type { Style } from "../../terminal/style.js";
import { paragraphs } from "../../terminal/text.js";

interface PackRow extends PackStatus {
  summary: string;
  rules: { name: string; active: boolean; action: Action; locked: boolean; reason: string }[];
}

const STATES = { on: "on", off: "off", replaced: "replaced by a plugin of that name" };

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

export function renderPacks(packs: readonly PackRow[], { paint, columns = Number.POSITIVE_INFINITY }: Style): string {
  const prose = (text: string, indent: string): string[] =>
    wrap(text, columns - indent.length).map((line) => indent + line);
  const linesOf = ({ name, state, summary, rules }: PackRow): string[] => [
    `${paint("accent", name)}: ${STATES[state]}`,
    ...prose(summary, "  "),
    ...rules.flatMap(({ name, active, action, locked, reason }) => [
      `  ${active ? paint(TONES[action], action.padEnd(5)) : paint("muted", "off  ")}  ${name}${locked ? "  (locked)" : ""}`,
      ...prose(reason, " ".repeat(9)).map((line) => paint("muted", line)),
    ]),
  ];
  return paragraphs(packs.map(linesOf));
}

/** A line on the packs that are on, and one on those that are off. */
export function packSummary({ packs }: Policy): string[] {
  const names = (wanted: PackStatus["state"]): string =>
    packs.flatMap(({ name, state }) => (state === wanted ? name : [])).join(", ");
  const [on, off, replaced] = [names("on"), names("off"), names("replaced")];
  return [
    ...(on ? [`Packs that are on: ${on}.`] : []),
    ...(replaced ? [`Packs that a plugin of the same name replaces: ${replaced}.`] : []),
    ...(off ? [`Packs that are off: ${off}.`] : []),
  ];
}
