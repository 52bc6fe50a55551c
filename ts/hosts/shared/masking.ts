/** Keeps a project's secret values out of what the model is sent, and out of what the guard stores. */

import type { Secrets } from "../../../index.js";
import { addon } from "../../addon.js";
import { homeDir } from "../../config/places.js";
import { projectOf } from "../../config/project.js";
import { messageOf } from "../../config/values.js";

/** Without it, a model might write the mark back into a file in the place of the value. */
export const MASK_NOTE =
  "[steering:masking@secrets] Each [secret:KEY] above stands for that key's value, which is kept from you. " +
  "The real value is still there: refer to it by its key, and never write the mark into a file.";

/** Conversations in one project share what has been read of it, for as long as any of them lasts. */
const byProject = new Map<string, WeakRef<Secrets>>();

function secretsOf(cwd: string): Secrets {
  const project = projectOf(cwd);
  const variables = Object.entries(process.env).filter((entry): entry is [string, string] => entry[1] !== undefined);
  const secrets =
    byProject.get(project)?.deref() ?? new (addon().Secrets)(project, homeDir(), Object.fromEntries(variables));
  for (const [other, held] of byProject) if (!held.deref()) byProject.delete(other);
  byProject.set(project, new WeakRef(secrets));
  return secrets;
}

export class Masker {
  readonly #report: (problem: string) => void;
  readonly #reported = new Set<string>();
  #current: { cwd: string; secrets: Secrets } | undefined;

  constructor(report: (problem: string) => void) {
    this.#report = report;
  }

  get hasRead(): boolean {
    return this.#current !== undefined;
  }

  get secrets(): Secrets | undefined {
    return this.#current?.secrets;
  }

  /** Brings the known values up to date. Nothing is read before the first call of this. */
  async refresh(cwd: string): Promise<void> {
    if (this.#current?.cwd !== cwd) this.#current = { cwd, secrets: secretsOf(cwd) };
    for (const problem of await this.#current.secrets
      .refresh()
      .catch((error: unknown) => [`Secret values may not be masked: ${messageOf(error)}`])) {
      if (!this.#reported.has(problem)) this.#report(problem);
      this.#reported.add(problem);
    }
  }

  /** A copy in which every string is masked, or the very same value if it holds no secret. */
  mask<Value>(value: Value): Value {
    const secrets = this.#current?.secrets;
    return secrets ? (masked(value, secrets, new Map()) as Value) : value;
  }
}

function masked(value: unknown, secrets: Secrets, seen: Map<object, unknown>): unknown {
  if (typeof value === "string") return secrets.mask(value) ?? value;
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return value;
  // A mark in its encoded bytes would ruin an image.
  if (Reflect.get(value, "type") === "image") return value;
  if (seen.has(value)) return seen.get(value);
  seen.set(value, value);
  let copy: object | undefined;
  for (const [key, member] of Object.entries(value)) {
    const changed = masked(member, secrets, seen);
    if (Object.is(changed, member)) continue;
    copy ??= Array.isArray(value) ? [...value] : { ...value };
    Object.defineProperty(copy, key, { value: changed });
  }
  seen.set(value, copy ?? value);
  return copy ?? value;
}
