// Which rules see inside which scripts, what the trail says, and what a script's exit status proves.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { walk } from "pi-steering-native/native";
import { setsVariables } from "../system.mjs";
import { bashRule, session } from "./session.mjs";
import { stage } from "./stage.mjs";

const FORCE = "git push --force origin main";
const manifest = (scripts, more = {}) => JSON.stringify({ name: "app", ...more, scripts }, null, 2);
const config = (fields) => `export default ${JSON.stringify(fields)};`;
const noJest = (more) => ({ name: "no-jest", tool: "bash", command: "jest", reason: "Use `npm test`.", ...more });

async function assertVerdicts(judge, wanted) {
  const got = {};
  for (const command of Object.keys(wanted)) got[command] = (await judge(command)).verdict;
  assert.deepEqual(got, wanted);
}

test("a built-in block is a question in a committed script, and nothing in other people's", async (t) => {
  const { judge } = await stage(t, {
    config: config({}),
    home: { "bin/push.sh": FORCE },
    committed: { "kept.sh": FORCE, "changed.sh": "true", "outer.sh": "sh new.sh", "crlf.sh": `\uFEFF${FORCE}\r\n` },
    modified: { "changed.sh": FORCE },
    untracked: { "new.sh": FORCE, "node_modules/a/push.sh": FORCE, "binary.sh": `${FORCE}\n\0` },
  });
  await assertVerdicts(judge, {
    "sh kept.sh": "ask",
    "sh crlf.sh": "ask",
    "sh changed.sh": "block",
    "sh new.sh": "block",
    "sh outer.sh": "block",
    [`sh kept.sh; ${FORCE}`]: "block",
    "echo true >> kept.sh; sh kept.sh": "block",
    "echo true > kept.sh; sh kept.sh": "allow",
    "sh ~/bin/push.sh": "allow",
    "sh node_modules/a/push.sh": "allow",
    "sh binary.sh": "allow",
    "sh missing.sh": "allow",
  });
});

test("a user's rule sees a committed script only if it or the config opts in", async (t) => {
  const committed = {
    "package.json": manifest({ test: "jest", unit: "true" }),
    "lib.sh": "jest() { :; }\nall() { npx jest; }",
  };
  const modified = { "package.json": manifest({ test: "jest", unit: "jest" }, { version: "2.0.0" }) };
  const judgeUnder = async (fields) => (await stage(t, { committed, modified, config: config(fields) })).judge;
  await assertVerdicts(await judgeUnder({ rules: [noJest()] }), {
    "npm test": "allow",
    "npm run unit": "block",
    "source lib.sh; all": "allow",
    "source lib.sh; jest": "block",
    "python3 -c 'import os; os.system(\"jest\")'": "block",
    "ssh ci jest": "block",
  });
  await assertVerdicts(await judgeUnder({ rules: [noJest({ inScripts: true })] }), { "npm test": "block" });
  await assertVerdicts(await judgeUnder({ inScripts: true, rules: [noJest()] }), { "npm test": "block" });
  await assertVerdicts(await judgeUnder({ inScripts: true, rules: [noJest({ inScripts: false })] }), {
    "npm test": "allow",
  });
});

test("a file rule follows the same table, and says nothing about another machine", async (t) => {
  const rule = { name: "keep", tool: "file", access: "write", paths: ["./docs"], reason: "Keep." };
  const scene = { committed: { "gen.sh": "rm -r docs" }, untracked: { "new.sh": "rm -r docs" } };
  await assertVerdicts((await stage(t, { ...scene, config: config({ rules: [rule] }) })).judge, {
    "sh gen.sh": "allow",
    "sh new.sh": "block",
    "sh gen.sh; rm -r docs": "block",
    "node -e \"fs.writeFileSync('docs/guide.md', '')\"": "block",
    'ssh ci "rm -r $PWD/docs"': "allow",
    'docker exec -w "$PWD" app rm -r docs': "allow",
    "ssh ci cat notes > docs/guide.md": "block",
  });
  const opted = await stage(t, { ...scene, config: config({ rules: [{ ...rule, inScripts: true }] }) });
  await assertVerdicts(opted.judge, { "sh gen.sh": "block" });
});

test("a condition that cannot be decided on another machine does not fire its rule", async () => {
  const guard = session({ rules: [bashRule("not-in-prod", { pattern: /^make/, when: { cwd: /prod/ } })] });
  assert.equal(await guard.blocks("ssh ci make"), false);
  assert.equal(await guard.blocks("ssh ci 'cd /srv/prod && make'"), true);
  assert.equal(await guard.blocks('cd "$dir" && make'), true);
});

test("the trail names the way in and the line", async (t) => {
  const { judge } = await stage(t, {
    committed: {
      "package.json": manifest({ ship: "bash scripts/ship.sh", all: "make -s ship" }),
      Makefile: "ship:\n\techo a\n\tpython3 scripts/ship.py\n",
      "scripts/ship.sh": `set -e\nflag=--force\n  git push $flag # now\n`,
      "scripts/ship.py": `import os\nos.system("${FORCE}")\n`,
    },
  });
  const [found] = (await judge("true && npm run ship")).findings;
  assert.deepEqual(found.span, { start: 8, end: 20 });
  assert.equal(found.subject, "git push --force");
  for (const text of [found.notes.join("\n"), found.report]) {
    assert.match(text, /npm run ship > scripts\/ship\.sh:3\b/);
    assert.match(text, /git push \$flag # now/);
  }
  assert.match(
    (await judge("npm run all")).findings[0].report,
    /npm run all > make -s ship > Makefile:3 > scripts\/ship\.py:2/,
  );
});

test("a script that cannot be read is opaque, and blocks only where `onOpaque` says so", {
  skip: process.platform === "win32",
}, async (t) => {
  const untracked = {
    "loop.sh": "sh loop.sh",
    "large.sh": "true\n".repeat(300_000),
    "deep.sh": `${"$(".repeat(5_000)}true${")".repeat(5_000)}`,
    "wide.sh": "echo {1..200}{1..200}",
    "deep.py": "(".repeat(50_000),
    "deep.js": "(".repeat(50_000),
  };
  const committed = { "package.json": manifest({ test: 'eval "$X"', loop: "npm run loop" }) };
  const commands = ["sh pipe.sh", "./pipe.sh", ". ./pipe.sh", "python3 deep.py", "node deep.js"];
  commands.push(...["loop", "large", "deep", "wide"].map((name) => `sh ${name}.sh`));
  for (const [onOpaque, verdict] of [
    [undefined, "allow"],
    ["block", "block"],
  ]) {
    const { cwd, judge } = await stage(t, { committed, untracked, config: config({ onOpaque }) });
    execFileSync("mkfifo", [join(cwd, "pipe.sh")]);
    await assertVerdicts(judge, Object.fromEntries(commands.map((command) => [command, verdict])));
    await assertVerdicts(judge, { "npm test": "allow", "npm run loop": "allow", [`sh deep.sh; ${FORCE}`]: "block" });
  }
});

test("a server in a script is stopped only where it would hang", async (t) => {
  const scripts = { race: "concurrently -k vite true", both: "concurrently vite true" };
  const { judge } = await stage(t, { config: config({}), committed: { "package.json": manifest(scripts) } });
  await assertVerdicts(judge, {
    "npm run both": "ask",
    "npm run race": "allow",
    "timeout 5 npm run both": "allow",
    "docker run -d app npm run dev": "allow",
    "python3 -c \"import subprocess; subprocess.Popen(['vite']).kill()\"": "allow",
  });
});

test("a secret that a script sources stays out of the findings", async (t) => {
  const { judge } = await stage(t, { config: config({}), untracked: { ".env": "TOKEN=hunter2hunter2\n" } });
  const { verdict, findings } = await judge("source .env; git push --force https://$TOKEN@example.com/a.git");
  assert.equal(verdict, "block");
  assert.doesNotMatch(JSON.stringify(findings), /hunter2/);
});

test("git's aliases are followed, from its config and from the call", setsVariables, async (t) => {
  const home = { ".gitconfig": "[alias]\n  pf = push --force\n  ship = !git pf\n  st = status\n  status = push -f\n" };
  await assertVerdicts((await stage(t, { home })).judge, {
    "git pf": "block",
    "git -C src ship origin": "block",
    "git config alias.up 'push -f' && git up": "block",
    "git st": "allow",
    "git status": "allow",
  });
});

test("pi's powershell tool is judged by the bash rules, and by its own", async () => {
  const own = { name: "own", tool: "powershell", field: "command", pattern: /Stop-Computer/, reason: "No." };
  const guard = session({ rules: [own, bashRule("no-force", { pattern: /^git push.*--force/ })] });
  const blocks = (command) => guard.blocks({ toolName: "powershell", input: { command } });
  assert.equal(await blocks("$flag = '--force'; git.exe push $flag"), true);
  assert.equal(await blocks("Stop-Computer"), true);
  assert.equal(await blocks("Write-Host 'git push --force'"), false);
});

test("a test inside a script counts only where the observer opts in, and only if its status shows", async (t) => {
  const { cwd } = await stage(t, {
    committed: {
      "package.json": manifest({ test: "jest", check: "npm test", lax: "npm test || true" }),
      Makefile: ".PHONY: check lax\ncheck:\n\tnpm test\nlax:\n\t-npm test\nREADME.md: src\n\tnpm test\n",
      "strict.sh": "set -e\nnpm test\necho done",
      "loose.sh": "npm test\necho done",
      "options.sh": "set -e",
    },
    untracked: { "ship.sh": "npm test && git push", "rush.sh": "npm test; git push" },
  });
  const guard = (inScripts) => {
    const watch = { toolName: "bash", inputMatches: { command: /^npm test/ }, exitCode: "success", inScripts };
    const observer = {
      name: "tested",
      writes: ["tested"],
      watch,
      onResult: (_, context) => context.appendEntry("tested", {}),
    };
    const when = { missing: { event: "tested", in: "agent_loop" } };
    return session({ observers: [observer], rules: [bashRule("tests-first", { pattern: /^git push/, when })] }, cwd);
  };
  const proves = async (command, inScripts) => {
    const [later, same] = [guard(inScripts), guard(inScripts)];
    await later.finish(command);
    const isProven = !(await later.blocks("git push"));
    assert.equal(!(await same.blocks(`${command} && git push`)), isProven, command);
    return isProven;
  };
  for (const command of ["make check", "npm run check", "bash strict.sh", "docker compose exec app npm test"]) {
    assert.deepEqual([await proves(command, true), await proves(command, undefined)], [true, false], command);
  }
  const idle = ["make lax", "make -i check", "make -n check", "make README.md", "npm run lax", "bash loose.sh"];
  for (const command of [
    ...idle,
    "python3 -c 'import os; os.system(\"npm test\")'",
    "source options.sh; npm test; true",
  ]) {
    assert.equal(await proves(command, true), false, command);
  }
  for (const inScripts of [true, undefined]) assert.equal(await proves("npm test", inScripts), true);
  assert.deepEqual([await guard().blocks("sh ship.sh"), await guard().blocks("sh rush.sh")], [false, true]);
});

test("`walk` looks into scripts only when asked", async (t) => {
  const { cwd } = await stage(t, { committed: { "a.sh": "\nmake" } });
  const command = "sh a.sh; ssh ci ls";
  assert.deepEqual(
    walk(command, { cwd }).commands.map(({ text }) => text),
    ["sh a.sh", "ssh ci ls"],
  );
  const inner = walk(command, { cwd, scripts: true }).commands.filter(({ script }) => script);
  assert.deepEqual(
    inner.map(({ text, start, end, script }) => [text, command.slice(start, end), script]),
    [
      ["make", "sh a.sh", { trail: ["sh a.sh", "a.sh:2"], line: "make", committed: true, realm: "local" }],
      ["ls", "ls", { trail: ["ssh ci ls"], committed: false, realm: "remote" }],
    ],
  );
});

test("without a repository, a task runner's file is the project's and a script is the agent's", async (t) => {
  const committed = { "package.json": manifest({ test: "sh t.sh" }), "t.sh": "jest" };
  const { cwd, judge } = await stage(t, { committed, config: config({ rules: [noJest()] }) });
  fs.rmSync(join(cwd, ".git"), { recursive: true });
  await assertVerdicts(judge, { "npm test": "allow", "sh t.sh": "block" });
});
