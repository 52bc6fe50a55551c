/** Gives a command's arguments the shape that plugins written for `@cad0p/pi-steering` read. */

import type { EnvState, PredicateWord, WordPart } from "../types/index.js";

const VARIABLE = /\\.|\$(\w+)|\$\{(\w+)\}/gs;
const QUOTED_OR_BARE = /'[^']*'?|"(?:\\.|[^"\\])*"?|(?:\\.|[^'"\\])+/gs;

/** The text of a script with its plain variables filled in, so that a plugin can read the paths in `<(…)`. */
function withVariables(script: string, env: EnvState): string {
  const fill = (whole: string, bare?: string, braced?: string): string => env.get(bare ?? braced ?? "") ?? whole;
  return script.replace(QUOTED_OR_BARE, (piece) => (piece.startsWith("'") ? piece : piece.replace(VARIABLE, fill)));
}

/** `--file=<(…)` is one argument to bash, but is handed over as the option and then the substitution. */
function splitSubstitution(word: PredicateWord, prefix: string, part: WordPart, env: EnvState): PredicateWord[] {
  const pos = word.pos + prefix.length;
  const option = { text: prefix, value: prefix, rawText: prefix, pos: word.pos, end: pos };
  const text = withVariables(part.text, env);
  return [
    ...(prefix ? [option] : []),
    { text, value: part.text, rawText: part.text, pos, end: word.end, parts: [part] },
  ];
}

export function callbackWords(word: PredicateWord, env: EnvState): PredicateWord[] {
  const last = word.parts?.at(-1);
  const before = word.parts?.slice(0, -1) ?? [];
  if (!last || before.some(({ type }) => type !== "Literal")) return [word];
  const prefix = before.map(({ text }) => text).join("");
  if (last.type === "ProcessSubstitution") return splitSubstitution(word, prefix, last, env);
  const lostQuotes = last.type === "DoubleQuoted" && word.text === word.value && word.value.startsWith(prefix);
  return [lostQuotes ? { ...word, text: `${prefix}"${word.value.slice(prefix.length)}"` } : word];
}
