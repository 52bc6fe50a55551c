/** Guards uncommitted work and the repository's own checks. */

import type { Plugin } from "pi-steering-native";

export default {
  name: "git-safety",
  rules: [
    {
      name: "no-skipped-hooks",
      tool: "bash",
      command: [
        { program: "git", subcommand: "commit", flag: ["-n", "--no-verify"] },
        { program: "git", subcommand: "push", flag: "--no-verify" },
      ],
      reason: "Mend what the hook reports, and do not skip it.",
      examples: { block: ["git commit -nm wip", "git push --no-verify"], allow: ["git commit -m -n", "git push -n"] },
    },
    {
      name: "confirm-discard",
      tool: "bash",
      command: [
        { program: "git", subcommand: "clean", flag: ["-f", "--force"], except: [{ flag: ["-n", "--dry-run"] }] },
        { program: "git", subcommand: ["stash drop", "stash clear"] },
      ],
      action: "ask",
      reason: "This discards work that is in no commit.",
      examples: { block: ["git clean -xfd", "git stash clear"], allow: ["git clean -nfd", "git stash list"] },
    },
    {
      name: "stage-by-name",
      tool: "bash",
      command: [
        { program: "git", subcommand: "add", flag: ["-A", "--all"] },
        { program: "git", subcommand: "add", operand: /^\.$/ },
      ],
      action: "warn",
      reason: "That staged everything. Check `git status` for files that are not part of this change.",
      examples: { block: ["git add -A", "git add ."], allow: ["git add src/cart.ts"] },
    },
  ],
} as const satisfies Plugin;
