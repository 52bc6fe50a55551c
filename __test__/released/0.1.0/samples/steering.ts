import git from "@cad0p/pi-steering/plugins/git";
import { DEFAULT_RULES, defineConfig, definePredicate, type Plugin, resolveWord } from "pi-steering-native";

const cluster = {
  name: "cluster",
  predicates: { onCluster: definePredicate<string>((name, ctx) => ctx.walkerState?.cluster === name) },
  trackers: {
    cluster: {
      initial: "dev",
      unknown: "unknown",
      modifiers: { kubectx: { scope: "sequential", apply: ([name]) => name && resolveWord(name, new Map()) } },
    },
  },
  cliDescriptors: {
    vaultctl: { options: ["-c|--config="], subcommands: { seal: { operands: "write" }, show: { operands: "read" } } },
  },
} satisfies Plugin;

export default defineConfig({
  plugins: [git, cluster],
  disabledRules: ["no-main-commit", "no-main-commit-github"],
  exemptions: [{ rule: "no-hard-reset", when: { cwd: /\/scratch$/ } }],
  onOpaque: "ask",
  observers: [
    {
      name: "tests",
      writes: ["tested"],
      watch: { toolName: "bash", inputMatches: { command: /^make check$/ }, exitCode: "success" },
      onResult: (_event, ctx) => ctx.appendEntry("tested", { suite: "all" }),
    },
  ],
  rules: [
    { ...DEFAULT_RULES[0], noOverride: false },
    {
      name: "test-first",
      tool: "bash",
      field: "command",
      pattern: /^ship\b/,
      when: { happened: { event: "tested", in: "session" } },
      reason: "Run make check first.",
      examples: { block: ["ship"], allow: ["make check && ship"] },
    },
    { name: "confirm-deploy", tool: "bash", command: "deploy", action: "ask", reason: "This is public." },
    { name: "slow", tool: "bash", command: { program: "make", operand: /^world$/ }, action: "warn", reason: "Slow." },
    { name: "not-live", tool: "bash", command: "wipe", when: { onCluster: "live" }, reason: (ctx) => `In ${ctx.cwd}.` },
    { name: "keep-keys", tool: "file", access: "write", paths: ["*.key", "!test.key"], reason: "Leave the keys." },
    { name: "no-todo", tool: "write", field: "content", pattern: "TODO", reason: "Finish it." },
    { name: "no-posts", tool: "mcp__chat__post", field: "to.channel", pattern: /^#all$/, reason: "Draft it." },
  ],
});
