/** The config that `init` writes. */

export const FIRST_CONFIG = `// Rules for the coding agent. After an edit, type /reload in pi.
import { defineConfig } from "pi-steering-native";

export default defineConfig({
  // Every built-in pack is on. To see their rules, type /steering packs, or run
  // \`pi-steering list --packs\`. To change some:
  // packs: { database: "block", publishing: false },

  // Your own rules. \`pi-steering test\` runs their examples.
  rules: [
    // {
    //   name: "no-amend",
    //   tool: "bash",
    //   command: { program: "git", subcommand: "commit", flag: "--amend" },
    //   reason: "Make a new commit instead.",
    //   examples: { block: ["git commit --amend"], allow: ["git commit -m Fix"] },
    // },
  ],
});
`;
