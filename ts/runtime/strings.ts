/** Changes the text in a tool's result, or in an entry, whatever its shape. */

/** A copy in which `change` has had each string, or the very same value if it changed none. */
export function withStrings<Value>(value: Value, change: (text: string) => string): Value {
  return changed(value, change, new Map()) as Value;
}

function changed(value: unknown, change: (text: string) => string, seen: Map<object, unknown>): unknown {
  if (typeof value === "string") return change(value);
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return value;
  // A mark in its encoded bytes would ruin an image.
  if (Reflect.get(value, "type") === "image") return value;
  if (seen.has(value)) return seen.get(value);
  seen.set(value, value);
  let copy: object | undefined;
  for (const [key, member] of Object.entries(value)) {
    const replacement = changed(member, change, seen);
    if (Object.is(replacement, member)) continue;
    copy ??= Array.isArray(value) ? [...value] : { ...value };
    Object.defineProperty(copy, key, { value: replacement });
  }
  seen.set(value, copy ?? value);
  return copy ?? value;
}
