import assert from "node:assert/strict";
import { test } from "node:test";
import git, { branchTracker, GIT_COMMIT_PATTERN, predicates } from "pi-steering-native/plugins/git";
import {
  createRecordingHost,
  expectAllows,
  expectBlocks,
  loadHarness,
  mockExtensionContext,
  testPredicate,
} from "pi-steering-native/testing";
import { scratchHome } from "./support.mjs";

async function ruleFor(command, { branch, origin = "", cwd = "/repo" }) {
  const answers = { "branch --show-current": branch, "config --get remote.origin.url": origin };
  const exec = (_, args) => ({ stdout: answers[args.join(" ")], stderr: "", code: 0, killed: false });
  const { judge } = loadHarness({ config: { plugins: [git] }, host: createRecordingHost({ exec }) });
  return (await judge({ toolName: "bash", input: { command } }, mockExtensionContext(cwd), 0))[0]?.rule;
}

// Each row: what comes before the commit, and whether that is blocked when the call starts on main, and on a topic.
const CHECKOUTS = [
  ["true", true, false],
  ["git checkout topic", false, false],
  ["git checkout -q main", true, true],
  ["git -c a=b switch master", true, true],
  ["git --attr-source HEAD switch main", true, true],
  ["git checkout -B fix origin/main", false, false],
  ["git switch --create=fix", false, false],
  ["git checkout release/1.2", false, false],
  ["git checkout --track origin/main", true, true],
  ["b=fix; git switch $b", false, false],
  ["git checkout notes.txt", true, false],
  ["git checkout Makefile", true, false],
  ["git checkout .", true, false],
  ["git checkout -- main", true, false],
  ["git checkout topic src", true, false],
  ["git checkout -p topic", true, false],
  ['git checkout "$NEXT"', true, true],
  ["git checkout -", true, true],
  ["if test -e x; then git switch main; fi", true, true],
  ["git checkout main 2>&1 | tail -1", true, true],
  ["timeout 9 git switch topic", false, false],
  ["sh -c 'cd ../other && git switch topic'", true, false],
];
for (const [before, fromMain, fromTopic] of CHECKOUTS) {
  test(`${before} && git commit`, async () => {
    const blocked = async (branch) => (await ruleFor(`${before} && git commit -m x`, { branch })) === "no-main-commit";
    assert.deepEqual([await blocked("main"), await blocked("topic")], [fromMain, fromTopic]);
  });
}

test("a checkout of a name that exists on disk leaves the old branch possible", async (t) => {
  const { project } = scratchHome(t, { "project/src/a": "" });
  assert.equal(await ruleFor("git checkout src && git commit", { branch: "main", cwd: project }), "no-main-commit");
});

test("a checkout counts only in its own repository", async (t) => {
  const parts = ["HEAD", "objects/x", "refs/x"];
  const files = ["project", "project/lib"].flatMap((root) => parts.map((part) => [`${root}/.git/${part}`, ""]));
  const { project } = scratchHome(t, { ...Object.fromEntries(files), "project/src/a": "" });
  const calls = [
    ["git -C lib switch -c fix && git commit", "main", true],
    ["git switch -c fix && cd lib && git commit", "main", true],
    ["git switch main && git -C lib switch -c fix && git commit", "topic", true],
    ["git switch -c fix && cd src && git commit", "main", false],
    ["git switch -c a && git -C lib switch -c b && git commit && git -C lib commit", "main", false],
    ["git -C lib switch main && git commit", "topic", false],
    ["git clone url new && cd new && git switch -c fix && git commit", "main", false],
    ["git checkout a.txt; git checkout b.txt; git commit", "topic", false],
  ];
  for (const [command, branch, blocked] of calls) {
    assert.equal((await ruleFor(command, { branch, cwd: project })) === "no-main-commit", blocked, command);
  }
  const hub = { name: "hub", trackerExtensions: { branch: { hub: { scope: "sequential", apply: () => "main" } } } };
  const harness = loadHarness({ config: { plugins: [git, hub] }, host: createRecordingHost() });
  await expectBlocks(harness, { command: "git switch -c fix && hub && git commit", cwd: project });
});

test("a GitHub origin selects the GitHub rule", async () => {
  const origin = "git@github.com:shop/api.git";
  assert.equal(await ruleFor("git commit", { branch: "trunk", origin }), "no-main-commit-github");
  assert.equal(await ruleFor("git commit", { branch: "topic", origin }), undefined);
});

test("git is asked in the directory that the command names", async () => {
  const host = createRecordingHost();
  const { evaluate } = loadHarness({ config: { plugins: [git] }, host });
  const command = "cd a && git -C b --work-tree=c commit";
  await evaluate({ toolName: "bash", input: { command } }, mockExtensionContext("/repo"), 0);
  assert.deepEqual(host.execCalls[0], { cmd: "git", args: ["branch", "--show-current"], cwd: "/repo/a/b/c" });
});

test("the commit pattern reads options in one way only", () => {
  const pattern = new RegExp(GIT_COMMIT_PATTERN);
  const commits = ["git commit", "git -C x --no-pager commit -m y", "git -c user.name=A B -c x=y commit"];
  // A pattern that backtracks over the options would not finish the last of these.
  const others = ["git log commit", "git -C x log commit", `git${" -c user.name=a -p".repeat(200)} status`];
  assert.deepEqual(
    [...commits, ...others].filter((text) => pattern.test(text)),
    commits,
  );
});

const QUERIES = [
  ["upstream", [/x/, /^origin\//g], "rev-parse --abbrev-ref @{upstream}", "origin/a\n", 0, true],
  ["upstream", /x/, "rev-parse --abbrev-ref @{upstream}", "", 128, true],
  ["remote", { pattern: "x", onUnknown: "allow" }, "config --get remote.origin.url", "", 1, false],
  ["commitsAhead", 2, "rev-list --count @{upstream}..HEAD", "2\n", 0, true],
  ["commitsAhead", { gt: 0, lt: 2, wrt: "main" }, "rev-list --count main..HEAD", "2\n", 0, false],
  ["isClean", { value: false }, "status --porcelain", "?? a\n", 0, true],
  ["isClean", false, "status --porcelain", "", 128, false],
  ["hasStagedChanges", true, "diff --cached --quiet", "", 1, true],
];
for (const [key, value, query, stdout, exitCode, expected] of QUERIES) {
  test(`${key} when git ${query} exits with ${exitCode}`, async (t) => {
    const exec = t.mock.fn(() => ({ stdout, stderr: "", exitCode }));
    for (let round = 0; round < 2; round++)
      assert.equal(await testPredicate(predicates[key], value, { exec }), expected);
    assert.deepEqual(exec.mock.calls[0].arguments, ["git", query.split(" "), { cwd: "/tmp/test" }]);
    assert.equal(await testPredicate(predicates[key], value, { walkerState: { cwd: "unknown" } }), "unknown");
    assert.equal(await testPredicate(predicates[key], [], { exec }), false);
  });
}

test("a predicate that is called from a condition knows what the engine does", async () => {
  const condition = (ctx) => predicates.branch(/^main$/, ctx);
  const rules = [{ name: "r", tool: "bash", command: "deploy", when: { condition }, reason: "No." }];
  const exec = () => ({ stdout: "main", stderr: "", code: 0, killed: false });
  const harness = loadHarness({ config: { plugins: [git], rules }, host: createRecordingHost({ exec }) });
  await expectAllows(harness, { command: "git branch -m topic && deploy" });
  await expectBlocks(harness, { command: "git -C /elsewhere switch topic && deploy" });
});

test("the tracker can be called by itself", () => {
  const { apply } = branchTracker.modifiers.git;
  const words = (line) => line.split(" ").map((value) => ({ text: value, value }));
  const after = (line) => apply(words(line), "old", {});
  assert.deepEqual(["-C a switch --cre new", "branch -M new", "checkout -- new", "log"].map(after), [
    "new",
    "new",
    "old",
    "old",
  ]);
  assert.equal(after("checkout -"), undefined);
});

test("under not and in an exemption, each branch that is possible counts", async () => {
  const exec = () => ({ stdout: "main", stderr: "", code: 0, killed: false });
  const rule = { name: "r", tool: "bash", command: "deploy", reason: "No." };
  const onTopic = { branch: /^topic$/ };
  for (const more of [
    { rules: [{ ...rule, when: { not: onTopic } }] },
    { rules: [rule], exemptions: [{ rule: "r", when: onTopic }] },
  ]) {
    const harness = loadHarness({ config: { plugins: [git], ...more }, host: createRecordingHost({ exec }) });
    await expectAllows(harness, { command: "git switch topic && deploy" });
    await expectBlocks(harness, { command: "test -e x && git switch topic; deploy" });
    await expectBlocks(harness, { command: "git switch topic || echo failed; deploy" });
  }
});

test("pushesTo asks a test's host for the branch and its upstream, and gives way to a plugin's key", async () => {
  const answers = { "branch --show-current": "topic", "rev-parse --abbrev-ref @{upstream}": "origin/main" };
  const exec = (_, args) => ({ stdout: answers[args.join(" ")], stderr: "", code: 0, killed: false });
  const rules = [{ name: "r", tool: "bash", command: "git", when: { pushesTo: /^main$/ }, reason: "No." }];
  const harness = loadHarness({ config: { plugins: [git], rules }, host: createRecordingHost({ exec }) });
  await expectBlocks(harness, { command: "git push" });
  await expectAllows(harness, { command: "git push origin HEAD" });
  const own = { name: "own", predicates: { pushesTo: () => false, kubeContext: () => false } };
  const shadowed = loadHarness({ config: { plugins: [git, own], rules } });
  assert.deepEqual(shadowed.diagnostics, []);
  await expectAllows(shadowed, { command: "git push origin main" });
});
