import assert from "node:assert/strict";
import { test } from "node:test";
import { DEFAULT_RULES } from "pi-steering-native";
import { expectAllows, expectBlocks, loadHarness } from "pi-steering-native/testing";

const [noForcePush] = DEFAULT_RULES;
const harnessOf = (rule) => loadHarness({ config: { rules: [rule] }, includeDefaults: true });

for (const { name, pattern, examples } of DEFAULT_RULES) {
  test(`the pattern of ${name} agrees with the rule on plain commands`, () => {
    const isPlain = (command) => !/[;&]|--dry-run/.test(command);
    const matched = [...examples.block, ...examples.allow].filter(
      (one) => isPlain(one) && new RegExp(pattern).test(one),
    );
    assert.deepEqual(matched, examples.block.filter(isPlain));
  });
}

test("a default rule, or a spread of one, is not narrowed by its pattern", async () => {
  const command = "git push --mirr backup";
  assert.doesNotMatch(command, new RegExp(noForcePush.pattern));
  for (const rule of [noForcePush, { ...noForcePush, noOverride: false }])
    await expectBlocks(harnessOf(rule), { command });
});

test("a pattern given to a spread default rule takes the place of its command", async () => {
  const harness = harnessOf({ ...noForcePush, pattern: /^git push.* --delete/ });
  await expectBlocks(harness, { command: "git push origin --delete topic" });
  await expectAllows(harness, { command: "git push --force" });
});

test("with a command of its own too, a spread default rule needs both to match", async () => {
  const harness = harnessOf({ ...noForcePush, command: "hg", pattern: / push/ });
  await expectBlocks(harness, { command: "hg push" });
  await expectAllows(harness, { command: "git push" });
});
