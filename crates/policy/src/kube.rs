//! `kubeContext`: the Kubernetes context that a command would use.

use crate::notes::{Note, quoted};
use crate::pattern::{Host, Pattern};
use crate::tested::Tested;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;
use steering_effects::git::Given;
use steering_effects::{Effect, EffectKind, Paths, Target};
use steering_programs::{Programs, Realm, Role, canonical_name};
use steering_project::kube::Kubeconfig;
use steering_shell::{Arg, Arguments, Command, Variable, Walk, resolve_path};
use steering_world::fold::{Fold, Follower, Odds};

static TOOLS: LazyLock<Tools> =
    LazyLock::new(|| serde_json::from_str(include_str!("kube.json")).expect("the table of tools is well-formed"));

/// What is known of the programs that choose a context. A command is its program and its first words.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'static"))]
struct Tools {
    /// Each takes one more word, and makes the context of that name current.
    switches: Vec<&'static str>,
    /// Each makes a context current, under a name that it chooses itself. Other words may stand between theirs.
    logins: Vec<&'static str>,
    /// The `offline` subcommands of these reach no cluster. So an agent can always switch away from a context.
    clients: Vec<&'static str>,
    offline: Vec<&'static str>,
    /// The variable that names a context, by how a program's name starts.
    context_variables: BTreeMap<&'static str, &'static str>,
}

/// The kubeconfig files that a command reads, or `None` if they are not known.
type Files = Option<Vec<String>>;

#[derive(Clone, PartialEq)]
struct Switch {
    files: Files,
    /// `None` is not known.
    context: Option<String>,
}

struct Switches {
    by_command: BTreeMap<usize, Switch>,
    read: RefCell<FxHashMap<String, Result<Kubeconfig, String>>>,
}

/// The contexts, through one call.
pub(crate) struct Kube {
    switches: Switches,
    /// The latest switch for each list of files, oldest first.
    fold: Fold<Vec<Switch>>,
    home: Option<String>,
}

/// One command, as a client of a cluster.
struct Client<'c, 'a> {
    walk: &'c Walk<'a>,
    command: &'c Command<'a>,
    arguments: Arguments<'c, 'a>,
    home: Option<&'c str>,
}

fn given(arg: &Arg) -> Given {
    if arg.is_known() { Given::Known(arg.text.to_owned()) } else { Given::Unknown }
}

impl<'c, 'a> Client<'c, 'a> {
    fn new(walk: &'c Walk<'a>, at: usize, programs: &'c Programs, home: Option<&'c str>) -> Self {
        let command = &walk.commands[at];
        Self { walk, command, arguments: Arguments::new(programs.get(command.program), command.arguments()), home }
    }

    /// A program with no spec has these options too.
    fn option(&self, options: &[&str]) -> Given {
        let readings = [&self.arguments].into_iter().chain(self.arguments.other_readings());
        let mut values = readings.flat_map(|reading| options.iter().filter_map(|option| reading.values(option).last()));
        values.find(|value| !value.text.is_empty()).as_ref().map_or(Given::Absent, given)
    }

    fn variable(&self, name: &'a str, inherited: Option<String>) -> Given {
        let text = match self.walk.environment(self.command, name).as_slice() {
            [Variable::Inherited] => inherited.unwrap_or_default(),
            [Variable::Unset] => String::new(),
            [Variable::Text(text)] => (*text).to_owned(),
            _ => return Given::Unknown,
        };
        if text.is_empty() { Given::Absent } else { Given::Known(text) }
    }

    fn files(&self) -> Files {
        if self.command.realm != Realm::Local {
            return None;
        }
        let option = self.option(&["--kubeconfig"]);
        let list = self.variable("KUBECONFIG", std::env::var("KUBECONFIG").ok());
        let paths = if option.is_given() {
            vec![option.known()?.to_owned()]
        } else if list.is_given() {
            std::env::split_paths(list.known()?).map(|path| path.display().to_string()).collect()
        } else {
            vec![format!("{}/.kube/config", self.variable("HOME", self.home.map(str::to_owned)).known()?)]
        };
        paths.iter().filter(|path| !path.is_empty()).map(|path| resolve_path(self.command.cwd, path)).collect()
    }

    /// The context that the command names itself.
    fn named_context(&self) -> Given {
        let option = self.option(&["--context", "--kube-context"]);
        match TOOLS.context_variables.iter().find(|(program, _)| self.program().starts_with(*program)) {
            Some((_, name)) if !option.is_given() => self.variable(name, std::env::var(name).ok()),
            _ => option,
        }
    }

    fn program(&self) -> String {
        canonical_name(self.command.program).to_string()
    }

    fn is_offline(&self) -> bool {
        let first = self.arguments.words().first().map(|word| word.text);
        TOOLS.clients.contains(&self.program().as_str())
            && (self.arguments.has_role(Role::Inert)
                || self.arguments.has_flag("--client")
                || first.is_none_or(|word| TOOLS.offline.contains(&word)))
    }

    fn switch(&self) -> Option<Switch> {
        let program = self.program();
        let words = self.arguments.words();
        let line: Vec<_> = [program.as_str()].into_iter().chain(words.iter().map(|word| word.text)).collect();
        let is_switch = |switch: &&str| switch.split(' ').eq(line[..words.len()].iter().copied());
        let is_login = |login: &&str| {
            let mut rest = line.iter();
            runs(login, &program) && login.split(' ').all(|word| rest.any(|own| *own == word))
        };
        let context = if TOOLS.switches.iter().any(is_switch) {
            given(words.last()?).known().filter(|name| *name != "-").map(str::to_owned)
        } else if TOOLS.logins.iter().any(is_login) {
            None
        } else {
            return None;
        };
        Some(Switch { files: self.files(), context }).filter(|_| self.command.realm == Realm::Local)
    }
}

fn runs(command: &str, program: &str) -> bool {
    command.split(' ').next() == Some(program)
}

impl Switches {
    fn configs(&self, files: &[String]) -> Result<Vec<Kubeconfig>, Note> {
        let read = |file: &String| {
            let mut read = self.read.borrow_mut();
            let config = read.entry(file.clone()).or_insert_with(|| Kubeconfig::read(file.as_ref())).clone();
            config.map_err(|cause| Note::new(format!("The context cannot be read from {}: {cause}.", quoted(file))))
        };
        files.iter().map(read).collect()
    }
}

impl Follower for Switches {
    type State = Vec<Switch>;

    fn changers(&self) -> Vec<usize> {
        self.by_command.keys().copied().collect()
    }

    fn entries(&self, switches: &Vec<Switch>) -> usize {
        switches.len()
    }

    fn after(&self, before: &Vec<Switch>, command: usize, succeeded: bool) -> Vec<(Vec<Switch>, Odds)> {
        let switch = &self.by_command[&command];
        if succeeded {
            let others = before.iter().filter(|other| other.files != switch.files);
            return vec![(others.chain([switch]).cloned().collect(), Odds::Likely)];
        }
        let configs = switch.files.as_ref().and_then(|files| self.configs(files).ok()).unwrap_or_default();
        let exists = switch.context.as_ref().is_some_and(|name| configs.iter().any(|it| it.contexts.contains(name)));
        vec![(before.clone(), if exists { Odds::Unlikely } else { Odds::Likely })]
    }
}

/// The commands that write a kubeconfig which the call uses. What is on disk now says nothing of it after that.
fn rewrites(walk: &Walk, effects: &[Effect], programs: &Programs, home: Option<&str>) -> Vec<(usize, Switch)> {
    let changes: Vec<_> = effects.iter().filter(|it| !it.kind.reads() && it.kind != EffectKind::Attributes).collect();
    let commands = 0..if changes.is_empty() { 0 } else { walk.commands.len() };
    let used: BTreeSet<_> = commands.filter_map(|at| Client::new(walk, at, programs, home).files()).flatten().collect();
    let mut switches = Vec::new();
    for effect in changes {
        if let Target::Files(steering_effects::Files { paths: Paths::Named(named), .. }) = &effect.target
            && let Some(path) = resolve_path(named.cwd.as_deref(), &named.text).filter(|path| used.contains(path))
            && let Some(command) = effect.command
        {
            switches.push((command, Switch { files: Some(vec![path]), context: None }));
        }
    }
    switches
}

impl Kube {
    pub fn new(walk: &Walk, effects: &[Effect], programs: &Programs, home: Option<&str>) -> Self {
        let may_switch = |at: &usize| {
            let program = canonical_name(walk.commands[*at].program);
            TOOLS.switches.iter().chain(&TOOLS.logins).any(|command| runs(command, &program))
        };
        let candidates = (0..walk.commands.len()).filter(may_switch);
        let by_command = candidates.filter_map(|at| Some((at, Client::new(walk, at, programs, home).switch()?)));
        let switches = Switches {
            by_command: rewrites(walk, effects, programs, home).into_iter().chain(by_command).collect(),
            read: RefCell::default(),
        };
        Self { fold: Fold::new(&switches), switches, home: home.map(str::to_owned) }
    }

    pub fn test(
        &mut self,
        patterns: &[Pattern],
        walk: &Walk,
        at: usize,
        programs: &Programs,
        host: &dyn Host,
    ) -> Tested {
        let client = Client::new(walk, at, programs, self.home.as_deref());
        let matches = |name: &str| patterns.iter().any(|pattern| pattern.is_match(name, host));
        let unknown =
            || Note::new("The Kubernetes context cannot be known beforehand.").advising("Name it with `--context`.");
        let mut tested = Tested::default();
        if client.is_offline() {
            return tested;
        }
        match client.named_context() {
            Given::Absent => {}
            Given::Unknown => return Tested::unknown(unknown()),
            Given::Known(name) => {
                tested.add(Some(matches(&name)), None);
                return tested;
            }
        }
        let Some(states) = self.fold.after(walk.steps, walk.commands[at].after, &self.switches) else {
            return Tested::unknown(unknown());
        };
        let files = client.files();
        let mut add = |context: Result<Option<String>, Note>| match context {
            Ok(Some(name)) => {
                tested.add(Some(matches(&name)), Some(Note::new(format!("The context in force is {}.", quoted(&name)))))
            }
            Ok(None) => tested.add(Some(false), None),
            Err(why) => tested.add(None, Some(why)),
        };
        let overlaps =
            |other: &Files| files.iter().zip(other).all(|(own, other)| own.iter().any(|it| other.contains(it)));
        for switches in states {
            // A switch in the same files settles it. A later one in files that they share may have had the last word.
            let settling = switches.iter().position(|switch| switch.files.is_some() && switch.files == files);
            for switch in switches[settling.unwrap_or(0)..].iter().filter(|switch| overlaps(&switch.files)) {
                add(switch.context.clone().map(Some).ok_or_else(unknown));
            }
            if settling.is_none() {
                let configs = files.as_ref().ok_or_else(unknown).and_then(|files| self.switches.configs(files));
                add(configs.map(|configs| configs.into_iter().find_map(|config| config.current_context)));
            }
        }
        tested
    }
}
