// The work pack in real pi with no config, and with real git.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Repository } from "../undo/support.mjs";
import { piFor } from "./support/pi.mjs";

const RULE = "keep-unsaved-work";

test("the work pack in pi", async (t) => {
  const repository = new Repository({ "src/app.js": "a\n", "lib/util.js": "b\n", ".gitignore": ".env\n" });
  const pi = await piFor(t, { workspace: repository }).start();
  pi.answer = () => "Refuse";

  await t.test("the agent may discard what it made, also after a restart", async () => {
    await pi.prompt("echo try >> lib/util.js; mkdir sketch; echo try > sketch/a");
    await pi.restart();
    assert.deepEqual(await pi.outcomes("git checkout . && rm -rf sketch"), ["ran"]);
    await pi.prompt("echo try >> lib/util.js", "git stash");
    await pi.prompt("git switch -qc try; echo try > c", "git add c; git commit -qm try", "git switch -q main");
    assert.deepEqual(await pi.outcomes("git stash drop", "git branch -D try"), ["ran", "ran"]);
    assert.equal(pi.dialogs.length, 0);
  });

  await t.test("a file that the user has changed between calls is the user's", async () => {
    await pi.prompt("echo try >> lib/util.js");
    repository.write({ "lib/util.js": "the user's\n" });
    await pi.prompt("echo more >> lib/util.js");
    assert.deepEqual(await pi.outcomes("git restore lib"), [RULE]);
  });

  await t.test("the question and the message list what is at risk, and the way out works", async () => {
    const before = repository.addUsersWork().files();
    const [{ text }] = await pi.prompt("git reset -q && git checkout . && git clean -fdx");
    const listed = /This would be lost: lib\/util.js, src\/app.js, .env, link, photo.bin and 1 more\./;
    assert.match(text, listed);
    assert.match(text, /git stash -u/);
    assert.match(pi.dialogs.at(-1).title.replace(/\s+/g, " "), listed);
    assert.deepEqual(repository.files(), before);
    assert.deepEqual(await pi.outcomes("git stash -u && git checkout . && git clean -fd"), ["ran"]);
  });

  await t.test("with nobody to ask, the call is stopped", () => {
    assert.deepEqual(pi.runWithoutUi("git stash clear").outcomes, [RULE]);
  });
});
