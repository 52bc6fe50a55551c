// What a rule can ask of a command beside its words: values, variables, input, output and effects.

import assert from "node:assert/strict";
import { test } from "node:test";
import { stage } from "./stage.mjs";

test("callbacks get the parsed arguments", async (t) => {
  const rule = `{ name: "r", tool: "bash", command: ["kubectl", "git", "mytool"], reason: (ctx) => JSON.stringify(ctx.parsed) }`;
  const { judge } = await stage(t, { config: `export default { disableDefaults: true, rules: [${rule}] };` });
  const parsed = async (command) => JSON.parse(/{.*}/.exec((await judge(command)).findings[0].message)[0]);

  assert.deepEqual(await parsed(`ns=web; kubectl -n $ns get pods "$name" -A`), {
    subcommand: "get",
    options: { "-n": ["web"], "--namespace": ["web"], "-A": [], "--all-namespaces": [] },
    operands: ["pods", "$name"],
  });
  assert.deepEqual((await parsed("git push --force --no-force")).options, {});
  assert.deepEqual(await parsed("mytool -ab --tag=1 --tag=2 go -- -c"), {
    subcommand: null,
    options: { "-a": [], "-b": [], "--tag": ["1", "2"] },
    operands: ["go", "-c"],
  });
});
