/** Reads a subcommand's arguments. */

import { type ParseArgsConfig, parseArgs } from "node:util";
import { printableLines } from "../../terminal/text.js";

type Options = NonNullable<ParseArgsConfig["options"]>;

type Flags<Known extends Options> = ReturnType<typeof parseArgs<{ options: Known; allowPositionals: true }>>;

/** A fault that ends the subcommand. Under `reportingRefusals` it has its own exit code, and otherwise 2. */
export class Refusal extends Error {
  readonly exitCode: number;

  constructor(message: string, exitCode = 1) {
    super(message);
    this.exitCode = exitCode;
  }
}

export async function reportingRefusals(subcommand: string, run: () => Promise<number>): Promise<number> {
  try {
    return await run();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    console.error(printableLines(`pi-steering ${subcommand}: ${error.message}`));
    return error.exitCode;
  }
}

/** Names the first mistake. `excess` is what to say of more than `most` positional arguments. */
export function readFlags<const Known extends Options>(
  args: string[],
  options: Known,
  most = Number.POSITIVE_INFINITY,
  excess = "too many positional arguments",
): Flags<Known> {
  const known: Options = options;
  const { tokens } = parseArgs({ args, options: known, strict: false, tokens: true });
  let positionals = 0;
  for (const token of tokens) {
    if (token.kind === "positional" && ++positionals > most) throw new Refusal(`${excess}. See --help.`);
    if (token.kind !== "option") continue;
    const type = Object.hasOwn(known, token.name) ? known[token.name]?.type : undefined;
    const hasValue = token.value !== undefined && (token.inlineValue || !/^-./.test(token.value));
    if (type === undefined) throw new Refusal(`unknown flag ${JSON.stringify(token.rawName)}. See --help.`);
    if (type === "string" && !hasValue) throw new Refusal(`${token.rawName} requires an argument`);
    if (type === "boolean" && hasValue) throw new Refusal(`${token.rawName} takes no argument`);
  }
  return parseArgs({ args, options, allowPositionals: true });
}
