// A scratch home and project, and the least of pi and of pi-durable that the guard runs in.

import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import steering from "pi-steering-native";
import { moveHome } from "../../system.mjs";

export const packageRoot = dirname(fileURLToPath(import.meta.resolve("pi-steering-native/package.json")));
export const samples = fileURLToPath(new URL("samples", import.meta.url));
export const sample = (name) => fs.readFileSync(join(samples, name), "utf8");
export const ruleOf = (text) => /\[steering:([\w-]+@[\w-]+)\]/.exec(text ?? "")?.[1];

/** The fields of `actual` that `expected` has, at any depth, so that a comparison ignores fields added later. */
export function picked(actual, expected) {
  if (Array.isArray(actual) && Array.isArray(expected)) return actual.map((item, at) => picked(item, expected[at]));
  if (Object(actual) !== actual || Object(expected) !== expected) return actual;
  return Object.fromEntries(Object.keys(expected).map((key) => [key, picked(actual[key], expected[key])]));
}

/** Paths are relative to the project. The process takes the scratch home for its own. */
export function scratch(t, files = {}) {
  const home = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), "released-")));
  const project = join(home, "project");
  t.after(() => fs.rmSync(home, { recursive: true, force: true }));
  moveHome(home);
  for (const name of ["PI_CODING_AGENT_DIR", "XDG_STATE_HOME", "XDG_CACHE_HOME"]) delete process.env[name];
  const write = (more) => {
    for (const [file, content] of Object.entries(more)) {
      fs.mkdirSync(dirname(join(project, file)), { recursive: true });
      fs.writeFileSync(join(project, file), content);
    }
  };
  fs.mkdirSync(project);
  write(files);
  const cli = (args, input = "") =>
    spawnSync(process.execPath, [join(packageRoot, "dist/cli/main.js"), ...args], {
      cwd: project,
      encoding: "utf8",
      input,
    });
  return { home, project, write, cli };
}

/** The extension under a test double of pi that has no UI. `call` gives the rule that stops a call, or "ran". */
export async function headlessPi(cwd, entries = []) {
  const handlers = {};
  steering({
    on: (name, handler) => Object.assign(handlers, { [name]: handler }),
    appendEntry: (customType, data) =>
      entries.push({ type: "custom", customType, data, timestamp: new Date().toISOString() }),
  });
  const ctx = { cwd, sessionManager: { getEntries: () => entries } };
  await handlers.session_start({ reason: "startup" }, ctx);
  await handlers.agent_start({}, ctx);
  let serial = 0;
  const call = async (input, toolName = "bash") => {
    const event = { toolName, toolCallId: `c${serial++}`, input: toolName === "bash" ? { command: input } : input };
    const blocked = await handlers.tool_call(event, ctx);
    if (blocked) return ruleOf(blocked.reason);
    await handlers.tool_result({ ...event, content: [], details: { exitCode: 0 } }, ctx);
    return "ran";
  };
  return { call, entries };
}

/** Runs one prompt in a real pi-durable harness, whose bash tool runs nothing. Gives each call's rule, or "ran". */
export async function durablePrompt(storageFolder, extension, commands) {
  const { BACKGROUND_CONTEXT: context } = await import("@earendil-works/chord/context");
  const { fauxAssistantMessage, fauxProvider, fauxToolCall } = await import("@earendil-works/pi-ai");
  const { createModels } = await import("@earendil-works/pi-ai/models");
  const { createRegistry, defineTool, Harness } = await import("@earendil-works/pi-durable");
  const { openNodeJsonlStorage } = await import("@earendil-works/pi-durable/storage/jsonl/node");
  const faux = fauxProvider({ provider: "scripted", models: [{ id: "m", contextWindow: 1_000_000 }] });
  const [models, registry] = [createModels(), createRegistry()];
  models.setProvider(faux.provider);
  const execute = async () => ({ output: [], structuredOutput: { exitCode: 0 } });
  const bash = defineTool({ name: "bash", description: "Runs nothing", parameters: { type: "object" }, execute });
  registry.install({ name: "tools", tools: [bash] });
  registry.install(extension);
  const calls = commands.map((command) => fauxToolCall("bash", { command }));
  let seen;
  faux.setResponses([
    ...calls.map((call) => fauxAssistantMessage([call], { stopReason: "toolUse" })),
    ({ messages }) => {
      seen = messages;
      return fauxAssistantMessage("done");
    },
  ]);
  const harness = await Harness.open(await openNodeJsonlStorage(storageFolder, context), { models, registry }, context);
  try {
    const root = await harness.root(context, { agent: { model: { provider: "scripted", modelId: "m" } } });
    await (await root.submit({ type: "input", content: "go" }, context)).wait(context);
  } finally {
    await harness.close(context);
  }
  return calls.map(
    ({ id }) => ruleOf(JSON.stringify(seen.find(({ toolCallId }) => toolCallId === id).content)) ?? "ran",
  );
}
