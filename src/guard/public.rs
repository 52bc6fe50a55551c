//! The functions that any extension may call: walk a command, or judge a call by rules that are plain data.

use super::call::NeutralCall;
use super::engine::{Engine, PlacedCall};
use super::evaluation::{EventIndex, Finding, Step};
use super::json::{self, invalid};
use super::offsets::{Checkpoints, Offsets};
use super::shape::syntax_error;
use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use steering_policy::{Policy, engine_message, standalone_config};
use steering_programs::Programs;
use steering_project::scripts::ProjectFiles;
use steering_shell::{Arena, Command, Files, Standing, Walk};

#[napi(object, object_to_js = false)]
#[derive(Default)]
pub struct WalkOptions {
    /// Where the command starts. The default is the process's directory.
    pub cwd: Option<String>,
    /// The variables whose values are known. Any other is taken as unknown.
    pub env: Option<HashMap<String, String>>,
    /// Goes on into scripts, other languages and other machines, as the guard does. This reads files.
    pub scripts: Option<bool>,
}

#[napi(object, object_from_js = false)]
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Redirect {
    /// Such as `>`, `2>>` or `<<`.
    pub op: String,
    /// Empty for a heredoc or a here-string.
    pub target: String,
}

/// How a command inside a script is reached.
#[napi(object, object_from_js = false)]
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct InScript {
    /// The way in, such as `["npm run ship", "scripts/ship.sh:12"]`.
    pub trail: Vec<String>,
    /// The line that the trail ends at.
    pub line: Option<String>,
    /// The script is committed and unchanged.
    pub committed: bool,
    #[napi(ts_type = "'local' | 'remote' | 'container'")]
    pub realm: String,
}

/// One way in which one command may run. A piece that is not known appears as it was written.
#[napi(object, object_from_js = false)]
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct WalkedCommand {
    /// The program's base name. Empty for bare assignments and redirections.
    pub program: String,
    pub args: Vec<String>,
    /// What a rule's pattern is matched against.
    pub text: String,
    /// Each directory that it may run in. Null is one that cannot be known.
    pub cwd: Vec<Option<String>>,
    /// The wrappers, shells and functions that lead to it, outermost first.
    pub wrappers: Vec<String>,
    pub redirects: Vec<Redirect>,
    /// It runs text that cannot be read beforehand.
    pub opaque: bool,
    /// Why the script that it runs was not read to its end.
    pub unread: Option<String>,
    /// Set for a command inside a script.
    pub script: Option<InScript>,
    /// Where it stands in the source, in UTF-16 units.
    pub start: u32,
    pub end: u32,
}

#[napi(object, object_from_js = false, js_name = "ShellSyntaxError")]
pub struct SyntaxError {
    pub message: String,
    pub start: u32,
    pub end: u32,
}

#[napi(object, object_from_js = false)]
pub struct Walked {
    /// In the order that they would run.
    pub commands: Vec<WalkedCommand>,
    /// The commands around a syntax error are still reported.
    pub syntax_errors: Vec<SyntaxError>,
}

fn directory(given: Option<String>) -> Result<String> {
    let current = || std::env::current_dir().map(|cwd| cwd.to_string_lossy().into_owned());
    let given = given.unwrap_or_default();
    steering_shell::resolve_path(None, &given)
        .map_or_else(|| Ok(steering_shell::resolve_path(Some(&current()?), &given).unwrap_or(given)), Ok)
}

/// Each command that a bash script may run. Nothing is executed. Throws if the script is past a limit.
#[napi(catch_unwind)]
pub fn walk(command: String, options: Option<WalkOptions>) -> Result<Walked> {
    walk_knowing(&Programs::default(), &command, options)
}

#[napi]
impl Engine {
    /// As `walk`, with the programs that the config describes.
    #[napi(catch_unwind)]
    pub fn list_commands(&self, command: String, options: WalkOptions) -> Result<Walked> {
        walk_knowing(self.policy().programs(), &command, Some(options))
    }
}

fn walk_knowing(programs: &Programs, command: &str, options: Option<WalkOptions>) -> Result<Walked> {
    let WalkOptions { cwd, env, scripts } = options.unwrap_or_default();
    let (arena, env) = (Arena::new(), env.into_iter().flatten().collect::<Vec<_>>());
    let cwd = &directory(cwd)?;
    let files = ProjectFiles::new(cwd);
    let files = (scripts == Some(true)).then_some(&files as &dyn Files);
    let options = steering_shell::WalkOptions { cwd, env: &env, prefix: None, programs, files };
    let walk = steering_shell::walk(&arena, command, &options, None)
        .map_err(|limit| invalid(format!("The command cannot be walked: {limit}")))?;
    let checkpoints = Checkpoints::default();
    let offsets = checkpoints.of(command);
    // Readings that differ only in their directory are one command to a reader.
    let (mut commands, mut places, mut seen) = (Vec::<WalkedCommand>::new(), HashMap::new(), HashSet::new());
    for command in &walk.commands {
        let at = *places.entry(describe(&walk, offsets, command, cwd)).or_insert_with_key(|described| {
            commands.push(described.clone());
            commands.len() - 1
        });
        if seen.insert((at, command.cwd)) {
            commands[at].cwd.push(command.cwd.map(str::to_owned));
        }
    }
    let syntax_errors = walk.errors.iter().map(|error| {
        let (start, end) = offsets.of_slice(error.at);
        let quote = if error.expected.contains(' ') { "" } else { "`" };
        SyntaxError { message: format!("expected {quote}{}{quote}", error.expected), start, end }
    });
    Ok(Walked { commands, syntax_errors: syntax_errors.collect() })
}

fn describe<'a>(walk: &Walk<'a>, offsets: Offsets, command: &Command<'a>, cwd: &str) -> WalkedCommand {
    let show = |text: &str| walk.holes.show(text).into_owned();
    let (start, end) = offsets.of(walk.span_in_call(command));
    let redirects = command.redirections.iter().map(|redirection| Redirect {
        op: [redirection.descriptor, redirection.operator].concat(),
        target: if redirection.operator.starts_with("<<") { String::new() } else { show(redirection.target.text) },
    });
    let mut wrappers: Vec<_> = command.wrappers().map(show).collect();
    wrappers.reverse();
    WalkedCommand {
        program: show(command.program),
        args: command.arguments().iter().map(|arg| show(arg.text)).collect(),
        text: command.text(&walk.holes),
        cwd: Vec::new(),
        wrappers,
        redirects: redirects.collect(),
        opaque: command.opaque,
        unread: command.unread.map(|(why, _)| why.to_string()),
        script: walk.trail(command, cwd).map(|trail| InScript {
            trail: trail.hops,
            line: trail.line,
            committed: command.standing() == Standing::Committed,
            realm: format!("{:?}", command.realm).to_lowercase(),
        }),
        start,
        end,
    }
}

#[napi(object, object_from_js = false)]
pub struct Verdict {
    /// Set when the call should not run as it is. Its action is `block`, or `ask` if the user could still allow it.
    pub block: Option<Finding>,
    /// Empty when `block` is set.
    pub warnings: Vec<Finding>,
}

/// Internal, behind the public class of this name. The rules have the shape of a config's rules, without functions, and there is no history.
#[napi]
pub struct RuleSet {
    engine: Engine,
}

#[napi]
impl RuleSet {
    /// Throws an error that names the rule if one is malformed.
    #[napi(constructor, catch_unwind)]
    pub fn new(
        env: &Env,
        #[napi(ts_arg_type = "readonly object[]")] rules: Unknown,
        #[napi(ts_arg_type = "{ packs?: 'all' | 'none' | readonly string[] }")] options: Option<Unknown>,
    ) -> Result<Self> {
        let home = std::env::home_dir().map(|home| json!({ "HOME": home.to_string_lossy() }));
        let options: Value = options.map(json::read).transpose()?.unwrap_or_default();
        let syntax = |pattern: &_| syntax_error(env, pattern);
        let mut config = standalone_config(json::read(rules)?, &options["packs"], &syntax).map_err(invalid)?;
        config.insert("env".to_owned(), home.unwrap_or(json!({})));
        let policy = serde_json::from_value(config.into()).and_then(Policy::new).map_err(invalid)?;
        Ok(Self { engine: Engine::with(policy, Vec::new()) })
    }

    /// Judges a tool call. One that cannot be judged is blocked by rule `engine`.
    #[napi(catch_unwind)]
    pub fn check(&self, env: &Env, call: NeutralCall, cwd: Option<String>) -> Result<Verdict> {
        let placed = PlacedCall { call, cwd: directory(cwd)?, prefix: None, trackers: None };
        Ok(self.judge(env, placed).unwrap_or_else(|error| {
            let (rule, source, message) = ("engine".to_owned(), "internal".to_owned(), engine_message(&error.reason));
            Verdict {
                block: Some(Finding {
                    rule,
                    source,
                    action: "block",
                    report: None,
                    notes: None,
                    message,
                    subject: String::new(),
                    span: None,
                }),
                warnings: Vec::new(),
            }
        }))
    }

    fn judge(&self, env: &Env, placed: PlacedCall) -> Result<Verdict> {
        let Some(mut evaluation) = self.engine.judge(env, placed, None)? else {
            return Ok(Verdict { block: None, warnings: Vec::new() });
        };
        let mut step = evaluation.resume(env, None)?;
        loop {
            step = match step {
                Step::Done { block, warnings } => return Ok(Verdict { block, warnings }),
                Step::Disk => evaluation.resume_after_work(env)?,
                Step::History => evaluation.resume_with_history(env, &EventIndex::new(), 0, Vec::new())?,
                Step::Call { .. }
                | Step::Changes { .. }
                | Step::Git { .. }
                | Step::Override { .. }
                | Step::Ask { .. } => evaluation.resume(env, None)?,
            };
        }
    }
}
