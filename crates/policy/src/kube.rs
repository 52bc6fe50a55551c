//! `kubeContext`: the Kubernetes context that a command would use.

use crate::notes::{Note, quoted};
use crate::pattern::{Host, Pattern};
use crate::tested::Tested;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use steering_effects::{Effect, EffectKind, Paths, Target};
use steering_programs::{Programs, Realm, Role, canonical_name};
use steering_project::kube::Kubeconfig;
use steering_shell::{Arg, Arguments, Command, Variable, Walk, resolve_path};
use steering_world::fold::{Fold, Follower, Odds};

/// Each of these makes a context current, under a name that it chooses itself. Other words may stand between theirs.
const LOGINS: &[&[&str]] = &[
    &["aws", "eks", "update-kubeconfig"],
    &["gcloud", "clusters", "get-credentials"],
    &["gcloud", "container", "clusters", "create"],
    &["az", "aks", "get-credentials"],
    &["doctl", "kubeconfig", "save"],
    &["eksctl", "write-kubeconfig"],
    &["eksctl", "create", "cluster"],
    &["kind", "create", "cluster"],
    &["k3d", "cluster", "create"],
    &["minikube", "start"],
    &["oc", "login"],
    &["tsh", "kube", "login"],
];

/// These subcommands of kubectl and helm reach no cluster. So an agent can always switch away from a context.
const OFFLINE: &[&str] = &["config", "ctx", "completion", "help", "kustomize", "lint", "repo", "dependency", "package"];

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

fn known(arg: &Arg) -> Option<String> {
    arg.is_known().then(|| arg.text.to_owned())
}

impl<'c, 'a> Client<'c, 'a> {
    fn new(walk: &'c Walk<'a>, at: usize, programs: &'c Programs, home: Option<&'c str>) -> Self {
        let command = &walk.commands[at];
        Self { walk, command, arguments: Arguments::new(programs.get(command.program), command.arguments()), home }
    }

    /// The outer `None` is not given, and the inner one is not known. A program with no spec has these options too.
    fn option(&self, options: &[&str]) -> Option<Option<String>> {
        let readings = [&self.arguments].into_iter().chain(self.arguments.other_readings());
        let mut values = readings.flat_map(|reading| options.iter().filter_map(|option| reading.values(option).last()));
        values.find(|value| !value.text.is_empty()).as_ref().map(known)
    }

    fn variable(&self, name: &'a str, inherited: Option<String>) -> Option<Option<String>> {
        let text = match self.walk.environment(self.command, name).as_slice() {
            [Variable::Inherited] => inherited?,
            [Variable::Unset] => return None,
            [Variable::Text(text)] => (*text).to_owned(),
            _ => return Some(None),
        };
        (!text.is_empty()).then_some(Some(text))
    }

    fn files(&self) -> Files {
        let list = || self.variable("KUBECONFIG", std::env::var("KUBECONFIG").ok());
        let paths = match (self.option(&["--kubeconfig"]), list()) {
            _ if self.command.realm != Realm::Local => return None,
            (Some(path), _) => vec![path?],
            (None, Some(list)) => std::env::split_paths(&list?).map(|path| path.display().to_string()).collect(),
            (None, None) => vec![self.variable("HOME", self.home.map(str::to_owned))?? + "/.kube/config"],
        };
        paths.iter().filter(|path| !path.is_empty()).map(|path| resolve_path(self.command.cwd, path)).collect()
    }

    /// The context that the command names itself.
    fn named_context(&self) -> Option<Option<String>> {
        let of_helm = || self.variable("HELM_KUBECONTEXT", std::env::var("HELM_KUBECONTEXT").ok());
        self.option(&["--context", "--kube-context"])
            .or_else(|| of_helm().filter(|_| self.program().starts_with("helm")))
    }

    fn program(&self) -> String {
        canonical_name(self.command.program).to_string()
    }

    fn is_offline(&self) -> bool {
        let first = self.arguments.words().first().map(|word| word.text);
        matches!(self.program().as_str(), "kubectl" | "oc" | "helm")
            && (self.arguments.has_role(Role::Inert)
                || self.arguments.has_flag("--client")
                || first.is_none_or(|word| OFFLINE.contains(&word)))
    }

    fn switch(&self) -> Option<Switch> {
        let (program, words) = (self.program(), self.arguments.words());
        let texts: Vec<_> = words.iter().map(|word| word.text).collect();
        let has_words = |wanted: &&[&str]| {
            let mut given = [program.as_str()].into_iter().chain(texts.iter().copied());
            wanted[0] == program && wanted.iter().all(|word| given.any(|own| own == *word))
        };
        let context = match (program.as_str(), texts.as_slice()) {
            ("kubectl" | "oc", ["config", "use-context" | "use", _] | ["config", "set", "current-context", _])
            | ("kubectl", ["ctx", _])
            | ("kubectx", [_]) => known(words.last()?).filter(|name| name != "-"),
            _ if LOGINS.iter().any(has_words) => None,
            _ => return None,
        };
        (self.command.realm == Realm::Local).then(|| Switch { files: self.files(), context })
    }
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
            program == "kubectl" || program == "kubectx" || LOGINS.iter().any(|words| program == words[0])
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
        if let Some(named) = client.named_context() {
            tested.add(named.as_deref().map(matches), named.is_none().then(unknown));
            return tested;
        }
        let Some(states) = self.fold.after(&walk.steps, walk.commands[at].after, &self.switches) else {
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
