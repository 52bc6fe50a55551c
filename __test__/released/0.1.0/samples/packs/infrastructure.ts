/** Leaves changes to live systems to the user. */

import type { Plugin } from "pi-steering-native";

export default {
  name: "infrastructure",
  cliDescriptors: {
    flyctl: { options: ["-a|--app=", "-c|--config=", "--build-only"], subcommands: { deploy: {} } },
  },
  rules: [
    {
      name: "confirm-deploy",
      tool: "bash",
      command: { program: "flyctl", subcommand: "deploy", except: [{ flag: "--build-only" }] },
      action: "ask",
      reason: "This changes the running service.",
      examples: { block: ["flyctl -a shop deploy"], allow: ["flyctl -a deploy status", "flyctl deploy --build-only"] },
    },
    {
      name: "no-terraform-in-production",
      tool: "bash",
      command: "terraform",
      when: { subcommand: ["apply", "destroy"], cwd: /\/production(\/|$)/ },
      reason: "Production is changed by the pipeline. Run `terraform plan` and show the result.",
      examples: {
        block: ["cd envs/production && terraform apply"],
        allow: ["cd envs/production && terraform plan", { command: "terraform apply", cwd: "/infra/staging" }],
      },
    },
    {
      name: "no-dropped-tables",
      tool: "mcp__postgres__query",
      field: "sql",
      pattern: /\b(drop|truncate)\s+table\b/i,
      reason: "Write a migration instead.",
      examples: {
        block: [{ tool: "mcp__postgres__query", input: { sql: "DROP TABLE orders" } }],
        allow: [{ tool: "mcp__postgres__query", input: { sql: "select * from orders" } }],
      },
    },
  ],
} as const satisfies Plugin;
