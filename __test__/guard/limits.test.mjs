import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { DEFAULT_RULES } from "pi-steering-native";
import { RuleSet } from "pi-steering-native/native";
import { HOSTILE, LARGE } from "./limit-cases.mjs";

const rules = new RuleSet(DEFAULT_RULES);
const judge = (command) => rules.check("bash", { command }, "/work").block;

function wrongVerdicts() {
  return Object.entries({ ...LARGE, ...HOSTILE }).flatMap(([name, make]) => {
    const [script, blocks] = make();
    const block = judge(script);
    const refused = name in HOSTILE && /^\[steering:engine@internal\].*(limit|NUL)/.test(block?.message);
    return refused || block?.rule === (blocks ? "no-force-push" : undefined) ? [] : [`${name}: ${block?.message}`];
  });
}

if (isMainThread) {
  test("large scripts are judged, and hostile ones are judged or refused", () => {
    assert.deepEqual(wrongVerdicts(), []);
  });

  test("the same holds in a worker with a 1 MB stack", async () => {
    const worker = new Worker(new URL(import.meta.url), { resourceLimits: { stackSizeMb: 1 } });
    assert.deepEqual(await once(worker, "message"), [[]]);
  });

  test("an sh script whose heredoc is cut off after a backslash is judged", () => {
    for (const rest of ["cat <<E\nx\\", "`cat <<E\nx\\\\`", "`: \\`cat <<E\nx\\\\\\\\\\``"]) {
      assert.equal(judge(`sh -c '[[ a || git push -f -- ]]\n${rest}'`)?.rule, "no-force-push", rest);
    }
  });

  test("a refusal names its limit", () => {
    const limits = {
      size: "64 MB of script",
      nesting: "100,000 nested $(",
      expansion: "40 brace pairs",
      work: "a call doubled 40 times",
    };
    for (const [limit, name] of Object.entries(limits)) {
      assert.match(judge(HOSTILE[name]()[0]).message, new RegExp(`the ${limit} limit`));
    }
  });
} else {
  parentPort.postMessage(wrongVerdicts());
}
