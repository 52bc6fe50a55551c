// What it costs to look into scripts, beside starting npm, and how that grows with a script's length.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadHarness, mockExtensionContext } from "pi-steering-native/testing";
import { bash, micro, race, ratio, table } from "./support.mjs";

const lines = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join("\n");
/** Each gives a command, a file's name and a text of about `count` lines. */
const LANGUAGES = {
  shell: (count) => [
    `sh s${count}.sh`,
    `s${count}.sh`,
    lines(count, (at) => `out=dist/${at}; [ -d "$out" ] || mkdir -p "$out"`),
  ],
  make: (count) => [
    `make -f m${count}`,
    `m${count}`,
    lines(count, (at) => `all: t${at}\nt${at}: ; cc -o $@ $(FLAGS) a.c`),
  ],
  Python: (count) => [
    `python3 p${count}.py`,
    `p${count}.py`,
    `import os\n${lines(count, (at) => `os.system(f"cc -o {${at}} a.c")`)}`,
  ],
  JavaScript: (count) => [
    `node j${count}.js`,
    `j${count}.js`,
    lines(count, (at) => `child_process.execSync("cc -o " + ${at});`),
  ],
};
const COUNTS = [100, 1000];

const cwd = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "bench-scripts-")));
try {
  const scripts = { pretest: "npm run build", build: "rm -rf dist && tsc -p .", test: "jest --ci" };
  fs.writeFileSync(join(cwd, "package.json"), JSON.stringify({ name: "app", scripts }));
  const generated = Object.entries(LANGUAGES).map(([name, write]) => [name, COUNTS.map(write)]);
  for (const [, file, text] of generated.flatMap(([, sizes]) => sizes)) fs.writeFileSync(join(cwd, file), text);
  const commit = "git -c user.name=dev -c user.email=dev@example.com commit -qm start";
  execFileSync("sh", ["-c", `git init -q && git add -A && ${commit}`], { cwd });

  const harness = loadHarness({ config: {}, includeDefaults: true });
  const context = mockExtensionContext(cwd, []);
  const judge = (command) => () => harness.evaluate(bash(command), context, 0);
  const [npm, ours] = await race([() => execFileSync("npm", ["--version"], { cwd }), judge("npm test")], 12);
  table("A committed `npm test` that runs three scripts", [
    ["npm --version", "our verdict", "faster"],
    [micro(npm), micro(ours), ratio(npm, ours)],
  ]);

  const rows = [["language", ...COUNTS.map((count) => `${count} lines`), "growth"]];
  for (const [name, sizes] of generated) {
    const [short, long] = await race(
      sizes.map(([command]) => judge(command)),
      20,
    );
    rows.push([name, micro(short), micro(long), ratio(long, short)]);
  }
  table("A verdict on a committed script", rows);
} finally {
  fs.rmSync(cwd, { recursive: true });
}
