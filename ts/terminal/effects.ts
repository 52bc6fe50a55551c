/** Renders what a command would do to files, for `explain` and `/steering explain`. */

import { isAbsolute, relative } from "node:path";
import type { Effect, Effects } from "../runtime/api.js";
import { head } from "./columns.js";
import { lineWidth, type Style } from "./style.js";
import { count } from "./text.js";

const MAX_LISTED_EFFECTS = 40;
const MAX_LISTED_PATHS = 3;

function fromHere(path: string, cwd: string): string {
  const inside = relative(cwd, path) || ".";
  return inside.startsWith("..") || isAbsolute(inside) ? path : inside;
}

/** The paths behind a target, unless they only repeat it. */
function pathsLine({ target, paths, cutShort }: Effect, cwd: string): string[] {
  const shown = paths.slice(0, MAX_LISTED_PATHS).map((path) => fromHere(path, cwd));
  const isRepeat = paths.length === 1 && [shown[0], paths[0]].includes(target.replace(/^\.\/|\/\*\*$/g, ""));
  if (cutShort && paths.length === 0) return [`not listed: ${cutShort}`];
  if (paths.length === 0 || isRepeat) return [];
  const total = `${cutShort ? "at least " : ""}${count(paths.length, "path")}`;
  return [`${total}: ${shown.join(", ")}${paths.length > shown.length ? ", …" : ""}`];
}

export function effectLines({ effects, complete }: Effects, cwd: string, style: Style): string[] {
  const { paint } = style;
  if (effects.length === 0) return [complete ? "It touches no file." : "What it does to files is not known."];
  const listed = effects.slice(0, MAX_LISTED_EFFECTS);
  const width = Math.max(...listed.map(({ kind }) => kind.length));
  const room = lineWidth(style) - width - 4;
  const lines = [complete ? "Its effects:" : "Its effects, as far as they are known:"];
  for (const effect of listed) {
    const notes = effect.certainty === "possible" ? ["perhaps"] : [];
    if (effect.realm !== "local") notes.push(effect.realm);
    const target = effect.target + (notes.length > 0 ? ` (${notes.join(", ")})` : "");
    lines.push(`  ${paint("accent", effect.kind.padEnd(width))}  ${paint("text", head(target, room))}`);
    for (const line of pathsLine(effect, cwd)) lines.push(" ".repeat(width + 4) + paint("muted", head(line, room)));
  }
  if (effects.length > listed.length) lines.push(`  and ${effects.length - listed.length} more`);
  return lines;
}
