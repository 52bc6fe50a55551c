/** `pi-steering import-json`: turns a JSON config into a TypeScript one. */

import { writeFileSafely } from "../../config/files.js";
import { FromJSONError, fromJSON } from "../../config/json.js";
import { policyOf } from "../../config/resolve.js";
import { messageOf } from "../../config/values.js";
import { printable, printableJson } from "../../terminal/text.js";
import type { SteeringConfig } from "../../types/index.js";
import { Refusal, reportingRefusals, subcommand } from "./flags.js";
import { readJsonFile } from "./json-file.js";
import { print } from "./output.js";

const USAGE = `Usage: pi-steering import-json <file> [-o <file>] [--force]

Converts a JSON config to a TypeScript module, and prints it.

Options:
  -o, --output <file>  Write the module here, such as .pi/steering.ts
  -f, --force          Replace the output file if it exists

Exit code: 0 on success, 1 for a usage, file or JSON error, 2 when the config cannot be converted.`;

const OPTIONS = {
  output: { type: "string", short: "o" },
  force: { type: "boolean", short: "f" },
} as const;

function moduleOf(config: SteeringConfig): string {
  const literal = printableJson(JSON.stringify(config, null, 2));
  return `import { defineConfig } from "pi-steering-native";\n\nexport default defineConfig(${literal});\n`;
}

function convert(file: string): SteeringConfig {
  const json = readJsonFile(file);
  try {
    return fromJSON(json.value);
  } catch (error) {
    if (!(error instanceof FromJSONError)) throw error;
    throw new Refusal(`${json.locate(error.path)}: conversion failed at ${error.message}`, 2);
  }
}

/** What converts faithfully, but will not work as its author meant. */
function doubtsAbout(config: SteeringConfig): string[] {
  const backspaces = (config.rules ?? [])
    .filter(({ pattern, requires, unless, when }) => [pattern, requires, unless, when?.cwd].join().includes("\b"))
    .map(({ name }) => `rule "${name}" has a backspace in a pattern: in JSON, a word boundary is written \\\\b`);
  return [...policyOf(config, { includeDefaults: false }).diagnostics.map(({ message }) => message), ...backspaces];
}

function save(file: string, text: string, force: boolean): void {
  try {
    writeFileSafely(file, text, { exclusive: !force });
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === "EEXIST" && syscall === "open")
      throw new Refusal(`${file} already exists. Pass --force to replace it.`);
    throw new Refusal(`cannot write ${file}: ${messageOf(error)}`);
  }
}

const importJson = subcommand({ usage: USAGE, options: OPTIONS, most: 1 }, async ({ values, positionals: [file] }) => {
  if (file === undefined) throw new Refusal(`requires an input file\n\n${USAGE}`);
  const config = convert(file);
  for (const doubt of doubtsAbout(config)) console.error(printable(`pi-steering import-json: ${file}: ${doubt}`));
  if (values.output === undefined) {
    process.stdout.write(moduleOf(config));
  } else {
    save(values.output, moduleOf(config), values.force === true);
    print(`Wrote ${printable(values.output)}`);
  }
  return 0;
});

export const run = reportingRefusals("import-json", importJson);
