/** The rule that keeps the agent from switching the guard off by editing its config, or the user's saved answers. */

import type { CommandForm, Rule } from "../types/index.js";

/** A path is text, whatever glob characters it has. */
function literal(given: string): string {
  const path = process.platform === "win32" ? given.replaceAll("\\", "/") : given;
  return path.replace(/[*?[\]{}\\]/g, "\\$&");
}

/** Each of `configDirs` may hold a `steering.ts` or a `steering/`. */
export function selfProtectionRule(configDirs: readonly string[], answerFiles: readonly string[]): Rule {
  const directories = configDirs.map(literal);
  const files = configDirs.slice(0, 1).map((directory) => `${directory}/steering.ts`);
  return {
    name: "protect-steering-config",
    tool: "file",
    access: "write",
    // A formatter keeps a config's meaning, and `prettier --write .` is everyday work.
    does: ["create", "append", "edit", "attributes", "overwrite", "delete", "move", "discard"],
    paths: [
      ...directories.flatMap((directory) => [`${directory}/steering.ts`, `${directory}/steering`]),
      ...answerFiles.map(literal),
    ],
    action: "ask",
    noOverride: true,
    reason: "This changes the steering rules that guard the agent. It needs the user's approval.",
    examples: {
      block: files.map((path) => ({ write: { path, content: "" } })),
      allow: ["cat .pi/steering.ts"],
    },
  };
}

/** Our program, also as `npx` names it. */
const OUR_PROGRAMS = ["pi-steering", "pi-steering-native"];
const OUR_SCRIPT = /(^|[\\/])dist[\\/]cli[\\/]main\.js$/;
/** `hook` is among them because an event that the agent made up would count as history. */
const USERS_OWN = ["trust", "allow", "hook"];

const COMMAND_FORMS: CommandForm[] = [
  { program: OUR_PROGRAMS, subcommand: USERS_OWN },
  { program: OUR_PROGRAMS, subcommand: "init", flag: "--remove" },
  { program: ["node", "bun"], operand: OUR_SCRIPT, and: { operand: `^(${USERS_OWN.join("|")}|--remove)$` } },
  { program: "pi", subcommand: ["remove", "uninstall"], operand: /pi-steering-native/ },
];

/** The commands that do what `selfProtectionRule` keeps the agent from doing to the files. */
export const COMMAND_PROTECTION_RULE: Rule = {
  name: "protect-steering-commands",
  tool: "bash",
  field: "command",
  command: COMMAND_FORMS.map((form) => ({ ...form, except: [{ flag: ["--help", "-h", "--dry-run"] }] })),
  action: "ask",
  noOverride: true,
  reason: "This command answers for the user, or takes the guard out. Leave it to the user to run.",
  examples: { block: ["pi-steering trust"], allow: ["pi-steering check 'git status'"] },
};
