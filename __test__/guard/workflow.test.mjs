// "Push only after a passing `npm test` that is newer than the last `git pull`."

import assert from "node:assert/strict";
import { test } from "node:test";
import { bashRule, session } from "./session.mjs";
import { fixture, quote, random, realBash, rounds, stubbedBash } from "./support.mjs";

const recorder = (event, command, exitCode = "success") => ({
  name: event,
  writes: [event],
  watch: { toolName: "bash", inputMatches: { command }, exitCode },
  onResult: (_, context) => context.appendEntry(event, {}),
});

const workflow = (missing = {}, tested = /^npm\s+test\b/) =>
  session({
    observers: [recorder("tested", tested), recorder("pulled", /^git\s+pull\b/)],
    rules: [
      bashRule("tests-first", {
        pattern: /^git\s+push\b/,
        when: { missing: { event: "tested", in: "agent_loop", since: "pulled", ...missing } },
      }),
    ],
  });

/** Each earlier call is a command, or a command and its exit code. */
async function blocksLast(calls, guard = workflow()) {
  for (const call of calls.slice(0, -1)) await guard.finish(...[call].flat());
  return guard.blocks(calls.at(-1));
}

test("the labelled workflows", async () => {
  for (const { calls, expect } of fixture("workflow")) {
    assert.equal(await blocksLast(calls), expect === "block", calls.join(" ⏎ "));
  }
});

test("proof follows every path", async () => {
  const allowed = [
    ["if fast; then npm test -- a; else npm test; fi && git push"],
    ["npm test; if [ $? -eq 0 ]; then git push; fi"],
    ['npm test; status=$?; echo done; [ "$status" -ne 0 ] && exit $status; git push'],
    ["out=$(npm test) && git push"],
    ["source venv/bin/activate; npm test; rc=$?; if (( rc == 0 )); then git push; fi"],
    ["until npm test; do sleep 1; done; git push"],
    ["git pull & wait; npm test && git push"],
    ["npm test; exit $?", "git push"],
    ["npm test", ["git pull", 1], "git push"],
  ];
  const blocked = [
    ["export out=$(npm test) && git push"],
    ["set -o pipefail; npm test | git push"],
    ["git pull & npm test && git push"],
    ["npm test && while more; do git push; git pull; done"],
    ["set -e; check() { npm test; true; }; check && git push"],
    ["npm() { :; }; npm test && git push"],
    ["ls | xargs npm test && git push"],
    ["npm test && ls | xargs -n 1 sh -c 'git push; git pull'"],
    ["trap 'exit 0' EXIT; npm test", "git push"],
    ["npm test && git pull || npm test", "git push"],
    [["npm test", 1], "git push"],
    ["npm test", ["git pull && false", 1], "git push"],
  ];
  for (const calls of allowed) assert.equal(await blocksLast(calls), false, calls.join(" ⏎ "));
  for (const calls of blocked) assert.equal(await blocksLast(calls), true, calls.join(" ⏎ "));
});

test("an unanchored watch is not satisfied by the text around a test that proves nothing", async () => {
  for (const command of [
    'echo "$(npm test)"',
    "true || npm test",
    "bash -c 'npm test; true'",
    "bash -c 'true || npm test'",
  ]) {
    assert.equal(await blocksLast([command, "git push"], workflow({}, /npm test/)), true, command);
  }
  assert.equal(await blocksLast(["a && b", "git push"], workflow({}, /a && b/)), false);
});

test("scopes", async () => {
  const verdicts = async (missing) => {
    const guard = workflow(missing);
    const inCall = await guard.blocks("npm test && git push");
    await guard.finish("npm test");
    const inLoop = await guard.blocks("git push");
    guard.loop++;
    return [inCall, inLoop, await guard.blocks("git push")];
  };
  assert.deepEqual(await verdicts({ in: "tool_call" }), [false, true, true]);
  assert.deepEqual(await verdicts({ in: "agent_loop" }), [false, false, true]);
  assert.deepEqual(await verdicts({ in: "session" }), [false, false, false]);
  assert.deepEqual(await verdicts({ in: "agent_loop", notIn: "tool_call" }), [true, false, true]);
  assert.deepEqual(await verdicts({ in: "session", notIn: "agent_loop" }), [true, true, false]);
});

const FLOWS = [
  (x) => `${x} && ok`,
  (x) => `ok && ${x}`,
  (x) => `${x} || true`,
  (x) => `${x} || exit 1`,
  (x) => `${x} || { ok; false; }`,
  (x) => `maybe || ${x}`,
  (x) => `maybe && ${x}`,
  (x) => `! ${x}`,
  (x) => `${x}; ok`,
  (x) => `ok; ${x}`,
  (x) => `${x} | cat`,
  (x) => `ok | ${x}`,
  (x) => `set -o pipefail; ${x} | cat`,
  (x) => `set -e; ${x}; ok`,
  (x) => `( ${x} )`,
  (x) => `${x} & wait`,
  (x) => `if ${x}; then ok; fi`,
  (x) => `if ${x}; then ok; else false; fi`,
  (x) => `if ! ${x}; then exit 1; fi`,
  (x) => `${x}; code=$?; ok; [ $code -eq 0 ]`,
  (x) => `for i in 1 2; do ${x}; done`,
  (x) => `for i in 1 2; do ${x} && break; done`,
  (x) => `out=$( ${x} )`,
  (x) => `echo "$( ${x} )"`,
  (x, name) => `${name}() { ${x} || return 1; ok; }; ${name}`,
  (x) => `eval ${quote(x)}`,
  (x) => `bash -c ${quote(x)}`,
  (x) => `timeout 50 bash -ec ${quote(x)}`,
  (x) => `${x} && git pull`,
  (x) => `git pull && ${x}`,
];
const ENDINGS = [
  (x) => `${x} && git push`,
  (x) => `${x}; git push`,
  (x) => `${x} || git push`,
  (x) => `if ${x}; then git push; fi`,
  (x) => x,
];

test("in real bash, no untested push is allowed and few tested ones are refused", realBash, async () => {
  const shell = stubbedBash(["bash", "cat", "timeout"], {
    ok: "",
    git: "",
    npm: 'test "$PASS"',
    maybe: 'test "$MAYBE"',
  });
  const { pick, below } = random(4);
  const counts = { tested: 0, refused: 0, untested: 0 };
  for (let round = 0; round < rounds(250); round++) {
    const body = Array.from({ length: 1 + below(3) }).reduce(
      (inner, _, at) => `{ ${pick(FLOWS)(inner, `f${at}`)}; }`,
      "npm test",
    );
    const script = pick(ENDINGS)(body);
    // Without a push of its own, the script is one call and the push is the next.
    const sameCall = script !== body;
    const pushes = [];
    for (const [PASS, MAYBE] of [
      ["1", "1"],
      ["", "1"],
      ...(script.includes("maybe")
        ? [
            ["1", ""],
            ["", ""],
          ]
        : []),
    ]) {
      const { calls, status } = shell.run(script, { PASS, MAYBE });
      const ran = calls.map(({ program, args }) => `${program} ${args}`);
      const isTested = PASS !== "" && ran.lastIndexOf("npm test") > ran.lastIndexOf("git pull");
      if (sameCall ? ran.includes("git push") : status === 0) pushes.push(isTested);
    }
    if (pushes.length === 0) continue;
    const blocked = await blocksLast(sameCall ? [script] : [script, "git push"]);
    if (pushes.includes(false)) assert.ok(blocked, `an untested push is allowed: ${script}`);
    counts[pushes.includes(false) ? "untested" : "tested"]++;
    if (blocked && !pushes.includes(false)) {
      counts.refused++;
      if (process.env.SEED) console.log(`refused: ${script}`);
    }
  }
  assert.ok(counts.tested > rounds(40) && counts.untested > rounds(40), JSON.stringify(counts));
  assert.ok(counts.refused <= counts.tested * 0.05, JSON.stringify(counts));
  if (process.env.SEED) console.log(counts);
});
