/** Puts our hook into an agent's settings and takes it out again, as a change from one text to another. */

import { isDeepStrictEqual } from "node:util";
import type { JSONPath } from "jsonc-parser";
import { type AgentName, startsOurHook } from "../../../config/agents.js";
import { isRecord } from "../../../config/values.js";
import { parseJson } from "../../cli/json-file.js";
import { record, texts } from "../fields.js";
import type { Fields } from "../protocol.js";
import { entriesFor, type HookAgent, type Scope, WIRING } from "./entries.js";
import { nodeAt, withItem, withoutItem } from "./json-edit.js";
import { opencodePlugin } from "./opencode-plugin.js";

export interface Target {
  agent: AgentName;
  scope: Scope;
  file: string;
}

export interface InstalledEntry {
  event: string;
  path: JSONPath;
  entry: Fields;
  /** The group's matcher, or the entry's own. */
  matcher: unknown;
}

/** Throws, with the place and the cause, for a text that is not an object of settings. */
export function settingsOf(file: string, text: string | undefined): Fields {
  if (text === undefined || text.trim() === "") return {};
  const { value } = parseJson(file, text, { comments: true });
  if (!isRecord(value)) throw new Error(`${file} must hold a JSON object`);
  return value as Fields;
}

export function ourEntries(agent: HookAgent, settings: Fields): InstalledEntry[] {
  const listed = (list: unknown): [number, unknown][] => (Array.isArray(list) ? [...list.entries()] : []);
  const all: InstalledEntry[] = [];
  for (const [event, list] of Object.entries(record(settings.hooks))) {
    for (const [index, item] of listed(list)) {
      const { matcher, hooks } = record(item);
      const path = ["hooks", event, index];
      if (WIRING[agent].isGrouped) {
        for (const [at, entry] of listed(hooks)) {
          all.push({ event, path: [...path, "hooks", at], entry: record(entry), matcher });
        }
      } else {
        all.push({ event, path, entry: record(item), matcher });
      }
    }
  }
  return all.filter(({ entry }) => texts([entry.command, entry.bash]).some((command) => startsOurHook(command, agent)));
}

export function coversEveryTool({ matcher }: InstalledEntry): boolean {
  return [undefined, null, "", "*", ".*"].includes(matcher as string);
}

/** Removes an entry, and then each list or group around it that holds nothing else, not even a comment. */
function withoutEntry(text: string, path: JSONPath): string {
  const edited = withoutItem(text, path);
  const around = path.slice(0, -1);
  const node = nodeAt(edited, around);
  const isEmpty = node && /^.\s*.$/.test(edited.slice(node.offset, node.offset + node.length));
  if (around.length === 0 || !isEmpty) return edited;
  const isGroupsList = around.length === 4;
  return withoutEntry(edited, isGroupsList ? around.slice(0, -1) : around);
}

function withoutEntries(text: string, entries: InstalledEntry[]): string {
  let edited = text;
  // From the end, so that the indexes of the others hold.
  for (const { path } of entries.toReversed()) edited = withoutEntry(edited, path);
  return edited;
}

function withEntry(text: string, file: string, event: string, item: Fields): string {
  const hooks = nodeAt(text, ["hooks"]);
  const list = nodeAt(text, ["hooks", event]);
  if (!hooks) return withItem(text, [], { [event]: [item] }, "hooks");
  if (hooks.type !== "object") throw new Error(`${file}: "hooks" must be an object`);
  if (!list) return withItem(text, ["hooks"], [item], event);
  if (list.type !== "array") throw new Error(`${file}: "hooks.${event}" must be a list`);
  return withItem(text, ["hooks", event], item);
}

/** Entries that are already right stay where they are, since Codex's trust in a hook goes by its position. */
export function withOurHook({ agent, scope, file }: Target, old: string | undefined): string {
  if (agent === "opencode") {
    if (old?.trim() && !startsOurHook(old, agent)) throw new Error(`${file} is not our plugin. Move it away first`);
    return opencodePlugin(scope);
  }
  const { isGrouped, preamble = {} } = WIRING[agent];
  const settings = settingsOf(file, old);
  const missing = entriesFor(agent, scope);
  const outdated: InstalledEntry[] = [];
  for (const found of ourEntries(agent, settings)) {
    const isRight = coversEveryTool(found) && isDeepStrictEqual(found.entry, missing.get(found.event));
    if (isRight) missing.delete(found.event);
    else outdated.push(found);
  }
  let text = withoutEntries(old?.trim() ? old : "{}\n", outdated);
  for (const [key, value] of Object.entries(preamble)) if (!(key in settings)) text = withItem(text, [], value, key);
  for (const [event, entry] of missing) text = withEntry(text, file, event, isGrouped ? { hooks: [entry] } : entry);
  // An agent ignores settings that it cannot read, and with them the user's own permissions.
  settingsOf(file, text);
  return text;
}

/** Nothing when the file has no more reason to exist. */
export function withoutOurHook({ agent, file }: Target, old: string): string | undefined {
  if (agent === "opencode") return startsOurHook(old, agent) ? undefined : old;
  const entries = ourEntries(agent, settingsOf(file, old));
  if (entries.length === 0) return old;
  const text = withoutEntries(old, entries);
  settingsOf(file, text);
  return text.replace(/\s/g, "") === JSON.stringify(WIRING[agent].preamble ?? {}) ? undefined : text;
}
