/**
 * What our own trackers can say that plugins' cannot. The symbols are shared, because a plugin that a hook loads
 * may import another copy of this module than the one in the hook's bundle.
 */

/**
 * Marks a tracker of something on disk, whose changes outlive a pipeline or a wrapper. `( … )` still isolates it, as
 * that is how scripts visit another repository.
 */
export const ON_DISK = Symbol.for("pi-steering.onDisk");

const CUES = Symbol.for("pi-steering.cues");
const ALTERNATIVES = Symbol.for("pi-steering.alternatives");

/** Promises that a modifier's function changes nothing unless an argument is unknown or starts with one of `cues`. */
export function cuedBy<Apply extends object>(cues: readonly string[], apply: Apply): Apply {
  return Object.assign(apply, { [CUES]: cues });
}

/** Null if one of the modifiers has to see every command. */
export function cuesOf(modifiers: readonly { apply: object }[]): string[] | null {
  const cues = modifiers.map(({ apply }): readonly string[] | undefined => Reflect.get(apply, CUES));
  return cues.every((own) => own !== undefined) ? cues.flat() : null;
}

/** Several values are possible, and later commands are judged on each. */
export function oneOf<T>(...values: T[]): T {
  return { [ALTERNATIVES]: values } as T;
}

export function alternativesOf(value: unknown): readonly unknown[] {
  return Object(value)[ALTERNATIVES] ?? [value];
}
