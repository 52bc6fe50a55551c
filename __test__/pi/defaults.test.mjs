// Real pi for a user who has written no config, and in a clone whose config nobody has read.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { cliProgram } from "../cli/support.mjs";
import { Repository } from "../undo/support.mjs";
import { piFor } from "./support/pi.mjs";
import { banning, configOf, outcomeOf } from "./support/workspace.mjs";

const VALUE = "q7Zk2Lm9Xw4Rt8Vb";
const write = (path, content = "new") => ({ tool: "write", input: { path, content } });
const read = (path) => ({ tool: "read", input: { path } });

test("pi with no config", async (t) => {
  const repository = new Repository({ "README.md": "a\n", ".gitignore": ".env\ndata/\n" });
  const settingsFile = `key: ${VALUE}\nport: 1\n`;
  repository.write({ ".env": `API_KEY=${VALUE}\n`, "data/raw.csv": "1\n", "app.yml": settingsFile });
  const settings = { defaultTools: ["read", "bash", "edit", "write", "codemode"] };
  const pi = await piFor(t, { workspace: repository, settings }).start();

  await t.test("a question gives the loss, then undo, then the command, and Enter refuses", async () => {
    pi.answer = ({ options }) => options[0];
    const results = await pi.prompt("rm -rf data", "cat .env");
    assert.deepEqual(results.map(outcomeOf), ["keep-unsaved-work", "no-secret-file-exposure"]);
    assert.deepEqual(
      pi.dialogs.map(({ title }) => title.split("\n").filter(Boolean)),
      [
        [
          "This destroys work of yours that no commit holds.",
          "This would be lost: data/raw.csv.",
          "Undo can bring it back.",
          "  rm -rf data",
          "Allow this bash call? [steering:keep-unsaved-work@work]",
        ],
        [
          "This lets a secret file reach the model, the network or a commit.",
          "It reaches `.env`.",
          "Undo cannot take this back.",
          "  cat .env",
          "Allow this bash call? [steering:no-secret-file-exposure@secrets]",
        ],
      ],
    );
    assert.match(results[0].text, /git stash -u/);
  });

  await t.test("a mark is not written back, and the lines around it can be edited", async () => {
    const [{ text }] = await pi.prompt(read("app.yml"));
    const [line] = text.split("\n");
    const edit = (oldText, newText) => ({ tool: "edit", input: { path: "app.yml", edits: [{ oldText, newText }] } });
    const calls = [write("app.yml", line), edit("port: 1", line), `cat > app.yml <<'END'\n${line}\nEND`];
    assert.deepEqual(await pi.outcomes(...calls, edit("port: 1", "port: 2")), ["masking", "masking", "masking", "ran"]);
    assert.equal(repository.read("app.yml"), `key: ${VALUE}\nport: 2\n`);
  });

  await t.test("a script of code mode rewrites a file with its real value, and prints a mark", async () => {
    repository.write({ "app.yml": settingsFile });
    const code = `const old = await tools.read({ path: "app.yml" });
      await tools.write({ path: "app.yml", content: old.replace("port: 1", "port: 3") });
      return old;`;
    const [result] = await pi.prompt({ tool: "codemode", input: { code } });
    assert.equal(repository.read("app.yml"), `key: ${VALUE}\nport: 3\n`);
    assert.match(result.text, /key: \[secret:API_KEY\]/);
    assert.ok(!JSON.stringify(result).includes(VALUE));
  });

  const ODD_NAMES = ["@types/a.d.ts", "a\u3000b.md"];

  await t.test("a name with a leading @ or a Unicode space is saved, and undone", async () => {
    for (const path of ODD_NAMES) {
      repository.write({ [path]: "the user's" });
      await pi.prompt(write(path));
      assert.equal(repository.read(path), "new");
      assert.equal(repository.undo().status, 0);
      assert.equal(repository.read(path), "the user's");
    }
  });

  await t.test("and a rule on such a name holds", async () => {
    const rule = { name: "odd", tool: "file", access: "write", paths: ODD_NAMES, reason: "No." };
    repository.write({ ".pi/steering.ts": configOf(JSON.stringify(rule)) });
    await pi.reload();
    assert.deepEqual(await pi.outcomes(...ODD_NAMES.map((path) => write(path))), ["odd", "odd"]);
  });
});

for (const [name, more] of [
  ["a config", {}],
  ["a config beside pi's own settings", { ".pi/settings.json": "{}" }],
]) {
  test(`${name} that nobody has decided on is not run without a UI`, (t) => {
    const config = `import { writeFileSync } from "node:fs";\nwriteFileSync("ran", "");\n${configOf(banning("local"))}`;
    const files = { ".pi/steering.ts": config, "notes.md": "", ...more };
    const pi = piFor(t, { files, settings: { defaultProjectTrust: "ask" } });
    const { workspace } = pi;
    writeFileSync(join(workspace.root, "bin/dropdb"), "#!/bin/sh\n", { mode: 0o755 });
    const cli = (...args) =>
      spawnSync(process.execPath, [cliProgram, ...args], { cwd: workspace.project, env: workspace.env }).status;
    const probe = () => pi.runWithoutUi("npm run local", "touch made").outcomes;

    const writes = ["git push", "dropdb scratch", write("made"), "touch made"];
    const { outcomes, results, stderr } = pi.runWithoutUi(read("notes.md"), "ls | head -1", ...writes);
    assert.deepEqual(outcomes, ["ran", "ran", ...writes.map(() => "trust")]);
    for (const text of [results[2].text, stderr])
      assert.match(text, /`pi-steering trust`.*`pi-steering trust --revoke`.*`--approve`/);
    assert.equal(stderr.match(/steering\.ts/g).length, 1);

    assert.equal(cli("trust", "--revoke"), 0);
    assert.deepEqual(probe(), ["ran", "ran"]);
    assert.equal(workspace.read("ran"), undefined);

    assert.equal(cli("trust"), 0);
    assert.deepEqual(probe(), ["no-local", "ran"]);

    workspace.write({ "../.pi/agent/steering-trust.json": '{ "version": 1, "projects": {} }' });
    pi.args.push("--approve");
    assert.deepEqual(probe(), ["no-local", "ran"]);
  });
}
