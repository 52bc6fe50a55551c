/** Hearing of an abort through one listener for each signal, however many calls share that signal. */

const waiting = new WeakMap<AbortSignal, { callbacks: Set<() => void>; listener: () => void }>();

/**
 * Calls `callback` if the signal aborts while `work` is pending. A listener for each call would take quadratic time,
 * and Node 20 would warn of a leak from the eleventh.
 */
export async function whileListening<T>(signal: AbortSignal, callback: () => void, work: () => Promise<T>): Promise<T> {
  const shared = waiting.get(signal) ?? listen(signal);
  shared.callbacks.add(callback);
  try {
    return await work();
  } finally {
    shared.callbacks.delete(callback);
    if (shared.callbacks.size === 0) {
      signal.removeEventListener("abort", shared.listener);
      waiting.delete(signal);
    }
  }
}

function listen(signal: AbortSignal) {
  const callbacks = new Set<() => void>();
  const listener = (): void => {
    for (const callback of callbacks) callback();
  };
  signal.addEventListener("abort", listener);
  waiting.set(signal, { callbacks, listener });
  return { callbacks, listener };
}
