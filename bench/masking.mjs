// What masking adds to a tool's result, against one `git status` in the same repository.
// Usage: node bench/masking.mjs [folders]

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { policyOf } from "../dist/config/resolve.js";
import { openGuard } from "../dist/hosts/shared/guard.js";
import { lastingStore } from "../dist/hosts/shared/store.js";
import { median } from "./support.mjs";

const folders = Number(process.argv[2] ?? 2000);
const project = mkdtempSync(join(tmpdir(), "bench-masking-"));
const git = (...args) => execFileSync("git", args, { cwd: project });

async function time(work, rounds) {
  const samples = [];
  while (samples.length < rounds) {
    const start = performance.now();
    await work();
    samples.push(performance.now() - start);
  }
  return median(samples);
}

try {
  for (let n = 0; n < folders; n++) {
    const folder = join(project, `package${n % 40}`, `module${n}`);
    mkdirSync(folder, { recursive: true });
    for (let file = 0; file < 10; file++) writeFileSync(join(folder, `${file}.js`), "");
  }
  git("init", "-q");
  git("add", ".");
  git("-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-qm", "start");
  writeFileSync(
    join(project, ".env"),
    Array.from({ length: 30 }, (_, n) => `KEY_${n}=q7Zk2Lm9Xw4Rt8Vb-${n}\n`).join(""),
  );
  // What changed in the last two seconds is read again each time.
  await setTimeout(2100);

  const { policy } = policyOf({ packs: ["secrets"] }, { includeDefaults: false });
  const guard = openGuard({ policy, host: {}, store: lastingStore(), report: assert.fail });
  const session = { cwd: project };
  const result = {
    content: [{ type: "text", text: `${"src/a.js:1: const a = b + c;\n".repeat(1700)}q7Zk2Lm9Xw4Rt8Vb-7` }],
  };
  const mask = async () => {
    await guard.after({ parts: [{ toolName: "ls", input: {} }] }, result, session, { loop: 0 });
    assert.ok(guard.mask(result, session).content[0].text.endsWith("[secret:KEY_7]"));
  };
  const status = await time(() => git("status", "--porcelain"), 9);
  const row = (label, ms) =>
    console.log(`  ${label.padEnd(46)}${ms.toFixed(2).padStart(8)} ms  ${(ms / status).toFixed(3)} of a git status`);
  console.log(`Masking a 50 KB result, in ${folders} folders of 10 files`);
  row("the first result", await time(mask, 1));
  row("the next ones", await time(mask, 99));
  await setTimeout(2100);
  row("after a pause, with a look at every folder", await time(mask, 1));
} finally {
  rmSync(project, { recursive: true });
}
