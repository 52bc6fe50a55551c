/** What our own trackers can say that plugins' cannot. */

/**
 * Marks a tracker of something on disk, whose changes outlive a pipeline or a wrapper. `( … )` still isolates it, as
 * that is how scripts visit another repository.
 */
export const ON_DISK = Symbol("on disk");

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
