/** `/steering undo`: the user picks a call, and sees what will change before it does. */

import { lineWidth } from "../../terminal/style.js";
import { type Checkpoint, changesSomething, renderChoices, renderList, renderUndo } from "../../terminal/undo.js";
import { checkpointId, listCheckpoints, undo } from "../shared/undo.js";
import { dialogRows } from "./dialog.js";
import type { Context } from "./pi.js";
import { styleIn, userInterface } from "./ui.js";

const PROGRAM = "/steering undo";
const CONFIRM = "Undo this call";
const OLDER = "Older calls…";
const CANCELLED = "Nothing was undone.";
/** pi puts an arrow before the chosen row. */
const ARROW = 3;
const REPORT = { isPlan: false, program: PROGRAM, maxRows: 16 };

/** In pages, since pi does not scroll a list that is taller than the screen. */
async function chooseCheckpoint(checkpoints: Checkpoint[], ctx: Context): Promise<number | undefined> {
  const pageLength = Math.max(dialogRows(ctx, 1), 2);
  for (let first = 0; ; first += pageLength) {
    const page = checkpoints.slice(first, first + pageLength);
    const rows = renderChoices(page, lineWidth(styleIn(ctx)) - ARROW);
    const choices = first + pageLength < checkpoints.length ? [...rows, OLDER] : rows;
    const choice = await ctx.ui?.select("Which call do you want to undo?", choices);
    if (choice !== OLDER) return page[rows.indexOf(choice ?? "")]?.id;
  }
}

/** Gives the text to show at the end. */
export async function runUndo(given: string, ctx: Context): Promise<string> {
  const ui = userInterface(ctx);
  const style = styleIn(ctx);
  let id = checkpointId(given);
  if (id === undefined) {
    if (given !== "") return `Usage: ${PROGRAM} [id]`;
    const checkpoints = await listCheckpoints(ctx.cwd);
    if (!ui || checkpoints.length === 0) return renderList(checkpoints, style);
    id = await chooseCheckpoint(checkpoints, ctx);
    if (id === undefined) return CANCELLED;
  }
  const missing = `This project has no checkpoint ${id}.`;
  if (ui) {
    const plan = await undo(ctx.cwd, { id, dryRun: true });
    if (!plan) return missing;
    if (!changesSomething(plan)) return renderUndo(plan, REPORT, style);
    const preview = renderUndo(plan, { isPlan: true, program: PROGRAM, maxRows: dialogRows(ctx, 2) + 1 }, style);
    if ((await ui.select(preview, [CONFIRM, "Cancel"])) !== CONFIRM) return CANCELLED;
  }
  const done = await undo(ctx.cwd, { id, dryRun: false });
  return done ? renderUndo(done, REPORT, style) : missing;
}
