/** Measures, cuts and wraps text in terminal columns. */

import { eastAsianWidth } from "get-east-asian-width";
import type { Style } from "./style.js";
import { printable, printableLines } from "./text.js";

const ZERO_WIDTH = /^[\p{Mark}\p{Default_Ignorable_Code_Point}]+$/u;
const EMOJI = /\p{Emoji_Presentation}|\p{Emoji}\ufe0f/u;
const ASCII = /^[ -~]*$/;
/** More UTF-16 units than any real text needs for one column. It bounds the work on a huge line. */
const UNITS_PER_COLUMN = 16;

let segmenter: Intl.Segmenter | undefined;

/** The columns that printable text takes. */
export function widthOf(text: string): number {
  if (ASCII.test(text)) return text.length;
  let width = 0;
  for (const grapheme of graphemes(text)) width += graphemeWidth(grapheme);
  return width;
}

/** The start of the text, printable, in at most `columns`. */
export function head(text: string, columns: number): string {
  const part = text.slice(0, (columns + 1) * UNITS_PER_COLUMN);
  const shown = printable(part);
  if (part === text && widthOf(shown) <= columns) return shown;
  return `${take(graphemes(shown), columns - 1).join("")}…`;
}

/** The end of the text, printable, in at most `columns`. */
export function tail(text: string, columns: number): string {
  const part = text.slice(-(columns + 1) * UNITS_PER_COLUMN);
  const shown = printable(part);
  if (part === text && widthOf(shown) <= columns) return shown;
  const kept = take(graphemes(shown).reverse(), columns - 1);
  return `…${kept.reverse().join("")}`;
}

/** Printable lines, broken at spaces. A word that is longer than a line stays whole. */
export function wrap(text: string, columns: number): string[] {
  const lines: string[] = [];
  for (const paragraph of printableLines(text).split("\n")) {
    let room = 0;
    for (const word of paragraph.split(" ")) {
      const width = widthOf(word);
      if (width < room) {
        lines.push(`${lines.pop()} ${word}`);
        room -= width + 1;
      } else {
        lines.push(word);
        room = columns - width;
      }
    }
  }
  return lines;
}

/** Indented lines that fit the terminal. Without one, nothing is wrapped. */
export function prose(text: string, indent: string, { columns = Number.POSITIVE_INFINITY }: Style): string[] {
  return wrap(text, columns - indent.length).map((line) => indent + line);
}

/** The text's first `rows` rows, printable. A row ends at a space if its second half has one. */
export function fold(text: string, columns: number, rows: number): string[] {
  const folded: string[] = [];
  for (const line of text.split(/\r?\n/, rows)) {
    let rest = printable(line.slice(0, (rows + 1) * columns * UNITS_PER_COLUMN));
    do {
      const most = take(graphemes(rest.slice(0, columns * UNITS_PER_COLUMN)), columns).join("");
      const space = most === rest ? -1 : most.lastIndexOf(" ");
      const row = space > most.length / 2 ? most.slice(0, space + 1) : most;
      folded.push(row.trimEnd());
      rest = rest.slice(row.length);
    } while (rest !== "" && folded.length < rows);
  }
  return folded.slice(0, rows);
}

function graphemes(text: string): string[] {
  if (ASCII.test(text)) return [...text];
  segmenter ??= new Intl.Segmenter();
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

function graphemeWidth(grapheme: string): number {
  if (ZERO_WIDTH.test(grapheme)) return 0;
  return EMOJI.test(grapheme) ? 2 : eastAsianWidth(grapheme.codePointAt(0) ?? 0);
}

function take(all: string[], columns: number): string[] {
  let used = 0;
  for (const [index, grapheme] of all.entries()) {
    used += graphemeWidth(grapheme);
    if (used > columns) return all.slice(0, index);
  }
  return all;
}
