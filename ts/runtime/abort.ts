/** A host waits for its hooks even after an abort, so a user's function that never returns would hang it. */

/** The work's result, or `fallback` as soon as the signal has fired. The work itself goes on. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal | undefined, fallback: T): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    // Work that the abort itself ends, such as a dialog, gets to finish first.
    const giveUp = (): void => void setImmediate(resolve, fallback);
    if (signal.aborted) giveUp();
    else signal.addEventListener("abort", giveUp);
    work.finally(() => signal.removeEventListener("abort", giveUp)).then(resolve, reject);
  });
}
