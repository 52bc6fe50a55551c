/** Reads git's arguments for the plugin's trackers. */

import { resolveWord } from "../../runtime/words.js";
import type { EnvState, Word } from "../../types/index.js";

/** `undefined` stands for an argument that is only decided when the command runs. */
export type Argument = string | undefined;

const NO_VARIABLES: EnvState = new Map();

const GLOBAL_OPTION_WITH_VALUE = /^(?:-[Cc]|--(?:git-dir|work-tree|namespace|config-env|attr-source))$/;

export function resolved(word: Word, state: Readonly<Record<string, unknown>> | undefined): Argument {
  return resolveWord(word, state?.env instanceof Map ? state.env : NO_VARIABLES);
}

/** The subcommand and its own arguments. */
export function afterGlobalOptions(args: readonly Word[]): readonly Word[] {
  let index = 0;
  for (let word = args[0]; word?.value.startsWith("-"); word = args[index]) {
    index += GLOBAL_OPTION_WITH_VALUE.test(word.value) ? 2 : 1;
  }
  return args.slice(index);
}
