/** A fingerprint that stands for a call or a target in stored data, so that its text need not be kept. */

export function digestOf(...parts: unknown[]): string {
  // Loaded here, since most runs of a hook never need it.
  return process.getBuiltinModule("node:crypto").createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}
