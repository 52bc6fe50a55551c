// What users feel before any verdict: the time added to pi's start, the first call, and importing the testing kit.
// Usage: node bench/startup.mjs [rounds]

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { Pi, piProgram } from "../__test__/pi/support/pi.mjs";
import { packageRoot, workflowConfig } from "../__test__/pi/support/workspace.mjs";
import { median } from "./support.mjs";

const rounds = Number(process.argv[2] ?? 15);

const row = (label, ms, note = "") =>
  console.log(`  ${label.padEnd(46)}${ms.toFixed(1).padStart(8)} ms  ${note}`.trimEnd());

// Two probes, loaded before and after the guard, time each of its steps from inside pi.
const probe = (edge) => `
  const marks = (globalThis.steeringMarks ??= {});
  const mark = (name) => void ((marks[name] ??= { before: [], after: [] }).${edge}.push(performance.now()));
  export default function (pi) {
    mark("load");
    pi.on("session_start", () => mark("start"));
    pi.on("tool_call", () => mark("call"));
    if ("${edge}" === "after") pi.on("agent_end", () => console.error("MARKS " + JSON.stringify(marks)));
  }`;

function timeInPi(files, extensions) {
  const pi = new Pi({
    files: { ...files, "before.mjs": probe("before"), "after.mjs": probe("after") },
    extensions: ["./before.mjs", ...extensions, "./after.mjs"],
  });
  const once = () => {
    const { outcomes, stderr } = pi.runWithoutUi("git status", "git log");
    assert.deepEqual(outcomes, ["ran", "ran"], stderr);
    const marks = JSON.parse(/MARKS (.*)/.exec(stderr)[1]);
    const took = ({ before, after }, index = 0) => after[index] - before[index];
    const start = took(marks.load) + took(marks.start);
    return { start, whole: marks.start.after[0], first: took(marks.call), second: took(marks.call, 1) };
  };
  const cold = once();
  const samples = Array.from({ length: rounds }, once);
  pi.workspace.remove();
  const medians = Object.keys(cold).map((key) => [key, median(samples.map((sample) => sample[key]))]);
  return { ...Object.fromEntries(medians), cold: cold.start };
}

function timeImport(specifier) {
  const code = `const t = performance.now(); await import(${JSON.stringify(specifier)}); console.log(performance.now() - t);`;
  const once = () =>
    Number(spawnSync(process.execPath, ["--input-type=module", "-e", code], { cwd: packageRoot }).stdout);
  return median(Array.from({ length: rounds }, once));
}

function timeProcess(args) {
  const once = () => {
    const start = performance.now();
    spawnSync(process.execPath, args, { cwd: packageRoot });
    return performance.now() - start;
  };
  return median(Array.from({ length: rounds }, once));
}

console.log(`Start-up, median of ${rounds} processes, Node ${process.version}`);
row("import ./testing", timeImport("pi-steering-native/testing"));
row("pi-steering check, whole process", timeProcess([join(packageRoot, "dist/cli/main.js"), "check", "git status"]));
row("  an empty Node process", timeProcess(["-e", ""]));

if (spawnSync(process.execPath, [piProgram, "--version"]).status !== 0) {
  console.log("  pi does not run on this Node, so its start is not measured.");
} else {
  const bare = timeInPi({}, []);
  const share = (ms) => `${((100 * ms) / bare.whole).toFixed(0)}% of pi's own start`;
  row("pi's start without the guard", bare.whole);
  for (const [label, files] of [
    ["no config", {}],
    ["every pack", { ".pi/steering.ts": 'export default { packs: "all" };' }],
    ["a workflow config", { ".pi/steering.ts": workflowConfig() }],
  ]) {
    const guarded = timeInPi(files, [packageRoot]);
    row(`added with ${label}`, guarded.start - bare.start, share(guarded.start - bare.start));
    row("  the first time, with nothing cached", guarded.cold - bare.cold);
    row("  the first tool call", guarded.first);
    row("  the second", guarded.second);
  }
}
