import assert from "node:assert/strict";
import { test } from "node:test";
import { askAbout } from "../../dist/hosts/pi/ask.js";
import { widthOf } from "../../dist/terminal/columns.js";

/** The text of the dialog, on a terminal of 80 columns and 24 rows. */
async function dialog(toolName, input, subject, message = "Why.", notes = []) {
  Object.assign(process.stdout, { columns: 80, rows: 24 });
  let shown;
  const select = async (title, choices) => {
    shown = title;
    assert.ok(title.split("\n").length + choices.length <= 13, "the choices are on the screen");
  };
  await askAbout(
    { toolName, input },
    { subject, message, notes },
    { cwd: "/app", mode: "tui", ui: { select } },
    { always: true },
  );
  return shown;
}

test("the dialog shows the call, and what matched when that is not in view", async () => {
  assert.equal(await dialog("bash", { command: "a && b" }, "b"), "Allow this bash call?\n  a && b\n\nWhy.");
  assert.equal(
    await dialog("write", { path: "a.ts", content: "TODO" }, "TODO"),
    "Allow this write call?\n  a.ts\n\nMatched: TODO\n\nWhy.",
  );
  assert.match(await dialog("query", { sql: "drop", db: "live" }, "drop"), /\{"sql":"drop","db":"live"\}\n\nWhy/);
  const late = await dialog("bash", { command: `${"a\n".repeat(30)}npm publish` }, "npm publish");
  assert.match(late, /\n {2}a \[…\]\nMatched: npm publish\nWhy\.$/);
});

test("the dialog leaves room for its choices, whatever the text", async () => {
  const texts = ["a", "word ".repeat(900), "語".repeat(900), "\x1b[2J\t\n".repeat(99), `e${"\u0301".repeat(99_999)}`];
  for (const command of [...texts, "x".repeat(5_000_000)]) {
    for (const other of texts) {
      const rows = (await dialog("bash", { command }, `s${other}`, `Why${other}`)).split("\n");
      assert.ok(rows.every((row) => widthOf(row) <= 78 && !row.includes("\x1b")));
      assert.ok(["Matched: s", "Why"].every((start) => rows.some((row) => row.startsWith(start))));
    }
  }
});

test("a long reason gives way to the files at risk, which keep their count", async () => {
  const files = [1, 2, 3, 4, 5].map((n) => `src/notes-on-the-whole-design-${n}.md`);
  const note = `This would be lost: ${files.join(", ")} and 3 more.`;
  const shown = await dialog("bash", { command: "git clean -fd" }, `/app/${files[0]}`, "Why so? ".repeat(60), [note]);
  assert.match(shown, /git clean -fd\nWhy so.*\[…\]\nThis would be lost: .*and\s3\smore\.$/s);
  assert.doesNotMatch(shown, /Matched/);
});
