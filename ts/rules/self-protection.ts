/** The rule that keeps the agent from switching the guard off by editing its config, or the user's saved answers. */

import type { Rule } from "../types/index.js";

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
    paths: [
      ...directories.flatMap((directory) => [`${directory}/steering.ts`, `${directory}/steering`]),
      ...answerFiles.map(literal),
    ],
    action: "ask",
    noOverride: true,
    reason: "This changes the steering rules that guard the agent, which needs the user's approval.",
    examples: {
      block: files.map((path) => ({ write: { path, content: "" } })),
      allow: ["cat .pi/steering.ts"],
    },
  };
}
