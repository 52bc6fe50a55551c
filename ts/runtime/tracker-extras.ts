/** What our own trackers can say that plugins' cannot. */

/**
 * Marks a tracker of something on disk, whose changes outlive a pipeline or a wrapper. `( … )` still isolates it, as
 * that is how scripts visit another repository.
 */
export const ON_DISK = Symbol("on disk");

const CUES = new WeakMap<object, readonly string[]>();

/** Promises that a modifier's function changes nothing unless an argument is unknown or starts with one of `cues`. */
export function cuedBy<Apply extends object>(cues: readonly string[], apply: Apply): Apply {
  CUES.set(apply, cues);
  return apply;
}

/** Null if one of the modifiers has to see every command. */
export function cuesOf(modifiers: readonly { apply: object }[]): string[] | null {
  const cues = modifiers.map(({ apply }) => CUES.get(apply));
  return cues.every((own) => own !== undefined) ? cues.flat() : null;
}

class Alternatives {
  readonly values: readonly unknown[];

  constructor(values: readonly unknown[]) {
    this.values = values;
  }
}

/** Several values are possible, and later commands are judged on each. */
export function oneOf<T>(...values: T[]): T {
  return new Alternatives(values) as T;
}

export function alternativesOf(value: unknown): readonly unknown[] {
  return value instanceof Alternatives ? value.values : [value];
}
