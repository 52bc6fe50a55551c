/** Teaching the guard a program: its options, what it runs, and what it does to files. See `docs/programs.md`. */

import type { CLIFlag, PositionPolicy } from "./flags.js";

/** A string or a list of strings, split at white space. */
type Words = string | readonly string[];

/** Each word picks arguments: `operands`, `operands[1..]`, an option such as `-o`, `stdin`, or `=text` for fixed text. */
type Selectors = Words;

/**
 * A string holds if one of its words does, and a list if all of its strings do. A word is an option (`-x`, `-d=recurse`,
 * `-u*2`), `operands=0`, `operands>1`, `fed`, `<selector>~<regex>`, the same with `~~` (which an unknown text does
 * not match), or one of those after `!`. `@name` is one of the descriptor's `conditions`.
 */
type Condition = boolean | string | readonly string[];

type Role =
  | "chdir"
  | "inert"
  | "script"
  | "split"
  | "direct"
  | "joined"
  | "module"
  | "shell"
  | "login"
  | "detach"
  | "wait"
  | "unset"
  | "clearEnvironment"
  | "environment"
  | "replace"
  | "count"
  | "lines"
  | "delimiter"
  | "argumentFile"
  | "variable"
  | "innerDirectory"
  | "entrypoint"
  | "mount";

type Trait =
  | "links"
  | "entersFolder"
  | "makesFolders"
  | "makesNoFolder"
  | "refusesEmpty"
  | "filtersLines"
  | "savesInput"
  | "printsTar"
  | "copiesContent"
  | "chainsCommands";

/** How a program starts another command. */
interface Launch {
  kind?: "nothing" | "command" | "shell" | "posixShell" | "xargs" | "find" | "fd";
  /** Operands before the command, such as a duration. */
  skip?: number;
  /** No operand starts a command, unless an option says so. */
  skipAll?: boolean;
  /** `NAME=value` may come before the command. */
  assignments?: boolean;
  /** The operands are joined and given to `sh`. */
  joined?: boolean;
  /** The command is an npm package, which may carry `@version`. */
  package?: boolean;
  /** The first operand is a command only if it names a program that comes in a package. */
  onlyPackages?: boolean;
  /** The first operand is a command only if it names an `entryScript`. */
  onlyEntryScripts?: boolean;
  /** With no command it starts a shell. */
  shell?: boolean;
  /** Its exit status does not say how the command went. */
  ownStatus?: boolean;
  /** The command runs in directories that cannot be known. */
  elsewhere?: boolean;
  realm?: "local" | "remote" | "container";
}

/** Which script a program runs. */
interface Script {
  reader:
    | "python"
    | "javascript"
    | "ruby"
    | "perl"
    | "awk"
    | "cmd"
    | "powershell"
    | "package"
    | "packagePatterns"
    | "concurrently"
    | "make"
    | "just"
    | "task"
    | "composer"
    | "deno"
    | "mise"
    | "poe"
    | "pdm"
    | "pipenv"
    | "parallel"
    | "command"
    | "keys"
    | "migrations"
    | "gitAlias";
  when?: Condition;
  unless?: Condition;
  text?: Selectors;
  /** The value of the text is printed. */
  prints?: boolean;
  file?: Selectors;
  module?: Selectors;
  /** The folder that it runs in. */
  within?: Selectors;
  names?: Selectors;
  /** Default: every word after the one that names the script. */
  arguments?: Selectors;
  filters?: Selectors;
  allPackages?: Condition;
  rootPackage?: Condition;
  /** No `pre` and `post` scripts, or no dependencies. */
  alone?: Condition;
  dryRun?: Condition;
  /** The program may succeed although a script failed or did not run. */
  ownStatus?: Condition;
  /** The first script to end stops the others. */
  races?: Condition;
  /** Another process runs it, such as tmux's server. Only the built-in rules look at it. */
  handedOver?: boolean;
}

/** Which paths a call names. */
interface Paths {
  on?: Selectors;
  when?: Condition;
  unless?: Condition;
  /** A fixed path, for when `on` selects nothing. */
  default?: string;
  defaultWhen?: Condition;
  /** Only the text after this marker is the path. */
  after?: string;
  /** The same, for a marker at the start. */
  prefix?: string;
  /** The path ends at this marker. */
  before?: string;
  addSuffix?: string;
  stripSuffix?: Words;
  baseName?: boolean;
  /** The folder that the paths are relative to. */
  within?: Selectors;
  /** `host:path` is on another machine. */
  remote?: boolean;
  /** The program expands quoted globs itself. */
  globs?: boolean;
  recursive?: Condition;
  skipHidden?: Condition;
  skipIgnored?: Condition;
  /** On Windows, it takes a junction for the folder that it leads to. */
  entersJunctions?: Condition;
  /** Globs that filter a tree. */
  include?: Selectors;
  exclude?: Selectors;
  extensions?: Selectors;
  types?: Selectors;
  exceptTypes?: Selectors;
  ignoreFiles?: Selectors;
  depth?: Selectors;
  /** `on` is a file whose content names the real targets. */
  listed?: "lines" | "patch" | "tar" | "zip";
  /** How many leading folders are dropped from those. */
  strip?: Selectors;
  /** What git selects. */
  git?: unknown;
}

interface Effect extends Paths {
  does:
    | "read"
    | "print"
    | "send"
    | "create"
    | "append"
    | "edit"
    | "reformat"
    | "attributes"
    | "overwrite"
    | "delete"
    | "move"
    | "discard"
    | "stage"
    | "destroy";
  /** It then only reads what it would print. */
  quiet?: Condition;
  /** It may do this, or may not. */
  maybe?: boolean;
  /** It prints only the lines that match a pattern. */
  search?: boolean;
  /** For `destroy`: the kind of thing, such as `"database"`. */
  resource?: string;
  /** For a copy: the sources, which land at or in `on`. */
  from?: Selectors;
  /** They land at it, never in it. */
  onto?: Condition;
  slashIsContents?: boolean;
  /** What the source lacks is deleted. */
  mirrors?: Condition;
}

/** A search pattern among the arguments. It is an extended regular expression unless a condition says otherwise. */
interface Search {
  pattern?: Selectors;
  in?: "line" | "name" | "content";
  basic?: Condition;
  fixed?: Condition;
  glob?: Condition;
  ignoresCase?: Condition;
  wholeLine?: Condition;
  wholeWord?: Condition;
  inverted?: Condition;
  /** The outcome is then unknown. */
  undecided?: Condition;
}

interface Listing extends Paths {
  /** A folder gives the names in it, as with `ls`. */
  names?: Condition;
  /** Letters for the kinds of entry that are printed, as `find -type` has them. */
  kinds?: Selectors;
  matching?: Search;
}

/** The statements that a client runs. */
interface Input {
  language: "postgres" | "mysql" | "sqlite" | "sqlserver" | "sql" | "mongo" | "redis" | "kubernetes" | "graphql";
  text?: Selectors;
  file?: Selectors;
  stdin?: Condition;
  /** The database that it connects to. */
  within?: Selectors;
  withinFile?: boolean;
  /** A text that starts with this names a file, as with curl's `@`. */
  filePrefix?: string;
  unless?: Condition;
}

/** How a program reads its arguments, and what it does with them. */
export interface CliDescriptor {
  /** A built-in program whose description this one starts from. */
  like?: string;
  /** Conditions by name, for use as `@name` here and in the subcommands. */
  conditions?: Record<string, string | readonly string[]>;
  /** Options that are on without being given. */
  always?: Words;
  /**
   * Each option's spellings, joined by `|`. A final `=` means that it takes a value, `==` two, and `=?` only an attached
   * one: `"-f|--force"`, `"-o|--push-option="`.
   */
  options?: readonly string[];
  /** Options by name, for `when.flag` and `ctx.command`. For a program with no built-in spec, it is `exhaustive`. */
  flags?: Readonly<Record<string, CLIFlag>>;
  /** It changes nothing, since an option is read wherever it stands. */
  positionPolicy?: PositionPolicy;
  /** The options that have a part in running a command. */
  roles?: { [_ in Role]?: Words };
  /** The options that an option turns on too. */
  implies?: Record<string, Words>;
  /** Every option that takes a value is listed. */
  exhaustive?: boolean;
  /** Long options may be shortened. */
  abbreviations?: boolean;
  /** `-name` is one option, not a bundle of letters. */
  singleDash?: boolean;
  /** Its options are not valid after a subcommand. */
  scopedOptions?: boolean;
  /** A unique prefix names a subcommand. */
  shortSubcommands?: boolean;
  /** Options end at the first operand. */
  optionsFirst?: boolean;
  /** A first argument with no dash is a bundle of letters, as in `tar cf`. */
  leadingBundle?: boolean;
  /** A first argument such as `+nightly` is passed over. */
  leadingPlus?: boolean;
  /** It comes in an npm package, so `pnpm <name>` starts it. */
  packageProgram?: boolean;
  /** An interpreter starts it, as in `php artisan`. */
  entryScript?: boolean;
  /** The first operand is the value of the option `is`, unless one of the others is given. */
  firstOperand?: { is: string; unless: Words };
  runs?: Launch;
  /** When it runs no command after all. */
  runsUnless?: Condition;
  /** The scripts that it may run. The first that applies and is found counts. */
  scripts?: readonly Script[];
  /** All that it does to files. Without this key, that is unknown. */
  effects?: readonly Effect[];
  /** When it does more than `effects` lists. */
  incomplete?: Condition;
  /** The paths that it prints. */
  lists?: readonly Listing[];
  /** The arguments and the input that it passes on. */
  relays?: readonly { to: "output" | "network"; on: Selectors; when?: Condition }[];
  input?: Input;
  /** Short for an effect: the operands are files that the program reads or writes. */
  operands?: "read" | "write";
  /** Facts about it that its effects do not show. */
  traits?: readonly Trait[];
  /** What to add so that it passes over one file. `of` is a noun such as `search`, and `add` may hold `{name}` or `{path}`. */
  leaveOut?: { of: string; add: string };
  /** A key joins the spellings of one subcommand with `|`, and several subcommands with spaces. */
  subcommands?: Record<string, CliDescriptor>;
}
