/** `pi-steering check`: the verdict on one command. */

import { renderVerdict } from "../../terminal/explanation.js";
import { judgeAndPrint } from "./judge.js";

export function run(args: string[]): Promise<number> {
  return judgeAndPrint(args, {
    name: "check",
    purpose: "Gives the verdict on a bash command.",
    text: ({ verdict }, style) => renderVerdict(verdict, style),
  });
}
