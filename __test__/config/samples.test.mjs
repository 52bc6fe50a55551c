// Every TypeScript sample in the manual is type-checked. One that is a config is also loaded and held to its rules'
// examples, and one that is a test is run. A first line such as `// .pi/steering/x.ts` names a file that others import.

import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertTypeChecks, install, packageRoot, scratchHome } from "./support.mjs";

const pages = [
  ...readdirSync(packageRoot).filter((page) => page.endsWith(".md")),
  "skills/steering-authoring/SKILL.md",
  ...readdirSync(join(packageRoot, "docs")).map((page) => `docs/${page}`),
];

function samplesOf(page) {
  const blocks = readFileSync(join(packageRoot, page), "utf8").matchAll(/^```(?:ts|typescript)\n(.*?)^```$/gms);
  return [...blocks].map(([, code], index) => {
    const named = /^\/\/ (\S+\.ts)\n/.exec(code)?.[1];
    const shared = named !== undefined && named !== ".pi/steering.ts";
    const folder = `${page.replace(/\W/g, "-")}${shared ? "" : `-${index + 1}`}`;
    const isConfig = /^export default defineConfig/m.test(code);
    const file = join(folder, named ?? (isConfig ? ".pi/steering.ts" : "sample.ts"));
    return { title: `${page}, sample ${index + 1}`, code, folder, file, isConfig };
  });
}

function assertSucceeds({ status, stdout, stderr }) {
  assert.equal(stderr, "");
  assert.equal(status, 0, stdout);
}

function runTests(scratch, file) {
  if (!process.versions.bun) return scratch.node([join(packageRoot, "node_modules/jiti/lib/jiti-cli.mjs"), file]);
  // Bun allows `node:test` only under its own runner, which reports on standard error.
  const { status, stderr } = scratch.node(["test", file]);
  return { status, stdout: stderr, stderr: "" };
}

test("the manual's samples", async (t) => {
  const samples = pages.flatMap(samplesOf);
  const scratch = scratchHome(t, Object.fromEntries(samples.map(({ file, code }) => [file, code])));
  install(scratch.home);
  assert.ok(samples.some(({ isConfig }) => isConfig));
  await t.test("type-check", () =>
    assertTypeChecks(
      scratch,
      samples.map(({ file }) => file),
    ),
  );
  for (const { title, code, folder, file, isConfig } of samples) {
    if (isConfig) await t.test(title, () => assertSucceeds(scratch.cli(["test"], join(scratch.home, folder))));
    if (code.includes('"node:test"'))
      await t.test(title, () => assertSucceeds(runTests(scratch, join(scratch.home, file))));
  }
});

test("the example plugin, and copies of earlier ones beside the built-in packs", async (t) => {
  const scratch = scratchHome(t);
  const folder = join(scratch.project, ".pi/steering");
  cpSync(join(packageRoot, "examples/release-flow"), join(folder, "release-flow"), { recursive: true });
  // Users have copies of these, which 0.1.0 had among its examples.
  cpSync(join(packageRoot, "__test__/released/0.1.0/samples/packs"), join(folder, "packs"), { recursive: true });
  const plugins = [...readdirSync(join(folder, "packs")).map((pack) => `packs/${pack}`), "release-flow/plugin.ts"];
  const imports = plugins.map((file, index) => `import p${index} from "./${file}";\n`).join("");
  const config = `${imports}export default { packs: "all", plugins: [${plugins.map((_, index) => `p${index}`)}] };`;
  scratch.write({ "project/.pi/steering/index.ts": config });

  await t.test("hold to their rules' examples", () => {
    const result = scratch.cli(["test"]);
    assertSucceeds(result);
    assert.match(result.stdout, /^ok +test-before-push/m);
  });
  install(scratch.home);
  const tests = join(folder, "release-flow/plugin.test.ts");
  await t.test("type-check", () => assertTypeChecks(scratch, [join(folder, "index.ts"), tests]));
  await t.test("pass their own tests", () => assertSucceeds(runTests(scratch, tests)));
});
