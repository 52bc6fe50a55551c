// Makes unsaved work, judges a sweeping command, and then runs it with real git to see whether anything is lost.

import assert from "node:assert/strict";
import { dirname } from "node:path";
import { test } from "node:test";
import { earlierStep, filesIn, repositoryScene, someWork, sweepingCommand, WORK } from "./repository-scene.mjs";
import { random, realBash, rounds } from "./support.mjs";

// A push may have left the only copy on the remote.
const STORED = `
  git log -p --format= --branches --tags --remotes HEAD --
  for stash in $(git stash list --format=%H); do git stash show -p -u $stash; done
  git -C ../origin.git log -p --format= --branches`;

// Staging a scene clears the environment, so the seed is read first.
const [generator, ROUNDS] = [random(11), rounds(120)];

test("the work pack misses no loss, and stops at most 1 in 20 harmless commands", realBash, async (t) => {
  const config = 'export default { disableDefaults: true, packs: ["work"] };';
  const { cwd, judge, run, prepare, reset } = await repositoryScene(t, config);
  const [missed, falseAlarms, counts] = [[], [], { losses: 0, harmless: 0 }];
  for (let round = 0; round < ROUNDS; round++) {
    reset();
    const kinds = someWork(generator, 14);
    prepare(kinds.map((kind) => WORK[kind](`work-${kind}-end`)).join("\n"));
    const command = [...(generator.below(3) ? [] : [earlierStep(generator)]), sweepingCommand(generator)].join(" && ");
    const { verdict, findings } = await judge(command);
    if (findings.some(({ rule }) => rule === "protect-steering-config")) continue;
    const { status } = run(command);
    const left = [...filesIn(dirname(cwd)).values(), run(STORED).stdout].join("\n");
    const lost = kinds.filter((kind) => !left.includes(`work-${kind}-end`));
    // A command that failed may have stopped short of the harm that it was about to do.
    if (lost.length === 0 && status !== 0) continue;
    counts[lost.length > 0 ? "losses" : "harmless"]++;
    if (lost.length > 0 && verdict === "allow") missed.push(`${command} lost ${lost} of ${kinds}`);
    if (lost.length === 0 && verdict !== "allow") falseAlarms.push(`${command} with ${kinds}`);
  }
  t.diagnostic(
    `${counts.losses} losses, ${missed.length} missed; ${counts.harmless} harmless, ${falseAlarms.length} stopped`,
  );
  for (const line of falseAlarms) t.diagnostic(line);
  assert.deepEqual(missed, []);
  assert.ok(counts.losses >= ROUNDS / 10, "too few commands lost anything");
  assert.ok(falseAlarms.length * 20 <= counts.harmless, falseAlarms.join("\n"));
});
