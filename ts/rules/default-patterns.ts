/** The default rules as configs import them. Those written for `@cad0p/pi-steering` read a `pattern`, or swap it. */

import { SHIPPED_COMMAND } from "../config/matchers.js";
import { DEFAULT_RULES as ENFORCED } from "./defaults.js";

type DefaultRule = (typeof ENFORCED)[number];

/** Every repeat takes one whole word, and a word is an option or a value by its first character, so none backtracks. */
const GIT = String.raw`^git(?: -\S*(?: [^\s-]\S*)?)*`;
const LATER = String.raw`(?: \S+)* `;
const END = "(?= |$)";
const RUNNER = "(?:(?:npx|pnpm|yarn|bun) )?";

const ENDLESS = [
  "(?:npm|pnpm|yarn|bun|deno)(?: run| task)? (?:dev|start|watch|serve)",
  `${RUNNER}(?:nodemon|webpack-dev-server|vite(?! build| optimize))`,
  `${RUNNER}(?:astro (?:dev|preview)|next (?:dev|start)|nuxt dev|ng serve|tsx watch|webpack (?:serve|watch))`,
  `(?:tsc|vite|webpack|rollup)${LATER}(?:-w|--watch)`,
  `(?:jest|vitest|mocha|esbuild|node|tsx|npx|npm|pnpm|yarn|bun)${LATER}--watch(?:All)?`,
];

/** The usual spellings of what each rule's `command` matches. */
const PATTERNS: Record<DefaultRule["name"], string> = {
  "no-force-push": String.raw`${GIT} push${LATER}(?:--force|--mirror|-[uqv]*f[uqv]*|\+\S+)${END}`,
  "no-hard-reset": String.raw`${GIT} reset(?: (?!-- )\S+)* --hard${END}`,
  "no-rm-rf-slash": String.raw`^rm(?=.* (?:--recursive|-[a-zA-Z]*[rR]))(?=.* (?:--force|-[a-zA-Z]*f))${LATER}/\*?${END}`,
  "no-long-running-commands": `^(?:${ENDLESS.join("|")})${END}`,
};

type WithPattern<Rules> = { readonly [Index in keyof Rules]: Rules[Index] & { readonly pattern: string } };

function withPattern(rule: DefaultRule): DefaultRule {
  // Not enumerable, so that the rule and its spreads go on being judged by `command` alone.
  return Object.defineProperty({ ...rule, [SHIPPED_COMMAND]: rule.command }, "pattern", { value: PATTERNS[rule.name] });
}

export const DEFAULT_RULES = ENFORCED.map(withPattern) as readonly DefaultRule[] as WithPattern<typeof ENFORCED>;
