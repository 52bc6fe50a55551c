// A pi extension on the N-API layer alone. Try it with: pi -e examples/native-extension/index.ts

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { RuleSet, walk } from "pi-steering-native/native";

const rules = new RuleSet([
  {
    name: "no-publish",
    tool: "bash",
    command: ["npm", "cargo"],
    when: { subcommand: "publish" },
    reason: "Releases are made by CI.",
  },
]);

export default function (pi: ExtensionAPI): void {
  pi.on("tool_call", (event, ctx) => {
    const { block } = rules.check(event.toolName, event.input, ctx.cwd);
    return block && { block: true, reason: block.message };
  });

  pi.registerCommand("programs", {
    description: "List the programs that a command would run",
    handler: async (command, ctx) => {
      const programs = walk(command, { cwd: ctx.cwd }).commands.map(({ program }) => program);
      ctx.ui.notify([...new Set(programs)].join(" "));
    },
  });
}
