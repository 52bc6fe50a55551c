import assert from "node:assert/strict";
import { posix } from "node:path";
import { test } from "node:test";
import { DEFAULT_RULES } from "pi-steering-native";
import { RuleSet, walk } from "pi-steering-native/native";
import { fixture, quote } from "./support.mjs";

const rules = new RuleSet(DEFAULT_RULES);
const firing = (command) => rules.check("bash", { command }, "/work").block?.rule;
const directoriesOfProbe = (command) =>
  walk(command, { cwd: "/work", env: { HOME: "/home/me" } }).commands.flatMap(({ args, program, cwd }) =>
    (["git", "make"].includes(program) ? args.at(-1) : program) === "probe" ? cwd : [],
  );

test("the labelled verdicts", () => {
  for (const { command, rule, expect } of fixture("verdicts")) {
    assert.equal(firing(command), expect === "block" ? rule : undefined, command);
  }
});

test("the labelled directories", () => {
  for (const { command, cwd, exact } of fixture("cwd")) {
    const [found, wanted] = [directoriesOfProbe(command), posix.join("/work", cwd)];
    if (exact) assert.deepEqual(found, [wanted], command);
    else assert.ok(found.includes(wanted) || found.includes(null), command);
  }
});

test("the labelled syntax", () => {
  for (const { shell, command, runs } of fixture("syntax")) {
    const { commands, syntaxErrors } = walk(shell === "sh" ? `sh -c ${quote(command)}` : command);
    const stubs = new Set(commands.map(({ program }) => program).filter((program) => /^m\d$/.test(program)));
    assert.deepEqual([[...stubs].sort(), syntaxErrors], [runs, []], command);
  }
});

const BLOCKED = {
  "no-force-push": [
    "/usr/bin/sudo -u ci -- /usr/bin/git push -f",
    "doas -u ci git push -f",
    "su ci -c 'git push -f'",
    "su - ci <<< 'git push -f'",
    "echo 'git push -f' | sudo -s",
    "watch -n 5 'git push -f'",
    "watch -x git push -f",
    "strace -f -e trace=open -o log git push -f",
    "flock -w 5 lock -c 'git push -f'",
    "/usr/bin/time -f %e git push -f",
    "time -v git push -f",
    "builtin command git push -f",
    "fd -e git -x git -C {//} push -f",
    "npx -c 'git push -f'",
    "npm exec -- git push -f",
    "pnpm -r exec git push -f",
    "zsh -fc 'git push -f'",
    "bash $OPTIONS -c 'git push -f'",
    '"$SHELL" -c "git push -f"',
    "$SUDO git push -f",
    "git $OPTIONS push -f",
    'git push origin "+$(git branch --show-current)"',
    'bash -c "cd $dir && git push -f $remote"',
    "echo --force | xargs git push",
    "git submodule foreach 'git push -f'",
    "git rebase --exec 'git push -f' main",
    "git -c alias.p='push -f' p",
    "git -c 'alias.p=!git push' p --force",
    "git push --no-force --force",
    "git push --mirr backup",
    "git push ${FORCE:+--force}",
    'while read -r o; do git push "$o"; done <<< --force',
    "o=; while more; do git push $o; o=-f; done",
    "mode=safe; source ./env.sh; if [ $mode = force ]; then git push -f; fi",
    'for f in *.txt; do [ "$f" = a.txt ] && git push -f; done',
    "shopt -s expand_aliases\nalias p='git push'\np -f",
    "trap up EXIT; up() { git push $o; }; o=-f",
    "trap 'git push -f' ERR; make",
    "trap 'git push -f' INT; sleep 5",
    'each() { [ $# = 0 ] && return; git push $1; shift; each "$@"; }; each a b -f',
    "git() { echo; }; bash -c 'git push -f'",
    "{ git fetch; echo 'git push -f'; } | sh",
    "bash <(echo 'git push -f')",
    'eval "$(echo git push -f)"',
    "bash -c \"$(cat <<'E'\ngit push -f\nE\n)\"",
    "cd missing || git push -f",
    "fi; git push -f",
    'x=$(git pull 2>&1 >/dev/null); [ -n "$x" ] && git push -f',
    'git "${options[@]}" push -f',
    "sudo $FLAGS -u ci timeout $MORE 5 git push -f",
    'bash -c "$PREFIX git push -f"',
    "runuser -l ci -c 'git push -f'",
    "runuser -u ci -- git push -f",
    'ship() { [ "$1" = 1 ] && git push -f; }; force=0; . ./settings; copy=$force; ship $copy',
    "go=0; while more; do [ $go = 1 ] && git push -f; source step.sh; done",
    "stop=0; on_int() { stop=1; }; trap on_int INT; while [ $stop = 0 ]; do :; done; git push -f",
    "git.exe push -f",
    "o+=-f; git push $o",
    "SECONDS=0; while [ $SECONDS -lt 60 ]; do sleep 1; done; git push -f",
    'n=0; for a in "$@"; do n=$((n + 1)); done; [ $n -gt 1 ] && git push -f',
    '[ "$(<state)" = ready ] && git push -f',
    '[ -z "$(command -v gh)" ] && git push -f',
  ],
  "no-rm-rf-slash": [
    "rm / -rf",
    "rm --rec --for /.",
    "cd /; rm -rf ./*",
    "cd /tmp && rm -rf ../*",
    'wipe() { rm -r "$@"; }; wipe /*',
    "unset d; rm -rf $d/*",
    "find / -maxdepth 0 -exec rm -rf {} +",
    'd=; find -L /tmp "$d/" -xdev -exec rm -rf {} \\;',
  ],
  "no-long-running-commands": [
    "npx -y vite@latest",
    "pnpm dlx nodemon app.js",
    "bunx next dev",
    "yarn vite",
    "yarn workspace web dev",
    "npm exec tsc -- --watch",
    "npm test -- --watch",
    "npm --prefix web run-script dev",
    "pnpm --filter web dev",
    "vite build -w",
    "npx tsx watch server.ts",
    "nohup npm start &",
  ],
};

const ALLOWED = [
  "git push --force --no-force",
  "git push -nf",
  "git push --forc",
  "git push --repo -f",
  "git push -- -f",
  'git push origin "$(cut -f 1 branches)"',
  "sudo -l git push -f",
  "bash -n -c 'git push -f'",
  "bash -n <<< 'git push -f'",
  "echo 'git push -f' | bash script.sh",
  "echo 'git push -f' > f | bash",
  "never() { git push -f; }",
  "git() { echo; }; git push -f",
  "false && git push -f",
  "exit 0; git push -f",
  "exec make; git push -f",
  "trap 'git push -f' EXIT; trap - EXIT",
  'ship() { if [ "$1" = force ]; then git push -f; else git push; fi; }; ship gently',
  "o=-f; sh -c 'git push $o'",
  "o=-f; (o=); f() { local o=; git push $o; }; f",
  "alias p='git push -f'; p",
  'rm -rf "$BUILD/"',
  'd=; if ready; then d=$(mktemp -d); fi; [ -n "$d" ] && rm -rf "$d/"',
  'd=; rm -rf "${d:?}/"',
  "cd /tmp && rm -rf *",
  "find / -name '*.pyc' -exec rm -rf {} +",
  "find / -exec test -L {} \\; -exec rm -rf {} \\;",
  "tsx watch.ts",
  'source venv/bin/activate; force=false; if [ "$force" = true ]; then git push -f; fi',
  'd=; [ -d "$d" ] && rm -rf "$d"/*',
  'out=$(cd build && pwd); rm -rf "$out"/*',
  "timeout 5 sh -c 'npm run dev'",
  "npm run dev --help",
  "npx tsc --noEmit",
  "pnpm vite build",
  "yarn add nodemon",
  "jest --watch=false",
];

test("what would really run is blocked", () => {
  const missed = Object.entries(BLOCKED).flatMap(([rule, commands]) => commands.filter((one) => firing(one) !== rule));
  assert.deepEqual(missed, []);
});

test("what would not is left alone", () => {
  assert.deepEqual(ALLOWED.filter(firing), []);
});

test("directories", () => {
  const cases = {
    "git -C a -C ../b probe": ["/work/b"],
    "cd a; make --directory=b probe": ["/work/a/b"],
    'git -C "$x" probe': [null],
    "cd; probe": ["/home/me"],
    "cd ~/a; sudo -D b probe": ["/home/me/a/b"],
    "sudo -i probe": [null],
    "find . -execdir probe \\;": [null],
    "cd $x; cd /srv; probe": ["/srv"],
    "cd a*; probe": [null],
    "if x; then cd a; fi; probe": ["/work/a", "/work"],
    "cd a && x; probe": ["/work/a"],
    "cd a; x || exit; probe": ["/work/a"],
    "cd a && x || probe": ["/work/a", "/work"],
    "command cd a; eval 'cd b'; probe": ["/work/a/b"],
    "pushd a; pushd /b; pushd +2; probe": ["/work"],
  };
  for (const [command, wanted] of Object.entries(cases)) assert.deepEqual(directoriesOfProbe(command), wanted, command);
});

test("a server is blocked only where it would hang the call", () => {
  const hangs = (command, timeout) => rules.check("bash", { command, timeout }, "/work").block !== undefined;
  const ending = [
    "npm run dev > log 2>&1 &",
    "nohup npx vite &> log & sleep 2; curl localhost",
    "(cd web && npm start) > /dev/null &",
    "setsid -f npm start > log",
    "npm start > log & pid=$!; kill $pid; wait",
  ];
  const hanging = [
    "npm start &",
    "npm start > log",
    "npm start > log & wait",
    "npm start > /dev/stderr &",
    "x=$(vite &)",
  ];
  assert.deepEqual([ending.filter((one) => hangs(one)), hanging.filter((one) => !hangs(one))], [[], []]);
  assert.deepEqual([hangs("npm start", 30), hangs("npm start", 0), hangs("npm start", "30")], [false, true, true]);
});
