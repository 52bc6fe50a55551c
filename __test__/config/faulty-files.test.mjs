// Configs, caches and stores on a disk that is not as it should be.

import assert from "node:assert/strict";
import { execFile, execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { updateFile, writeFileSafely } from "../../dist/config/files.js";
import { loadConfigs } from "../../dist/index.js";
import { banning, configFile, packageRoot, scratchHome } from "./support.mjs";

const CONFIG = configFile({ rules: [banning("curl")] });
const CLI = join(packageRoot, "dist/cli/main.js");
const moduleUrl = (path) => JSON.stringify(pathToFileURL(join(packageRoot, "dist", path)).href);

/** The CLI where no file can grow, as on a full disk. */
const onFullDisk = (cwd, ...args) =>
  spawnSync("sh", ["-c", 'trap "" XFSZ; ulimit -f 0; exec "$@"', "sh", process.execPath, CLI, ...args], {
    cwd,
    encoding: "utf8",
  });

for (const [name, spoil, cause] of [
  ["a dangling link", (pi) => fs.symlinkSync("gone.ts", `${pi}/steering.ts`), /steering\.ts is a link/],
  ["a looping link", (pi) => fs.symlinkSync("steering.ts", `${pi}/steering.ts`), /steering\.ts is a link/],
  ["in a dangling folder", (pi) => fs.symlinkSync("gone", `${pi}/steering`), /steering is a link/],
  ["a FIFO", (pi) => execFileSync("mkfifo", [`${pi}/steering.ts`]), /not a regular file/],
  ["a folder", (pi) => fs.mkdirSync(`${pi}/steering.ts`), /not a regular file/],
]) {
  for (const place of ["project/.pi", ".pi/agent"]) {
    test(`a config in ${place} that is ${name} is broken`, async (t) => {
      const { home, project } = scratchHome(t);
      fs.mkdirSync(join(home, place), { recursive: true });
      spoil(join(home, place));
      const { diagnostics } = await loadConfigs(project);
      assert.deepEqual(
        diagnostics.map(({ kind }) => kind),
        ["layer-import-failed"],
      );
      assert.match(diagnostics[0].message, cause);
    });
  }
}

test("a config in a folder that cannot be read is broken, and a closed home folder is no config", (t) => {
  const { home, project, node } = scratchHome(t, { "project/.pi/steering.ts": CONFIG });
  const script = `
    const { loadConfigs } = await import(${moduleUrl("index.js")});
    if (process.getuid() === 0) process.seteuid(65534);
    for (const folder of [${JSON.stringify(project)}, "/"]) {
      console.log((await loadConfigs(folder)).diagnostics.map(({ message }) => message).join());
      process.env.HOME = ${JSON.stringify(join(project, ".pi/home"))};
    }`;
  fs.chmodSync(home, 0o755);
  fs.chmodSync(join(project, ".pi"), 0);
  const { stdout, stderr } = node(["--input-type=module", "-e", script]);
  fs.chmodSync(join(project, ".pi"), 0o755);
  assert.match(stdout, /^failed to import: the folder .*\.pi cannot be read \(EACCES\)\n\n$/, stderr);
});

test("a config, or a file that it imports, in another encoding is broken and names the encoding", async (t) => {
  const { project, write } = scratchHome(t);
  const ENCODINGS = [(text) => Buffer.from(text, "latin1"), (text) => Buffer.from(`\ufeff${text}`, "utf16le")];
  const importing = (file) => `import word from "./${file}"; export default { disabledRules: [word] };`;
  for (const encode of [...ENCODINGS, (text) => Buffer.from(text, "utf16le")]) {
    write({ "project/.pi/steering.ts": encode('export default { disabledRules: ["café"] };') });
    assert.match((await loadConfigs(project)).diagnostics[0]?.message, /steering\.ts is not UTF-8.*UTF-16/);
  }
  const IMPORTED = { "w.ts": 'export default "café";', "w.json": '["café"]', "w.cjs": 'module.exports = "café";' };
  for (const [file, text] of Object.entries(IMPORTED)) {
    write({ "project/.pi/steering.ts": importing(file), [`project/.pi/${file}`]: ENCODINGS[0](text) });
    assert.match((await loadConfigs(project)).diagnostics[0]?.message, new RegExp(`${file} is not UTF-8`));
  }
  write({ "project/.pi/steering.ts": '\ufeffexport default { disabledRules: ["café\ufffd"] };\r\n' });
  assert.deepEqual((await loadConfigs(project)).layers, [{ disabledRules: ["café\ufffd"] }]);
});

test("a config loads when the cache is full, damaged or no folder", (t) => {
  const { home, project, cli } = scratchHome(t, { "project/.pi/steering.ts": CONFIG });
  const blocks = ({ stdout, stderr }) => assert.match(stdout, /no-curl/, stderr);
  blocks(onFullDisk(project, "check", "curl x"));
  blocks(cli(["check", "curl x"]));
  const folder = join(home, ".cache/pi-steering-native/configs");
  const [entry, ...others] = fs.readdirSync(folder).map((name) => join(folder, name));
  assert.deepEqual(others, []);
  const good = fs.readFileSync(entry, "utf8");
  for (const damaged of [good.slice(0, 50), good.replace(/("code":.*?\^)curl/, "$1burl")]) {
    assert.notEqual(damaged, good);
    fs.writeFileSync(entry, damaged);
    blocks(cli(["check", "curl x"]));
  }
  fs.rmSync(join(home, ".cache"), { recursive: true });
  fs.writeFileSync(join(home, ".cache"), "");
  blocks(cli(["check", "curl x"]));
});

test("import-json --force on a full disk leaves the old config", (t) => {
  const json = JSON.stringify({ rules: [banning("wget")] });
  const { project } = scratchHome(t, { "project/.pi/steering.ts": CONFIG, "project/new.json": json });
  const { status, stderr } = onFullDisk(project, "import-json", "new.json", "-o", ".pi/steering.ts", "--force");
  assert.equal(status, 1);
  assert.match(stderr, /cannot write/);
  assert.equal(fs.readFileSync(join(project, ".pi/steering.ts"), "utf8"), CONFIG);
  assert.deepEqual(fs.readdirSync(join(project, ".pi")), ["steering.ts"]);
});

test("processes that save trust at once lose no answer, and the file keeps its link and mode", async (t) => {
  const { home } = scratchHome(t, { "dotfiles/trust.json": "{}", ".pi/agent/settings.json": "{}" });
  const [link, real] = [join(home, ".pi/agent/steering-trust.json"), join(home, "dotfiles/trust.json")];
  fs.symlinkSync("../../dotfiles/trust.json", link);
  fs.chmodSync(real, 0o640);
  const script = `
    const { saveAnswer } = await import(${moduleUrl("hosts/shared/trust-store.js")});
    for (let n = 0; n < 20; n++) saveAnswer("/" + process.pid + "/" + n + "/.pi/steering.ts", false);`;
  await Promise.all(
    [1, 2, 3, 4].map(() => promisify(execFile)(process.execPath, ["--input-type=module", "-e", script])),
  );
  assert.equal(Object.keys(JSON.parse(fs.readFileSync(real, "utf8")).projects).length, 80);
  assert.ok(fs.lstatSync(link).isSymbolicLink());
  assert.equal(fs.statSync(real).mode & 0o777, 0o640);
});

test("a write follows a dangling link, and an update passes the lock of a process that died", (t) => {
  const { home } = scratchHome(t, { "file.lock": "", file: "\ufeffa" });
  fs.symlinkSync("later/target", join(home, "link"));
  writeFileSafely(join(home, "link"), "text");
  assert.equal(fs.readFileSync(join(home, "later/target"), "utf8"), "text");
  fs.utimesSync(join(home, "file.lock"), 0, 0);
  updateFile(join(home, "file"), (text) => `[${text}]`);
  assert.equal(fs.readFileSync(join(home, "file"), "utf8"), "\ufeff[a]");
});
