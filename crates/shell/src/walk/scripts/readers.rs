//! From a program's `scripts` in its spec to the reader that it names.

use super::plans::Reader;
use super::{Standing, Unread};
use crate::syntax::quoted;
use crate::walk::launch::simple::Running;
use crate::walk::state::{Flow, State};
use crate::walk::words::holes::{ANYTHING, known};
use crate::walk::words::reading::Reading;
use crate::walk::{Arg, SourceId, Walker, offset_in};
use steering_programs::{Arguments, Program, Role, ScriptReader, ScriptSpec, Selectors};
use steering_scripts::code::Language;
use steering_scripts::tasks::runners::{self, Runner};
use steering_scripts::windows::command_line::{self, Given};
use steering_scripts::windows::{cmd, powershell};
use steering_scripts::{Action, Invocation, Plan, Step, code, just, make, packages, tasks};

#[derive(Clone, Copy)]
pub(super) struct Code {
    pub language: ScriptReader,
    pub source: SourceId,
    pub prints_result: bool,
}

/// A command line, as one of the specs reads it.
struct Request<'r, 'a> {
    spec: &'r ScriptSpec,
    /// The program's own arguments, without those that it hands to the script.
    own: Arguments<'r, 'a, Arg<'a>>,
    /// What the script gets. Where no argument names a script, these are all of them.
    passed: Vec<&'r str>,
}

impl<'r, 'a: 'r> Request<'r, 'a> {
    fn new(spec: &'r ScriptSpec, program: &'r Program, whole: &Arguments<'r, 'a, Arg<'a>>) -> Self {
        let naming = [&spec.text, &spec.module, &spec.file, &spec.names].into_iter();
        let names: Vec<_> = naming.filter_map(|selectors| selectors.select(whole).first().copied()).collect();
        let place = whole.all.iter().position(|arg| names.iter().any(|name| offset_in(arg.text, name.text).is_some()));
        let (own, rest) =
            whole.all.split_at(place.filter(|_| spec.arguments.is_none()).map_or(whole.all.len(), |at| at + 1));
        let passed = match (&spec.arguments, rest) {
            (Some(selectors), _) => selectors.select(whole).iter().map(|selected| selected.text).collect(),
            (None, _) if names.is_empty() => own.iter().map(|arg| arg.text).collect(),
            (None, [Arg { text: "--", .. }, rest @ ..] | rest) => rest.iter().map(|arg| arg.text).collect(),
        };
        Self { spec, own: Arguments::new(program, own).fed(whole.is_fed), passed }
    }

    fn applies(&self) -> bool {
        self.spec.when.as_ref().is_none_or(|when| when.holds(&self.own))
            && !self.spec.unless.holds(&self.own)
            && !self.own.has_role(Role::Inert)
    }

    /// The code that an interpreter is told to run.
    fn given(&self) -> Option<Given<'_>> {
        let first = |selectors| self.texts(selectors).first().copied();
        match self.spec.reader {
            ScriptReader::Cmd => command_line::of_cmd(&self.passed),
            ScriptReader::Powershell => command_line::of_powershell(&self.passed),
            _ => (first(&self.spec.text).map(|text| Given::Text(text.to_owned()))).or_else(|| {
                Some(Given::File(first(&self.spec.module).or_else(|| first(&self.spec.file))?, &self.passed))
            }),
        }
    }

    fn texts(&self, selectors: &'r Selectors) -> Vec<&'r str> {
        selectors.select(&self.own).iter().map(|selected| selected.text).collect()
    }
}

fn plan_of(actions: impl IntoIterator<Item = Action>, directory: &str) -> Plan {
    Plan { steps: actions.into_iter().map(|action| Step::new(action, None, directory)).collect(), is_cut_short: false }
}

impl<'a> Walker<'a, '_> {
    /// `None` if the command runs no script that can be found.
    pub(crate) fn run_script(
        &mut self,
        reading: &mut Reading<'a>,
        running: Running<'a>,
        program: &Program,
    ) -> Option<Flow<'a>> {
        if let Some(flow) = self.run_by_path(reading, running, program) {
            return Some(flow);
        }
        if !program.may_run_script(running.args.first().map(|first| first.text)) {
            return None;
        }
        let whole = Arguments::new(program, running.args).fed(self.commands[running.index].is_fed());
        let requests = whole.program.scripts.iter().map(|spec| Request::new(spec, program, &whole));
        requests.filter(Request::applies).find_map(|request| match request.spec.reader {
            ScriptReader::GitAlias => self.configured_git_alias(reading, running, program),
            ScriptReader::Python | ScriptReader::Javascript | ScriptReader::Cmd | ScriptReader::Powershell => {
                let given = request.given()?;
                let source = match self.code_of(reading, running, &request, &given) {
                    Ok(source) => source?,
                    Err(why) => return Some(self.unread(running, why, reading.state)),
                };
                let passed = if let Given::File(_, own) = given { own } else { &request.passed[..] };
                let code = Code { language: request.spec.reader, source, prints_result: request.spec.prints };
                Some(self.run_code(reading, running, code, passed))
            }
            _ => {
                let directory = self.commands[running.index].cwd.unwrap_or(ANYTHING);
                self.follow(reading, running, |reader| {
                    let mut plan = tasks(reader, &request, directory)?;
                    let has_own_status = request.spec.own_status.holds(&request.own);
                    let races = request.spec.races.holds(&request.own);
                    for step in &mut plan.steps {
                        step.is_required &= !has_own_status && !races;
                        (step.is_detached, step.is_shown) = (step.is_detached || races, step.is_shown && !races);
                    }
                    Some(plan)
                })
            }
        })
    }

    fn code_of<'r>(
        &mut self,
        reading: &mut Reading<'a>,
        running: Running<'a>,
        request: &Request<'r, 'a>,
        given: &Given,
    ) -> Result<Option<SourceId>, Unread>
    where
        'a: 'r,
    {
        let (spec, cwd) = (request.spec, self.commands[running.index].cwd);
        let paths = match given {
            Given::Text(text) => return self.add_inline(text).map(Some),
            Given::File("-" | "/dev/stdin", _) => return self.fed_code(reading),
            Given::File(module, _) if !request.texts(&spec.module).is_empty() => {
                [".py", "/__main__.py"].map(|end| module.replace('.', "/") + end).to_vec()
            }
            Given::File(path, _) if spec.reader == ScriptReader::Javascript && !base_has_extension(path) => {
                ["", ".js", "/index.js"].map(|end| [path, end].concat()).to_vec()
            }
            Given::File(path, _) if spec.reader == ScriptReader::Powershell => vec![path.replace('\\', "/")],
            Given::File(path, _) => vec![(*path).to_owned()],
        };
        for path in paths {
            if let Some(source) = self.open(reading, &super::files::file_key(cwd, &path))? {
                return Ok(Some(source));
            }
        }
        Ok(None)
    }

    fn fed_code(&mut self, reading: &mut Reading<'a>) -> Result<Option<SourceId>, Unread> {
        match (self.script_file(reading, &Arg::new("-"))?, self.place.stdin) {
            (None, Some(texts)) => {
                let text = self.pick_text(reading, texts);
                self.add_inline(text).map(Some)
            }
            (source, _) => Ok(source),
        }
    }

    pub(super) fn run_code(
        &mut self,
        reading: &mut Reading<'a>,
        running: Running<'a>,
        Code { language, source, prints_result }: Code,
        arguments: &[&str],
    ) -> Flow<'a> {
        let invocation =
            Invocation { directory: self.commands[running.index].cwd.unwrap_or(ANYTHING), arguments, prints_result };
        let flow = self.follow(reading, running, |reader| {
            let file = reader.file(source);
            // For a thread and a first pass over the text. The reader charges the rest.
            reader.walker.budget.spend(500 + file.text.len() / 8).then(|| match language {
                ScriptReader::Python => code::plan(Language::Python, &file, invocation, reader),
                ScriptReader::Cmd => cmd::plan(&file, invocation, reader),
                ScriptReader::Powershell => powershell::plan(&file, invocation, reader),
                _ => code::plan(Language::JavaScript, &file, invocation, reader),
            })
        });
        flow.unwrap_or(Flow::either(reading.state))
    }

    /// A call whose own text is PowerShell.
    pub(crate) fn powershell_call(&mut self, state: State<'a>) -> Flow<'a> {
        let (site, args) = (self.site_for("powershell"), &*self.arena.alloc([Arg::new("powershell")]));
        let code = Code { language: ScriptReader::Powershell, source: SourceId::CALL, prints_result: false };
        self.each_reading(state, |walker, reading| {
            walker
                .noted(reading, site, args, |walker, reading, running, _| walker.run_code(reading, running, code, &[]))
        })
    }

    /// An alias that an earlier command has set, or else one from git's config.
    fn configured_git_alias(
        &mut self,
        reading: &mut Reading<'a>,
        running: Running<'a>,
        git: &Program,
    ) -> Option<Flow<'a>> {
        let name = known(Arguments::new(git, running.args).own_operands().first()?.text)?;
        let mut earlier =
            self.commands[..running.index].iter().rev().take(256).filter(|command| command.program == "git");
        let set = earlier.find_map(|command| {
            let pair = command.args.windows(2).find(|pair| pair[0].text.strip_prefix("alias.") == Some(name))?;
            Some(pair[1].text)
        });
        let cwd = self.commands[running.index].cwd;
        let meaning = set
            .or_else(|| Some(self.arena.alloc_str(&self.disk()?.git_alias(cwd.unwrap_or(self.options.cwd), name)?)))?;
        let (before, standing) = (reading.state, self.standing().max(Standing::Agent));
        let flow = self.in_script(running, standing, before, |walker| {
            walker.git_alias_to(reading, running, git, |_, _| Some(meaning)).unwrap_or_default()
        });
        Some(self.after_process(before, flow))
    }
}

fn base_has_extension(path: &str) -> bool {
    crate::walk::output::base_name(path).rfind('.').is_some_and(|dot| dot > 0)
}

/// The plan of a task runner.
fn tasks<'r, 'a: 'r>(reader: &mut Reader<'_, 'a, '_>, request: &Request<'r, 'a>, directory: &str) -> Option<Plan> {
    let (spec, names) = (request.spec, request.texts(&request.spec.names));
    let holds = |condition: &steering_programs::Condition| condition.holds(&request.own);
    let mut given_files = || {
        let paths = request.texts(&spec.file);
        let file = |path: &&str| {
            let source = match *path {
                "-" => reader.walker.fed_code(reader.reading),
                _ => reader.walker.open(reader.reading, &super::files::file_key(known(directory), path)),
            };
            let source = source.inspect_err(|why| reader.unread = Some(*why)).ok()??;
            Some(reader.file(source))
        };
        paths.iter().map(file).collect::<Option<Vec<_>>>()
    };
    match spec.reader {
        ScriptReader::Package => {
            let filters = request.texts(&spec.filters);
            let selection = packages::Selection {
                all: holds(&spec.all_packages),
                filters: &filters,
                root: holds(&spec.root_package),
            };
            let skips_hooks = holds(&spec.alone);
            packages::run(
                &packages::Request { directory, names: &names, arguments: &request.passed, selection, skips_hooks },
                reader,
            )
        }
        ScriptReader::PackagePatterns => Some(packages::run_all(directory, &names, reader)),
        ScriptReader::Concurrently => Some(packages::concurrently(directory, &names, reader)),
        ScriptReader::Make => {
            let (makefiles, is_dry_run) = (given_files()?, holds(&spec.dry_run));
            make::plan(&make::Request { directory, makefiles, operands: &request.passed, is_dry_run }, reader)
        }
        ScriptReader::Just => {
            let (justfile, skips_dependencies) = (given_files()?.pop(), holds(&spec.alone));
            just::plan(&just::Request { directory, justfile, operands: &request.passed, skips_dependencies }, reader)
        }
        ScriptReader::Task => {
            let (before, after) = request.own.around_separator();
            let default = before.iter().all(|arg| arg.text.contains('=')).then_some("default");
            let names = &before.iter().map(|arg| arg.text).chain(default).collect::<Vec<_>>();
            let arguments = &after.into_iter().flatten().map(|arg| arg.text).collect::<Vec<_>>();
            let file = given_files()?.pop();
            tasks::plan(&tasks::Request { runner: &runners::TASK, directory, file, names, arguments }, reader)
        }
        ScriptReader::Parallel => {
            let marker =
                request.own.flags.iter().find(|flag| flag.role() == Some(Role::Replace)).and_then(|flag| flag.value);
            let jobs = reader.walker.parallel_jobs(
                reader.reading,
                request.own.own_operands(),
                marker.map(|marker| marker.text),
            );
            Some(plan_of(jobs.into_iter().map(Action::Shell), directory))
        }
        ScriptReader::Command => {
            let text = match (request.texts(&spec.text).first(), request.own.around_separator().1) {
                (Some(text), _) => (*text).to_owned(),
                (None, command) => {
                    command?.iter().map(|arg| quoted(reader.walker.stored(arg))).collect::<Vec<_>>().join(" ")
                }
            };
            let mut plan = plan_of([Action::Shell(text)], directory);
            plan.steps[0].is_required = true;
            Some(plan)
        }
        other => {
            let (runner, file) = (runner_of(other)?, given_files()?.pop());
            tasks::plan(&tasks::Request { runner, directory, file, names: &names, arguments: &request.passed }, reader)
        }
    }
}

pub(super) fn runner_of(reader: ScriptReader) -> Option<&'static Runner> {
    Some(match reader {
        ScriptReader::Task => &runners::TASK,
        ScriptReader::Composer => &runners::COMPOSER,
        ScriptReader::Deno => &runners::DENO,
        ScriptReader::Mise => &runners::MISE,
        ScriptReader::Poe => &runners::POE,
        ScriptReader::Pdm => &runners::PDM,
        ScriptReader::Pipenv => &runners::PIPENV,
        _ => return None,
    })
}
