// A scratch home and project, in which `git` and `npm` are stubs that only log. `npm` fails while a file FAIL exists.

import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { homeVariables, isWindows, pathWith } from "../../system.mjs";

export const packageRoot = resolve(import.meta.dirname, "../../..");

/** Push only after a passing `npm test` that is newer than the last `git pull`. */
export const workflowConfig = (scope = "session") => `
import { defineConfig } from "@cad0p/pi-steering";

const record = (name, command) => ({
  name,
  writes: [name],
  watch: { toolName: "bash", inputMatches: { command }, exitCode: "success" },
  onResult: (_event, ctx) => ctx.appendEntry(name, {}),
});

export default defineConfig({
  observers: [record("tested", /^npm test\\b/), record("pulled", /^git pull\\b/)],
  rules: [{
    name: "test-first", tool: "bash", field: "command", pattern: /^git push\\b/, reason: "Run the tests first.",
    when: { happened: { event: "tested", in: "${scope}", since: "pulled" } },
  }],
});
`;

/** A config file that holds these rules, given as source text. */
export const configOf = (rules, rest = "") =>
  `import { defineConfig } from "pi-steering-native";\nexport default defineConfig({ rules: [${rules}], ${rest} });\n`;

export const banning = (word) =>
  `{ name: "no-${word}", tool: "bash", field: "command", pattern: /${word}/, reason: "No ${word} here." }`;

export class Workspace {
  root = realpathSync.native(mkdtempSync(join(tmpdir(), "steering-")));
  home = join(this.root, "home");
  agentDir = join(this.home, ".pi/agent");
  project = join(this.home, "project");
  #log = join(this.root, "stub-calls");
  #bin = join(this.root, "bin");

  /** Paths are relative to the project. */
  constructor(files = {}) {
    for (const folder of [this.#bin, this.agentDir, this.project]) mkdirSync(folder, { recursive: true });
    for (const [name, ending] of Object.entries({ git: "", npm: "test ! -e FAIL" })) {
      writeFileSync(join(this.#bin, name), `#!/bin/sh\necho "${name} $*" >> '${this.#log}'\n${ending}\n`, {
        mode: 0o755,
      });
    }
    this.write(files);
  }

  get env() {
    // Git for Windows turns line endings in its system config.
    const git = { GIT_CONFIG_NOSYSTEM: "1" };
    return { PATH: pathWith(this.#bin), ...homeVariables(this.home), ...git, PI_CODING_AGENT_DIR: this.agentDir };
  }

  path(file) {
    return resolve(this.project, file);
  }

  write(files) {
    for (const [file, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(file)), { recursive: true });
      writeFileSync(this.path(file), content);
    }
  }

  read(file) {
    return existsSync(this.path(file)) ? readFileSync(this.path(file), "utf8") : undefined;
  }

  /** The stubs that have run since the last time this was asked. */
  takeStubCalls() {
    const calls = (this.read(this.#log) ?? "").split("\n").filter(Boolean);
    writeFileSync(this.#log, "");
    return calls;
  }

  remove() {
    try {
      rmSync(this.root, { recursive: true, force: true });
    } catch (error) {
      // A store in this process keeps its database open, and Windows removes no open file.
      if (!isWindows) throw error;
    }
  }
}

/** "ran", "failed", or the name of the rule that blocked the call. */
export function outcomeOf({ isError, text }) {
  if (!isError) return "ran";
  return /^(?:<harness>\n\[error\] Tool call blocked: )?\[steering:([\w-]+)@/.exec(text)?.[1] ?? "failed";
}

/** A config that notes in the file `walks` each time that a `touch` is walked. Its rule and observer watch that command. */
export const COUNTING_WALKS = `import { appendFileSync } from "node:fs";
const note = ([file], value, { cwd }) => (appendFileSync(cwd + "/walks", file.value), value);
const walks = { initial: 0, unknown: 0, modifiers: { touch: { scope: "sequential", apply: note } } };
const missing = { event: "touched", in: "session", sinceChange: ["src/**"] };
export default {
  plugins: [{ name: "counting", trackers: { walks } }],
  observers: [{ name: "touches", writes: ["touched"], watch: { inputMatches: { command: /^touch/ } } }],
  rules: [{ name: "r", tool: "bash", command: "touch", action: "warn", when: { missing }, reason: "Touch first." }],
};`;
