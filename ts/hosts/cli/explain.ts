/** `pi-steering explain`: the verdict on one command, and everything that the command would run and do. */

import { renderExplanation } from "../../terminal/explanation.js";
import { judgingSubcommand } from "./judge.js";

export const run = judgingSubcommand({
  name: "explain",
  purpose: "Shows what a bash command would run, what it would do to files, and which rule fires.",
  judge: (guard, command, session) => guard.explain(command, session, { loop: 0 }),
  text: renderExplanation,
  json: ({ walk = { commands: [], syntaxErrors: [] }, effects = { effects: [], complete: false } }) => ({
    ...walk,
    ...effects,
  }),
});
