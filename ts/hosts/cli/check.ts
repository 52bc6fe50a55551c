/** `pi-steering check`: the verdict on one command. */

import { ALLOWED } from "../../runtime/verdict.js";
import { renderVerdict } from "../../terminal/explanation.js";
import { judgingSubcommand } from "./judge.js";

export const run = judgingSubcommand({
  name: "check",
  purpose: "Gives the verdict on a bash command.",
  judge: async (guard, command, session) => ({
    verdict: (await guard.judge({ toolName: "bash", input: { command } }, session, { loop: 0 })) ?? ALLOWED,
  }),
  text: ({ verdict }, style) => renderVerdict(verdict, style),
});
