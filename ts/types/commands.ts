/** Describing a command by its program and arguments. */

import type { Pattern } from "./context.js";

/** One name, or a list of which any will do. */
type Names = string | readonly string[];

/** The tests on a command's arguments that are also `when` keys. */
export interface ArgumentLeaves {
  /** `"push"`, or a path of subcommands such as `"stash drop"`, in which `*` is any word. */
  subcommand?: Names;
  /** `"-f"` or `"--force"`. Bundles, abbreviations, `--no-x` and `--` are understood. */
  flag?: Names;
  /** Matches an argument that is not an option, an option's value or a subcommand. */
  operand?: Pattern | readonly Pattern[];
}

/** Every test that is given must hold. */
export interface ArgumentTests extends ArgumentLeaves {
  /** A program that the command runs under, such as `"timeout"`. */
  wrapper?: Names;
  /** An operand, made an absolute path from the command's directory. Globs and links stay as they are. */
  path?: Pattern | readonly Pattern[];
  /** It runs with `&` and its output goes to a file, so the call can end before it does. */
  background?: boolean;
  /** The call has the tool's own `timeout`. */
  timeout?: boolean;
}

export interface CommandForm extends ArgumentTests {
  program: Names;
  /** Further tests that must hold too, such as a second flag. */
  and?: ArgumentTests;
  /** The form does not match when any of these holds. */
  except?: readonly ArgumentTests[];
}
