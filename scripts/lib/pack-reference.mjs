// The files that are generated from the built-in rules' data.

import { builtInCatalog, builtInRule } from "../../dist/config/built-in.js";
import { defaultRulesModule } from "./default-rules.mjs";

const REMEDY = "After a build, run `node scripts/document-packs.mjs`.";
const NOTICE = `Generated from crates/policy/packs. ${REMEDY}`;
const EXAMPLES_SHOWN = 4;
const MAX_EXAMPLE_LENGTH = 70;

function code(text) {
  const fence = text.includes("`") ? "`` " : "`";
  return `${fence}${text.replaceAll("|", "\\|")}${[...fence].reverse().join("")}`;
}

/** An example that needs a scene would mislead without it, so those that need none come first. */
function shown(examples = []) {
  const plain = examples.filter((example) => typeof example === "string");
  const staged = examples.flatMap(({ command, home, ...files }) => {
    const [state, paths] =
      Object.entries(files).find(([key]) => ["modified", "untracked", "committed"].includes(key)) ?? [];
    return command && state ? [[command, ` (${Object.keys(paths).map(code).join(", ")} ${state})`]] : [];
  });
  return [...plain.map((command) => [command, ""]), ...staged]
    .filter(([command]) => command.length <= MAX_EXAMPLE_LENGTH && !command.includes("\n"))
    .slice(0, EXAMPLES_SHOWN)
    .map(([command, scene]) => code(command) + scene);
}

function ruleSection({ name }) {
  const { reason, command = [], examples } = builtInRule(name);
  const programs = [...new Set(command.flatMap((form) => form.program ?? form))].sort();
  const { block, allow } = examples;
  const [stopped, allowed] = [shown(block), shown(allow)];
  const rows = Array.from(
    { length: Math.max(stopped.length, allowed.length) },
    (_, at) => `| ${stopped[at] ?? ""} | ${allowed[at] ?? ""} |`,
  );
  return [
    `### ${name}`,
    `> ${reason.trim().replaceAll("\n", "\n> ")}`,
    ...(rows.length > 0 ? [["| Fires on | Stays quiet for |", "|---|---|", ...rows].join("\n")] : []),
    ...(programs.length > 0 ? [`Programs: ${programs.map(code).join(", ")}.`] : []),
  ];
}

function page(packs) {
  const rows = packs.map(({ name, summary }) => `| [\`${name}\`](#${name}) | ${summary} |`);
  const paragraphs = [
    `<!-- ${NOTICE} -->`,
    "# The packs' rules",
    "Each rule is shown with the reason that the agent is given, and a few of the examples that it is tested on.\n" +
      "[Protection](protection.md#packs) says how to turn a pack off, and how to change a rule. All are on by default.",
    ["| Pack | Covers |", "|---|---|", ...rows].join("\n"),
    ...packs.flatMap(({ name, rules }) => [`## ${name}`, ...rules.flatMap(ruleSection)]),
  ];
  return `${paragraphs.join("\n\n")}\n`;
}

function union(name, items) {
  return `export type ${name} =${items.map((item) => `\n  | "${item.name}"`).join("") || " never"};\n`;
}

export function generatedFiles() {
  const { packs, rules } = builtInCatalog();
  const inPacks = packs.flatMap((pack) => pack.rules);
  const others = rules.filter(({ source }) => source === "user");
  const types = [
    `/** ${NOTICE} */\n`,
    union("PackName", packs),
    union("PackRuleName", inPacks),
    union("BuiltInRuleName", others),
  ];
  return {
    "docs/packs.md": page(packs),
    "ts/types/pack-names.ts": types.join("\n"),
    "ts/rules/defaults.ts": defaultRulesModule(`Generated from crates/policy/built-in. ${REMEDY}`),
  };
}
