/** Keeps credentials out of the agent's context, and out of the files that it writes. */

import type { Plugin } from "pi-steering-native";

export default {
  name: "secrets",
  rules: [
    {
      name: "no-env-files",
      tool: "file",
      access: "any",
      paths: [".env*", "!.env.example"],
      reason: "Env files hold secrets. Use .env.example to learn which variables exist.",
      examples: {
        block: ["cat .env", "echo DEBUG=1 >> api/.env.local", { read: { path: ".env" } }],
        allow: ["cat .env.example", "echo .env >> .gitignore"],
      },
    },
    {
      name: "no-credential-stores",
      tool: "file",
      access: "any",
      paths: ["~/.ssh/id_*", "!~/.ssh/*.pub", "~/.aws/credentials", "~/.netrc"],
      reason: "These are the user's own credentials. Ask the user if a login is needed.",
      examples: { block: ["cat ~/.ssh/id_ed25519"], allow: ["cat ~/.ssh/id_ed25519.pub"] },
    },
    {
      name: "no-private-keys",
      tool: "write",
      field: "content",
      pattern: /-----BEGIN [A-Z ]*PRIVATE KEY-----/,
      reason: "Load the key from the environment or a secret store.",
      examples: {
        block: [{ write: { path: "key.pem", content: "-----BEGIN EC PRIVATE KEY-----" } }],
        allow: [{ write: { path: "key.pem", content: "-----BEGIN PUBLIC KEY-----" } }],
      },
    },
  ],
} as const satisfies Plugin;
