/** The merged config as `pi-steering list` shows it: first as data, which is the JSON output, and from that as text. */

import { eventsReadBy } from "../../config/clauses.js";
import type { Merged } from "../../config/merge.js";
import { isRecord, listOf } from "../../config/values.js";
import { count, paragraphs, printable } from "../../terminal/text.js";
import type { AnyObserver, Exemption, Rule } from "../../types/index.js";

interface RuleRow {
  name: string;
  tool: string;
  action?: string;
  locked?: true;
  when?: string;
  disabled?: true;
}

interface ObserverRow {
  name: string;
  writes: readonly string[];
}

interface Group {
  rules: RuleRow[];
  observers: ObserverRow[];
}

interface Listing {
  plugins: (Group & { name: string; source?: string; disabled?: true })[];
  userRules: RuleRow[];
  userObservers: ObserverRow[];
  exemptions: { rule: string; when: string; source: string }[];
  disabled: { rules: string[]; plugins: string[] };
  defaultNoOverride: boolean | null;
  disableDefaults: boolean | null;
  projectLayerTrusted: boolean;
}

/** A clause's keys, each history key with its event. */
function summarize(when: unknown): string {
  const keys = Object.entries(isRecord(when) ? when : {}).flatMap(([key, value]) => {
    if (value === undefined) return [];
    if (key === "not") return "not:...";
    const [event] = eventsReadBy([{ [key]: value }]);
    return event === undefined ? key : `${key}:${event}`;
  });
  return keys.join(", ");
}

export function listingOf(merged: Merged, projectLayerTrusted: boolean): Listing {
  const ruleRow = ({ name, tool, action, locked, when }: Rule): RuleRow => ({
    name,
    tool,
    action,
    locked: locked ? true : undefined,
    when: when && summarize(when),
    disabled: merged.disabledRules.has(name) || undefined,
  });
  const observerRow = ({ name, writes }: AnyObserver): ObserverRow => ({ name, writes: listOf(writes) });
  const exemptionRow = ({ rule, when }: Exemption, source: string) => ({ rule, when: summarize(when), source });
  const plugins = merged.plugins.map(({ item }) => item);
  return {
    plugins: plugins.map(({ name, rules = [], observers = [] }) => ({
      name,
      source: name === "git" ? "pi-steering/plugins/git" : undefined,
      disabled: merged.disabledPlugins.has(name) || undefined,
      rules: rules.map(ruleRow),
      observers: observers.map(observerRow),
    })),
    userRules: merged.rules.map(({ item }) => ruleRow(item)),
    userObservers: merged.observers.map(({ item }) => observerRow(item)),
    exemptions: [
      ...plugins.flatMap(({ name, exemptions = [] }) => exemptions.map((one) => exemptionRow(one, name))),
      ...merged.exemptions.map(({ item }) => exemptionRow(item, "config")),
    ],
    disabled: { rules: [...merged.disabledRules], plugins: [...merged.disabledPlugins] },
    defaultNoOverride: merged.settings.defaultNoOverride ?? null,
    disableDefaults: merged.settings.disableDefaults ?? null,
    projectLayerTrusted,
  };
}

const spaced = (...cells: (string | false | undefined)[]): string => cells.filter(Boolean).join("  ");

function groupLines({ rules, observers }: Group): string[] {
  const width = Math.max(...[...rules, ...observers].map(({ name }) => name.length));
  const ruleLine = ({ name, tool, action, locked, when, disabled }: RuleRow): string =>
    spaced(name.padEnd(width), tool, action, when && `when: ${when}`, locked && "(locked)", disabled && "(disabled)");
  const observerLine = ({ name, writes }: ObserverRow): string =>
    spaced(name.padEnd(width), "observer", writes.length > 0 && `writes: ${writes.join(", ")}`);
  return [...rules.map(ruleLine), ...observers.map(observerLine)].map((line) => `  ${line}`);
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : [title, ...lines];
}

export function formatListing(listing: Listing, files: readonly string[]): string {
  const { plugins, exemptions, disabled } = listing;
  const own: Group = { rules: listing.userRules, observers: listing.userObservers };
  const total = (part: keyof Group): number => [own, ...plugins].flatMap<unknown>((group) => group[part]).length;
  const totals = [
    count(plugins.length, "plugin"),
    count(total("rules"), "rule"),
    count(total("observers"), "observer"),
  ];
  const settings = {
    "Disabled rules": disabled.rules.join(", "),
    "Disabled plugins": disabled.plugins.join(", "),
    defaultNoOverride: String(listing.defaultNoOverride ?? ""),
    disableDefaults: String(listing.disableDefaults ?? ""),
  };
  const sections = [
    [`Resolved config: ${totals.join(", ")}.`, ...files.map((file) => `  ${file}`)],
    ...plugins.map((plugin) => [
      spaced(plugin.name, plugin.source && `[${plugin.source}]`, plugin.disabled && "(disabled)"),
      ...groupLines(plugin),
    ]),
    section("User (project + global):", groupLines(own)),
    section(
      "Exemptions:",
      exemptions.map(({ rule, source, when }) => `  ${rule} ← ${source} (when: ${when})`),
    ),
    Object.entries(settings).flatMap(([name, value]) => (value === "" ? [] : `${name}: ${value}`)),
  ];
  return paragraphs(sections.map((lines) => lines.map(printable)));
}
