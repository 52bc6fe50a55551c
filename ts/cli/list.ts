/** `pi-steering list`: the plugins, rules and observers that the configs add up to. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { formatDiagnostic } from "../config/diagnostics.js";
import { agentDir } from "../config/places.js";
import { loadPolicy } from "../config/session-policy.js";
import type { Context } from "../extension/pi.js";
import { isTrusted } from "../extension/trust.js";
import { printable } from "../terminal/text.js";
import { Refusal, readFlags, reportingRefusals } from "./flags.js";
import { readJsonFile } from "./json-file.js";
import { formatListing, listingOf } from "./listing.js";

const USAGE = `Usage: pi-steering list [--format=text|json]

Shows the merged config for this directory, without the built-in rules. Diagnostics go to standard error.

Options:
  --format=text|json  Default: text
  --json              The same as --format=json

Exit code: 0, or 1 for a usage error or when the config has an error.`;

const OPTIONS = {
  format: { type: "string", default: "text" },
  json: { type: "boolean" },
  help: { type: "boolean", short: "h" },
} as const;

function defaultProjectTrust(): string | undefined {
  const file = join(agentDir(), "settings.json");
  return existsSync(file) ? Object(readJsonFile(file).value).defaultProjectTrust : undefined;
}

/** The list should match a session, so a config that the user has refused to trust is not run here either. */
function wouldBeTrusted(configFile: string): Promise<boolean> {
  const ctx = { cwd: process.cwd(), hasUI: false } as Context;
  return isTrusted(configFile, { ctx, fallback: defaultProjectTrust(), onQuestion: () => {} });
}

export function run(args: string[]): Promise<number> {
  return reportingRefusals("list", async () => {
    const { help, format, json } = readFlags(args, OPTIONS, 0).values;
    if (help) {
      console.log(USAGE);
      return 0;
    }
    if (format !== "text" && format !== "json") {
      throw new Refusal(`unknown --format value ${JSON.stringify(format)}: use text or json`);
    }
    const { merged, diagnostics, files } = await loadPolicy(process.cwd(), { trust: wouldBeTrusted });
    for (const found of diagnostics) console.error(printable(`[pi-steering] ${formatDiagnostic(found)}`));
    const listing = listingOf(merged, !diagnostics.some(({ kind }) => kind === "layer-project-untrusted"));
    if (json || format === "json") console.log(JSON.stringify(listing, null, 2));
    else if (files.length > 0) console.log(formatListing(listing, files));
    else console.log(`No steering config ${diagnostics.length > 0 ? "loaded" : "found"}. The built-in rules apply.`);
    return diagnostics.some(({ type }) => type === "error") ? 1 : 0;
  });
}
