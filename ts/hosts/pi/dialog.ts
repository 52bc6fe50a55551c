/**
 * Fits a dialog's text to the screen. pi cuts a tall dialog at the bottom, which would hide the choices.
 * Load this on first use, to keep the width tables out of pi's start.
 */

import { fold, head } from "../../terminal/columns.js";
import { lineWidth } from "../../terminal/style.js";
import type { Context } from "./pi.js";
import { styleIn } from "./ui.js";

export interface Passage {
  text: string;
  /** Starts its first row. The others are indented as far. */
  lead?: string;
  /** It is cut first, down to its opening rows. At most one passage is. */
  isMinor?: boolean;
  /** No empty row comes before it. */
  isJoined?: boolean;
}

/** The rows that pi takes for the dialog's frame, its heading and the footer. */
const FRAME_ROWS = 12;
const ROWS_WITHOUT_TERMINAL = 60;
const MINOR_ROWS = 2;
const CUT = " […]";

/** The rows that are left for text beside the heading and this many choices. */
export function dialogRows(ctx: Context, choices: number): number {
  return (styleIn(ctx).columns ? process.stdout.rows : ROWS_WITHOUT_TERMINAL) - FRAME_ROWS - choices;
}

/** The passages share the rows evenly, and a short one leaves its share to the others. */
export function fitDialog(passages: Passage[], ctx: Context, choices = 3): string {
  const style = styleIn(ctx);
  let spare = Math.max(dialogRows(ctx, choices), passages.length);
  const blocks = passages.map(({ text, lead = "", isMinor = false, isJoined = false }) => {
    const room = lineWidth(style) - lead.length;
    return { lead, room, isMinor, isJoined, rows: fold(text.trim(), room, spare + 1) };
  });
  const inTurn = blocks.toSorted((a, b) => Number(a.isMinor) - Number(b.isMinor) || a.rows.length - b.rows.length);
  const minorRows = Math.min(blocks.find(({ isMinor }) => isMinor)?.rows.length ?? 0, MINOR_ROWS);
  for (const [done, block] of inTurn.entries()) {
    const { rows, room } = block;
    const left = blocks.length - done;
    const beforeMinor = minorRows > 0 && left > 1 ? Math.floor((spare - minorRows) / (left - 1)) : 0;
    const share = Math.max(Math.floor(spare / left), beforeMinor);
    if (rows.length > share) {
      const lastRow = head(rows[share - 1] ?? "", room - CUT.length).replace(/…$/, "");
      rows.splice(share - 1, rows.length, lastRow + CUT);
    }
    spare -= rows.length;
  }
  const hasRoom = spare >= blocks.filter(({ isJoined }) => !isJoined).length - 1;
  const texts = blocks.map(({ lead, rows, isJoined }, index) => {
    const gap = hasRoom && index > 0 && !isJoined ? "\n" : "";
    return gap + lead + rows.join(`\n${" ".repeat(lead.length)}`);
  });
  return texts.join("\n");
}
