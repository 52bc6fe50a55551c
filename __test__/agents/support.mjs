// A scratch home and git repository, and the payloads with which each agent announces a call and its result.

import assert from "node:assert/strict";
import { execFile, execFileSync, spawnSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { cliProgram } from "../cli/support.mjs";
import { Workspace } from "../pi/support/workspace.mjs";
import { homeVariables, pathWith } from "../system.mjs";

export class Project extends Workspace {
  /** More variables for the CLI and the hooks. */
  variables = {};

  constructor(t, files = {}) {
    super({ "notes.txt": "committed\n", ...files });
    t.after(() => this.remove());
    this.git("init", "--quiet", "--initial-branch=work");
    this.git("add", ".");
    this.git("commit", "--quiet", "--message", "Start");
  }

  get env() {
    return {
      PATH: pathWith(),
      ...homeVariables(this.home),
      ...this.variables,
    };
  }

  git(...args) {
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
    return execFileSync("git", [...identity, ...args], { cwd: this.project, env: this.env, encoding: "utf8" });
  }

  cli(args, input = "") {
    const options = { cwd: this.project, env: this.env, input, encoding: "utf8", maxBuffer: 1 << 28 };
    return spawnSync(process.execPath, [cliProgram, ...args], options);
  }

  /** Runs the CLI, which must succeed, and gives its output. */
  must(...args) {
    const { status, stdout, stderr } = this.cli(args);
    assert.equal(status, 0, stdout + stderr);
    return stdout;
  }

  trusted() {
    this.must("trust");
    return this;
  }

  /** The reply to a payload, or undefined for none. */
  hook(agent, payload, ...flags) {
    const { status, stdout, stderr } = this.cli(
      ["hook", agent, ...flags],
      typeof payload === "string" ? payload : JSON.stringify(payload),
    );
    assert.equal(status, 0, stderr);
    if (agent !== "cursor" && !payload.cursor_version) assert.doesNotMatch(stdout, /"(allow|approve)"/);
    return stdout === "" ? undefined : JSON.parse(stdout);
  }

  hookAsync(agent, payload) {
    return new Promise((resolve, reject) => {
      const done = (error, stdout) => (error ? reject(error) : resolve(stdout === "" ? undefined : JSON.parse(stdout)));
      execFile(process.execPath, [cliProgram, "hook", agent], { cwd: this.project, env: this.env }, done).stdin.end(
        JSON.stringify(payload),
      );
    });
  }
}

/** The reason, if the reply refuses the call in the words that this agent heeds. */
export function refusalIn(agent, reply) {
  const { hookSpecificOutput: specific = {}, ...top } = reply ?? {};
  if (agent === "gemini") return top.decision === "deny" ? top.reason : undefined;
  if (agent === "cursor") return top.permission === "deny" ? top.user_message : undefined;
  if (agent === "opencode") return top.deny;
  const { permissionDecision, permissionDecisionReason } = agent === "copilot" ? top : specific;
  return permissionDecision === "deny" ? permissionDecisionReason : undefined;
}

export const ruleIn = (text) => /\[steering:([\w-]+)@/.exec(text ?? "")?.[1];

const claudeEnvelope = ({ cwd, session, id }, event, fields) => ({
  session_id: session,
  cwd,
  permission_mode: "bypassPermissions",
  hook_event_name: event,
  tool_use_id: id,
  ...fields,
});

/** For each agent, a shell command's events, in the shapes that it really sends. */
const SHAPES = {
  claude: {
    prompt: (call) => claudeEnvelope(call, "UserPromptSubmit"),
    before: (call) => claudeEnvelope(call, "PreToolUse", { tool_name: "Bash", tool_input: { command: call.command } }),
    after: (call, code, stdout) => ({
      ...SHAPES.claude.before(call),
      ...(code === 0
        ? { hook_event_name: "PostToolUse", tool_response: { stdout, stderr: "", interrupted: false } }
        : { hook_event_name: "PostToolUseFailure", error: `Exit code ${code}\n${stdout}` }),
    }),
  },
  codex: {
    prompt: (call) => SHAPES.claude.prompt(call),
    before: (call) => ({ ...SHAPES.claude.before(call), transcript_path: call.transcript }),
    after(call, code, output) {
      const item = { id: call.id, aggregated_output: output, exit_code: code };
      appendFileSync(
        call.transcript,
        `${JSON.stringify({ type: "event_msg", payload: { type: "item_completed", item } })}\n`,
      );
      return { ...SHAPES.codex.before(call), hook_event_name: "PostToolUse", tool_response: output };
    },
  },
  gemini: {
    prompt: ({ cwd, session }) => ({ session_id: session, cwd, hook_event_name: "BeforeAgent" }),
    before: (call) => ({
      ...SHAPES.gemini.prompt(call),
      hook_event_name: "BeforeTool",
      tool_name: "run_shell_command",
      tool_input: { command: call.command },
    }),
    after(call, code, output) {
      const lines = [
        `Output: ${output || "(empty)"}`,
        ...(code ? [`Exit Code: ${code}`] : []),
        "Process Group PGID: 7",
      ];
      const llmContent = `<untrusted_context>\n${lines.join("\n")}\n</untrusted_context>`;
      return {
        ...SHAPES.gemini.before(call),
        hook_event_name: "AfterTool",
        tool_response: { llmContent, returnDisplay: output },
      };
    },
  },
  copilot: {
    prompt: ({ cwd, session }) => ({ sessionId: session, cwd, prompt: "Go" }),
    before: ({ cwd, session, command }) => ({ sessionId: session, cwd, toolName: "bash", toolArgs: { command } }),
    after: (call, code, output) => ({
      ...SHAPES.copilot.before(call),
      toolResult: {
        resultType: "success",
        textResultForLlm: `${output}\n<shellId: 1 completed with exit code ${code}>`,
      },
    }),
  },
  cursor: {
    prompt: ({ cwd, session }) => ({
      conversation_id: session,
      cursor_version: "3.0.0",
      workspace_roots: [cwd],
      cwd: "",
      hook_event_name: "beforeSubmitPrompt",
    }),
    before: (call) => ({
      ...SHAPES.cursor.prompt(call),
      hook_event_name: "preToolUse",
      tool_name: "Shell",
      tool_input: { command: call.command },
      tool_use_id: call.id,
    }),
    after: (call, exitCode, stdout) => ({
      ...SHAPES.cursor.before(call),
      hook_event_name: "postToolUse",
      tool_output: JSON.stringify({ exitCode, stdout }),
    }),
  },
  opencode: {
    prompt: ({ cwd, session }) => ({ event: "chat.message", directory: cwd, input: { sessionID: session } }),
    before: ({ cwd, session, id, command }) => ({
      event: "tool.execute.before",
      directory: cwd,
      input: { tool: "bash", sessionID: session, callID: id },
      output: { args: { command } },
    }),
    after: ({ cwd, session, id, command }, exit, output) => ({
      event: "tool.execute.after",
      directory: cwd,
      input: { tool: "bash", sessionID: session, callID: id, args: { command } },
      output: { output, metadata: { exit } },
    }),
  },
};

export const AGENTS = Object.keys(SHAPES);

/** One session of an agent. No command is ever run: `finish` only reports how one would have ended. */
export class Agent {
  #calls = 0;

  constructor(name, project, session = "session-1") {
    Object.assign(this, { name, project, session, shapes: SHAPES[name] });
  }

  call(command) {
    const { project: cwd, home } = this.project;
    return {
      command,
      cwd,
      session: this.session,
      id: `call_${this.#calls++}`,
      transcript: join(home, "transcript.jsonl"),
    };
  }

  prompt() {
    return this.project.hook(this.name, this.shapes.prompt(this.call("")));
  }

  before(call, more) {
    return this.project.hook(this.name, { ...this.shapes.before(call), ...more });
  }

  after(call, code = 0, output = "") {
    return this.project.hook(this.name, this.shapes.after(call, code, output));
  }

  /** The name of the rule that stops the command, by refusal or question. */
  stops(command) {
    const reply = this.before(this.call(command));
    const isAsked = reply?.permissionDecision === "ask";
    return ruleIn(isAsked ? reply.permissionDecisionReason : refusalIn(this.name, reply));
  }

  /** Both events of a call that is let through. `effect` stands for what it does. Gives the replies as text. */
  finish(command, { code, output, effect } = {}) {
    const call = this.call(command);
    const first = this.before(call);
    assert.equal(refusalIn(this.name, first), undefined);
    effect?.();
    return JSON.stringify([first, this.after(call, code, output)]);
  }
}
