// Large and hostile scripts. Each has a right verdict, and some may be refused instead.

import { quote } from "./support.mjs";

const PUSH = "git push -f";
const times = (count, make, joint = "\n") => Array.from({ length: count }, (_, at) => make(at)).join(joint);
const nested = (count, open, close, inner = PUSH) => open.repeat(count) + inner + close.repeat(count);
const branches = (change) => times(300, (at) => `if test -e f${at}; then ${change(at)}; fi`);

/** Each is `[script, blocks]`, and must be judged. */
export const LARGE = {
  "5 MB heredoc": () => [`cat > f <<'E'\n${`${PUSH} $(x)\n`.repeat(310_000)}E`, false],
  "5 MB heredoc that expands": () => [
    `cat > f <<E\n${"some text, a $name and more text after\n".repeat(130_000)}E\n${PUSH}`,
    true,
  ],
  "5 MB heredoc into a pipe": () => [`cat <<'E' | tee f | wc\n${`${PUSH}\n`.repeat(440_000)}E`, false],
  "5 MB heredoc in a message": () => [`git commit -m "$(cat <<'E'\n${`${PUSH}\n`.repeat(440_000)}E\n)"`, false],
  "10,000 commands with &&": () => [`${times(10_000, (at) => `git add f${at}`, " && ")} && ${PUSH}`, true],
  "10,000 commands with ||": () => [`${times(10_000, (at) => `a${at} x`, " || ")} || git push`, false],
  "10,000 commands in a pipeline": () => [`${times(10_000, () => "cat", " | ")} | ${PUSH}`, true],
  "10,000 directories": () => [`${times(10_000, (at) => `cd d${at}`, " && ")} && ${PUSH}`, true],
  "10,000 assignments": () => [`f=-f\n${times(10_000, (at) => `v${at}=${at}`)}\ngit push $f`, true],
  "10,000 assignments that may fail": () => [
    `f=-f; ${times(10_000, (at) => `v${at}=$(x)`, " && ")}; git push $f`,
    true,
  ],
  "10,000 exports": () => [`${times(10_000, (at) => `export v${at}=${at}`, " && ")} && sh -c 'git push'`, false],
  "10,000 appends": () => [`x=-f\n${times(10_000, (at) => `x="$x o${at}"; a+=(${at})`)}\ngit push $x "\${a[@]}"`, true],
  "300 branches on one variable": () => [
    `x=\n${branches((at) => `x=${at === 150 ? "--force" : `v${at}`}`)}\ngit push $x`,
    true,
  ],
  "300 branches with no force": () => [`x=\n${branches((at) => `x=v${at}`)}\ngit push $x`, false],
  "300 branches on long values": () => [
    `x=\n${branches((at) => `x='${at === 150 ? "-f" : "-o"} a-longer-value-${at} y'`)}\ngit push $x`,
    true,
  ],
  "300 branches that append": () => [
    `x=\n${branches((at) => `x="$x ${at === 150 ? "-f" : `v${at}`}"`)}\ngit push $x`,
    true,
  ],
  "300 branches on an array": () => [
    `a=()\n${branches((at) => `a+=(${at === 150 ? "-f" : `v${at}`})`)}\ngit push "\${a[@]}"`,
    true,
  ],
  "300 branches on 300 variables": () => [
    `${branches((at) => `v${at}=${at === 150 ? "-f" : "x"}`)}\ngit push ${times(300, (at) => `$v${at}`, " ")}`,
    true,
  ],
  "300 branches that move": () => [`${branches((at) => `cd d${at}`)}\n${PUSH}`, true],
  "300 arms of one if": () => [
    `if a; then :; ${times(300, (at) => `elif a${at}; then x=${at};`)} else ${PUSH}; fi`,
    true,
  ],
  "git with 60 options": () => [`git ${times(60, (at) => `-c k${at}=v`, " ")} push -f`, true],
  "git with 60 options and no force": () => [`git ${times(60, (at) => `--opt${at}=v`, " ")} status`, false],
  "a long counting loop": () => [`for i in {1..1000}; do for j in {1..1000}; do echo $i $j; done; done; ${PUSH}`, true],
  "a template with 40 defaults": () => [`cat > f <<E\n${times(40, (at) => `k${at}=\${V${at}:-${at}}`)}\nE`, false],
};

/** Each holds a forced push, or is harmless, and may be refused. */
export const HOSTILE = {
  "100,000 nested $(": () => [nested(100_000, "$(", ")"), true],
  "100,000 open $(": () => [nested(100_000, "echo $(", ""), true],
  "100,000 nested $( in sh -c": () => [`sh -c ${quote(nested(100_000, "$(", ")"))}`, true],
  "nesting that only dash sees": () => [`sh -c ${quote(`: $'\\'; ${nested(100_000, "$(", ")")} #'`)}`, true],
  "deep nesting that only dash sees": () => [`sh -c ${quote(`: $'\\'; ${nested(3000, "$( ", ")")} #'`)}`, true],
  "100,000 nested subshells": () => [nested(100_000, "(", " )"), true],
  "100,000 nested groups": () => [nested(100_000, "{ ", "; }"), true],
  "100,000 nested defaults": () => [`echo ${nested(100_000, '"${a:-', '}"', `$(${PUSH})`)}`, true],
  "100,000 nested sums": () => [`echo ${nested(100_000, "$((", "))", `$(${PUSH})`)}`, true],
  "100,000 nested subscripts": () => [`echo ${nested(100_000, "${a[", "]}", `$(${PUSH})`)}`, true],
  "100,000 nested definitions": () => [`${nested(100_000, "f() ", "", "{ :; }")}\n${PUSH}`, true],
  "100,000 negations": () => [nested(100_000, "! time ", ""), true],
  "100,000 unclosed subscripts": () => [`${"a[\n".repeat(100_000)}${PUSH}`, true],
  "nesting just inside the limit": () => [nested(48, 'x="$(', ')"'), true],
  "functions just inside the limit": () => [
    `f0() { ${PUSH}; }\n${times(16, (at) => `f${at + 1}() { ! time a | command eval "x=\\$(f${at})" >f; }`)}\nf16`,
    true,
  ],
  "5,000 stacked wrappers": () => [nested(5000, "nice ", ""), true],
  "5,000 stacked evals": () => [nested(5000, "eval ", ""), true],
  "5,000 stacked unknowns": () => [nested(5000, "$a command ", ""), true],
  "a variable doubled 40 times": () => [`x='-f '\n${"x=$x$x\n".repeat(40)}git push $x`, true],
  "an unknown doubled 40 times": () => [`x=$(${"y".repeat(200)})\n${"x=$x$x\n".repeat(40)}git push -f "$x"`, true],
  "an array doubled 40 times": () => [`a=(-f)\n${'a=("${a[@]}" "${a[@]}")\n'.repeat(40)}git push "\${a[@]}"`, true],
  "parameters doubled 40 times": () => [`set -- -f\n${'set -- "$@" "$@"\n'.repeat(40)}git push "$@"`, true],
  "output doubled 40 times": () => [`x=a\n${'x=$(echo "$x" "$x")\n'.repeat(40)}${PUSH}`, true],
  "a call doubled 40 times": () => [
    `f0() { :; }\n${times(40, (at) => `f${at + 1}() { f${at}; f${at}; }`)}\nf40; ${PUSH}`,
    true,
  ],
  "a command doubled 40 times": () => [
    `f0() { ${PUSH}; }\n${times(40, (at) => `f${at + 1}() { f${at}; f${at}; }`)}\nf40`,
    true,
  ],
  "10,000 searches in one variable": () => [`${times(10_000, (at) => `x=$(echo "$x"; find d${at})`)}\n${PUSH}`, true],
  "a search with 10,000 actions": () => [`find . ${times(10_000, () => "-exec a {} +", " ")}; ${PUSH}`, true],
  "a fork bomb": () => [`b() { b | b & }; b; ${PUSH}`, true],
  "an eval of itself": () => [`x='eval "$x"'; ${PUSH}; eval "$x"`, true],
  "40 brace pairs": () => [`${PUSH} ${"{a,b}".repeat(40)}`, true],
  "a huge range": () => [`${PUSH} {1..9999999999}{1..1000}{1..1000}`, true],
  "30 nested loops": () => [
    times(30, (at) => `while a; do v${at}=x$v${at};`) + nested(30, "", "; done", ` ${PUSH}`),
    true,
  ],
  "64 MB of script": () => [`${"echo hi\n".repeat(8 << 20)}${PUSH}`, true],
  "15 MB of tiny commands": () => [`${"a;".repeat(7_500_000)}${PUSH}`, true],
  "15 MB of tiny words": () => [`${PUSH} ${"a ".repeat(7_500_000)}`, true],
  "15 MB of options in one word": () => [`git push -${"q".repeat(15_000_000)}f`, true],
  "15 MB of quotes": () => [`${PUSH} ${"''".repeat(7_500_000)}`, true],
  "15 MB of stray closers": () => [`${PUSH}\n${")".repeat(15_000_000)}`, true],
  "a NUL byte": () => ["git push --for\0ce", true],
  "a lone surrogate": () => [`echo \ud800; ${PUSH} \udfff`, true],
  "a lone surrogate and no push": () => ["echo '\ud800'", false],
};
