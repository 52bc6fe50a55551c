/** The text of opencode's plugin. opencode drops a plugin that fails to load, so this one imports nothing of ours. */

import { ourProgram } from "../our-command.js";
import type { Scope } from "./entries.js";

function commandFor(scope: Scope): string[] {
  return scope === "user" ? [...ourProgram(), "hook", "opencode"] : ["pi-steering", "hook", "opencode", "--project"];
}

/** The command that an installed plugin runs. */
export function pluginCommand(text: string): string[] | undefined {
  const list = /^const \[program, \.\.\.args\] = (\[.*\]);\r?$/m.exec(text)?.[1];
  return list === undefined ? undefined : JSON.parse(list);
}

export function opencodePlugin(scope: Scope, command = commandFor(scope)): string {
  const path = scope === "user" ? "process.env.PATH" : "[projectBin, process.env.PATH].join(delimiter)";
  // On Windows, npm installs a program as a .cmd file, which only a shell starts.
  const shell = scope === "user" ? "" : ', shell: process.platform === "win32"';
  const projectBin = `const projectBin = fileURLToPath(new URL("../../node_modules/.bin", import.meta.url));\n`;
  const imports = `import { delimiter } from "node:path";\nimport { fileURLToPath } from "node:url";\n`;
  return `// Written by \`pi-steering init --agent opencode\`, which replaces this file when it is run again.

import { execFile, spawnSync } from "node:child_process";
${scope === "user" ? "" : imports}
const [program, ...args] = ${JSON.stringify(command)};
${scope === "user" ? "" : projectBin}
export const PiSteering = async ({ directory, client }) => {
  const options = () => ({ env: { ...process.env, PATH: ${path} }, timeout: 60_000, maxBuffer: Infinity${shell} });
  const send = async (event, input, output) => {
    const reply = await new Promise((resolve, reject) => {
      const child = execFile(program, args, options(), (error, stdout) =>
        error ? reject(new Error(\`The steering guard could not run: \${error.message}\`)) : resolve(stdout),
      );
      child.stdin.on("error", () => {}).end(JSON.stringify({ event, directory, input, output }));
    }).then((text) => JSON.parse(text || "{}"));
    if (reply.toUser) client?.tui?.showToast({ body: { message: reply.toUser, variant: "warning" } }).catch(() => {});
    return reply;
  };
  return {
    "chat.message": async ({ sessionID }, output) => {
      const parts = output?.parts?.filter((part) => !part.synthetic).map(({ text }) => ({ text }));
      await send("chat.message", { sessionID }, { parts }).catch(() => {});
    },
    event: async ({ event }) => {
      if (event.type !== "session.idle") return;
      if (!process.argv.includes("run")) return void (await send(event.type, event.properties).catch(() => {}));
      // A headless run exits without waiting for this handler.
      const input = JSON.stringify({ event: event.type, directory, input: event.properties });
      const { status, stdout } = spawnSync(program, args, { ...options(), input, encoding: "utf8" });
      const { toUser } = JSON.parse((status === 0 && stdout) || "{}");
      if (toUser) process.stderr.write(\`\${toUser}\\n\`);
    },
    "tool.execute.before": async (input, output) => {
      const { deny } = await send("tool.execute.before", input, output);
      if (deny) throw new Error(deny);
    },
    "tool.execute.after": async (input, output) => {
      const { shown, toModel } = await send("tool.execute.after", input, output).catch((error) => ({ toModel: error.message }));
      if (typeof output?.output === "string") output.output = [shown ?? output.output, toModel].filter((text) => text !== undefined).join("\\n\\n");
      else if (Array.isArray(output?.content)) output.content = [...(shown ?? output.content), ...(toModel ? [{ type: "text", text: toModel }] : [])];
    },
  };
};
`;
}
