/** The commands that the user has allowed for good, each in one project. The file's format is permanent. */

import { mkdirSync } from "node:fs";
import { readTextFileIfPresent, updateFile } from "../../config/files.js";
import { approvalsFile, canonical, stateDir } from "../../config/places.js";
import { projectOf } from "../../config/project.js";
import { isRecord, messageOf } from "../../config/values.js";
import type { Question } from "../../runtime/api.js";
import { digestOf } from "./digest.js";

export interface Approval {
  /** The digest of the project, the rule and the target. Its start is the id that the user is shown. */
  key: string;
  project: string;
  rule: string;
  source: string;
  /** What was allowed, for the user to read. Secret values are masked. */
  subject: string;
  /** ISO 8601. */
  created: string;
}

const VERSION = 1;
const ID_LENGTH = 8;
const MAX_SUBJECT_LENGTH = 500;
const FIELDS = ["key", "project", "rule", "source", "subject", "created"];

export const idOf = ({ key }: Approval): string => key.slice(0, ID_LENGTH);

const projectKey = (cwd: string): string => projectOf(canonical(cwd));

const keyOf = (cwd: string, { rule, source, target }: Question): string =>
  digestOf(projectKey(cwd), rule, source, target);

function parse(text: string | undefined): Approval[] {
  if (!text?.trim()) return [];
  const { version, approvals } = Object(JSON.parse(text));
  if (version > VERSION) throw new Error(`it has version ${version}, so update pi-steering-native`);
  const isApproval = (one: unknown): boolean =>
    isRecord(one) && FIELDS.every((field) => typeof one[field] === "string");
  if (version !== VERSION || !Array.isArray(approvals) || !approvals.every(isApproval)) {
    throw new Error("it is not a list of approvals, so mend or remove it");
  }
  return approvals;
}

function naming<Result>(verb: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new Error(`Cannot ${verb} the approvals in ${approvalsFile()}: ${messageOf(error)}`);
  }
}

function update(change: (approvals: Approval[]) => Approval[]): void {
  naming("change", () => {
    mkdirSync(stateDir(), { recursive: true, mode: 0o700 });
    const write = (text: string | undefined): string =>
      `${JSON.stringify({ version: VERSION, approvals: change(parse(text)) }, null, 2)}\n`;
    updateFile(approvalsFile(), write, { mode: 0o600 });
  });
}

/** Those of the project that `cwd` is in, or of every project. It is read each time, so a revocation holds at once. */
export function readApprovals(cwd?: string): Approval[] {
  const all = naming("read", () => parse(readTextFileIfPresent(approvalsFile())));
  const wanted = cwd === undefined || all.length === 0 ? undefined : projectKey(cwd);
  return wanted === undefined ? all : all.filter(({ project }) => project === wanted);
}

export function isApproved(cwd: string, question: Question): boolean {
  const approvals = readApprovals(cwd);
  const wanted = approvals.length > 0 && keyOf(cwd, question);
  return approvals.some(({ key }) => key === wanted);
}

export function saveApproval(cwd: string, question: Question, subject: string): void {
  const { rule, source } = question;
  const approval: Approval = {
    key: keyOf(cwd, question),
    project: projectKey(cwd),
    rule,
    source,
    subject: subject.slice(0, MAX_SUBJECT_LENGTH),
    created: new Date().toISOString(),
  };
  update((approvals) => [...approvals.filter(({ key }) => key !== approval.key), approval]);
}

/** Each of `ids` is an approval's id, or `all` for those of the project. Nothing is revoked if one is unknown. */
export function revokeApprovals(ids: readonly string[], cwd: string): Approval[] {
  const revoked = ids.flatMap((id) => {
    if (id === "all") return readApprovals(cwd);
    const named = readApprovals().filter((approval) => idOf(approval) === id.toLowerCase());
    if (named.length === 0) throw new Error(`No approval has the id ${JSON.stringify(id)}.`);
    return named;
  });
  const byKey = new Map(revoked.map((approval) => [approval.key, approval]));
  if (byKey.size > 0) update((approvals) => approvals.filter(({ key }) => !byKey.has(key)));
  return [...byKey.values()];
}
