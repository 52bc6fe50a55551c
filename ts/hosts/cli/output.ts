/** Keeps standard output for the result, which a `console.log` in a user's rule would otherwise corrupt. */

import { Console } from "node:console";
import { printableJson } from "../../terminal/text.js";

export function print(text: string): void {
  process.stdout.write(`${printableJson(text)}\n`);
}

export function divertConsole(): void {
  globalThis.console = new Console(process.stderr);
}
