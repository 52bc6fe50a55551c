/** `pi-steering list`: the plugins, rules and observers that the configs add up to. */

import { addon } from "../../addon.js";
import { configsBelow, notInForceLines } from "../../config/below.js";
import { formatDiagnostic } from "../../config/diagnostics.js";
import { loadPolicy } from "../../config/session-policy.js";
import { styleOf } from "../../terminal/style.js";
import { paragraphs, printable } from "../../terminal/text.js";
import { packListing, packSummary, renderPacks } from "../shared/pack-list.js";
import { isTrustedOutsidePi } from "../shared/trust-store.js";
import { Refusal, reportingRefusals, subcommand } from "./flags.js";
import { formatListing, listingOf } from "./listing.js";
import { divertConsole, print } from "./output.js";

const USAGE = `Usage: pi-steering list [--packs] [--format=text|json]

Shows the merged config for this directory, without the built-in rules. Diagnostics go to standard error.

Options:
  --packs             Show the built-in packs instead: each rule, its state and its reason
  --format=text|json  Default: text
  --json              The same as --format=json

Exit code: 0, or 1 for a usage error or when the config has an error.`;

const OPTIONS = {
  format: { type: "string", default: "text" },
  packs: { type: "boolean" },
  json: { type: "boolean" },
} as const;

const list = subcommand({ usage: USAGE, options: OPTIONS, most: 0 }, async ({ values: { format, json, packs } }) => {
  if (format !== "text" && format !== "json") {
    throw new Refusal(`unknown --format value ${JSON.stringify(format)}: use text or json`);
  }
  const isJson = json || format === "json";
  const cwd = process.cwd();
  // Without the addon the config would load unchecked, and seem sound.
  addon();
  divertConsole();
  const { policy, merged, diagnostics, files, problem } = await loadPolicy(cwd, {
    trust: (file) => isTrustedOutsidePi(file, cwd),
  });
  for (const found of diagnostics) console.error(printable(`[pi-steering] ${formatDiagnostic(found)}`));
  if (problem !== undefined) console.error("[pi-steering] The config is broken: mend it before pi next loads it.");
  const exitCode = diagnostics.some(({ type }) => type === "error") ? 1 : 0;
  if (packs) {
    const rows = packListing(policy);
    print(isJson ? JSON.stringify({ packs: rows }, null, 2) : renderPacks(rows, styleOf(process.stdout)));
    return exitCode;
  }
  const listing = listingOf(merged, !diagnostics.some(({ kind }) => kind === "layer-project-untrusted"));
  const notInForce = await configsBelow(cwd);
  if (isJson) {
    print(JSON.stringify(notInForce.length > 0 ? { ...listing, notInForce } : listing, null, 2));
  } else {
    const none = `No steering config ${diagnostics.length > 0 ? "loaded" : "found"}. The built-in rules apply.`;
    const inForce = files.length > 0 ? formatListing(listing, files) : none;
    print(paragraphs([[inForce], packSummary(policy), notInForceLines(notInForce, cwd).map(printable)]));
  }
  return exitCode;
});

export const run = reportingRefusals("list", list);
