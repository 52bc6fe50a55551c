//! Keeps users' rules matching as they did in 0.1.0, which had a spec for only a few programs.
//!
//! For any other, every word without a dash was an operand. A newer spec makes some of them an option's value or a
//! subcommand, and `{ program: "psql", operand: /DROP/ }` must not go quiet because of that.

const DESCRIBED: &str = "sh dash ash bash zsh ksh env genv cross-env sudo doas su runuser script chroot sshpass dotenv \
    direnv timeout gtimeout nice ionice chrt taskset nohup unbuffer busybox chronic corepack ssh-agent unshare \
    caffeinate setsid stdbuf flock time gtime command builtin exec watch strace ltrace xvfb-run xargs gxargs find gfind \
    fd fdfind npx pnpx bunx npm pnpm yarn bun uv poetry pipenv pdm bundle git read mapfile readarray make gmake gh \
    docker podman kubectl helm aws cargo terraform tofu tsc vite jest python python3 curl wget cat tac rev less more bat \
    strings xxd hexdump od wc md5sum sha1sum sha256sum shasum cmp comm uniq zcat fold column head tail nl base64 cut \
    paste sort diff source . grep egrep fgrep rg sed gsed awk gawk mawk perl jq tee sponge unlink rmdir rm shred touch \
    truncate chmod chown chgrp mkdir gzip gunzip xz bzip2 cp install rsync scp mv ln dd";

/// `tar` and `zip` had a spec, but one that listed no option.
pub(crate) fn had_no_options(program: &str) -> bool {
    !DESCRIBED.split(' ').any(|described| described == program)
}
