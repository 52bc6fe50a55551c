/** Where the guard keeps checkpoints and approvals. */

import type { Store } from "../../../index.js";
import { addon } from "../../addon.js";
import { approvalsFile, checkpointsDir, homeDir } from "../../config/places.js";

/** A process that `isLasting` lives as long as its sessions, and so watches the work tree in place of scanning it. */
export function openStore({ isLasting } = { isLasting: false }): Store {
  const places = { home: homeDir(), checkpoints: checkpointsDir(), approvals: approvalsFile() };
  return new (addon().Store)(places, isLasting);
}

/** One store for all the sessions of a process, opened on first use. */
export function lastingStore(): () => Store {
  let store: Store | undefined;
  return () => (store ??= openStore({ isLasting: true }));
}
