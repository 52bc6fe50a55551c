import assert from "node:assert/strict";
import { test } from "node:test";
import { piFor } from "./support/pi.mjs";
import { configOf, outcomeOf } from "./support/workspace.mjs";

const VALUE = "q7Zk2Lm9Xw4Rt8Vb";
const files = { ".env": `API_KEY=${VALUE}\r\nLOG_LEVEL=information\r\n`, "src/a.js": `fetch("/v1", "${VALUE}");\n` };

test("secrets in pi", async (t) => {
  const pi = await piFor(t, { files }).start();

  await t.test("with no config, /steering says that every pack is on", async () => {
    const overview = await pi.slash("/steering");
    assert.match(overview, /Packs that are on: .*secrets/s);
    assert.doesNotMatch(overview, /Packs that are off/);
  });

  await t.test("the read tool is stopped on .env", async () => {
    const [result] = await pi.prompt({ tool: "read", input: { path: ".env" } });
    assert.match(result.text, /^\[steering:[\w-]+@secrets\]/);
  });

  await t.test("the model gets a key's name, and its value is nowhere in the result", async () => {
    const calls = ["grep -r KEY .", "set -a; . ./.env; printenv", { tool: "read", input: { path: "src/a.js" } }];
    const results = await pi.prompt(...calls, "grep -r KEY .; exit 3");
    assert.deepEqual(results.map(outcomeOf), ["ran", "ran", "ran", "failed"]);
    for (const result of results) {
      assert.match(result.text, /\[secret:API_KEY\].*\[steering:masking@secrets\]/s);
      assert.doesNotMatch(JSON.stringify(result), new RegExp(VALUE));
    }
    assert.match(results[1].text, /^API_KEY=\[secret:API_KEY\]/m);
    assert.match(results[1].text, /^LOG_LEVEL=information/m);
    assert.deepEqual([results[0].structuredContent.exit_code, results[3].structuredContent.exit_code], [0, 3]);
  });

  await t.test("a value that is new is masked at once, and a result without one is left alone", async () => {
    pi.workspace.write({ "api/.env.local": "DB_PASSWORD='n3w v4lue here'" });
    const [found, plain] = await pi.prompt("grep -rh PASSWORD api", "echo plain");
    assert.match(found.text, /^DB_PASSWORD='\[secret:DB_PASSWORD\]'/);
    assert.equal(plain.text.trim(), "plain");
  });

  await t.test("masking can be turned off, but not for what the guard stores and says", async () => {
    const rule = `{ name: "no-login", tool: "bash", command: "npm", noOverride: false, reason: (ctx) => ctx.input.command }`;
    pi.workspace.write({ ".pi/steering.ts": configOf(rule, "packs: { secrets: { mask: false } }") });
    await pi.reload();
    const login = `npm login ${VALUE}`;
    const [shown, blocked] = await pi.prompt("grep -r KEY .", login, `${login} # steering-override: no-login - agreed`);
    assert.ok(shown.text.includes(VALUE));
    const stored = [
      (await pi.entries("steering-decision")).at(-1).subject,
      (await pi.entries("steering-override"))[0].command,
    ];
    for (const text of [blocked.text, ...stored]) {
      assert.match(text, /npm login \[secret:API_KEY\]/);
      assert.ok(!text.includes(VALUE));
    }
  });
});
