/** `pi-steering explain`: the verdict on one command, and everything that the command would run. */

import { renderExplanation } from "../../terminal/explanation.js";
import { walkCommand } from "../shared/dry-run.js";
import { judgeAndPrint } from "./judge.js";

export function run(args: string[]): Promise<number> {
  return judgeAndPrint(args, {
    name: "explain",
    purpose: "Shows what a bash command would run, where, through which wrappers, and which rule fires.",
    text: ({ command, cwd, verdict }, style) => renderExplanation(command, verdict, walkCommand(command, cwd), style),
    json: ({ command, cwd }) => walkCommand(command, cwd) ?? { commands: [], syntaxErrors: [] },
  });
}
