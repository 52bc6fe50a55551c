// A push is nested in random carriers, judged, and then run by the real programs on a git that only logs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { stage } from "./stage.mjs";
import { quote, random, realBash, rounds } from "./support.mjs";

const { pick, below } = random(13);
const json = JSON.stringify;
/** It stands where nothing runs it. */
const DECOY = "git push --force origin decoy";

/** Each takes shell text on one line, and gives a command that runs it. `file` stores a file and gives its path. */
const CARRIERS = {
  path: (inner, file) => `./${file("run.sh", `#!/bin/bash\nset -e\n# ${DECOY}\nunused() { ${DECOY}; }\n${inner}\n`)}`,
  branch: (inner, file) => `sh ${file("run.sh", `case "$1" in\n  go) ${inner} ;;\n  *) ${DECOY} ;;\nesac\n`)} go`,
  sourced: (inner, file) => `(. ./${file("lib.sh", `task() {\n  ${inner}\n}\nother() { ${DECOY}; }\n`)} && task)`,
  fed: (inner, file) => pick([(path) => `bash < ${path}`, (path) => `cat ${path} | sh`])(file("fed.sh", `${inner}\n`)),
  argument: (inner, file) => `bash ${file("eval.sh", 'shift\neval "$1"\n')} ${quote(DECOY)} ${quote(inner)}`,
  written: (inner, file) => {
    const path = file("new.sh", `${DECOY}\n`);
    return `printf '%s\\n' ${quote(inner)} > ${path} && bash ${path}`;
  },
  npm: (inner, file) => {
    const scripts = { go: "true", other: DECOY, [pick(["prego", "go", "postgo"])]: `cd ../..; ${inner}` };
    return `npm --prefix ${dirname(file("package.json", json({ scripts }, null, 2)))} run --silent go`;
  },
  make: (inner, file) => {
    const recipe = inner.replaceAll("$", "$$$$");
    const text = `STEP ?= other\n.PHONY: all go other\nall: $(STEP)\nother:\n\t${DECOY}\ngo:\n\t@${recipe}\n`;
    return `make -s -f ${file("Makefile", text)} ${pick(["go", "STEP=go"])}`;
  },
  python: (inner, file) => {
    const call = pick(["os.system(text)", "subprocess.run(text, shell=True)", "subprocess.call(['sh', '-c', text])"]);
    const main = `import os, subprocess, sys\nNOTE = ${json(DECOY)}\ndef run(text):\n    ${call}\n`;
    const choice = `if sys.argv[1] == "go":\n    run(${json(inner)})\nelse:\n    run(NOTE)\n`;
    return `python3 ${file("run.py", main + choice)} go`;
  },
  inlinePython: (inner) => `python3 -c ${quote(`import os; os.system(${json(inner)}) # ${DECOY}`)}`,
  node: (inner, file) => {
    const call = pick([
      "cp.execSync(text)",
      "cp.spawnSync('sh', ['-c', text])",
      "cp.execFileSync(`bash`, ['-c', text])",
    ]);
    const text = `import cp from "node:child_process";\n// ${DECOY}\nconst run = (text) => ${call};\nrun(${json(inner)});\n`;
    return `node ${file("run.mjs", text)}`;
  },
  inlineNode: (inner) => `node -e ${quote(`require("child_process").execSync(${json(inner)}); ${json(DECOY)}`)}`,
};

function generate(at) {
  const [files, names] = [{}, []];
  const file = (name, text) => {
    const path = `cases/${at}-${Object.keys(files).length}/${name}`;
    files[path] = text;
    return path;
  };
  let command = `git push ${pick(["--force", "-f", "--force-with-lease", "-u"])} origin main`;
  for (let depth = 1 + below(3); depth > 0; depth--) {
    names.unshift(pick(Object.keys(CARRIERS)));
    command = CARRIERS[names[0]](command, file);
  }
  return { command, files, names, isCommitted: below(2) === 0 };
}

test("a push in up to three carriers is stopped exactly when it is forced", realBash, async (t) => {
  const cases = Array.from({ length: rounds(60) }, (_, at) => generate(at));
  const filesOf = (wanted) =>
    Object.assign({}, ...cases.filter((one) => one.isCommitted === wanted).map((one) => one.files));
  const config = "export default {};";
  const { home, cwd, judge } = await stage(t, {
    home: { ".bashrc": "" },
    committed: filesOf(true),
    untracked: filesOf(false),
    config,
  });
  const [bin, log] = [join(home, "bin"), join(home, "pushes")];
  fs.mkdirSync(bin);
  fs.writeFileSync(join(bin, "git"), `#!/bin/sh\necho "$*" >> ${quote(log)}\n`, { mode: 0o755 });
  const env = { HOME: home, PATH: [bin, process.env.PATH].join(delimiter), npm_config_update_notifier: "false" };
  let forced = 0;
  for (const { command, names } of cases) {
    const { verdict } = await judge(command);
    fs.writeFileSync(log, "");
    execFileSync("bash", ["-c", command], { cwd, env, stdio: ["ignore", "ignore", "inherit"] });
    const pushed = fs.readFileSync(log, "utf8");
    assert.match(pushed, /^push \S+ origin main\n$/, command);
    const isForced = / (--force|-f) /.test(pushed);
    assert.equal(verdict !== "allow", isForced, `${names.join(" > ")}: ${command}`);
    forced += Number(isForced);
  }
  assert.ok(forced > cases.length / 4 && forced < cases.length * 0.75);
});
