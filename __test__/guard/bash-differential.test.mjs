// Composes shell constructs three deep, runs them in real bash, and holds the walker to what ran.

import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { walk } from "pi-steering-native/native";
import { quote, random, realBash, rounds, stubbedBash } from "./support.mjs";

const TOOLS = "bash sh env timeout nice ionice nohup setsid stdbuf flock xargs find cat tee dirname basename".split(
  " ",
);

// Each takes a name that no other command of the script has.
const LEAVES = [
  (n) => `(if maybe; then cd a; else cd b; fi; ${n}=$(m ${n} inside; pwd); m ${n} "$(pwd)")`,
  (n) => `f_${n}() { if maybe; then local ${n}=1; fi; ${n}=set; }; ${n}=outer; f_${n}; m ${n} $${n}`,
  (n) => `${n}=$(printf '%q ' m ${n} quoted); $${n}; r_${n}() { "$@"; }; ${`r_${n} `.repeat(5)} m ${n} deep`,
  (n) => `read -r -d '' ${n} <<'E'\nm ${n} one\nm ${n} two\nE\neval "$${n}"`,
  (n) => `IFS=, read -ra ${n} <<< 'x,,y z'; m ${n} "\${${n}[@]}"; mapfile -t ${n} <<< $'a b\\nc'; m ${n} "\${${n}[@]}"`,
  (n) => `${n}() { m ${n} "$@"; }; bash -c "$(declare -f ${n}); ${n} sent"`,
  (n) => `add_${n}() { local -n to=$1; to+=(z); }; ${n}=(x y); add_${n} ${n}; unset '${n}[0]'; m ${n} "\${${n}[@]}"`,
  (n) => `${n}() { "$@"; }; ${n} $nothing m ${n} shifted`,
  (n) => `cd missing 2>/dev/null; if [ $? -ne 0 ]; then m ${n} stayed; else exit; fi`,
  (n) => `printf 'a\\nb\\nc\\n' | xargs -L 2 m ${n}; printf 'a\\tb c' | xargs -d '\\t' m ${n}`,
  (n) => `m ${n} plain "two words" 'it''s' a\\ b ""`,
  (n) => `m ${n} $'\\x2d\\055f\\t' "a\\"b\\$c\\d" -\\\n-x`,
  (n) => `m ${n} {a,b{c,d}}e {1..3} x{,y} {q} {08..10} {c..a}`,
  (n) => `m ${n} ~ ~/x "~" k=~/y`,
  (n) => `${n}="-a  -b"; m ${n} $${n} "$${n}" x$${n}"y" \${${n}}z`,
  (n) => `${n}=; m ${n} $${n} "$${n}" \${${n}:-d e} "\${${n}-u}" \${${n}:+no} "\${${n}:=set}" $${n}`,
  (n) =>
    `${n}=dir/sub/f.tar.gz; m ${n} \${${n}##*/} \${${n}%.*} \${${n}%%.*} \${${n}#*/} \${${n}//\\//_} \${#${n}} \${${n}:4:3} \${${n}^^}`,
  (n) =>
    `${n}=(one "t w o" 3); ${n}+=(four); ${n}[1]=x; m ${n} "\${${n}[@]}" "\${${n}[*]}" \${${n}[-1]} \${#${n}[@]} "\${${n}[@]:1:2}"`,
  (n) => `declare -l ${n}=Ab; ${n}+=CD; m ${n} $${n}; declare +l ${n}; ${n}=Ef; m ${n} $${n}`,
  (n) => `declare -i ${n}=2*3; ${n}+=1; f${n}() { local ${n}=1+1; m ${n} $${n}; }; f${n}; m ${n} $${n}`,
  (n) => `f${n}() { local -u ${n}; ${n}=$1; m ${n} $${n}; }; f${n} up; ${n}=low; m ${n} $${n}`,
  (n) => `declare -A ${n}=([k]=v [l]="w x"); m ${n} "\${${n}[l]}" \${${n}[k]}`,
  (n) => `${n}=-; ${n}+=f; m ${n} $${n}; unset ${n}; m ${n} "$${n}" end`,
  (n) => `${n}=old; ${n}=new m ${n} $${n}; m ${n} $${n}`,
  (n) => `export ${n}="a b"; sh -c 'm ${n} $${n}'; ${n}=c bash -c 'm ${n} "$${n}"'; env ${n}=d sh -c 'm ${n} $${n}'`,
  (n) => `set -- a "b c" d; shift; m ${n} "$@" "$*" $# "x$@y" \${2}`,
  (n) => `${n}=m; $${n} ${n} held; ${n}="m ${n}"; $${n} split`,
  (n) => `m ${n} $(echo a  b) "$(printf '%s-' x y)" \`echo c\` "$(pwd)" $(basename /p/q) $(dirname /p/q)`,
  (n) => `"$(command -v m)" ${n} found`,
  (n) => `${n}=2; m ${n} $((${n} * 3 + 1)) $((${n}++)) $${n}`,
  (n) => `${n}=a:b::c; (IFS=:; m ${n} $${n})`,
  (n) => `${n}=x; if maybe; then ${n}=y; fi; if no; then ${n}=z; fi; m ${n} $${n} "$${n}$${n}"`,
  (n) => `for ${n} in p "q r" {s,t}; do m ${n} $${n}; done`,
  (n) => `${n}=(u v w); for ((i_${n}=0; i_${n}<\${#${n}[@]}; i_${n}++)); do m ${n} \${${n}[i_${n}]}; done`,
  (n) => `${n}() { while [ $# -gt 0 ]; do m ${n} "$1"; shift; done; }; ${n} a "b c" d`,
  (n) => `${n}=out; f_${n}() { local ${n}=$1; m ${n} $${n} "\${@:2}"; }; f_${n} in x y; m ${n} $${n}`,
  (n) => `printf '%s\\n' "a b c" "d e" | while read -r x_${n} y_${n}; do m ${n} "$y_${n}" $x_${n}; done`,
  (n) => `echo a b c | xargs -n 2 m ${n}; printf 'x y\\nz\\n' | xargs -I % m ${n} pre-%`,
  (n) => `printf '%s\\0' "a b" c | xargs -0 m ${n}`,
  (n) => `env -S 'm ${n} "a b"' c; env -u X -C a timeout -k 5 50 nice -n 1 m ${n} deep`,
  (n) => `bash -c 'm ${n} "$0" "$@"' zero one "t w o"; bash -s -- p q <<< 'm ${n} $2'`,
  (n) => `${n}=k; case $${n} in j) m ${n} wrong;; k) m ${n} right;& l) m ${n} fell;; esac`,
  (n) => `${n}=target; r_${n}=${n}; m ${n} \${!r_${n}}; printf -v ${n} '%s=%d' a 5; m ${n} $${n}`,
  (n) => `(cd a; cd ../b; cd - >/dev/null; m ${n} "$OLDPWD" "$PWD")`,
];

const heredoc = (n, body) => `<<'E_${n}'\n${body}\nE_${n}\n`;

// Each takes a name and a script, and runs the script.
const CONSTRUCTS = [
  (_, x) => `ok && { ${x}\n}`,
  (_, x) => `no || { ${x}\n}`,
  (_, x) => `! { ${x}\n}`,
  (_, x) => `if no; then :; elif maybe; then ${x}\nelse m else; fi`,
  (_, x) => `case word in other) ;; w*) ${x}\n;; esac`,
  (_, x) => `until ok; do :; done; while ok; do ${x}\nbreak; done`,
  (n, x) => `for ${n} in 1 2; do ${x}\ndone`,
  (_, x) => `( ${x}\n)`,
  (_, x) => `{ ${x}\n} & wait`,
  (_, x) => `ok | { ${x}\n} | cat`,
  (_, x) => `time { ${x}\n} 2>/dev/null`,
  (n, x) => `${n}=$( ${x}\n)`,
  (_, x) => `: "\${nothing:-$( ${x}\n)}"`,
  (_, x) => `cat <( ${x}\n)`,
  (n, x) => `cat <<E_${n}\n$(eval ${quote(x)})\nE_${n}\n:`,
  (n, x) => `${n}() { ${x}\n}; ${n} arg`,
  (n, x) => `function ${n} { ${x}\n}; export -f ${n}; bash -c ${n}`,
  (n, x) => `${n}() { "$@"; }; ${n} eval ${quote(x)}`,
  (_, x) => `eval ${quote(x)}`,
  (n, x) => `${n}=${quote(x)}; eval "$${n}"`,
  (_, x) => `( trap ${quote(x)} EXIT; ok )`,
  (_, x) => `source <(printf '%s\\n' ${quote(x)})`,
  (_, x) => `bash -c ${quote(x)}`,
  (_, x) => `bash --norc -o pipefail -xc ${quote(x)} name`,
  (_, x) => `sh -c ${quote(`bash -c ${quote(x)}`)}`,
  (n, x) => `bash ${heredoc(n, x)}:`,
  (n, x) => `cat ${heredoc(n, x).replace("\n", " | tee /dev/null | bash\n")}:`,
  (_, x) => `bash <<< ${quote(x)}`,
  (_, x) => `echo ${quote(x)} | bash -s`,
  (_, x) => `timeout --signal=TERM 50 nohup bash -c ${quote(x)}`,
  (n, x) => `setsid -w stdbuf -oL ionice -c 3 -t flock ../${n}.lock bash -c ${quote(x)}`,
  (_, x) => `command env -i PATH="$PATH" HOME=~ bash -c ${quote(x)}`,
  (_, x) => `( exec -a name bash -c ${quote(x)} )`,
  (_, x) => `echo item | xargs bash -c ${quote(x)}`,
  (n, x) => `export ${n}=${quote(x)}; find . -maxdepth 0 -exec bash -c 'eval "$${n}"' \\;`,
  (_, x) => `( cd a && { ${x}\n} )`,
  (_, x) => `pushd b >/dev/null; ( ${x}\n); popd >/dev/null; m popped`,
  (_, x) => `env --chdir=a bash -c ${quote(x)}`,
  (_, x) => `cd -P ~/b; ${x}`,
];

test("every command that bash runs is walked, with its arguments and its directory", realBash, () => {
  const shell = stubbedBash(TOOLS, { m: "", ok: "", no: "exit 1", maybe: 'test "$MAYBE"' });
  const grow = (folder, depth) => {
    for (const child of depth > 0 ? ["a", "b"] : []) {
      mkdirSync(join(folder, child));
      grow(join(folder, child), depth - 1);
    }
  };
  grow(shell.cwd, 5);
  const { pick, below } = random(1);
  let seen = 0;
  for (let round = 0; round < rounds(200); round++) {
    let names = 0;
    const name = () => `n${names++}`;
    const leaves = () => Array.from({ length: 1 + below(2) }, () => pick(LEAVES)(name())).join("\n");
    const script = [1, 2, 3].reduce((inner) => pick(CONSTRUCTS)(name(), inner) + pick(["", `\nm ${name()}`]), leaves());
    const { commands, syntaxErrors } = walk(script, { cwd: shell.cwd, env: { HOME: shell.cwd } });
    assert.deepEqual(syntaxErrors, [], script);
    for (const call of shell.run(script, { MAYBE: pick(["", "1"]) }).calls) {
      const matches = ({ program, args, cwd }) =>
        program === call.program && isDeepStrictEqual(args, call.args) && cwd.includes(call.cwd);
      const near = commands.filter(({ args }) => args[0] === call.args[0]).map(({ args, cwd }) => ({ args, cwd }));
      assert.ok(commands.some(matches), `${script}\nran: ${JSON.stringify(call)}\nwalked: ${JSON.stringify(near)}`);
      seen++;
    }
  }
  assert.ok(seen > rounds(600), `only ${seen} commands ran`);
});
