import assert from "node:assert/strict";
import { test } from "node:test";
import { piFor } from "./support/pi.mjs";

const VALUE = "q7Zk2Lm9Xw4Rt8Vb";
const files = { ".env": `API_KEY=${VALUE}\n`, ".env.example": "API_KEY=\n" };
const read = (path) => ({ tool: "read", input: { path } });

test("the secrets pack in real pi", async (t) => {
  const config = { ".pi/steering.ts": 'export default { packs: ["secrets"] };' };
  const pi = await piFor(t, { files: { ...files, ...config } }).start();

  await t.test("the read tool is stopped on a secret file", async () => {
    assert.deepEqual(await pi.outcomes(read(".env"), read(".env.example")), ["no-secret-file-exposure", "ran"]);
  });

  await t.test("a search and the environment show the name, and not the value", async () => {
    for (const { text, isError } of await pi.prompt("grep -r KEY .", "set -a; . ./.env; printenv")) {
      assert.equal(isError, false);
      assert.match(text, /API_KEY=\S/);
      assert.ok(!text.includes(VALUE), text);
    }
  });
});

test("with no config every pack is on, and a list of packs is the way back", async (t) => {
  const pi = await piFor(t, { files }).start();
  const calls = [read(".env"), "cat .env", "npm publish"];
  const stops = ["no-secret-file-exposure", "no-secret-file-exposure", "no-package-publish"];
  assert.deepEqual(await pi.outcomes(...calls), stops);
  assert.match(await pi.slash("/steering init"), /Wrote .*\.pi\/steering\.ts/s);
  await pi.reload();
  assert.deepEqual(await pi.outcomes(...calls), stops);

  pi.workspace.write({ ".pi/steering.ts": 'export default { packs: ["work"] };' });
  await pi.reload();
  assert.deepEqual(await pi.outcomes(...calls), ["ran", "ran", "ran"]);
  assert.match(await pi.slash("/steering"), /Packs that are off: .*secrets/s);
});
