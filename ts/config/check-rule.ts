/** What each kind of rule may hold. */

import { addon } from "../addon.js";
import type { Rule } from "../types/index.js";
import { ARGUMENT_LEAVES, type ClauseSetting, clause } from "./check-when.js";
import * as is from "./checks.js";
import { matchersOf } from "./default-patterns.js";
import { isRecord, messageOf, nearest } from "./values.js";

export type KnownKeys = Pick<ClauseSetting, "predicates" | "dormant">;

/** An ignored test would change what a command form matches, so no unknown key is let through. */
function strict(known: Record<string, is.Check>, required?: string[]): is.Check {
  return is.withSeverity("unusable", is.fields(known, required));
}

const names = is.oneOrMore(is.word);
const TESTS = {
  ...ARGUMENT_LEAVES,
  wrapper: names,
  path: ARGUMENT_LEAVES.operand,
  background: is.boolean,
  timeout: is.boolean,
};
const form = strict({ ...TESTS, program: names, and: strict(TESTS), except: is.list(strict(TESTS)) }, ["program"]);
const command = is.oneOrMore((value, field) => (isRecord(value) ? form : is.word)(value, field));

const edit = is.fields({ oldText: is.text, newText: is.text }, ["oldText", "newText"]);
const CALL = {
  command: is.text,
  write: is.fields({ path: is.text, content: is.text }, ["path", "content"]),
  edit: is.fields({ path: is.text, edits: is.list(edit) }, ["path", "edits"]),
  read: is.fields({ path: is.text }, ["path"]),
  tool: is.word,
  input: is.record,
  cwd: is.text,
};
const callWith =
  (more: Record<string, is.Check>): is.Check =>
  (value, field) => {
    if (!isRecord(value)) return is.text(value, field);
    if (["command", "write", "edit", "read", "tool"].some((key) => key in value)) {
      return is.fields({ ...CALL, ...more })(value, field);
    }
    return is.fault(field, "needs one of command, write, edit, read and tool");
  };
const earlier = callWith({ exitCode: is.expect("a whole number", Number.isInteger) });
const example = callWith({ branch: is.word, files: is.table(is.text), after: is.list(earlier) });

/** The engine is the judge of globs. If it cannot load, whoever builds the runtime reports that. */
const glob: is.Check = (value, field) => {
  if (typeof value !== "string" || !/[[{}\\]/.test(value)) return is.word(value, field);
  let loaded: ReturnType<typeof addon> | undefined;
  try {
    loaded = addon();
    new loaded.RuleSet([{ name: "glob", tool: "file", access: "any", paths: [value], reason: "" }]);
    return [];
  } catch (error) {
    return loaded ? is.fault(field, `is not a valid glob (${messageOf(error).replace(/^.*?paths: /, "")})`) : [];
  }
};

/** A slip in these leaves the rule working, and at its strictest. */
const lenient = (check: is.Check): is.Check => is.withSeverity("suspect", check);

const COMMON = {
  name: is.anything,
  tool: is.word,
  requires: is.orCallback(is.pattern),
  unless: is.orCallback(is.pattern),
  reason: is.orCallback(is.text),
  action: is.choice("block", "ask", "warn"),
  noOverride: lenient(is.boolean),
  locked: lenient(is.boolean),
  examples: lenient(is.fields({ block: is.list(example), allow: is.list(example) })),
  observer: is.anything,
  writes: lenient(is.list(is.text)),
  onFire: is.callback,
};

interface Kind {
  fields: Record<string, is.Check>;
  required: string[];
}

const FILE_CONTENT: Kind = {
  fields: { field: is.choice("path", "content"), pattern: is.pattern },
  required: ["field", "pattern"],
};

const KINDS = new Map<string, Kind>([
  ["bash", { fields: { command, field: lenient(is.choice("command")), pattern: is.pattern }, required: [] }],
  ["write", FILE_CONTENT],
  ["edit", FILE_CONTENT],
  [
    "file",
    {
      fields: { access: is.choice("read", "write", "any"), paths: is.filledList(glob) },
      required: ["access", "paths"],
    },
  ],
]);

const OTHER_TOOL: Kind = { fields: { field: is.word, pattern: is.pattern }, required: [] };

const MATCHERS = ["command", "field", "pattern", "access", "paths"];

/** Any tool can be named, so `bsah` is only taken for a slip when the rest of the rule fits `bash`. */
function mistypedTool(rule: Record<string, unknown>): is.Fault[] {
  const tool = String(rule.tool);
  const near = KINDS.has(tool) ? undefined : nearest(tool, KINDS.keys());
  const kind = near === undefined || tool.length > near.length ? undefined : KINDS.get(near);
  const given = MATCHERS.filter((key) => rule[key] !== undefined);
  const fits = kind && given.length > 0 && given.every((key) => kind.fields[key]?.(rule[key], key).length === 0);
  return fits ? is.fault("tool", `is ${JSON.stringify(tool)} (did you mean "${near}"?)`, "suspect") : [];
}

export function subjectOf(rule: Rule): ClauseSetting["subject"] {
  if (rule.tool !== "bash") return "other";
  return matchersOf(rule).command === undefined ? "pattern" : "command";
}

export function checkRule(rule: Rule, keys: KnownKeys): is.Fault[] {
  const given: Record<string, unknown> = { ...rule };
  const kind = KINDS.get(rule.tool) ?? OTHER_TOOL;
  const misplaced: is.Check = (_, field) => is.fault(field, `does not go with tool ${JSON.stringify(rule.tool)}`);
  const known = {
    ...COMMON,
    ...Object.fromEntries(MATCHERS.filter((key) => key in given).map((key) => [key, misplaced])),
    ...kind.fields,
    when: clause({ ...keys, subject: subjectOf(rule) }),
  };
  const required = ["tool", "reason", ...kind.required, ...(subjectOf(rule) === "pattern" ? ["pattern"] : [])];
  return [...mistypedTool(given), ...is.fields(known, required)(rule, "")];
}
