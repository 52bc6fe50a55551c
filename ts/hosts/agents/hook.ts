/**
 * `pi-steering hook <agent>`: one event in, one reply out. Agents run the call when a hook fails, so every failure
 * ends in a refusal. This starts afresh for each event, and so uses no streams and loads little.
 */

import { readSync, writeSync } from "node:fs";
import type { Deadline } from "../../../index.js";
import { AGENT_NAMES, type AgentName, isAgentName } from "../../config/agents.js";
import { errorCode } from "../../config/files.js";
import { addonIfLoadable } from "../../config/shape.js";
import { isRecord, messageOf } from "../../config/values.js";
import { printableLines } from "../../terminal/text.js";
import { engineOutage } from "../shared/outage.js";
import { adapterFor } from "./adapters/index.js";
import type { Fields, Reply } from "./protocol.js";
import { respond } from "./respond.js";

const USAGE = `Usage: pi-steering hook <agent> [--project]

Answers one hook event, which it reads from standard input. \`pi-steering init --agent <agent>\` installs it.
The agents are ${AGENT_NAMES.join(", ")}.

Options:
  --project  This is the entry in the project's settings, not the one in the user's

Exit code: 0 with the answer, which may be a refusal, on standard output. 2 for a usage error.
`;

const MAX_PAYLOAD_MB = 128;
/** The installed entries allow 60 seconds, after which most agents would run the call. */
const TIME_LIMIT_SECONDS = 50;

/** An agent may hand over a pipe that does not block. */
function retrying(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (errorCode(error) === "EOF") return 0;
      if (errorCode(error) !== "EAGAIN") throw error;
      if (process.uptime() > TIME_LIMIT_SECONDS)
        throw new Error(`the agent was silent for ${TIME_LIMIT_SECONDS} seconds`);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

function readPayload(): Fields {
  let bytes = Buffer.allocUnsafe(1 << 16);
  let length = 0;
  for (let count = 1; count > 0; length += count) {
    if (length >= MAX_PAYLOAD_MB << 20) throw new Error(`the payload is over the limit of ${MAX_PAYLOAD_MB} MB`);
    if (length === bytes.length) bytes = Buffer.concat([bytes], 2 * length);
    count = retrying(() => readSync(0, bytes, length, bytes.length - length, null));
  }
  // Trimming drops the byte-order mark that PowerShell puts on a pipe.
  const text = bytes.toString("utf8", 0, length).trim();
  if (text === "") throw new Error("the payload is empty");
  let payload: unknown;
  try {
    payload = JSON.parse(text);
  } catch {
    throw new Error("the payload is not valid JSON");
  }
  if (!isRecord(payload)) throw new Error("the payload is not a JSON object");
  return payload as Fields;
}

function exitWith(descriptor: number, text: string, code: number): never {
  const bytes = Buffer.from(text);
  let sent = 0;
  while (sent < bytes.length) sent += retrying(() => writeSync(descriptor, bytes, sent));
  process.removeAllListeners("exit");
  process.exit(code);
}

/** Standard output is for the reply, so what a config prints goes to standard error. Tells whether anything has. */
function divertOutput(): () => boolean {
  const stderr = Object.getOwnPropertyDescriptor(process, "stderr");
  let hasPrinted = false;
  let diverted: NodeJS.WriteStream | undefined;
  const open = (): NodeJS.WriteStream => {
    const stream: NodeJS.WriteStream = stderr?.get?.call(process) ?? stderr?.value;
    const { write } = stream;
    stream.write = (...args: unknown[]): boolean => {
      hasPrinted = true;
      return Reflect.apply(write, stream, args);
    };
    return stream;
  };
  const get = (): NodeJS.WriteStream => (diverted ??= open());
  for (const stream of ["stdout", "stderr"]) Object.defineProperty(process, stream, { get, configurable: true });
  // Bun's own console does not go through those streams.
  if (process.versions.bun) globalThis.console = new console.Console(process.stderr);
  return () => hasPrinted;
}

async function answerEvent(agent: AgentName, scope: string): Promise<never> {
  const hasPrinted = divertOutput();
  let payload: Fields = {};
  const textOf = (reply: Reply): string => {
    const output = adapterFor(agent, payload).write(reply, payload);
    if (output !== undefined) return `${JSON.stringify(output)}\n`;
    // With nothing on standard output, Gemini would read its reply from standard error.
    return agent === "gemini" && hasPrinted() ? "{}\n" : "";
  };
  const failure = (error: unknown): Reply => {
    const cause = printableLines(messageOf(error).slice(0, 2000));
    const isBefore = adapterFor(agent, payload).isBefore(payload);
    return isBefore ? { deny: engineOutage(cause) } : { toUser: `Steering missed an event: ${cause}` };
  };
  const tooLate = (): string => textOf(failure(`judging took more than ${TIME_LIMIT_SECONDS} seconds`));
  let deadline: Deadline | undefined;
  const answer = (reply: Reply): never => {
    const text = textOf(reply);
    deadline?.setReply(null);
    return exitWith(1, text, 0);
  };
  const fail = (error: unknown): never => answer(failure(error));
  process.on("uncaughtException", fail);
  process.once("exit", () => fail("the config ended the process"));
  process.once("beforeExit", () => fail("a function of the config returned a promise that never settles"));
  try {
    // Without the addon nothing is judged, so nothing takes long.
    const native = addonIfLoadable();
    deadline = native && new native.Deadline(Math.max(TIME_LIMIT_SECONDS - process.uptime(), 0) * 1000, tooLate());
    payload = readPayload();
    deadline?.setReply(tooLate());
    const adapter = adapterFor(agent, payload);
    const event = adapter.read(payload);
    return answer(event ? await respond(event, adapter, `${agent} ${scope}`) : {});
  } catch (error) {
    return fail(error);
  }
}

export function run(args: string[]): Promise<never> {
  const [agent, scope = "--user", ...excess] = args;
  if (args.includes("--help") || args.includes("-h")) exitWith(1, USAGE, 0);
  if (isAgentName(agent) && excess.length === 0 && (args.length === 1 || scope === "--project")) {
    return answerEvent(agent, scope);
  }
  exitWith(2, `pi-steering hook: expected an agent's name, and at most --project\n\n${USAGE}`, 2);
}
