/** `pi-steering check`: the verdict on one command. */

import { renderVerdict } from "../../terminal/explanation.js";
import { judgeCommand } from "../shared/dry-run.js";
import { judgeAndPrint } from "./judge.js";

export function run(args: string[]): Promise<number> {
  return judgeAndPrint(args, {
    name: "check",
    purpose: "Gives the verdict on a bash command.",
    judge: async (command, run) => ({ verdict: await judgeCommand(command, run) }),
    text: ({ verdict }, style) => renderVerdict(verdict, style),
  });
}
