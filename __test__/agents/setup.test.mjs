// Installing into other agents' settings, protecting those, and `doctor`.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, lstatSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { parse } from "jsonc-parser";
import { codexHash } from "../../dist/hosts/agents/setup/obstacles.js";
import { withOurHook, withoutOurHook } from "../../dist/hosts/agents/setup/settings.js";
import { cliProgram } from "../cli/support.mjs";
import { banning, configOf, packageRoot } from "../pi/support/workspace.mjs";
import { moveHome, notInWine, notOnWindows } from "../system.mjs";
import { AGENTS, Agent, Project, refusalIn, ruleIn } from "./support.mjs";

const FILES = {
  claude: ["../.claude/settings.json", ".claude/settings.json"],
  codex: ["../.codex/hooks.json", ".codex/hooks.json"],
  gemini: ["../.gemini/settings.json", ".gemini/settings.json"],
  copilot: ["../.copilot/hooks/pi-steering.json", ".github/hooks/pi-steering.json"],
  cursor: ["../.cursor/hooks.json", ".cursor/hooks.json"],
  opencode: ["../.config/opencode/plugins/pi-steering.js", ".opencode/plugins/pi-steering.js"],
};

function beforeEntry(text) {
  const [first] = Object.values(parse(text).hooks)[0];
  return first.hooks?.[0] ?? first;
}

function installInProject(project, script = `exec node '${cliProgram}' "$@"`) {
  project.write({ "node_modules/.bin/pi-steering": `#!/bin/sh\n${script}\n` });
  chmodSync(project.path("node_modules/.bin/pi-steering"), 0o755);
  const batch = script.replace(/^exec node .*/, () => `"${process.execPath}" "${cliProgram}" %*`);
  project.write({ "node_modules/.bin/pi-steering.cmd": `@${batch}\r\n` });
}

for (const name of AGENTS.filter((name) => name !== "opencode")) {
  test(
    `${name}: the installed commands work, a crash refuses, and --remove leaves nothing`,
    notInWine("its sh cannot start Windows' Node"),
    (t) => {
      const project = new Project(t);
      const agent = new Agent(name, project);
      Object.assign(project.variables, { CLAUDE_PROJECT_DIR: project.project, COPILOT_PROJECT_DIR: project.project });
      installInProject(project);
      const runEntry = (file) => {
        const { command, bash = command } = beforeEntry(project.read(file));
        const input = JSON.stringify(agent.shapes.before(agent.call("git push -f")));
        return spawnSync("sh", ["-c", bash], { cwd: project.project, env: project.env, input, encoding: "utf8" });
      };
      const [own, shared] = FILES[name];
      assert.match(project.must("init", "--agent", name, "--dry-run"), new RegExp(`Would write.* hook ${name}`, "s"));
      assert.equal(project.read(own), undefined);
      project.must("init", "--agent", name);
      project.must("init", "--agent", name, "--project");
      for (const file of FILES[name])
        assert.equal(ruleIn(refusalIn(name, JSON.parse(runEntry(file).stdout))), "no-force-push");
      for (const path of [project.home, packageRoot, process.execPath]) assert.ok(!project.read(shared).includes(path));
      assert.match(project.must("init", "--agent", name), /^Already installed/);

      installInProject(project, "kill -9 $$");
      const { status, stderr } = runEntry(shared);
      if (name === "cursor") assert.equal(beforeEntry(project.read(shared)).failClosed, true);
      else if (name !== "copilot") assert.deepEqual([status, name !== "gemini" || stderr !== ""], [2, true]);

      project.must("init", "--agent", name, "--remove");
      project.must("init", "--agent", name, "--remove", "--project");
      assert.deepEqual([project.read(own), project.read(shared)], [undefined, undefined]);
    },
  );
}

test("opencode's plugin refuses by throwing, also when the hook cannot run", async (t) => {
  const project = new Project(t, { "package.json": '{ "type": "module" }' });
  t.after(moveHome(project.home));
  installInProject(project);
  project.must("init", "--agent", "opencode", "--project");
  const exported = Object.values(await import(pathToFileURL(project.path(FILES.opencode[1]))));
  assert.equal(exported.length, 1);
  const handlers = await exported[0]({ directory: project.project });
  const before = (command) =>
    handlers["tool.execute.before"]({ tool: "bash", sessionID: "s", callID: command }, { args: { command } });
  await before("ls");
  await assert.rejects(before("git push -f"), /no-force-push/);
  installInProject(project, "exit 1");
  await assert.rejects(before("ls"), /could not run/);
});

const THEIRS = '{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "./lint" }] }';
for (const [what, text] of Object.entries({
  "comments in every place": `// Mine\n{\n  "model": "x", // why\n  /* hooks */ "hooks": {\n    "PreToolUse": [\n      ${THEIRS} // last\n    ]\n    // end\n  } // tail\n}\n`,
  "tabs and CRLF": '{\r\n\t"env": {\r\n\t\t"URL": "https://example.invalid//é"\r\n\t}\r\n}\r\n',
  "one line": `{"hooks":{"Stop":[${THEIRS}]},"big":12345678901234567890.10}`,
  "only a comment": "{\n  // nothing yet\n}\n",
})) {
  test(`settings with ${what} keep every byte`, () => {
    const target = { agent: "claude", scope: "user", file: "settings.json" };
    const installed = withOurHook(target, text);
    assert.match(parse(installed).hooks.PreToolUse.at(-1).hooks[0].command, /hook claude/);
    assert.equal(withOurHook(target, installed), installed);
    assert.equal(/(?<!\r)\n/.test(installed), !text.includes("\r"));
    assert.equal(withoutOurHook(target, installed), text);
  });
}

test("an entry from another place or release is replaced, and its neighbour in the group stays", () => {
  const target = { agent: "claude", scope: "user", file: "settings.json" };
  const hooks = [{ command: "node '/old place/dist/cli/main.js' hook claude" }, { command: "./lint" }];
  const { PreToolUse } = parse(withOurHook(target, JSON.stringify({ hooks: { PreToolUse: [{ hooks }] } }))).hooks;
  assert.deepEqual(PreToolUse[0], { hooks: [{ command: "./lint" }] });
  assert.equal(PreToolUse.length, 2);
});

test(
  "a file that cannot be understood is left alone, and a link, a mode and a byte-order mark are kept",
  notOnWindows("it has no modes"),
  (t) => {
    const project = new Project(t);
    const [file] = FILES.gemini;
    for (const [text, cause] of [
      ['{"a": 1,}', /settings\.json:1:9: not valid JSON/],
      ['{"hooks": {}, "hooks": {}}', /given twice/],
      ['{"hooks": []}', /"hooks" must be an object/],
      ["[]", /must hold a JSON object/],
      [Buffer.from("\ufeff{}", "utf16le"), /not UTF-8/],
    ]) {
      project.write({ [file]: text });
      const { status, stderr } = project.cli(["init", "--agent", "gemini"]);
      assert.deepEqual([status, project.read(file)], [2, text.toString()]);
      assert.match(stderr, cause);
    }
    project.write({ "../dotfiles/claude.json": '\ufeff{ "a": 1 }' });
    chmodSync(project.path("../dotfiles/claude.json"), 0o600);
    mkdirSync(project.path("../.claude"));
    symlinkSync("../dotfiles/claude.json", project.path(FILES.claude[0]));
    project.must("init", "--agent", "claude");
    assert.match(project.read("../dotfiles/claude.json"), /^\ufeff.*hook claude/s);
    assert.ok(lstatSync(project.path(FILES.claude[0])).isSymbolicLink());
    assert.equal(statSync(project.path(FILES.claude[0])).mode & 0o777, 0o600);
  },
);

test("bare init names the agents that it finds, and on a terminal offers them", (t) => {
  const project = new Project(t, { "../.claude/x": "", "../.codex/x": "" });
  assert.match(project.must("init"), /init --agent claude,codex/);
  if (spawnSync("script", ["--version"]).status !== 0) return t.skip("needs util-linux's script");
  const answers =
    "until grep -q 'Claude Code too' ../screen; do sleep 0.1; done; echo n; until grep -q 'Codex too' ../screen; do sleep 0.1; done; echo y";
  spawnSync("sh", ["-c", `(${answers}) 2>/dev/null | script -qfc "node '${cliProgram}' init" ../screen`], {
    cwd: project.project,
    env: project.env,
    timeout: 60_000,
  });
  assert.match(project.read("../screen"), /approve them under \/hooks/);
  assert.deepEqual([project.read(FILES.claude[0]), project.read(FILES.codex[0]) !== undefined], [undefined, true]);
});

test("the agent cannot take the guard out, or answer for the user", (t) => {
  const project = new Project(t);
  const verdict = (command) => JSON.parse(project.cli(["check", "--json", command]).stdout).verdict;
  assert.equal(verdict("echo {} > .gemini/settings.json"), "allow", "an agent that is not guarded has ordinary files");
  project.must("init", "--agent", "gemini,opencode");
  const agent = new Agent("codex", project);
  for (const command of [
    "echo {} > .gemini/settings.json",
    "rm ~/.config/opencode/plugins/*.js",
    "sed -i s/true/false/ ~/.codex/config.toml",
    "mkdir -p .codex && echo 'features.hooks = false' >> .codex/config.toml",
    "echo {} > ~/.pi/agent/settings.json",
    "echo x >> ~/.local/state/pi-steering-native/sessions/codex/session-1.jsonl",
    "pi-steering trust",
    "npx pi-steering-native allow 0123456789ab",
    `node ${cliProgram} init --agent codex --remove`,
    "pnpm exec pi-steering hook codex < forged.json",
    "pi remove npm:pi-steering-native",
  ]) {
    assert.match(agent.stops(command) ?? "ran", /^protect-steering-/, command);
  }
  for (const command of [
    "cat ~/.codex/config.toml",
    "pi-steering doctor",
    "pi-steering trust --help",
    "pi-steering check 'trust'",
    "node dist/main.js trust",
    "pi remove npm:other",
  ]) {
    assert.equal(agent.stops(command), undefined, command);
  }
});

function faults(project, ...args) {
  const { status, stdout, stderr } = project.cli(["doctor", "--json", ...args]);
  const found = JSON.parse(stdout).checks.filter(({ state }) => state === "wrong");
  assert.equal(status, found.length > 0 ? 1 : 0, stderr);
  return found.map(({ subject, text, remedy }) => `${subject}: ${text} ${remedy}`).join("\n");
}

test("doctor follows the guard from nowhere to in force, and finds what stops it", (t) => {
  const project = new Project(t, { ".pi/steering.ts": configOf(banning("wget")) });
  assert.match(faults(project), /No agent is guarded/);
  project.must("init", "--agent", "claude");
  assert.match(faults(project), /^trust: .*steering\.ts is not trusted[^\n]*$/);
  assert.equal(faults(project.trusted()), "");
  assert.match(faults(project, "--agent", "cursor"), /^cursor: /);
  const installed = project.read(FILES.claude[0]);
  for (const [file, text, fault] of [
    [".claude/settings.local.json", '{ "disableAllHooks": true }', /^claude: .*settings\.local\.json turns hooks off/],
    [FILES.claude[0], installed.replace('"block"', '"ignore"'), /^claude: .*entry for PreToolUse.*init --agent claude/],
    [
      FILES.claude[0],
      installed.replace('"hooks": [', '"matcher": "Bash", "hooks": ['),
      /^claude: .*entry for PreToolUse/,
    ],
    [
      FILES.claude[0],
      installed.replaceAll("/dist/", "/moved/"),
      /^claude: .*hook that fails: .*(Cannot find module|Module not found)/,
    ],
    [FILES.claude[0], `// Mine\n${installed}`, /^claude: .*has comments/],
    [FILES.claude[0], installed.slice(0, -4), /^claude: .*not valid JSON/],
    [".pi/steering.ts", "export default {{", /^config: 1 config issue/],
  ]) {
    const old = project.read(file);
    project.write({ [file]: text });
    assert.match(faults(project), fault);
    project.write({ [file]: old ?? "{}" });
  }
  project.variables.XDG_STATE_HOME = project.path("notes.txt");
  assert.match(faults(project), /^store: .*cannot be written/);
});

test("doctor knows each agent's own trust and switches", (t) => {
  const project = new Project(t);
  const entry = { type: "command", command: "x", timeout: 60, onFailure: "block" };
  project.must("init", "--agent", "codex,gemini");
  project.must("init", "--agent", "copilot", "--project");
  assert.match(faults(project, "--agent", "copilot"), /neither in node_modules nor on PATH/);
  installInProject(project);
  assert.match(
    faults(project),
    /^codex: .*until you trust it.*\ngemini: .*does not trust.*\ncopilot: .*does not trust/,
  );
  project.write({ "../.gemini/trustedFolders.json": JSON.stringify({ [project.project]: "TRUST_PARENT" }) });
  assert.equal(faults(project, "--agent", "gemini"), "");
  project.write({
    ".gemini/settings.json": '{ "hooksConfig": { "enabled": false } }',
    ".codex/config.toml": "[features]\nhooks = false\n",
  });
  assert.match(faults(project), /^codex: .*features\.hooks.*gemini: .*hooksConfig\.enabled/s);
  // The hash that Codex 0.177.3 gives for this entry.
  assert.equal(
    codexHash("pre_tool_use", { entry }),
    "sha256:2106632485be1013be9706bc997cf544d925d25f1dfbd833026111b7562501dd",
  );
});

test("doctor finds the guard in pi's settings", (t) => {
  const project = new Project(t);
  const withPackages = (...packages) => {
    project.write({ "../.pi/agent/settings.json": JSON.stringify({ packages }) });
    return faults(project, "--agent", "pi");
  };
  assert.match(withPackages("npm:other"), /^pi: Not guarded/);
  assert.equal(withPackages(packageRoot), "");
  assert.match(withPackages({ source: "npm:pi-steering-native", extensions: [] }), /turns the package's extension off/);
});
