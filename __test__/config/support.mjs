import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { moveHome } from "../system.mjs";

export const packageRoot = fileURLToPath(new URL("../..", import.meta.url));

/** A scratch home directory with a `project` in it, which this process takes for its own until the test ends. */
export function scratchHome(t, files = {}) {
  const home = realpathSync.native(mkdtempSync(join(tmpdir(), "steering-config-")));
  t.after(moveHome(home, { PI_CODING_AGENT_DIR: undefined }));
  t.after(() => rmSync(home, { recursive: true, force: true }));
  const write = (more) => {
    for (const [file, content] of Object.entries(more)) {
      mkdirSync(dirname(join(home, file)), { recursive: true });
      writeFileSync(join(home, file), content);
    }
  };
  const project = join(home, "project");
  mkdirSync(project);
  write(files);
  const node = (args, cwd = project) =>
    spawnSync(process.execPath, args, { cwd, encoding: "utf8", env: { ...process.env, NODE_TEST_CONTEXT: undefined } });
  return {
    home,
    project,
    write,
    node,
    cli: (args, cwd) => node([join(packageRoot, "dist/cli/main.js"), ...args], cwd),
  };
}

/** Makes this package, and what its samples import, resolvable from anywhere under `folder`. */
export function install(folder) {
  for (const scope of ["@cad0p", "@earendil-works"])
    mkdirSync(join(folder, "node_modules", scope), { recursive: true });
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  const link = (target, name) => symlinkSync(target, join(folder, "node_modules", name), "junction");
  for (const name of ["pi-steering-native", "@cad0p/pi-steering"]) link(packageRoot, name);
  link(join(packageRoot, "node_modules/@types"), "@types");
  // pi-durable pins its own pi-ai, and a sample that uses both must get that one, as its users do.
  const pinned = join(packageRoot, "node_modules/@earendil-works/pi-durable/node_modules");
  for (const name of readdirSync(join(packageRoot, "node_modules/@earendil-works"))) {
    const scoped = `@earendil-works/${name}`;
    link(join(existsSync(join(pinned, scoped)) ? pinned : join(packageRoot, "node_modules"), scoped), scoped);
  }
}

/** Set TSC to another compiler's `bin/tsc` to check the types under that version. */
export function assertTypeChecks(scratch, files, options = {}) {
  const own = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin/tsc");
  const compilerOptions = {
    strict: true,
    noEmit: true,
    target: "es2022",
    module: "nodenext",
    types: ["node"],
    allowImportingTsExtensions: true,
    skipLibCheck: true,
    ...options,
  };
  scratch.write({ "tsconfig.json": JSON.stringify({ compilerOptions, files }) });
  const { status, stdout, stderr } = scratch.node([process.env.TSC ?? own, "-p", "tsconfig.json"], scratch.home);
  assert.equal(stdout + stderr, "");
  assert.equal(status, 0);
}

/** A bash rule that blocks one word. */
export const banning = (word, more = {}) => ({
  name: `no-${word}`,
  tool: "bash",
  field: "command",
  pattern: `^${word}\\b`,
  reason: `No ${word}.`,
  ...more,
});

/** A config file for a config that JSON can hold. */
export const configFile = (config) => `export default ${JSON.stringify(config)};`;

export const kindsOf = (diagnostics) => diagnostics.map(({ type, kind }) => `${type} ${kind}`);
