import assert from "node:assert/strict";
import { test } from "node:test";
import * as native from "pi-steering-native/native";

const { RuleSet, walk } = native;

test("it exports two names", () => {
  assert.deepEqual(Object.keys(native), ["RuleSet", "walk"]);
});

test("walk gives each command with its wrappers, redirections and UTF-16 span", () => {
  const source = "echo 😀é; cd a && sudo sh -c 'git push $to 2>> log'";
  const { start, end, ...push } = walk(source, { cwd: "/work" }).commands.at(-1);
  assert.equal(source.slice(start, end), "git push $to 2>> log");
  assert.deepEqual(push, {
    program: "git",
    args: ["push", "$to"],
    text: "git push $to",
    cwd: ["/work/a"],
    wrappers: ["sudo", "sh"],
    redirects: [{ op: "2>>", target: "log" }],
    opaque: false,
  });
});

test("walk reports a syntax error and the commands on both sides of it", () => {
  const { commands, syntaxErrors } = walk("a\n)\nb");
  assert.deepEqual(
    commands.map(({ program }) => program),
    ["a", "b"],
  );
  assert.deepEqual(syntaxErrors, [{ message: "expected a command", start: 2, end: 3 }]);
});

test("walk throws past a limit", () => {
  assert.throws(() => walk("$(".repeat(500)), /nesting limit/);
});

test("a malformed rule is an error that names it", () => {
  const rule = { name: "mine", tool: "bash", pattern: /a/, reason: "No." };
  const cyclic = { ...rule };
  cyclic.when = cyclic;
  const faults = [
    [{ ...rule, pattern: "(" }, /"mine".*Invalid regular expression/],
    [{ ...rule, when: { cdw: /a/ } }, /"mine".*when\.cdw/],
    [{ ...rule, reason: undefined }, /"mine".*reason/],
    [{ ...rule, patern: /a/ }, /"mine".*patern/],
    [{ ...rule, unless: () => true }, /plain data/],
    [{ ...rule, command: { program: "git", subcomand: "push" } }, /"mine".*command\.subcomand.*"subcommand"/],
    [{ ...rule, when: { cwd: 5 } }, /"mine".*when\.cwd must be a string or a RegExp, not 5/],
    [{ ...rule, name: "a]@x [" }, /name must be made of letters/],
    [{ ...rule, command: { program: "git", operand: "(" } }, /command\.operand is not a valid pattern/],
    [cyclic, /refer to themselves/],
  ];
  for (const [bad, message] of faults) assert.throws(() => new RuleSet([bad]), message);
});

test('the flag "--" matches the end of the options', () => {
  const rules = new RuleSet([{ name: "r", tool: "bash", command: { program: "git", flag: "--" }, reason: "No." }]);
  const isBlocked = (command) => rules.check("bash", { command }).block !== undefined;
  assert.deepEqual(["git checkout -- a", "git checkout a", "git commit -m --"].map(isBlocked), [true, false, false]);
});
