/** A branching session log held in memory, for hosts that do not have one of pi's. */

import type { SessionLog, StoredEntry } from "../../runtime/api.js";

export class MemoryLog implements SessionLog {
  /** Where the next entry is attached. Setting it switches branch. */
  leafId: string | null = null;
  readonly #entries: StoredEntry[] = [];

  append(customType: string, data: unknown, timestamp: string): void {
    const id = String(this.#entries.length);
    this.#entries.push({ type: "custom", id, parentId: this.leafId, timestamp, customType, data });
    this.leafId = id;
  }

  getEntries(): readonly StoredEntry[] {
    return this.#entries;
  }

  getLeafId(): string | null {
    return this.leafId;
  }

  getEntry(id: string): StoredEntry | undefined {
    return this.#entries[Number(id)];
  }
}
