//! The built-in table of programs.
//!
//! A row lists the options that take a value, since those decide what is an operand, and the ones with a role. Where
//! long options may be abbreviated and a rule may ask for them, it lists them all.

use super::{Files, OptionSpec, Program, Role, Role::*, Runs, Wrapper};
use rustc_hash::FxHashMap;

const WRAPS: Wrapper =
    Wrapper { skip: 0, assignments: false, joined: false, package: false, own_status: false, elsewhere: false };
const PACKAGE: Wrapper = Wrapper { package: true, ..WRAPS };

fn options(specs: &str) -> Program {
    Program::default().role(None, specs)
}

/// A program that reads its options with GNU `getopt_long`.
fn gnu(specs: &str) -> Program {
    options(specs).abbreviating().role(Inert, "--help --version")
}

impl Program {
    fn role(mut self, role: Role, specs: &str) -> Self {
        self.options.extend(specs.split_ascii_whitespace().map(|spec| OptionSpec::parse(spec, role)));
        self.changes_directory |= role == Chdir;
        self
    }

    fn abbreviating(mut self) -> Self {
        self.traits.abbreviations = true;
        self
    }

    fn single_dash(mut self) -> Self {
        self.traits.single_dash = true;
        self
    }

    fn runs(mut self, runs: Runs) -> Self {
        self.runs = runs;
        self
    }

    fn wraps(self, wrapper: Wrapper) -> Self {
        self.runs(Runs::Command(wrapper))
    }

    fn files(mut self, files: Files) -> Self {
        self.files = files;
        self
    }

    fn sub(mut self, names: &str, program: Program) -> Self {
        if program.runs != Runs::Nothing {
            self.runs = Runs::Subcommand;
        }
        self.subcommands.push((names.split('|').map(str::to_owned).collect(), program));
        self
    }
}

pub(super) fn build() -> FxHashMap<&'static str, Program> {
    let mut table = FxHashMap::default();
    for (names, program) in [wrappers(), package_managers(), tools(), file_programs()].into_iter().flatten() {
        table.extend(names.split(' ').map(|name| (name, program.clone())));
    }
    table
}

type Rows = Vec<(&'static str, Program)>;

#[rustfmt::skip]
fn wrappers() -> Rows {
    let after_one = Wrapper { skip: 1, ..WRAPS };
    let assigning = Wrapper { assignments: true, ..WRAPS };
    vec![
        ("sh dash ash", options("").runs(Runs::Shell { posix: true }).files(Files::Source)),
        ("bash zsh ksh", options("").runs(Runs::Shell { posix: false }).files(Files::Source)),
        ("env genv", gnu("-a|--argv0= -P= -0|--null -v|--debug").role(Chdir, "-C|--chdir=").role(Split, "-S|--split-string=")
            .role(Unset, "-u|--unset=").role(ClearEnvironment, "-i|--ignore-environment").wraps(assigning)),
        ("cross-env", options("").wraps(assigning)),
        ("sudo", gnu("-u|--user= -g|--group= -h|--host= -p|--prompt= -r|--role= -t|--type= -C|--close-from= -R|--chroot=
                -T|--command-timeout= -U|--other-user= -a= -c= -E --preserve-env=?")
            .role(Chdir, "-D|--chdir=").role(Shell, "-s|--shell").role(Login, "-i|--login").role(Detach, "-b|--background")
            .role(Inert, "-l|--list -v|--validate -e|--edit -K|--remove-timestamp -V").wraps(assigning)),
        ("doas", options("-u= -a=").role(Shell, "-s").role(Inert, "-C= -L").wraps(WRAPS)),
        ("su", gnu("-s|--shell= -g|--group= -G|--supp-group= -w|--whitelist-environment=").role(Login, "-l|--login")
            .role(Script, "-c|--command= --session-command=").wraps(Wrapper { skip: usize::MAX, ..WRAPS })),
        ("runuser", gnu("-g|--group= -G|--supp-group= -s|--shell=").role(Direct, "-u|--user=").role(Login, "-l|--login")
            .role(Script, "-c|--command=").wraps(Wrapper { skip: usize::MAX, ..WRAPS })),
        ("script", options("-T= -O= -I= -B=").role(Script, "-c|--command=").wraps(Wrapper { own_status: true, ..after_one })),
        ("chroot", gnu("--userspec= --groups=").wraps(Wrapper { elsewhere: true, ..after_one })),
        ("sshpass", options("-p= -f= -d=").wraps(WRAPS)),
        ("dotenv", options("-e= -v= -c=").wraps(WRAPS)),
        ("direnv", options("").sub("exec", options("").wraps(after_one))),
        ("timeout gtimeout", gnu("-k|--kill-after= -s|--signal=").wraps(after_one)),
        ("nice", gnu("-n|--adjustment=").wraps(WRAPS)),
        ("ionice", gnu("-c|--class= -n|--classdata=").role(Inert, "-p|--pid= -P|--pgid= -u|--uid=").wraps(WRAPS)),
        ("chrt taskset", gnu("").role(Inert, "-p|--pid").wraps(after_one)),
        ("nohup unbuffer busybox chronic corepack ssh-agent unshare", gnu("").wraps(WRAPS)),
        ("caffeinate", options("-t= -w=").wraps(WRAPS)),
        ("setsid", gnu("").role(Detach, "-f|--fork").role(Wait, "-w|--wait").wraps(WRAPS)),
        ("stdbuf", gnu("-i|--input= -o|--output= -e|--error=").wraps(WRAPS)),
        ("flock", gnu("-w|--wait|--timeout= -E|--conflict-exit-code=").role(Script, "-c|--command=").wraps(after_one)),
        ("time gtime", gnu("-f|--format=").role(WritesFile, "-o|--output=").wraps(WRAPS)),
        ("command", options("").role(Inert, "-v -V").wraps(WRAPS)),
        ("builtin", options("").wraps(WRAPS)),
        ("exec", options("-a=").role(ClearEnvironment, "-c").wraps(WRAPS)),
        ("watch", gnu("-n|--interval= -q|--equexit= -d|--differences=?").role(Direct, "-x|--exec")
            .wraps(Wrapper { joined: true, own_status: true, ..WRAPS })),
        ("strace ltrace", gnu("-e= -a= -b= -I= -O= -S= -X= -U= -s|--string-limit= -u|--user= -E|--env= -p|--attach=
                -P|--trace-path= --trace= --signal= --status=").role(WritesFile, "-o|--output=").wraps(WRAPS)),
        ("xvfb-run", options("-n|--server-num= -s|--server-args= -f|--auth-file= -e|--error-file=").wraps(WRAPS)),
        ("xargs gxargs", gnu("-P|--max-procs= -s|--max-chars= -E= -e|--eof=? -R= -S= --process-slot-var=")
            .role(Replace, "-I= -J= -i|--replace=?").role(Count, "-n|--max-args=").role(Lines, "-L= -l|--max-lines=?")
            .role(Delimiter, "-d|--delimiter= -0|--null").role(ReadsFile, "-a|--arg-file=").runs(Runs::Xargs)),
        ("find gfind", options("").single_dash().runs(Runs::Find).files(Files::Find)),
        ("fd fdfind", options("-e|--extension= -t|--type= -d|--max-depth= -E|--exclude= -j|--threads= -S|--size= -c|--color=
                -o|--owner= --search-path= --changed-within= --changed-before=").role(Chdir, "--base-directory=")
            .role(Direct, "-x|--exec -X|--exec-batch").runs(Runs::Fd)),
    ]
}

#[rustfmt::skip]
fn package_managers() -> Rows {
    let fetching = || options("-p|--package=").role(Script, "-c|--call=").role(Inert, "-h|--help -v|--version");
    let pnpm_exec = || options("--package= --resume-from=").role(Joined, "-c|--shell-mode").wraps(PACKAGE);
    let runner = |specs| options("").sub("run", options(specs).wraps(WRAPS));
    let helpful = |specs| options(specs).role(Inert, "-h|--help -v|--version");
    vec![
        ("npx", fetching().role(None, "-w|--workspace= --prefix= --registry= --cache= --node-options=").wraps(PACKAGE)),
        ("pnpx bunx", fetching().wraps(PACKAGE)),
        ("npm", helpful("-w|--workspace= --registry= --cache= --userconfig= --loglevel= --tag= --otp= --access= --omit=
                --include= --script-shell= -C|--prefix= -g|--global -f|--force -D|--save-dev")
            .sub("exec|x", fetching().wraps(PACKAGE)).sub("run|run-script|rum|urn", options(""))
            .sub("install|i|add", options("")).sub("uninstall|remove|rm|un", options("")).sub("test|t|tst", options(""))),
        ("pnpm", helpful("-F|--filter= --filter-prod= --reporter= --loglevel= --registry=").role(Chdir, "-C|--dir=")
            .sub("exec", pnpm_exec()).sub("dlx", pnpm_exec()).sub("run|run-script", options("")).sub("install|i", options(""))),
        ("yarn", helpful("--registry= --cache-folder=").role(Chdir, "--cwd=")
            .sub("exec", options("").wraps(WRAPS)).sub("dlx", fetching().wraps(PACKAGE)).sub("run", options(""))),
        ("bun", helpful("-F|--filter= -r|--preload= --env-file=").role(Chdir, "--cwd=").sub("x", fetching().wraps(PACKAGE))
            .sub("exec", options("").wraps(Wrapper { joined: true, ..WRAPS })).sub("run", options(""))),
        ("uv", runner("--with= -p|--python= --project= --package= --extra= --group= --env-file=").role(Chdir, "--directory=")),
        ("poetry pipenv pdm", runner("").role(Chdir, "-C|--directory=")),
        ("bundle", options("").sub("exec", options("").wraps(WRAPS))),
    ]
}

#[rustfmt::skip]
fn git() -> Program {
    let command = |specs| options(specs).abbreviating().role(Inert, "-h|--help");
    let mut git = options("-c= --git-dir= --work-tree= --namespace= --config-env= --attr-source= --exec-path=? -p|--paginate -P|--no-pager")
        .role(Chdir, "-C=").role(Inert, "-h|--help -v|--version")
        .sub("push", command("-f|--force --force-with-lease=? --force-if-includes --mirror --all|--branches --tags --follow-tags
            -d|--delete -n|--dry-run --porcelain --prune -u|--set-upstream -o|--push-option= --repo= --receive-pack|--exec=
            --recurse-submodules= --signed=? --atomic --thin --verify --progress -v|--verbose -q|--quiet -4|--ipv4 -6|--ipv6"))
        .sub("reset", command("--hard --soft --mixed --merge --keep -q|--quiet --refresh -p|--patch -N|--intent-to-add
            --recurse-submodules=? --pathspec-from-file= --pathspec-file-nul"))
        .sub("commit", command("-m|--message= -C|--reuse-message= -c|--reedit-message= -t|--template= --author= --date=
            --fixup= --squash= --cleanup= --trailer= -S|--gpg-sign=? -u|--untracked-files=? -a|--all --amend -n|--no-verify
            --allow-empty --allow-empty-message -s|--signoff -e|--edit -v|--verbose -q|--quiet --dry-run").role(ReadsFile, "-F|--file="))
        .sub("clean", command("-f|--force -n|--dry-run -e|--exclude= -i|--interactive -q|--quiet"))
        .sub("checkout", command("-b= -B= --orphan= -f|--force -t|--track=? -p|--patch -d|--detach -m|--merge --conflict=").files(Files::Write))
        .sub("switch", command("-c|--create= -C|--force-create= --orphan= -f|--force|--discard-changes -d|--detach"))
        .sub("branch", command("-d|--delete -f|--force -m|--move -c|--copy -u|--set-upstream-to= --sort= --format= -a|--all -r|--remotes"))
        .sub("tag", command("-m|--message= -F|--file= -u|--local-user= -f|--force -d|--delete -a|--annotate -l|--list"))
        .sub("merge", command("-m|--message= -F|--file= -s|--strategy= -X|--strategy-option= --squash --ff --ff-only --abort"))
        .sub("pull", command("-s|--strategy= -X|--strategy-option= --depth= -r|--rebase=? -f|--force"))
        .sub("fetch", command("--depth= -j|--jobs= -f|--force -p|--prune"))
        .sub("rebase", command("--onto= -s|--strategy= -X|--strategy-option= -i|--interactive --abort --continue")
            .role(Script, "-x|--exec=").wraps(Wrapper { skip: usize::MAX, own_status: true, ..WRAPS }))
        .sub("add", command("-A|--all -f|--force -u|--update -p|--patch -n|--dry-run"))
        .sub("restore", command("-s|--source= -W|--worktree -p|--patch").role(Inert, "-S|--staged").files(Files::Write))
        .sub("stash", options("-m|--message= -u|--include-untracked -a|--all"))
        .sub("log", options("-n|--max-count= -S= -G= --grep= --author= --since= --until="))
        .sub("rm", command("-f|--force").role(Recursive, "-r").role(Inert, "--cached -n|--dry-run").files(Files::Remove))
        .sub("mv", command("-f|--force").role(Inert, "-n|--dry-run").files(Files::Move))
        .sub("bisect", options("").sub("run", options("").wraps(Wrapper { own_status: true, ..WRAPS })))
        .sub("submodule", options("").sub("foreach", options("").wraps(Wrapper { joined: true, own_status: true, elsewhere: true, ..WRAPS })));
    git.traits.scoped_options = true;
    git
}

#[rustfmt::skip]
fn tools() -> Rows {
    let with_subcommand = |specs, name| options(specs).sub(name, options(""));
    vec![
        ("git", git()),
        ("read", options("-a= -d= -n= -N= -u= -p= -t= -i=")),
        ("mapfile readarray", options("-d= -n= -O= -s= -u= -C= -c=")),
        ("make gmake", gnu("-f|--file|--makefile= -I|--include-dir= -o|--old-file= -W|--what-if= -j|--jobs=? -n|--dry-run").role(Chdir, "-C|--directory=")),
        ("gh", with_subcommand("-R|--repo= -t|--title= -b|--body= -F|--body-file= -B|--base= -H|--head= -X|--method=", "help")),
        ("docker podman", with_subcommand("-H|--host= --context= --config= --log-level=", "help")
            .sub("compose", with_subcommand("-f|--file= -p|--project-name= --profile= --env-file=", "up").sub("logs", options("-f|--follow")))),
        ("kubectl helm", with_subcommand("-n|--namespace= --context= --kube-context= --kubeconfig= --cluster= -l|--selector= -o|--output=", "help")),
        ("aws", with_subcommand("--profile= --region= --output= --endpoint-url= --query=", "help")),
        ("cargo", with_subcommand("--manifest-path= --config= --color= -Z= -p|--package= -F|--features= --target=", "help")),
        ("terraform tofu", with_subcommand("-var= -var-file= -target=", "help").role(Chdir, "-chdir=?").single_dash()),
        ("tsc", options("-w|--watch -b|--build -p|--project= --outDir= -t|--target= -m|--module= -h|--help -v|--version").single_dash()),
        ("vite", options("-c|--config= -m|--mode= -l|--logLevel= --port= --base= --outDir= --host= --open=? -w|--watch -h|--help -v|--version")),
        ("jest", options("-t|--testNamePattern= -c|--config= -w|--maxWorkers=")),
        ("python python3", options("-c= -W= -X=")),
        ("curl", options("-X|--request= -H|--header= -u|--user= -A|--user-agent= -w|--write-out= -m|--max-time= -k|--insecure")
            .role(ReadsFileAfterAt, "-d|--data= --data-binary= --json= -F|--form=")
            .role(WritesFile, "-o|--output=").role(ReadsFile, "-T|--upload-file=")),
        ("wget", options("-U|--user-agent= -T|--timeout= -P|--directory-prefix= --header=").role(WritesFile, "-O|--output-document=")),
    ]
}

#[rustfmt::skip]
fn file_programs() -> Rows {
    let placing = |specs| gnu(specs).role(None, "-S|--suffix= -f|--force").role(TargetDirectory, "-t|--target-directory=");
    let matching = |specs| options(specs).role(None, "-A|--after-context= -B|--before-context= -C|--context= -m|--max-count=")
        .role(Inert, "--help --version").role(Expression, "-e|--regexp=").role(ExpressionFile, "-f|--file=");
    vec![
        ("cat tac rev less more bat strings xxd hexdump od wc md5sum sha1sum sha256sum shasum cmp comm uniq zcat fold column tar zip",
            gnu("").files(Files::Read)),
        ("head tail", gnu("-n|--lines= -c|--bytes= --pid= -s|--sleep-interval= -f|--follow=?").files(Files::Read)),
        ("nl", gnu("-b= -w= -s= -n= -v= -i=").files(Files::Read)),
        ("base64", gnu("-w|--wrap=").files(Files::Read)),
        ("cut paste", gnu("-d|--delimiter= -f|--fields= -c|--characters= -b|--bytes=").files(Files::Read)),
        ("sort", gnu("-k|--key= -t|--field-separator= -T= -S=").role(WritesFile, "-o|--output=").files(Files::Read)),
        ("diff", gnu("-U= -C= -I=").role(Recursive, "-r|--recursive").role(Exclude, "-x|--exclude=").files(Files::Read)),
        ("source .", options("").files(Files::Source)),
        ("grep egrep fgrep", matching("-d|--directories= -D|--devices=").role(Recursive, "-r|--recursive -R|--dereference-recursive")
            .role(Include, "--include=").role(Exclude, "--exclude=").role(ExcludeDirectory, "--exclude-dir=").files(Files::Filter)),
        ("rg", matching("-t|--type= -T|--type-not= -r|--replace= -M|--max-columns= -j|--threads= -d|--max-depth=").role(Glob, "-g|--glob= --iglob=")
            .role(Hidden, "-.|--hidden").role(NoIgnore, "-u|--unrestricted --no-ignore --no-ignore-vcs").role(Inert, "--files --type-list -V -h").files(Files::Search)),
        ("sed gsed", gnu("-l|--line-length=").role(Expression, "-e|--expression=").role(ExpressionFile, "-f|--file=")
            .role(InPlace, "-i|--in-place=?").files(Files::Filter)),
        ("awk gawk mawk", options("-F= -v=").role(ExpressionFile, "-f|--file=").role(InPlace, "-i=").files(Files::Filter)),
        ("perl", options("-I= -M=? -m=?").role(Expression, "-e= -E=").role(InPlace, "-i=?").files(Files::Filter)),
        ("jq", options("--arg== --argjson== --slurpfile== --rawfile== --indent=").role(ExpressionFile, "-f|--from-file=").files(Files::Filter)),
        ("tee sponge", gnu("-a|--append").files(Files::Write)),
        ("unlink rmdir", gnu("").files(Files::Remove)),
        ("rm", gnu("-f|--force -d|--dir -v|--verbose --interactive=? --one-file-system --preserve-root=? --no-preserve-root")
            .role(Recursive, "-r|-R|--recursive").files(Files::Remove)),
        ("shred", gnu("-n|--iterations= -s|--size=").files(Files::Write)),
        ("touch", gnu("-d|--date= -r|--reference= -t=").files(Files::Write)),
        ("truncate", gnu("-s|--size= -r|--reference=").files(Files::Write)),
        ("chmod chown chgrp", gnu("").role(Recursive, "-R|--recursive").files(Files::Write)),
        ("mkdir", gnu("-m|--mode=").files(Files::Write)),
        ("gzip gunzip xz bzip2", gnu("").role(Inert, "-c|--stdout -l|--list -t|--test").files(Files::Write)),
        ("cp", placing("").role(Recursive, "-r|-R|--recursive -a|--archive").files(Files::Copy)),
        ("install", placing("-m|--mode= -o|--owner= -g|--group=").files(Files::Copy)),
        ("rsync", options("-e|--rsh=").role(Recursive, "-r|--recursive -a|--archive").role(Exclude, "--exclude=")
            .role(Inert, "-n|--dry-run").files(Files::Copy)),
        ("scp", options("-i= -P= -o= -F= -J=").role(Recursive, "-r").files(Files::Copy)),
        ("mv", placing("").files(Files::Move)),
        ("ln", placing("-s|--symbolic").files(Files::Link)),
        ("dd", options("").files(Files::Dd)),
    ]
}
