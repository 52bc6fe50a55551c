// `missing.sinceChange` in real pi, with real git. `npm` is a stub, and pushes go to a scratch repository.

import assert from "node:assert/strict";
import { test } from "node:test";
import { hidden, Repository } from "../undo/support.mjs";
import { piFor } from "./support/pi.mjs";
import { configOf, outcomeOf } from "./support/workspace.mjs";

async function start(t, sinceChange) {
  const repository = new Repository({ "src/a.js": "a", "README.md": "b", ".gitignore": ".pi/\nout/\n" });
  repository.git("init", "-q", "--bare", "../origin");
  repository.git("remote", "add", "origin", "../origin");
  repository.git("push", "-qu", "origin", "main");
  const rule = `{ name: "test-first", tool: "bash", command: "git", reason: "Run the tests.",
    when: { subcommand: "push", missing: { event: "tested", in: "session", sinceChange: ${sinceChange} } } }`;
  const watch = `{ toolName: "bash", inputMatches: { command: /^npm test/ }, exitCode: "success" }`;
  const files = {
    ".pi/steering.ts": configOf(rule, `observers: [{ name: "tests", writes: ["tested"], watch: ${watch} }]`),
  };
  const pi = await piFor(t, { workspace: repository, files }).start();
  const last = async (...turns) => (await pi.prompt(...turns)).at(-1);
  const passes = async (...turns) => {
    const result = await last(...turns);
    assert.equal(outcomeOf(result), "ran", result.text);
  };
  const isStale = async (why, ...turns) => {
    const result = await last(...turns);
    assert.equal(outcomeOf(result), "test-first", result.text);
    assert.match(result.text, why);
  };
  return { repository, pi, passes, isStale };
}

test("the tests count until a file's content changes, whoever changes it", async (t) => {
  const { repository, pi, passes, isStale } = await start(t, "true");
  await isStale(/Run the tests/, "git push");
  await passes("npm test", "git push");
  await isStale(/changed since `tested`: src\/a.js\./, hidden("echo b > src/a.js"), "git push");
  await passes("npm test", "git commit -qam edit", "mkdir out; touch out/x src/a.js", "git push");

  repository.write({ "README.md": "the user's", new: "" });
  await pi.restart();
  await isStale(/changed since `tested`: README.md, new\./, "git push");
  repository.write({ "README.md": "b" });
  await passes("rm new", "git push");
  await isStale(/runs beside this one changes src\/a.js/, [
    { tool: "write", input: { path: "src/a.js", content: "c" } },
    "git push",
  ]);
});

test("within one call, only a write after the tests makes them stale", async (t) => {
  const { repository, passes, isStale } = await start(t, "true");
  await passes("echo 1 > src/a.js && npm test && git add -A && git commit -qm one && git push");
  await passes("git push");
  await passes(
    "npm test > ../log && echo ok > ../log && mkdir -p out && echo ok > out/log && git push && git push --tags",
  );
  await isStale(/changes src\/a.js first/, "npm test && echo 2 > src/a.js && git push");
  await isStale(/changes src\/a.js first/, "sed -i s/1/2/ src/a.js; git push");
  await isStale(/may change files/, `npm test && ${hidden("true")} && git push`);

  await isStale(/changed since `tested`: src\/a.js/, "npm test && echo 3 > src/a.js", "git push");
  await isStale(/changed since `tested`: src\/a.js/, `npm test && ${hidden("echo 4 > src/a.js")}`, "git push");
  await isStale(/went on to change files/, "git stash -q && npm test && git stash pop -q", "git push");
  await passes(`${hidden("echo 5 > src/a.js")} && npm test`, "git push");

  repository.write({ "../../bin/npm": "#!/bin/sh\necho $$ > report.txt\n" });
  await passes("npm test", "git push");
  repository.write({ "../../bin/npm": "#!/bin/sh\necho $$ > src/a.js\n" });
  await isStale(/changed since `tested`: src\/a.js/, "npm test", "git push");
});

test("globs choose the files that count", async (t) => {
  const { repository, passes, isStale } = await start(t, '["src/**", "!*.md"]');
  await passes("npm test");
  repository.write({ "README.md": "edit", "src/notes.md": "new" });
  await passes("echo more >> README.md && git push");
  repository.write({ "src/b.js": "new" });
  await isStale(/changed since `tested`: src\/b.js\./, "git push");
});
