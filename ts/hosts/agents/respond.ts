/** Answers one event of another agent. It finds the session that the event belongs to, and that session's rules. */

import { resolve } from "node:path";
import { checksum } from "../../config/compile-cache.js";
import { projectConfigs } from "../../config/places.js";
import { nextLoopIndex } from "../../runtime/history.js";
import { AgentSession } from "./agent-session.js";
import type { Adapter, AgentCall, AgentEvent, Reply } from "./protocol.js";
import { StoredSession, sessionPath } from "./session-log.js";
import { Turn, type TurnStart } from "./turn.js";

/** Where the agent gives no id, the same content marks the two events of one call. */
function idOf({ id, cwd, parts }: AgentCall): string {
  return id ?? checksum(JSON.stringify([cwd, parts]));
}

/** As in pi, the rules are those of the folder that the session started in, wherever a call runs. */
function projectFor({ project, cwd }: AgentEvent, start: TurnStart): string {
  if (project !== undefined) return project;
  return start.isGuess && projectConfigs(cwd).length > 0 ? cwd : start.project;
}

/** `entry` says which of the installed entries was started. */
export async function respond(event: AgentEvent, adapter: Adapter, entry: string): Promise<Reply> {
  const path = sessionPath(adapter.name, event.session);
  const turn = new Turn(`${path}.turn`);
  const header = { agent: adapter.name, id: event.session, cwd: event.project ?? turn.start?.project ?? event.cwd };
  const log = new StoredSession(`${path}.jsonl`, header);
  const sessionId = `${adapter.name}:${event.session}`;
  const isBetweenCalls = event.kind === "prompt" || event.kind === "stop";
  // Read before a prompt starts the turn's file anew.
  const hasUnfinishedCalls = isBetweenCalls && turn.hasUnfinishedCalls;
  let { start } = turn;
  if (event.kind === "prompt" || start === undefined) {
    const loop = Math.max(nextLoopIndex(log), (start?.loop ?? -1) + 1);
    start = { loop, project: event.project ?? event.cwd, isGuess: event.kind !== "prompt" };
    turn.begin(start);
  }
  const project = resolve(projectFor(event, start));
  const parts = { adapter, id: sessionId, log, turn, loop: start.loop, project };
  if (isBetweenCalls) return hasUnfinishedCalls ? (await AgentSession.open(parts)).settle() : {};

  const id = idOf(event.call);
  const time = event.call.id === undefined ? event.time || undefined : undefined;
  const isFirst = turn.claim({ kind: event.kind, call: id, time, entry });
  // With neither an id nor a time, a repeated event cannot be told from a second, equal call.
  const isRepeat = !isFirst && (event.call.id !== undefined || time !== undefined);
  if (isRepeat) return event.kind === "before" ? { deny: turn.refusalOf(id) } : {};
  const session = await AgentSession.open(parts);
  const call = { ...event.call, id };
  if (event.kind === "after") return session.after(call, event.result);
  const reply = await session.before(call, event);
  if (reply.deny !== undefined) turn.refused(id, reply.deny);
  return reply;
}
