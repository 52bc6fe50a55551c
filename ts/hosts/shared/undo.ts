/** Lists a project's checkpoints, and brings one back. */

import { checkpointsDir } from "../../config/places.js";
import type { Checkpoint, Undo } from "../../terminal/undo.js";
import { openStore } from "./store.js";

function unwrap<T>(json: string): T {
  const result = JSON.parse(json) as { Ok: T } | { Err: string };
  if ("Err" in result) throw new Error(`the checkpoints in ${checkpointsDir()} cannot be used: ${result.Err}`);
  return result.Ok;
}

/** Newest first. */
export async function listCheckpoints(cwd: string): Promise<Checkpoint[]> {
  return unwrap(await openStore().checkpoints(cwd));
}

/** Null if there is no such checkpoint. Without an id it takes the latest. */
export async function undo(
  cwd: string,
  { id, dryRun }: { id: number | undefined; dryRun: boolean },
): Promise<Undo | null> {
  return unwrap(await openStore().undo(cwd, id, dryRun));
}

export function checkpointId(text: string): number | undefined {
  return /^\d{1,15}$/.test(text) ? Number(text) : undefined;
}
