// Stored approvals and passes name their call by a digest, so a change to what goes into it would void them all.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { headlessPi, scratch } from "../released/0.1.0/support.mjs";

const stored = (name) => readFileSync(new URL(`../fixtures/stored/${name}`, import.meta.url), "utf8");
const CONFIG = `export default { rules: [{ name: "confirm-deploy", tool: "bash", command: "deploy", action: "ask", reason: "No." }] };`;

test("an approval of version 1 holds, also saved with a byte-order mark and CRLF", async (t) => {
  const { write } = scratch(t, { "../.pi/agent/steering.ts": CONFIG });
  const { call } = await headlessPi("/");
  const command = "STAGE=1 deploy staging <<< yes";
  assert.equal(await call(command), "confirm-deploy@user");
  for (const text of [stored("approvals-1.json"), `\ufeff${stored("approvals-1.json").replaceAll("\n", "\r\n")}`]) {
    write({ "../.local/state/pi-steering-native/approvals.json": text });
    assert.deepEqual([await call(command), await call("deploy live")], ["ran", "confirm-deploy@user"]);
  }
});

test("a pass of version 1 holds, once", async (t) => {
  scratch(t);
  const { call } = await headlessPi("/", [JSON.parse(stored("pass-1.json"))]);
  assert.deepEqual([await call("git push -f"), await call("git push -f")], ["ran", "no-force-push@user"]);
});
