//! Programs that run another command, as their specs describe.

use super::simple::{CallSite, Running};
use crate::syntax::{Node, parse};
use crate::walk::scripts::Abroad;
use crate::walk::state::value::{Value, concat};
use crate::walk::state::{Flow, Namespace, State};
use crate::walk::words::holes::is_one_hole;
use crate::walk::words::reading::{Fork, Reading, address};
use crate::walk::{Arg, Walker};
use steering_programs::{Launch, Program, Realm, Role, Runs, Scanner, Token};

/// What a wrapper's options say about its command.
#[derive(Default)]
struct Wrapped<'a> {
    command: &'a [Arg<'a>],
    script: Option<&'a str>,
    joined: bool,
    /// With no command it starts a shell.
    shell: bool,
    detached: bool,
    waits: bool,
    abroad: Abroad<'a>,
}

/// Whether an unknown word may be some of a wrapper's own options, as in `sudo $FLAGS -u ci …`.
pub(crate) fn may_be_options(arg: &Arg, rest: &[Arg], launch: Launch) -> bool {
    let goes_on =
        |next: &Arg| launch.assignments || next.text.starts_with(|first: char| first == '-' || first.is_ascii_digit());
    is_one_hole(arg.text) && rest.first().is_some_and(goes_on)
}

impl<'a> Walker<'a, '_> {
    /// Where a program such as `git -C dir` does its work.
    pub(crate) fn directory_of(&self, program: &Program, args: &'a [Arg<'a>], cwd: Option<&'a str>) -> Option<&'a str> {
        let mut scanner = Scanner::new(program, args);
        let mut cwd = cwd;
        while let Some(token) = scanner.next() {
            match token {
                Token::Flag(flag) if flag.role() == Some(Role::Chdir) => {
                    cwd = flag.value.and_then(|target| self.resolve(cwd, &target))
                }
                Token::Subcommand(_) if !program.shares_options() => break,
                Token::Operand(_)
                    if scanner.program.runs.kind == Runs::Command && !scanner.program.runs.only_packages =>
                {
                    break;
                }
                _ => {}
            }
        }
        cwd
    }

    pub(crate) fn external(&mut self, reading: &mut Reading<'a>, running: Running<'a>, program: &Program) -> Flow<'a> {
        let first = self.commands[running.index].args[0];
        let expanded = first.word.filter(|word| !word.parts.is_empty());
        let is_users_shell =
            expanded.is_some_and(|word| matches!(word.raw.trim_matches(['"', '$', '{', '}']), "SHELL" | "BASH"));
        let runs = if is_users_shell && !first.is_known() {
            Runs::Shell
        } else {
            self.options.programs.runs(program, running.args)
        };
        if let Some(flow) = self.git_alias(reading, running, program) {
            return flow;
        }
        if let Some(flow) = self.options.files.and_then(|_| self.run_script(reading, running, program)) {
            if runs == Runs::Nothing {
                return flow;
            }
            // As in `python manage.py flush`, the script is a command too, which rules know by its name.
            reading.state.step = self.regardless(flow).unwrap_or(reading.state).step;
            self.scripts.read_at = Some(running.site.position);
        }
        if runs == Runs::Nothing {
            return self.plain(reading, running);
        }
        let name = if is_users_shell { "$SHELL" } else { running.program };
        let flow = self.at(self.through(name, running.site.simple.raw), |walker| match (runs, first.text) {
            (Runs::Shell | Runs::PosixShell, _) => {
                walker.shell(reading, running, running.args, runs == Runs::PosixShell)
            }
            (_, "command" | "builtin") => {
                walker.deeper(|walker| walker.wrapper(reading, running, program, running.args))
            }
            _ => walker.subshell(reading.state, |walker, mut state| {
                walker.move_to(&mut state, walker.commands[running.index].cwd);
                reading.state = state;
                match runs {
                    Runs::Xargs => walker.xargs(reading, running, program),
                    Runs::Find => walker.find_exec(reading, running),
                    Runs::Fd => walker.fd_exec(reading, running, program),
                    _ => walker.wrapper(reading, running, program, running.args),
                }
            }),
        });
        if first.text == "exec" && self.commands.len() > running.index + 1 {
            self.jumps.exits.push(flow);
            return Flow::default();
        }
        flow
    }

    fn wrapper(
        &mut self,
        reading: &mut Reading<'a>,
        running: Running<'a>,
        program: &Program,
        args: &'a [Arg<'a>],
    ) -> Flow<'a> {
        let mut scanner = Scanner::new(program, args);
        let (mut wrapped, mut skipped, mut joins) = (Wrapped::default(), 0, None);
        let before = reading.state;
        let mut launch = Launch::default();
        while let Some(token) = scanner.next() {
            launch = scanner.program.runs;
            if launch.realm.is_some() && self.options.files.is_none() {
                return self.plain(reading, running);
            }
            match token {
                Token::Flag(flag) if flag.may_take_next && scanner.remaining().len() > 1 => {
                    if reading.choose(Fork::WrapperOption(address(&scanner.remaining()[0].text)), 2) == 1 {
                        scanner.take_value();
                    }
                }
                Token::Flag(flag) => match (flag.role(), flag.value) {
                    (None, _) => {}
                    (Some(Role::Module), Some(module)) => {
                        wrapped.command = self.arena.alloc_slice_copy(&[&[module], scanner.remaining()].concat());
                        break;
                    }
                    (Some(Role::Inert), _) => return self.plain(reading, running),
                    (Some(Role::Split), Some(text)) => {
                        let args = [self.split_string(reading, text.text), scanner.remaining()].concat();
                        let args = self.arena.alloc_slice_copy(&args);
                        return self.deeper(|walker| walker.wrapper(reading, running, program, args));
                    }
                    // A subcommand's directory has been entered already.
                    (Some(Role::Chdir), Some(target)) if program.is_wrapper() => {
                        let directory = self.resolve(before.cwd(), &target);
                        self.move_to(&mut reading.state, directory);
                    }
                    (Some(Role::Script), Some(text)) => {
                        wrapped.script = Some(
                            wrapped.script.map_or(text.text, |earlier| concat(self.arena, &[earlier, "\n", text.text])),
                        );
                    }
                    (Some(role @ (Role::Direct | Role::Joined)), _) => joins = Some(role == Role::Joined),
                    (Some(Role::Unset), Some(name)) => self.assign(&mut reading.state, name.text, &[Value::Unset]),
                    (Some(Role::ClearEnvironment), _) => self.clear_environment(&mut reading.state),
                    (Some(Role::Variable), given) => wrapped.abroad.variables.extend(given),
                    (Some(Role::InnerDirectory), given) => wrapped.abroad.directory = given,
                    (Some(Role::Entrypoint), given) => {
                        wrapped.abroad.entrypoint = given.filter(|arg| !arg.text.is_empty())
                    }
                    (Some(role), _) => self.note_role(reading, role, &mut wrapped),
                },
                Token::Operand(arg) if !self.options.programs.may_launch(launch, arg.text) => {
                    return self.plain(reading, running);
                }
                Token::Operand(Arg { text: "-", .. }) if launch.assignments => {
                    self.clear_environment(&mut reading.state)
                }
                Token::Operand(Arg { text: "-", .. }) if launch.skip_all && launch.shell => {
                    self.note_role(reading, Role::Login, &mut wrapped)
                }
                Token::Operand(arg) if launch.assignments && arg.text.contains('=') => {
                    let (name, text) = arg.text.split_once('=').unwrap_or_default();
                    self.export(&mut reading.state, name);
                    self.assign_text(&mut reading.state, name, text);
                }
                Token::Operand(arg)
                    if may_be_options(&arg, scanner.remaining(), launch)
                        && reading.choose(Fork::WrapperOption(address(scanner.remaining())), 2) == 0 => {}
                Token::Operand(_) if (launch.skip_all || skipped < launch.skip) && joins != Some(false) => {
                    skipped += 1;
                    // What follows an image is the entry point's. ssh takes more options after the host.
                    if let Some(program) = wrapped.abroad.entrypoint {
                        wrapped.command = self.arena.alloc_slice_copy(&[&[program], scanner.remaining()].concat());
                        break;
                    } else if launch.realm == Some(Realm::Remote) && !program.has_subcommands() {
                        scanner = Scanner::new(program, scanner.remaining());
                    }
                }
                Token::Operand(_) => {
                    wrapped.command = scanner.remaining_with_last();
                    break;
                }
                Token::Subcommand(_) => {}
            }
        }
        wrapped.joined = joins.unwrap_or(launch.joined);
        wrapped.shell |= launch.shell;
        if launch.elsewhere {
            self.move_to(&mut reading.state, None);
        }
        let state = reading.state;
        let mut run = |walker: &mut Self| {
            let run =
                |walker: &mut Self, reading: &mut Reading<'a>| walker.run_wrapped(reading, running, &wrapped, launch);
            match launch.realm {
                Some(realm) => walker.elsewhere(reading, running, realm, &wrapped.abroad, run),
                None => run(walker, reading),
            }
        };
        if wrapped.detached && !wrapped.waits {
            return self.detach(state, |walker, _| run(walker));
        }
        let flow = run(self);
        match running.program {
            _ if launch.own_status => self.perhaps(before, flow),
            "command" | "builtin" | "exec" => flow,
            // The wrapper may fail by itself, as when the time runs out.
            _ => Flow { failed: flow.failed.or(Flow::new(None, flow.ok.or(Some(before))).failed), ..flow },
        }
    }

    fn note_role(&mut self, reading: &mut Reading<'a>, role: Role, wrapped: &mut Wrapped) {
        wrapped.shell |= matches!(role, Role::Shell | Role::Login);
        wrapped.detached |= role == Role::Detach;
        wrapped.waits |= role == Role::Wait;
        if role == Role::Login {
            self.move_to(&mut reading.state, None);
        }
    }

    fn run_wrapped(
        &mut self,
        reading: &mut Reading<'a>,
        running: Running<'a>,
        wrapped: &Wrapped<'a>,
        launch: Launch,
    ) -> Flow<'a> {
        match (wrapped.script, wrapped.command) {
            (Some(text), _) => self.system(reading, running, text),
            (None, []) if wrapped.shell => self.shell(reading, running, &[], false),
            (None, []) if running.program == "exec" => Flow::ok(reading.state),
            (None, []) => self.plain(reading, running),
            (None, command) if wrapped.joined => self.system(reading, running, self.join_args(command)),
            (None, command @ [package, ..]) if launch.package => {
                let at = package.text.rfind('@').filter(|at| *at > 0).unwrap_or(package.text.len());
                let mut command = command.to_vec();
                // npm, unlike npx, goes on reading its own options after the package's name.
                if let Some(end) =
                    command.iter().rposition(|arg| arg.text == "--").filter(|end| *end > 0 && running.program == "npm")
                {
                    command.remove(end);
                }
                let command = self.arena.alloc_slice_copy(&command);
                command[0].text = &package.text[..at];
                self.run_inner(reading, running, command)
            }
            (None, command) => self.run_inner(reading, running, command),
        }
    }

    pub(crate) fn run_inner(
        &mut self,
        reading: &mut Reading<'a>,
        running: Running<'a>,
        command: &'a [Arg<'a>],
    ) -> Flow<'a> {
        self.run(reading, CallSite { direct: false, redirections: &[], outer: None, ..running.site }, command)
    }

    /// The outcome of a program that may or may not have run what ended in `flow`, and whose status does not tell.
    pub(crate) fn perhaps(&mut self, before: State<'a>, flow: Flow<'a>) -> Flow<'a> {
        let after = self.regardless(flow);
        Flow::either(after.map_or(before, |after| self.merge(before, after, false)))
    }

    /// The words of `env -S`, whose quoting is near enough the shell's.
    pub(crate) fn split_string(&mut self, reading: &mut Reading<'a>, text: &'a str) -> &'a [Arg<'a>] {
        let line = self.arena.alloc_str(&format!("env {}", text.replace("\\_", " ").replace('\n', " ")));
        match *parse(self.arena, self.budget, line).body {
            Node::Simple(simple) => self.expand_words(reading, &simple.words[1..]),
            _ => self.arena.alloc_slice_fill_iter(text.split_ascii_whitespace().map(Arg::new).collect::<Vec<_>>()),
        }
    }

    fn clear_environment(&mut self, state: &mut State<'a>) {
        for slot in self.names.all(Namespace::Variable).map(|(_, slot)| slot).collect::<Vec<_>>() {
            self.rebind(state, slot, None);
        }
    }
}
