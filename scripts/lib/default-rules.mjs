// The default rules as users import them. They are TypeScript, so that importing the package loads no addon.

import { readFileSync } from "node:fs";
import { addon } from "../../dist/addon.js";

const DATA = new URL("../../crates/policy/built-in/defaults.toml", import.meta.url);

/** `"$name"` stands for an entry of the data's `[patterns]`. Each of those is a list. */
const isName = (value) => typeof value === "string" && /^\$\w+$/.test(value);

function literal(value) {
  if (isName(value)) return value.slice(1);
  if (typeof value !== "object") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map((item) => (isName(item) ? "..." : "") + literal(item)).join(", ")}]`;
  if ("source" in value) return String(new RegExp(value.source, value.flags));
  const fields = Object.entries(value).map(([key, field]) => `${key}: ${literal(field)}`);
  return `{ ${fields.join(", ")} }`;
}

function forms(command) {
  if (!Array.isArray(command)) return `${literal(command)} as CommandForm`;
  return ["[", ...command.map((form) => `      ${literal(form)},`), "    ] as readonly CommandForm[]"].join("\n");
}

/** Without `risk`, which users' rules do not have, and without `action`, which is their default. */
function rule({ name, tool, command, risk: _risk, action: _action, ...rest }) {
  const fields = Object.entries({ name, tool, field: "command", ...rest });
  const lines = fields.map(([key, value]) => `    ${key}: ${literal(value)},`);
  return ["  {", ...lines, `    command: ${forms(command)},`, "  },"].join("\n");
}

export function defaultRulesModule(notice) {
  const { patterns, rules } = JSON.parse(addon().tomlToJson(readFileSync(DATA, "utf8")));
  const parts = [
    `/** ${notice} */`,
    'import type { CommandForm, Rule } from "../types/index.js";',
    ...Object.entries(patterns).map(([name, value]) => `const ${name} = ${literal(value)} as const;`),
    ["export const DEFAULT_RULES = [", ...rules.map(rule), "] as const satisfies readonly Rule[];"].join("\n"),
  ];
  return `${parts.join("\n\n")}\n`;
}
