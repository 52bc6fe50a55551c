/** Quotes the lines of a script that a span covers, and underlines the span. */

import { head, tail, widthOf } from "./columns.js";
import { lineWidth, type Style, type Tone } from "./style.js";

interface Mark {
  start: number;
  end: number;
  tone: Tone;
  /** Goes beside the underline. */
  label?: string | undefined;
}

interface MarkedLine {
  number: number;
  before: string;
  marked: string;
  after: string;
}

/** A longer span shows this many lines from its start, and then its last. */
const LEADING_LINES = 3;
/** The columns kept on each side of the marked text when its line must be cut. */
const CONTEXT = 10;

export function snippet(source: string, mark: Mark, style: Style): string[] {
  const { paint } = style;
  const lines = markedLines(source, mark);
  const [first] = lines;
  const last = lines.at(-1);
  if (!first || !last) return [];
  const margin = " ".repeat(String(last.number).length);
  const bar = paint("accent", `${margin} |`);
  const room = lineWidth(style) - margin.length - 3;
  const quote = (line: MarkedLine): string[] => {
    const { before, marked, after } = fit(line, room);
    const number = paint("accent", `${String(line.number).padStart(margin.length)} |`);
    const text = `${number} ${paint("text", before + marked + after)}`;
    if (marked === "" && lines.length > 1) return [text];
    const indent = widthOf(before);
    const length = Math.max(widthOf(marked), 1);
    const underline = `${bar} ${" ".repeat(indent)}${paint(mark.tone, "^".repeat(length))}`;
    if (line !== last || !mark.label) return [text, underline];
    const label = head(mark.label, room);
    const width = widthOf(label);
    if (indent + length + 1 + width <= room) return [text, `${underline} ${paint(mark.tone, label)}`];
    return [text, underline, `${bar} ${" ".repeat(Math.min(indent, room - width))}${paint(mark.tone, label)}`];
  };
  const body =
    lines.length > LEADING_LINES + 2
      ? [...lines.slice(0, LEADING_LINES).flatMap(quote), paint("accent", "..."), ...quote(last)]
      : lines.flatMap(quote);
  const place = `line ${first.number}, column ${[...first.before].length + 1}`;
  return [`${margin}${paint("accent", "-->")} ${place}`, bar, ...body];
}

function markedLines(source: string, { start, end }: Mark): MarkedLine[] {
  const earlier = source.slice(0, start).split("\n");
  const parts = source.slice(start, end).trimEnd().split("\n");
  const restStart = start + parts.join("\n").length;
  const rest = source.slice(restStart).split(/\r?\n/, 1)[0] ?? "";
  return parts.map((part, index) => {
    const marked = (index === 0 ? part : part.trimStart()).replace(/\r$/, "");
    return {
      number: earlier.length + index,
      before: index === 0 ? (earlier.at(-1) ?? "") : part.slice(0, part.length - part.trimStart().length),
      marked,
      after: index === parts.length - 1 ? rest : "",
    };
  });
}

/** Makes the line printable, and cuts it to the room there is: first far from the mark, then in the mark's middle. */
function fit(line: MarkedLine, room: number): Omit<MarkedLine, "number"> {
  const least = (text: string): number => widthOf(head(text, CONTEXT));
  const markRoom = room - least(line.before) - least(line.after);
  const isTooLong = widthOf(head(line.marked, markRoom + 2)) > markRoom;
  const half = Math.floor(markRoom / 2);
  const marked = isTooLong ? head(line.marked, half) + tail(line.marked, half).slice(1) : head(line.marked, markRoom);
  const left = room - widthOf(marked);
  const before = tail(line.before, left - least(line.after));
  return { before, marked, after: head(line.after, left - widthOf(before)) };
}
