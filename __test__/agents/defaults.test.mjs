// What a user who has written no config gets from a hook. Commands that pass run with real git and bash.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { banning, configOf } from "../pi/support/workspace.mjs";
import { Agent, Project, refusalIn, ruleIn } from "./support.mjs";

const VALUE = "q7Zk2Lm9Xw4Rt8Vb";
const USERS_FILES = {
  ".env": `API_KEY=${VALUE}\n`,
  "data/raw.csv": "id,score\n",
  "uploads/a.png": "the only copy\n",
  "service-account.json": "{}\n",
};
const ASKS = { permission_mode: "default" };

function start(t, committed) {
  const project = new Project(t, {
    ".gitignore": ".env\ndata/\nuploads/\ndist/\nservice-account.json\n",
    "../.gitconfig": "[user]\nname = T\nemail = t@example.com\n",
    ...committed,
  });
  project.write({ ...USERS_FILES, "dist/a.js": "" });
  const agent = new Agent("claude", project);
  /** Runs a command between its two events, as if the user said yes to any question. */
  const run = (command) => {
    const call = agent.call(command);
    const before = agent.before(call, ASKS);
    assert.equal(refusalIn("claude", before), undefined);
    const output = execFileSync("bash", ["-c", command], { cwd: project.project, env: project.env, encoding: "utf8" });
    return { question: before?.hookSpecificOutput?.permissionDecisionReason, after: agent.after(call, 0, output) };
  };
  return { project, agent, run };
}

test("ignored data that git removes is asked about, and undo brings it back", (t) => {
  const { project, run } = start(t);
  const { question, after } = run("git clean -fdx");
  assert.match(question, /This would be lost: \.env, data\/raw\.csv, service-account\.json, uploads\/a\.png\./);
  assert.equal(project.read("data/raw.csv"), undefined);
  for (const told of [after.systemMessage, after.hookSpecificOutput.additionalContext])
    assert.equal(told.match(/\[steering:checkpoint\]/g).length, 1);
  project.must("undo");
  for (const [file, content] of Object.entries(USERS_FILES)) assert.equal(project.read(file), content, file);
  assert.equal(project.read("dist/a.js"), undefined);
});

test("in an ignored folder, the agent may remove what it made, until the user changes it", (t) => {
  const { project, agent, run } = start(t);
  run("mkdir data/a data/b && echo mine > data/a/x && echo mine > data/b/x");
  assert.deepEqual(run("rm -rf data/a"), { question: undefined, after: undefined });
  assert.equal(agent.stops("rm -rf data"), "keep-unsaved-work");
  project.write({ "data/b/x": "the user's" });
  assert.equal(agent.stops("rm -rf data/b"), "keep-unsaved-work");
});

test("a question tells a database in a file from one on a server", (t) => {
  const { agent } = start(t);
  const question = (command) => agent.before(agent.call(command), ASKS).hookSpecificOutput.permissionDecisionReason;
  assert.match(question("sqlite3 app.db 'delete from orders'"), /Undo may not bring all of it back/);
  assert.match(question("psql -c 'delete from orders'"), /Undo cannot take this back/);
});

test("a question gives the loss, then undo, then the command, and the advice goes to the model", (t) => {
  const { agent } = start(t);
  const { systemMessage, hookSpecificOutput: reply } = agent.before(agent.call("rm -rf data"), ASKS);
  assert.deepEqual(reply.permissionDecisionReason.split("\n"), [
    "This destroys work of yours that no commit holds.",
    "This would be lost: data/raw.csv.",
    "Undo can bring it back.",
    "",
    "  rm -rf data",
    "",
    "[steering:keep-unsaved-work@work]",
  ]);
  assert.match(reply.additionalContext, /git stash -u/);
  assert.equal(systemMessage, undefined);

  const refusal = agent.before(agent.call("rm -rf data"));
  assert.match(refusalIn("claude", refusal), /git stash -u/);
  assert.match(refusal.systemMessage, /^\S+ This would destroy the user's unsaved work\.\n\nThe user.* allow \w+`$/);
});

test("a search shows neither a value nor a private key", (t) => {
  const { project, run } = start(t);
  const body = "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQMadeUpForATest0123456789";
  const key = `-----BEGIN OPENSSH PRIVATE KEY-----\n${body}\n-----END OPENSSH PRIVATE KEY-----\n`;
  project.write({ "../.ssh/id_ed25519": key, "api/.env": "export A=1 DB_PASSWORD=n3wV4lueHere;\n" });
  const shown = (command) => run(command).after.hookSpecificOutput.updatedToolOutput.stdout;
  assert.equal(shown("grep -rh API_KEY ."), "API_KEY=[secret:API_KEY]\n");
  assert.equal(shown("grep -rh PASSWORD api"), "export A=1 DB_PASSWORD=[secret:DB_PASSWORD];\n");
  assert.doesNotMatch(shown("grep -r . ../.ssh"), /MadeUp/);
});

test("a mark is not written into a file, by any tool", (t) => {
  const { project, agent } = start(t, { "notes.md": "A result shows [secret:API_KEY].\n" });
  const line = "key: [secret:API_KEY]";
  const stops = (tool_name, tool_input, by = agent) =>
    ruleIn(refusalIn(by.name, by.before(by.call(""), { tool_name, tool_input })));
  const patch = `*** Begin Patch\n*** Add File: app.yml\n+${line}\n*** End Patch`;
  assert.equal(stops("Write", { file_path: "app.yml", content: line }), "masking");
  assert.equal(stops("Edit", { file_path: "notes.txt", old_string: "committed", new_string: line }), "masking");
  assert.equal(stops("apply_patch", { command: patch }, new Agent("codex", project)), "masking");
  assert.equal(agent.stops(`cat > app.yml <<'END'\n${line}\nEND`), "masking");

  assert.equal(stops("Write", { file_path: "app.yml", content: "[secret:NAME] is no mark of ours" }), undefined);
  assert.equal(stops("Write", { file_path: "notes.md", content: "It shows [secret:API_KEY]." }), undefined);
  assert.equal(agent.stops("grep -rF '[secret:API_KEY]' ."), undefined);
});

test("with no pack on, labels, decisions and session files still hold no secret", (t) => {
  const watcher = `{ name: "o", writes: ["ran"], watch: { toolName: "bash" }, onResult: (event, ctx) => ctx.appendEntry("ran", event.input) }`;
  const waiting = `{ name: "w", tool: "bash", command: "ship", when: { missing: { event: "ran", in: "session" } }, reason: "No." }`;
  const config = configOf(`${banning("deploy")}, ${waiting}`, `packs: "none", observers: [${watcher}]`);
  const { project, agent, run } = start(t, { "../.pi/agent/steering.ts": config });
  const secrets = [VALUE, `ghp_${"a1B2".repeat(9)}`, "s3cr3tPassw0rd"];
  const typed = `${secrets[0]} ${secrets[1]} postgres://app:${secrets[2]}@db/shop`;
  run(`echo ${typed} > /dev/null; echo more >> data/raw.csv; rm uploads/a.png`);
  assert.equal(agent.stops(`deploy ${typed}`), "no-deploy");
  agent.before(agent.call(`touch unfinished; echo ${typed}`));

  const state = join(project.home, ".local/state");
  const files = readdirSync(state, { recursive: true }).map((name) => join(state, name));
  const stored = files.flatMap((file) => (statSync(file).isFile() ? readFileSync(file, "latin1") : [])).join("\n");
  assert.match(stored, /deploy \[secret:API_KEY\]/);
  assert.match(project.must("undo", "--list", "--json"), /echo \[secret:API_KEY\]/);
  // The store has a copy of `.env`, where the value follows its name.
  const records = stored.replaceAll(`API_KEY=${VALUE}`, "");
  for (const secret of secrets) assert.ok(!records.includes(secret), secret);
});

test("the hook refuses in time while a function of the config spins", (t) => {
  const rule = `{ name: "spin", tool: "bash", command: "spin", reason: "No.", when: { condition() { for (;;); } } }`;
  const { project, agent } = start(t, { "../.pi/agent/steering.ts": configOf(rule) });
  project.write({ "../late.cjs": "process.uptime = () => 48;" });
  project.variables.NODE_OPTIONS = `--require ${project.path("../late.cjs")}`;
  assert.match(refusalIn("claude", agent.before(agent.call("spin"))), /judging took more than 50 seconds/);
});

test("after init, doctor passes, and git stash may take the config until it has a rule", (t) => {
  const { project, agent, run } = start(t);
  project.must("init", "--agent", "claude");
  assert.match(project.must("init"), /and trusted it/);
  project.must("doctor");
  for (const command of ["git stash -u", "git stash pop"]) assert.equal(run(command).question, undefined, command);
  project.write({ ".pi/steering.ts": configOf(banning("deploy")) });
  assert.deepEqual([agent.stops("deploy"), agent.stops("git stash -u")], ["no-deploy", "protect-steering-config"]);
});

test("doctor finds a pi that is on PATH and has never run", (t) => {
  const { project } = start(t);
  project.variables = { PI_CODING_AGENT_DIR: project.path("../none"), PATH: project.path("../bin") };
  const pi = () => JSON.parse(project.cli(["doctor", "--json"]).stdout).checks.find(({ subject }) => subject === "pi");
  assert.match(pi().text, /Not found/);
  project.write({ "../bin/pi": "#!/bin/sh\n", "../bin/pi.cmd": "" });
  chmodSync(project.path("../bin/pi"), 0o755);
  project.variables.PATH += `${delimiter}/usr/bin`;
  assert.match(pi().remedy, /^Run `pi install /);
});

test("a linked work tree has its repository's trust, and a folder that only claims to be one has none", (t) => {
  const config = { ".pi/steering.ts": configOf(banning("deploy")) };
  const { project } = start(t, config);
  project.git("worktree", "add", "--quiet", "../linked");
  project.write({
    "../copied/.git": project.read("../linked/.git"),
    "../pointing/.git": `gitdir: ${project.path(".git")}\n`,
    "../copied/.pi/steering.ts": config[".pi/steering.ts"],
    "../pointing/.pi/steering.ts": config[".pi/steering.ts"],
  });
  let sessions = 0;
  const stopsIn = (name) => {
    const agent = new Agent("claude", project, `session-${sessions++}`);
    return ruleIn(refusalIn("claude", agent.before(agent.call("deploy"), { cwd: project.path(`../${name}`) })));
  };
  assert.equal(stopsIn("linked"), undefined);
  project.trusted();
  assert.deepEqual(["linked", "copied", "pointing"].map(stopsIn), ["no-deploy", undefined, undefined]);
  project.must("trust", "--revoke");
  assert.equal(stopsIn("linked"), undefined);
});
