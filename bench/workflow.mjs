// What workflow rules cost: a history lookup in a short and a long session, and a commit judged by the git plugin.

import { execFile, execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import git from "pi-steering-native/plugins/git";
import { loadHarness, mockExtensionContext } from "pi-steering-native/testing";
import { onThisMachine } from "../dist/runtime/git.js";
import { bash, micro, race, ratio, table } from "./support.mjs";

const CALLS = 200;

/** A session with pi's own accessors, which grows by a message before each call. */
function sessionOf(size) {
  const entries = new Map();
  const append = (entry) =>
    entries.set(`${entries.size + 1}`, {
      id: `${entries.size + 1}`,
      parentId: entries.size ? `${entries.size}` : null,
      ...entry,
    });
  while (entries.size < size) {
    const timestamp = new Date(entries.size * 1000).toISOString();
    append({
      type: "custom",
      customType: entries.size % 2 ? "tested" : "pulled",
      data: { _agentLoopIndex: 0 },
      timestamp,
    });
  }
  const sessionManager = {
    getEntries: () => [...entries.values()],
    getLeafId: () => `${entries.size}`,
    getEntry: (id) => entries.get(id),
  };
  return { append, context: { cwd: "/work/project", sessionManager } };
}

async function history() {
  const when = { missing: { event: "tested", in: "agent_loop", since: "pulled" } };
  const rule = {
    name: "tests-first",
    tool: "bash",
    field: "command",
    pattern: /^git push/,
    when,
    reason: "Test first.",
  };
  const { evaluate } = loadHarness({ config: { rules: [rule] } });
  const pushes =
    ({ append, context }) =>
    async () => {
      for (let call = 0; call < 10; call++) {
        append({ type: "message" });
        if (await evaluate(bash("git push"), context, 0)) throw new Error("the push should be allowed");
      }
    };
  const [short, long] = await race([pushes(sessionOf(500)), pushes(sessionOf(50_000))], CALLS);
  table("A push that looks at the history", [
    ["entries", "verdict", "relative"],
    ["500", micro(short / 10), ratio(short, short)],
    ["50,000", micro(long / 10), ratio(long, short)],
  ]);
}

async function commit() {
  const cwd = mkdtempSync(join(tmpdir(), "steering-bench-"));
  execFileSync("git", ["init", "--quiet", "--initial-branch=topic"], { cwd });
  const exec = onThisMachine((command) => Promise.reject(new Error(`${command} should not be spawned`)));
  const { evaluate } = loadHarness({
    config: { plugins: [git] },
    includeDefaults: true,
    host: { exec, appendEntry() {} },
  });
  const context = mockExtensionContext(cwd, []);
  const commits = async () => {
    for (let call = 0; call < 20; call++) {
      if (await evaluate(bash("git commit -m message"), context, 0)) throw new Error("the commit should be allowed");
    }
  };
  const [spawned, ours] = await race(
    [() => promisify(execFile)("git", ["branch", "--show-current"], { cwd }), commits],
    CALLS,
  );
  rmSync(cwd, { recursive: true });
  table("A commit judged with the git plugin, as in pi", [
    ["", "time", "faster"],
    ["spawning git branch --show-current", micro(spawned), ""],
    ["the whole verdict", micro(ours / 20), ratio(spawned, ours / 20)],
  ]);
}

await commit();
await history();
