// `review` and `rewind` on the command line, for an agent with hooks.

import assert from "node:assert/strict";
import { test } from "node:test";
import { widthOf } from "../../dist/terminal/columns.js";
import { renderReview } from "../../dist/terminal/review.js";
import { renderRewind } from "../../dist/terminal/rewind.js";
import { isWindows } from "../system.mjs";
import { Hooked } from "./hooked.mjs";
import { hidden, numbered, repositoryFor } from "./support.mjs";

const reviewOf = (repository, ...args) => JSON.parse(repository.cli("review", "--json", ...args).stdout);

/** With a backup, since the sed of macOS reads `-i` in no other way. */
const replaceLine = (line, text) => `sed -i.old '${line}s/.*/${text}/' src/cart.js && rm src/cart.js.old`;

function afternoon(t) {
  const repository = repositoryFor(t, {
    "src/cart.js": numbered(40),
    "src/orders.js": numbered(9),
    ".gitignore": ".env\n",
  });
  repository.sh("git init -q --bare ../remote.git && git remote add origin ../remote.git && git push -qu origin main");
  repository.write({ "notes.md": "mine\n", ".env": "API_KEY=q7Zk2Lm9Xw4Rt8Vb\n" });
  const agent = new Hooked(repository);
  agent.prompt("Look around, with the key q7Zk2Lm9Xw4Rt8Vb");
  agent.call("ls src");
  agent.prompt("Split the cart routes");
  agent.call("git switch -qc cart && git mv src/orders.js src/purchases.js && echo price > src/price.js");
  agent.call(hidden(`${replaceLine(2, "by the agent")}; echo '{}' > package-lock.json`));
  agent.call("git add src && git commit -qm split && git push -q origin cart");
  agent.prompt("Tidy\nup");
  agent.call(hidden("rm notes.md"));
  agent.call("psql -c 'DROP TABLE coupons'");
  return { repository, agent };
}

test("a review leads with what needs the user, and has a block for each prompt", (t) => {
  const { repository, agent } = afternoon(t);
  const spell = (command) => `pi-steering ${command}`;
  const at80 = () => renderReview(reviewOf(repository), spell, { columns: 80, paint: (_, text) => text });
  const [title, ...lines] = at80()
    .replace(/(undo|allow) \w+/g, "$1 ID")
    .split("\n");
  assert.match(title, /^claude, (today|yesterday) .*: 3 prompts, 5 calls$/);
  assert.deepEqual(lines, [
    "  lost      notes.md    to bring it back: pi-steering undo ID",
    "  refused   psql -c 'DROP TABLE coupons'",
    "            to let it run: pi-steering allow ID",
    "  for good  git push -q origin cart",
    "",
    "1  Look around, with the key [secret:API_KEY]                             1 call",
    "2  Split the cart routes                                 3 calls, 4 files, +3 -1",
    "     A package-lock.json    M src/cart.js    A src/price.js",
    "     R src/orders.js -> purchases.js",
    "     1 commit on new branch cart",
    "3  Tidy ↵ up                                               1 call, 1 file, +0 -1",
    "     D notes.md",
    "",
    "To go back to before a prompt: pi-steering rewind 3",
  ]);

  agent.call("psql -c 'DROP TABLE coupons'", { approve: true, act() {} });
  repository.undo();
  assert.deepEqual(at80().split("\n").slice(1, 4), [
    "  for good  git push -q origin cart",
    "  for good  psql -c 'DROP TABLE coupons'",
    "",
  ]);
});

test("a rewind is previewed, says what stays, and is told to the model once", (t) => {
  const { repository, agent } = afternoon(t);
  repository.sh(replaceLine(30, "by the user"));
  const before = repository.inventory();
  const preview = repository.cli("rewind", "2", "--dry-run").stdout;
  assert.match(preview, /stays +branch cart\n +its commits are pushed.*stays +git push.*merge +src\/cart.js.*install/s);
  assert.match(repository.cli("rewind", "2", "--diff").stdout, /^-by the agent\n\+line 2$/m);
  assert.deepEqual(repository.inventory(), before);

  assert.equal(repository.cli("rewind", "2").status, 0);
  assert.equal(repository.read("src/cart.js"), numbered(40).replace("line 30", "by the user"));
  assert.match(agent.prompt("Go on").toModel, /before their prompt "Split the cart routes".*notes.md, package-lock/s);
  assert.equal(agent.prompt("And on").toModel, "");
  assert.match(repository.cli("review").stdout, /Split the cart routes +rewound, 3 calls/);
  assert.equal(agent.call("pi-steering rewind 1").decision, "ask");
});

test("sessions are listed, and chosen by the start of an id", (t) => {
  const repository = repositoryFor(t);
  assert.deepEqual([repository.cli("review").status, reviewOf(repository, "--list").sessions], [1, []]);
  for (const name of ["one", "other"]) new Hooked(repository, name).call(`touch ${name}`);
  new Hooked(repository, "talker").prompt("Hello");
  const ids = reviewOf(repository, "--list").sessions.map(({ id }) => id);
  assert.deepEqual([ids, reviewOf(repository).session], [["other", "one", "talker"], { id: "other", agent: "claude" }]);
  assert.match(repository.cli("review", "--session", "on").stdout, /A one\n.*rewind 1 --session on --cwd /s);
  for (const [args, message] of [
    [["review", "--session", "o"], /2 sessions start with "o"/],
    [["review", "--session", "x"], /no session "x"/],
    [["rewind"], /give a prompt's number/],
    [["rewind", "0"], /no prompt 0/],
  ]) {
    const { status, stderr } = repository.cli(...args);
    assert.deepEqual([status, message.test(stderr)], [1, true], stderr);
  }
});

test("the agent's paths, commands and prompts stay text, and fit the terminal", (t) => {
  const repository = repositoryFor(t);
  const agent = new Hooked(repository);
  const odd = `\x1b[2J\u202e${"長".repeat(60)}`;
  agent.prompt(odd);
  agent.call(`touch '${isWindows ? odd.slice(1) : odd}' && git branch '\u202e${"x".repeat(99)}'`);
  agent.call(`git push -f origin '${odd}'\n`.repeat(30));
  const style = { columns: 80, paint: (_, text) => text };
  const spell = (command) => command;
  const plan = JSON.parse(repository.cli("rewind", "1", "--dry-run", "--json").stdout);
  const drawn = [renderReview(reviewOf(repository), spell, style), renderRewind(plan, { isPlan: true, spell }, style)];
  for (const line of drawn.join("\n").split("\n")) assert.ok(widthOf(line) <= 80, line);
  for (const text of [
    ...drawn,
    ...[[], ["--list"], ["--json"]].map((args) => repository.cli("review", ...args).stdout),
  ]) {
    assert.ok(!text.includes("\x1b") && !text.includes("\u202e"), text);
  }
});
