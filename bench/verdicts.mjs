// Time for a whole verdict, beside a plain TypeScript guard.

import { readFileSync } from "node:fs";
import { loadHarness, mockExtensionContext } from "pi-steering-native/testing";
import { loadPolicy } from "../dist/config/session-policy.js";
import { Guard } from "../dist/runtime/guard.js";
import { DEFAULT_PATTERNS, plainGuard } from "./plain-guard.mjs";
import { selfProtection } from "./self-protection.mjs";
import { bash, micro, race, ratio, table } from "./support.mjs";

const PROGRAMS =
  "git npm docker kubectl terraform aws gh cargo pip python curl psql helm make sed grep find cat yarn ssh";
const ACTIONS = ["publish", "destroy", "prune", "deploy", "purge"];

/** 100 patterns, most anchored on a program and some not. Every fourth uses look-ahead. */
const MORE_PATTERNS = PROGRAMS.split(" ")
  .flatMap((program) => ACTIONS.map((action) => [program, action]))
  .map(([program, action], at) => {
    const forms = [
      `^${program}\\s+${action}\\b(?!.*--dry-run)`,
      `^${program}\\s+(?:-\\S+\\s+)*${action}\\b`,
      `^${program}\\b.*\\s--${action}(?:=|\\s|$)`,
      `\\b${program}-${action}\\b`,
    ];
    return new RegExp(forms[at % 4]);
  });

function readCommands(file) {
  const lines = readFileSync(file, "utf8")
    .replace(/^\uFEFF/, "")
    .split("\n");
  return lines.flatMap((line, at) => {
    if (line.trim() === "") return [];
    const { command } = JSON.parse(line);
    if (typeof command !== "string") throw new Error(`${file}, line ${at + 1}: expected {"command": "…"}`);
    return [command];
  });
}

const commands = readCommands(process.argv[2] ?? new URL("commands.jsonl", import.meta.url));
const events = commands.map(bash);
/** A shorter turn would mostly time the caches that the other contender has left cold. */
const CALLS_IN_TURN = 2400;
const context = mockExtensionContext("/work/project", []);

const MAY_RUN_SCRIPT = /\b(python3?|node|tsx|npm|npx|pnpm|yarn|bash|sh|source|make)\b|(^|\s)\.\/|(^|&& )[\w.]+\//;
const withoutScripts = events.filter(({ input }) => !MAY_RUN_SCRIPT.test(input.command));

/** No pack looks at the disk for a call that runs no script, and that shows, sends and changes no file. */
async function withoutDisk() {
  const { policy } = await loadPolicy(context.cwd, { trust: () => false });
  const guard = new Guard({ policy, host: { appendEntry() {} } });
  const all = await Promise.all(withoutScripts.map(({ input }) => guard.explain(input.command, context, { loop: 0 })));
  return withoutScripts.filter((_, at) => all[at].effects?.effects.every(({ kind }) => kind === "read"));
}
const SETS = {
  "All calls": events,
  "Calls that name no interpreter, task runner or script": withoutScripts,
  "Calls that need no disk": await withoutDisk(),
};

const rules = await selfProtection(context.cwd);
const more = MORE_PATTERNS.map((pattern, at) => ({
  name: `r${at}`,
  tool: "bash",
  field: "command",
  pattern,
  reason: "No.",
}));
/** Each has our config, and the patterns that the plain guard gets beside the defaults. */
const SET_UPS = {
  "everything on": [{ rules, packs: "all" }, []],
  "the work pack and self-protection": [{ rules, packs: ["work"] }, []],
  "the 4 defaults and self-protection": [{ rules }, []],
  "the 4 defaults": [{}, []],
  "the 4 defaults and 100 patterns": [{ rules: more }, MORE_PATTERNS],
};

for (const [title, set] of Object.entries(SETS).filter(([, set]) => set.length > 0)) {
  const calls = Array.from({ length: Math.ceil(CALLS_IN_TURN / set.length) }, () => set).flat();
  const over = (evaluate) => async () => {
    for (const call of calls) await evaluate(call, context, 0);
  };
  const rows = [["rules", "plain guard", "ours", "faster"]];
  for (const [label, [config, patterns]] of Object.entries(SET_UPS)) {
    const { evaluate } = loadHarness({ config, includeDefaults: true });
    const [plain, ours] = await race([over(plainGuard([...DEFAULT_PATTERNS, ...patterns])), over(evaluate)], 31);
    rows.push([label, micro(plain / calls.length), micro(ours / calls.length), ratio(plain, ours)]);
  }
  table(`${title}: ${set.length} of ${events.length}`, rows);
}
