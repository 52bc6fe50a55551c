/**
 * Fits a dialog's text to the screen. pi cuts a tall dialog at the bottom, which hides the choices while Enter still
 * takes the first. Load this on first use, to keep the width tables out of pi's start.
 */

import { fold, head } from "../../terminal/columns.js";
import { lineWidth } from "../../terminal/style.js";
import type { Context } from "./pi.js";
import { styleIn } from "./ui.js";

interface Passage {
  text: string;
  /** Starts its first row. The others are indented as far. */
  lead?: string;
}

/** The rows that pi takes for the dialog's frame, its heading and the footer. */
const FRAME_ROWS = 12;
const ROWS_WITHOUT_TERMINAL = 60;
const CUT = " […]";

/** The rows that are left for text beside the heading and this many choices. */
export function dialogRows(ctx: Context, choices: number): number {
  return (styleIn(ctx).columns ? process.stdout.rows : ROWS_WITHOUT_TERMINAL) - FRAME_ROWS - choices;
}

/** The passages share the rows evenly, and a short one leaves its share to the others. */
export function fitDialog(passages: Passage[], ctx: Context, choices = 3): string {
  const style = styleIn(ctx);
  let spare = Math.max(dialogRows(ctx, choices), passages.length);
  const blocks = passages.map(({ text, lead = "" }) => {
    const room = lineWidth(style) - lead.length;
    return { lead, room, rows: fold(text.trim(), room, spare + 1) };
  });
  for (const [done, block] of blocks.toSorted((a, b) => a.rows.length - b.rows.length).entries()) {
    const { rows, room } = block;
    const share = Math.floor(spare / (blocks.length - done));
    if (rows.length > share)
      rows.splice(share - 1, rows.length, head(rows[share - 1] ?? "", room - CUT.length).replace(/…$/, "") + CUT);
    spare -= rows.length;
  }
  return blocks
    .map(({ lead, rows }) => lead + rows.join(`\n${" ".repeat(lead.length)}`))
    .join(spare >= blocks.length - 1 ? "\n\n" : "\n");
}
