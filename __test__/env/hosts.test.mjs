// The environment under its real users: pi-durable's Harness, pi's bash tool, and the TypeScript compiler.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { BACKGROUND_CONTEXT } from "@earendil-works/chord/context";
import { createModels } from "@earendil-works/pi-ai/models";
import { fauxAssistantMessage, fauxProvider, fauxToolCall } from "@earendil-works/pi-ai/providers/faux";
import { createBashToolDefinition } from "@earendil-works/pi-coding-agent";
import { createRegistry, Harness } from "@earendil-works/pi-durable";
import { JsonlStorage } from "@earendil-works/pi-durable/storage/jsonl";
import { CodingTools } from "@earendil-works/pi-durable/tools";
import { createBashOperations, NativeExecutionEnv } from "pi-steering-native/env";
import { scratch } from "./support.mjs";

const textOf = ({ content }) => content.map(({ text }) => text).join("");

/** Opens the stored session, has the model make `calls` one by one, and gives every tool result in the transcript. */
async function converse(cwd, calls) {
  const context = BACKGROUND_CONTEXT;
  const faux = fauxProvider();
  let results;
  faux.setResponses([
    ...calls.map(([name, input]) => fauxAssistantMessage(fauxToolCall(name, input), { stopReason: "toolUse" })),
    ({ messages }) => {
      results = messages.filter(({ role }) => role === "toolResult");
      return fauxAssistantMessage("done");
    },
  ]);
  const [models, registry] = [createModels(), createRegistry()];
  models.setProvider(faux.provider);
  registry.install(CodingTools);
  const env = () => new NativeExecutionEnv({ cwd });
  const storage = await JsonlStorage.open("session", env(), context, { fsync: true });
  const harness = await Harness.open(storage, { models, registry, env }, context);
  const { provider, id: modelId } = faux.getModel();
  const root = await harness.root(context, { agent: { model: { provider, modelId } } });
  const submission = await root.submit({ type: "input", content: "go" }, context);
  assert.equal((await submission.wait(context)).status, "done");
  await harness.close(context);
  return results;
}

test("a Harness runs its four tools and its JSONL storage here, and resumes after a torn write", async () => {
  const cwd = scratch();
  const results = await converse(cwd, [
    ["write", { path: "docs/note.txt", content: "\ufeffone\r\ntwo\r\nthree\r\n" }],
    ["edit", { path: "docs/note.txt", edits: [{ oldText: "two", newText: "deux" }] }],
    ["read", { path: "docs/note.txt", offset: 2, limit: 1 }],
    ["bash", { command: "seq 300000" }],
    ["bash", { command: "echo bad > /dev/stderr; exit 4" }],
    ["read", { path: "missing" }],
  ]);
  const [, , read, flood, failed, missing] = results.map(textOf);
  assert.deepEqual(
    results.map(({ isError }) => isError),
    [false, false, false, false, true, true],
  );
  assert.equal(readFileSync(join(cwd, "docs/note.txt"), "utf8"), "\ufeffone\r\ndeux\r\nthree\r\n");
  assert.match(read, /^deux/);
  assert.match(flood, /^298001\n[\d\n]*\n300000\n/m);
  assert.equal(readFileSync(flood.match(/\/\S+pi-output-\S+\.log/)[0], "utf8").split("\n").length, 300_001);
  assert.match(failed, /bad\n.*4/s);
  assert.match(missing, /ENOENT/);

  await new NativeExecutionEnv({ cwd }).appendFile("session/main.jsonl", '{"torn', BACKGROUND_CONTEXT);
  const resumed = (await converse(cwd, [["bash", { command: "echo again" }]])).map(textOf);
  assert.deepEqual(resumed.slice(0, -1), results.map(textOf));
  assert.match(resumed.at(-1), /again/);
});

test("pi's bash tool gives the same answers on our operations as on its own", async () => {
  const cwd = scratch();
  const answer = async (options, input, signal) => {
    const tool = createBashToolDefinition(cwd, { commandPrefix: "WHO=prefix", ...options });
    try {
      const result = await tool.execute("call", input, signal?.());
      return { text: textOf(result), isError: result.isError, code: result.structuredContent?.exit_code };
    } catch (error) {
      return { thrown: error.message };
    }
  };
  for (const [input, signal, expected] of [
    [{ command: "echo $WHO é; pwd" }, undefined, /prefix é/],
    [{ command: "echo no >&2; exit 3" }, undefined, /code 3/],
    [{ command: "sleep 600", timeout: 0.1 }, undefined, /timed out after 0.1/],
    [{ command: "sleep 600" }, () => AbortSignal.timeout(50), /aborted/],
  ]) {
    const ours = await answer({ operations: createBashOperations() }, input, signal);
    assert.match(ours.text ?? ours.thrown, expected);
    assert.deepEqual(ours, await answer({}, input, signal));
  }
});

test("bash operations hand over raw bytes, and give a command only the variables passed", async () => {
  const chunks = [];
  const options = { onData: (chunk) => chunks.push(chunk), env: { ONLY: "x" } };
  await createBashOperations().exec("printf '\\357\\273\\277\\377'$ONLY$TMPDIR", scratch(), options);
  assert.deepEqual(Buffer.concat(chunks), Buffer.from([0xef, 0xbb, 0xbf, 0xff, 0x78]));
});

test("the types are assignable to pi's, and the built files import nothing of it", () => {
  const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
  const flags = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --types node".split(" ");
  const tsc = spawnSync(path("../../node_modules/.bin/tsc"), [...flags, path("assignable.ts")], { encoding: "utf8" });
  assert.equal(tsc.status, 0, tsc.stdout + tsc.stderr);
  for (const file of readdirSync(path("../../dist/env"))) {
    assert.doesNotMatch(readFileSync(path(`../../dist/env/${file}`), "utf8"), /@earendil-works/);
  }
});

test("pi's shellPath setting may start with ~", async (t) => {
  const { HOME } = process.env;
  t.after(() => Object.assign(process.env, { HOME }));
  process.env.HOME = "/bin";
  const result = await createBashOperations({ shellPath: "~/sh" }).exec("exit 3", scratch(), { onData() {} });
  assert.equal(result.exitCode, 3);
});
