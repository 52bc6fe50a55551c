/** Reads a subcommand's arguments. */

import { type ParseArgsConfig, parseArgs } from "node:util";
import { printableLines } from "../../terminal/text.js";
import { print } from "./output.js";

type Options = NonNullable<ParseArgsConfig["options"]>;

type Flags<Known extends Options> = ReturnType<typeof parseArgs<{ options: Known; allowPositionals: true }>>;

/** A subcommand. It takes the arguments after its name, and gives the exit code. */
export type Run = (args: string[]) => Promise<number>;

interface Syntax<Known extends Options> {
  usage: string;
  options: Known;
  /** How many positional arguments it takes. Default: any number. */
  most?: number;
  /** What to say of more. */
  excess?: string;
}

/** A fault that ends the subcommand. Under `reportingRefusals` it has its own exit code, and otherwise 2. */
export class Refusal extends Error {
  readonly exitCode: number;

  constructor(message: string, exitCode = 1) {
    super(message);
    this.exitCode = exitCode;
  }
}

export function reportingRefusals(name: string, run: Run): Run {
  return async (args) => {
    try {
      return await run(args);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      console.error(printableLines(`pi-steering ${name}: ${error.message}`));
      return error.exitCode;
    }
  };
}

/** Reads the arguments for `run`, and answers `--help` in its place. */
export function subcommand<const Known extends Options>(
  syntax: Syntax<Known>,
  run: (flags: Flags<Known>) => Promise<number>,
): Run {
  return async (args) => {
    const options: Options = { ...syntax.options, help: { type: "boolean", short: "h" } };
    checkArguments(args, { ...syntax, options });
    const flags = parseArgs({ args, options, allowPositionals: true });
    if (!flags.values.help) return run(flags as Flags<Known>);
    print(syntax.usage);
    return 0;
  };
}

/** Names the first mistake. */
function checkArguments(args: string[], syntax: Syntax<Options>): void {
  const { options, most = Number.POSITIVE_INFINITY, excess = "too many positional arguments" } = syntax;
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  let positionals = 0;
  for (const token of tokens) {
    if (token.kind === "positional" && ++positionals > most) throw new Refusal(`${excess}. See --help.`);
    if (token.kind !== "option") continue;
    const type = Object.hasOwn(options, token.name) ? options[token.name]?.type : undefined;
    const hasValue = token.value !== undefined && (token.inlineValue || !/^-./.test(token.value));
    if (type === undefined) throw new Refusal(`unknown flag ${JSON.stringify(token.rawName)}. See --help.`);
    if (type === "string" && !hasValue) throw new Refusal(`${token.rawName} requires an argument`);
    if (type === "boolean" && hasValue) throw new Refusal(`${token.rawName} takes no argument`);
  }
}
