/** Describing a command by its program and arguments. */

import type { Pattern } from "./context.js";

/** One name, or a list of which any will do. */
type Names = string | readonly string[];

type Patterns = Pattern | readonly Pattern[];

type Audience = "model" | "network";

/** The tests on a command's arguments that are also `when` keys. */
export interface ArgumentLeaves {
  /** `"push"`, or a path of subcommands such as `"stash drop"`, in which `*` is any word. */
  subcommand?: Names;
  /** `"-f"` or `"--force"`. Bundles, abbreviations, `--no-x` and `--` are understood. */
  flag?: Names;
  /** Matches an argument that is not an option, an option's value or a subcommand. */
  operand?: Patterns;
  /** An option's value, under any spelling of that option: `{ "--context": /^prod/ }`. */
  option?: Readonly<Record<`-${string}`, Patterns>>;
  /** A variable as the command gets it, from the call or from the host's own environment. */
  env?: Readonly<Record<string, Patterns>>;
  /** The text that a pipe, a heredoc or a file feeds to the command. */
  stdin?: Patterns;
  /** Where the command's output ends up, after the pipes and substitutions that it goes through. */
  reaches?: Audience | readonly Audience[];
}

/** Every test that is given must hold. */
export interface ArgumentTests extends ArgumentLeaves {
  /** A program that the command runs under, such as `"timeout"`. */
  wrapper?: Names;
  /** An operand, made an absolute path from the command's directory. Globs and links stay as they are. */
  path?: Patterns;
  /** The same for an option's value: `{ "-f": /^\/srv\/prod\// }`. */
  optionPath?: Readonly<Record<`-${string}`, Patterns>>;
  /** It runs with `&` and its output goes to a file, so the call can end before it does. */
  background?: boolean;
  /** The call has the tool's own `timeout`. */
  timeout?: boolean;
  /** As `env`, but only for a variable that the call sets. */
  ownEnv?: Readonly<Record<string, Patterns>>;
  /** A command whose output goes into this one's input or arguments, as `pgrep` in `kill $(pgrep node)`. */
  from?: string | CommandForm | readonly (string | CommandForm)[];
}

export interface CommandForm extends ArgumentTests {
  program: Names;
  /** Further tests that must hold too, such as a second flag. */
  and?: ArgumentTests;
  /** The form does not match when any of these holds. */
  except?: readonly ArgumentTests[];
}

/** Kinds of resource, such as `"table"` or `"volume"`. `docs/programs.md` lists them. */
export type Destroys =
  | Names
  | {
      resource: Names;
      /** Not in a database or an environment whose name, URL or path matches. */
      exceptIn?: Patterns;
      /** Not in a database file in the temporary folder. */
      exceptTemporary?: boolean;
    };
