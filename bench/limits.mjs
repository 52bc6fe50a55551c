// How time grows with the input, and the worst time and memory over the large and hostile scripts of the tests.

import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { DEFAULT_RULES } from "pi-steering-native";
import { RuleSet } from "pi-steering-native/native";
import { HOSTILE, LARGE } from "../__test__/guard/limit-cases.mjs";
import { micro, race, ratio, table } from "./support.mjs";

const rules = new RuleSet(DEFAULT_RULES);
const judge = (command) => rules.check("bash", { command }, "/work");
const lines = (count, make, joint = "\n") => Array.from({ length: count }, (_, at) => make(at)).join(joint);

const SHAPES = {
  "chained commands": (count) => lines(count, (at) => `git add f${at}`, " && "),
  assignments: (count) => lines(count, (at) => `v${at}=${at}`),
  branches: (count) => lines(count, (at) => `if test -e f${at}; then echo ${at}; fi`),
  "heredoc lines (×50)": (count) => `cat > f <<'E'\n${lines(count * 50, (at) => `line ${at}`)}\nE`,
};

async function growth() {
  const rows = [["script", "1,000", "10,000", "cost"]];
  for (const [label, make] of Object.entries(SHAPES)) {
    const [small, large] = await race(
      [make(1000), make(10_000)].map((script) => () => judge(script)),
      21,
    );
    rows.push([label, micro(small), micro(large), ratio(large, small)]);
  }
  table("Ten times the input", rows);
}

function worst(cases) {
  const measure = (name) => ({
    name,
    ...JSON.parse(execFileSync(process.execPath, [fileURLToPath(import.meta.url), name])),
  });
  const results = Object.keys(cases).map(measure);
  return ["milliseconds", "megabytes"].map((key) => {
    const { name, milliseconds, megabytes } = results.toSorted((a, b) => b[key] - a[key])[0];
    return [
      `${key === "megabytes" ? "largest" : "slowest"} of ${results.length}: ${name}`,
      `${milliseconds.toFixed(0)} ms`,
      `${megabytes} MB`,
    ];
  });
}

if (process.argv[2] === undefined) {
  await growth();
  table("Large, then hostile scripts, each in a new process", [
    ["", "verdict", "peak memory"],
    ...worst(LARGE),
    ...worst(HOSTILE),
  ]);
} else {
  const [script] = { ...LARGE, ...HOSTILE }[process.argv[2]]();
  const start = performance.now();
  judge(script);
  console.log(
    JSON.stringify({ milliseconds: performance.now() - start, megabytes: process.resourceUsage().maxRSS >> 10 }),
  );
}
