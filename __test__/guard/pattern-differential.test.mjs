// Holds the engine's pattern matching against the JavaScript engine's own.

import assert from "node:assert/strict";
import { test } from "node:test";
import { RuleSet } from "pi-steering-native/native";
import { random, rounds } from "./support.mjs";

const ATOMS = [
  ..."aabbkKsS1_- /.^$é😀{}],",
  ...String.raw`\d \D \w \W \s \S \b \B \n \t \. \- \/ \x61 \u00e9 \u{1F600} \ud83d \0 \1 \k<n> \cJ \p{L} \12 \e`.split(
    " ",
  ),
  ...String.raw`[ab] [^ab] [a-z] [^\w] [^\W] [\s\S] [^] [] [\d-a] [a-] [\b] [é-ü] [^é] [😀] [^\s] [A-Z_] []a]`.split(
    " ",
  ),
];
const GROUPS = ["(", "(?:", "(?<n>", "(?=", "(?!", "(?<=", "(?<!", "(?i:"];
const QUANTIFIERS = ["", "", "", "", "*", "+", "?", "*?", "+?", "{2}", "{1,}", "{0,2}", "{,2}"];
const FLAGS = ["", "", "", "i", "m", "s", "u", "iu", "g", "y", "ims", "su", "v"];
const LETTERS = [..."aaabbAkKsS1_- /.\n\r\t{},éÉ😀\u00a0\u2028\u212a\u017f\ufeff\0\b"];

test("a pattern matches exactly what it matches in JavaScript", () => {
  const { pick, below } = random(2);
  const many = (most, make) => Array.from({ length: below(most + 1) }, make).join("");
  const term = (depth) =>
    (depth > 0 && below(4) === 0 ? `${pick(GROUPS)}${source(depth - 1)})` : pick(ATOMS)) + pick(QUANTIFIERS);
  const source = (depth) => term(depth) + many(2, () => term(depth)) + (below(5) === 0 ? `|${term(depth)}` : "");
  const outcomes = { true: 0, false: 0 };
  for (let round = 0; round < rounds(4000); round++) {
    let pattern;
    try {
      pattern = new RegExp(source(2), pick(FLAGS));
    } catch {
      continue;
    }
    const rules = new RuleSet([{ name: "r", tool: "probe", field: "text", pattern, reason: "matched" }]);
    for (let sample = 0; sample < 12; sample++) {
      const text = many(6, () => pick(LETTERS));
      pattern.lastIndex = 0;
      const expected = pattern.test(text);
      assert.equal(
        rules.check("probe", { text }).block?.rule === "r",
        expected,
        `${pattern} on ${JSON.stringify(text)}`,
      );
      outcomes[expected]++;
    }
  }
  assert.ok(Math.min(outcomes.true, outcomes.false) > rounds(4000), JSON.stringify(outcomes));
});

test("many patterns at once fire the same rules as each by itself", () => {
  const patterns = [/^tool a\b/, /^tool (?!a)\w+$/, /B/i, /(\w) \1$/, /é$/, /^tool .$/, /^tool .{1000}x/];
  const rules = new RuleSet(
    patterns.map((pattern, at) => ({ name: `r${at}`, tool: "bash", pattern, action: "warn", reason: "matched" })),
  );
  for (const command of ["tool a", "tool ab", "tool b b", "tool é", "tool ü", "tool 😀", "other"]) {
    const expected = patterns.flatMap((pattern, at) => (pattern.test(command) ? [`r${at}`] : []));
    assert.deepEqual(
      rules.check("bash", { command }).warnings.map(({ rule }) => rule),
      expected,
      command,
    );
  }
});
