/** Keeps a project's secret values out of what the model is sent, and out of what the guard stores. */

import type { Secrets } from "../../../index.js";
import { addon } from "../../addon.js";
import { homeDir } from "../../config/places.js";
import type { Policy } from "../../config/policy.js";
import { projectOf } from "../../config/project.js";
import { messageOf } from "../../config/values.js";
import type { ToolCall } from "../../runtime/api.js";
import { compiled } from "../../runtime/compiled.js";

/** Without it, a model might write the mark back into a file in the place of the value. */
export const MASK_NOTE =
  "[steering:masking@secrets] Each [secret:KEY] above stands for that key's value, which is kept from you. " +
  "The real value is still there: refer to it by its key, and never write the mark into a file.";

/**
 * Whether a call was made by a script of code mode. A script takes results as data, and may write them to a file, so
 * they get no marks and no notes. The model sees only what the script prints, and that is masked.
 */
export function isScriptsCall(
  callerId: string | undefined,
  unfinished: ReadonlyMap<string, ToolCall>,
): callerId is string {
  return callerId !== undefined && unfinished.get(callerId)?.toolName === "codemode";
}

/** Conversations in one project share what has been read of it, for as long as any of them lasts. */
const byProject = new Map<string, WeakRef<Secrets>>();

function secretsOf(cwd: string, policy: Policy): Secrets {
  const project = projectOf(cwd);
  const key = JSON.stringify([project, policy.files]);
  const variables = Object.entries(process.env).filter((entry): entry is [string, string] => entry[1] !== undefined);
  const secrets =
    byProject.get(key)?.deref() ??
    new (addon().Secrets)(project, homeDir(), Object.fromEntries(variables), compiled(policy).engine);
  for (const [other, held] of byProject) if (!held.deref()) byProject.delete(other);
  byProject.set(key, new WeakRef(secrets));
  return secrets;
}

export class Masker {
  readonly #policy: Policy;
  readonly #report: (problem: string) => void;
  readonly #reported = new Set<string>();
  #current: { cwd: string; secrets: Secrets } | undefined;
  #isFresh = false;

  constructor(policy: Policy, report: (problem: string) => void) {
    this.#policy = policy;
    this.#report = report;
  }

  get hasRead(): boolean {
    return this.#isFresh;
  }

  get secrets(): Secrets | undefined {
    return this.#current?.secrets;
  }

  /** Brings the known values up to date. Nothing is read before the first call of this. */
  async refresh(cwd: string): Promise<void> {
    const reading = this.#secretsIn(cwd).refresh();
    this.#tell(await reading.catch((error: unknown) => [`Secret values may not be masked: ${messageOf(error)}`]));
  }

  /** Reads the values on this thread, unless they have been read. */
  readOnce(cwd: string): void {
    if (!this.#isFresh) this.#tell(this.#secretsIn(cwd).refreshNow());
  }

  /** For a tool's result: a copy in which every string is masked, or the very same value if it holds no secret. */
  mask<Value>(value: Value): Value {
    const { secrets } = this;
    return secrets ? (masked(value, (text) => secrets.mask(text), new Map()) as Value) : value;
  }

  /** The same for what the guard stores or says, where whatever looks like a secret is hidden too. */
  redact<Value>(value: Value): Value {
    const { secrets } = this;
    return secrets ? (masked(value, (text) => secrets.redact(text), new Map()) as Value) : value;
  }

  #secretsIn(cwd: string): Secrets {
    if (this.#current?.cwd !== cwd) this.#current = { cwd, secrets: secretsOf(cwd, this.#policy) };
    return this.#current.secrets;
  }

  #tell(problems: string[]): void {
    this.#isFresh = true;
    for (const problem of problems.filter((one) => !this.#reported.has(one))) {
      this.#reported.add(problem);
      if (this.#policy.masksSecrets) this.#report(problem);
    }
  }
}

function masked(value: unknown, hide: (text: string) => string | null, seen: Map<object, unknown>): unknown {
  if (typeof value === "string") return hide(value) ?? value;
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return value;
  // A mark in its encoded bytes would ruin an image.
  if (Reflect.get(value, "type") === "image") return value;
  if (seen.has(value)) return seen.get(value);
  seen.set(value, value);
  let copy: object | undefined;
  for (const [key, member] of Object.entries(value)) {
    const changed = masked(member, hide, seen);
    if (Object.is(changed, member)) continue;
    copy ??= Array.isArray(value) ? [...value] : { ...value };
    Object.defineProperty(copy, key, { value: changed });
  }
  seen.set(value, copy ?? value);
  return copy ?? value;
}
