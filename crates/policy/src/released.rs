//! Keeps users' rules matching as they did in 0.1.0, which knew few programs and few of their options.
//!
//! Every other word without a dash was an operand, and every word with one a flag. A newer spec reads some of them
//! otherwise, and `{ program: "psql", operand: /DROP/ }` must not go quiet because of that.

use steering_programs::Program;
use steering_shell::{Arg, Arguments};

/// Without `tar` and `zip`, whose specs listed no option.
const DESCRIBED: &str = "sh dash ash bash zsh ksh env genv cross-env sudo doas su runuser script chroot sshpass dotenv \
    direnv timeout gtimeout nice ionice chrt taskset nohup unbuffer busybox chronic corepack ssh-agent unshare \
    caffeinate setsid stdbuf flock time gtime command builtin exec watch strace ltrace xvfb-run xargs gxargs find gfind \
    fd fdfind npx pnpx bunx npm pnpm yarn bun uv poetry pipenv pdm bundle git read mapfile readarray make gmake gh \
    docker podman kubectl helm aws cargo terraform tofu tsc vite jest python python3 curl wget cat tac rev less more bat \
    strings xxd hexdump od wc md5sum sha1sum sha256sum shasum cmp comm uniq zcat fold column head tail nl base64 cut \
    paste sort diff source . grep egrep fgrep rg sed gsed awk gawk mawk perl jq tee sponge unlink rmdir rm shred touch \
    truncate chmod chown chgrp mkdir gzip gunzip xz bzip2 cp install rsync scp mv ln dd";

/// For those whose specs have grown, the options that took a value.
const VALUE_OPTIONS: [(&str, &str); 10] = [
    ("find gfind", ""),
    ("kubectl helm", "-n --context --kube-context --kubeconfig --cluster -l -o"),
    ("docker podman", "-H --context --config --log-level --file --project-name --profile --env-file"),
    ("gh", "--repo --title --body --body-file --base --head --method"),
    ("aws", "--profile --region --output --endpoint-url --query"),
    ("terraform tofu", "-var -var-file -target -chdir"),
    ("cargo", "--manifest-path --config --color -Z --package --features --target"),
    ("curl", "-X -H -u -A -w -m -d --data-binary --json -F -o -T"),
    ("wget", "-U -T -P --header -O"),
    ("rsync", "-e --exclude"),
];

fn has(names: &str, wanted: &str) -> bool {
    names.split(' ').any(|name| name == wanted)
}

/// Whether a word passes that was an operand then. `matched` words are a subcommand.
pub(crate) fn had_operand(program: &str, arguments: &Arguments, matched: usize, passes: &dyn Fn(&Arg) -> bool) -> bool {
    if !has(DESCRIBED, program) {
        return Arguments::new(&Program::default(), arguments.all).operands(matched).iter().any(passes);
    }
    let Some((_, known)) = VALUE_OPTIONS.iter().find(|(programs, _)| has(programs, program)) else { return false };
    let newer = arguments.flags.iter().filter(|flag| !flag.spellings().iter().any(|name| has(known, name)));
    let is_own_word = |value: &Arg| arguments.all.iter().any(|arg| std::ptr::eq(arg.text, value.text));
    newer.filter_map(|flag| flag.value).any(|value| passes(&value) && is_own_word(&value))
}

/// Whether a flag stands among the words that a program hands on, as in `php artisan migrate --force`.
pub(crate) fn had_flag(arguments: &Arguments, flag: &str) -> bool {
    let handed_on = || &arguments.all[arguments.all.len().saturating_sub(arguments.around_separator().0.len())..];
    arguments.program.has_options_first() && Arguments::new(&Program::default(), handed_on()).has_flag(flag)
}
