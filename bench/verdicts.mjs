// Time for a whole verdict, beside a plain TypeScript guard.

import { readFileSync } from "node:fs";
import { loadHarness, mockExtensionContext } from "pi-steering-native/testing";
import { DEFAULT_PATTERNS, plainGuard } from "./plain-guard.mjs";
import { selfProtection } from "./self-protection.mjs";
import { bash, micro, race, ratio, table } from "./support.mjs";

const PROGRAMS =
  "git npm docker kubectl terraform aws gh cargo pip python curl psql helm make sed grep find cat yarn ssh";
const ACTIONS = ["publish", "destroy", "prune", "deploy", "purge"];

/** 100 patterns, most anchored on a program and some not. Every fourth uses look-ahead. */
const MORE_PATTERNS = PROGRAMS.split(" ")
  .flatMap((program) => ACTIONS.map((action) => [program, action]))
  .map(([program, action], at) => {
    const forms = [
      `^${program}\\s+${action}\\b(?!.*--dry-run)`,
      `^${program}\\s+(?:-\\S+\\s+)*${action}\\b`,
      `^${program}\\b.*\\s--${action}(?:=|\\s|$)`,
      `\\b${program}-${action}\\b`,
    ];
    return new RegExp(forms[at % 4]);
  });

function readCommands(file) {
  const lines = readFileSync(file, "utf8")
    .replace(/^\uFEFF/, "")
    .split("\n");
  return lines.flatMap((line, at) => {
    if (line.trim() === "") return [];
    const { command } = JSON.parse(line);
    if (typeof command !== "string") throw new Error(`${file}, line ${at + 1}: expected {"command": "…"}`);
    return [command];
  });
}

const commands = readCommands(process.argv[2] ?? new URL("commands.jsonl", import.meta.url));
const events = Array.from({ length: Math.ceil(2400 / commands.length) }, () => commands.map(bash)).flat();
const context = mockExtensionContext("/work/project", []);
const over = (evaluate) => async () => {
  for (const event of events) await evaluate(event, context, 0);
};
const rows = [["rules", "plain guard", "ours", "faster"]];
for (const [label, more] of [
  ["the 4 defaults", []],
  ["and 100 more", MORE_PATTERNS],
]) {
  const rules = more.map((pattern, at) => ({ name: `r${at}`, tool: "bash", field: "command", pattern, reason: "No." }));
  const { evaluate } = loadHarness({ config: { rules }, includeDefaults: true });
  const [plain, ours] = await race([over(plainGuard([...DEFAULT_PATTERNS, ...more])), over(evaluate)], 41);
  rows.push([label, micro(plain / events.length), micro(ours / events.length), ratio(plain, ours)]);
}
const withPacks = loadHarness({ config: { packs: "all" }, includeDefaults: true }).evaluate;
const [plain, packed] = await race([over(plainGuard(DEFAULT_PATTERNS)), over(withPacks)], 41);
rows.push([
  "the 4, and ours with every pack",
  micro(plain / events.length),
  micro(packed / events.length),
  ratio(plain, packed),
]);
table(`A verdict, over ${commands.length} commands`, rows);

const forOtherTools = [
  { name: "confirm", tool: "mcp__db__query", field: "sql", pattern: /drop/i, action: "ask", reason: "Sure?" },
  { name: "hint", tool: "write", field: "path", pattern: /\.lock$/, action: "warn", reason: "Generated." },
];
const FEATURES = {
  none: [],
  "ask and warn rules for other tools": forOtherTools,
  "self-protection, as in pi": await selfProtection(context.cwd),
  "a file rule on reads and writes": [{ name: "env", tool: "file", access: "any", paths: [".env*"], reason: "No." }],
};
const times = await race(
  Object.values(FEATURES).map((rules) => over(loadHarness({ config: { rules }, includeDefaults: true }).evaluate)),
  21,
);
table("The same with the defaults and other kinds of rule", [
  ["added", "verdict", "relative"],
  ...Object.keys(FEATURES).map((label, at) => [label, micro(times[at] / events.length), ratio(times[at], times[0])]),
]);
