/** Keeps standard output for the result, which a `console.log` in a user's rule would otherwise corrupt. */

import { Console } from "node:console";

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function divertConsole(): void {
  globalThis.console = new Console(process.stderr);
}
