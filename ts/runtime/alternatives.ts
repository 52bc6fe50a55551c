/** Lets a tracker's modifier say that several values are possible. The command after it is judged on each. */

class Alternatives {
  readonly values: readonly unknown[];

  constructor(values: readonly unknown[]) {
    this.values = values;
  }
}

export function oneOf<T>(...values: T[]): T {
  return new Alternatives(values) as T;
}

export function alternativesOf(value: unknown): readonly unknown[] {
  return value instanceof Alternatives ? value.values : [value];
}
