import assert from "node:assert/strict";
import { test } from "node:test";
import { widthOf } from "../../dist/terminal/columns.js";
import { snippet } from "../../dist/terminal/snippet.js";

/** Renders the source with the part between « and » marked. */
function render(marked, label, columns = 40) {
  const [start, end] = [marked.indexOf("«"), marked.indexOf("»") - 1];
  const style = { columns, paint: (_tone, text) => text };
  return snippet(marked.replace(/[«»]/g, ""), { start, end, tone: "error", label }, style);
}

const CASES = {
  "wide characters, emoji and accents": [
    "日本 👩‍💻 e\u0301; «rm 語»",
    "1 | 日本 👩‍💻 e\u0301; rm 語",
    `  | ${" ".repeat(11)}^^^^^`,
  ],
  "tabs and control characters": ["\ta\x1b; «b\tc»", "1 |     a\\x1b; b    c", "  |            ^^^^^^"],
  "a later line, with CRLF": ["a\r\nb; «c»\r\nd", "2 | b; c", "  |    ^"],
  "nothing marked, at the end": ["if x«»", "1 | if x", "  |     ^"],
  "a long line": [
    `${"a".repeat(99)} «push» ${"z".repeat(99)}`,
    `1 | …${"a".repeat(20)} push zzzzzzzz…`,
    `  | ${" ".repeat(22)}^^^^`,
  ],
  "a long mark": [
    `«${"a".repeat(99)}${"z".repeat(99)}»`,
    `1 | ${"a".repeat(17)}…${"z".repeat(17)}`,
    `  | ${"^".repeat(35)}`,
  ],
  "several lines": ["x; «a \\\n  b»; y", "1 | x; a \\", "  |    ^^^", "2 |   b; y", "  |   ^"],
  "many lines": ["«a\nb\nc\nd\ne\nf»", "1 | a", "  | ^", "2 | b", "  | ^", "3 | c", "  | ^", "...", "6 | f", "  | ^"],
};

for (const [name, [source, ...expected]] of Object.entries(CASES)) {
  test(`underlines: ${name}`, () => assert.deepEqual(render(source).slice(2), expected));
}

test("a label moves below the underline when it does not fit beside it", () => {
  assert.equal(render("«ab»", "short").at(-1), "  | ^^ short");
  assert.equal(render(`${"a".repeat(30)} «bc»`, "does not fit").at(-1), `  | ${" ".repeat(24)}does not fit`);
});

test("no line is wider than the terminal, whatever the lengths", () => {
  const lengths = [0, 1, 5, 9, 10, 11, 17, 18, 36, 37, 2000];
  for (const unit of ["a", "語", "\t"]) {
    for (const [before, marked, after] of lengths.flatMap((a) =>
      lengths.flatMap((b) => [0, 3, 99].map((c) => [a, b, c])),
    )) {
      const lines = render(`${unit.repeat(before)}«x${unit.repeat(marked)}»${unit.repeat(after)}`, unit.repeat(marked));
      for (const line of lines) assert.ok(widthOf(line) <= 40, line);
    }
  }
});
