//! The commands of a walk, for any extension and for `explain`.

use super::json::invalid;
use super::offsets::{Checkpoints, Offsets};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use steering_programs::Programs;
use steering_project::scripts::ProjectFiles;
use steering_shell::{Arena, Command, Files, Standing, Walk, resolve_path};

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

/// The absolute path of `given`, or of the process's directory.
pub(super) fn directory(given: &str) -> Result<String> {
    if let Some(absolute) = resolve_path(None, given) {
        return Ok(absolute);
    }
    let current = std::env::current_dir()?;
    Ok(resolve_path(Some(&current.to_string_lossy()), given).unwrap_or_else(|| given.to_owned()))
}

/// Each command that a bash script may run. Nothing is executed. Throws if the script is past a limit.
#[napi(catch_unwind)]
pub fn walk(command: String, options: Option<WalkOptions>) -> Result<Walked> {
    let WalkOptions { cwd, env, scripts } = options.unwrap_or_default();
    let env: Vec<_> = env.into_iter().flatten().collect();
    let cwd = &directory(&cwd.unwrap_or_default())?;
    let was_asked = Cell::default();
    let files = ProjectFiles::new(cwd, &was_asked);
    let files = (scripts == Some(true)).then_some(&files as &dyn Files);
    let options = steering_shell::WalkOptions { cwd, env: &env, prefix: None, programs: &Programs::default(), files };
    let arena = Arena::new();
    let walk = steering_shell::walk(&arena, &command, &options, None)
        .map_err(|limit| invalid(format!("The command cannot be walked: {limit}")))?;
    Ok(convert(&walk, cwd))
}

pub(super) fn convert(walk: &Walk, cwd: &str) -> Walked {
    let checkpoints = Checkpoints::default();
    let offsets = checkpoints.of(walk.source);
    // Readings that differ only in their directory are one command to a reader.
    let mut commands: Vec<WalkedCommand> = Vec::new();
    let mut indexes = HashMap::new();
    let mut directories = HashSet::new();
    for command in &walk.commands {
        let index = *indexes.entry(describe(walk, offsets, command, cwd)).or_insert_with_key(|described| {
            commands.push(described.clone());
            commands.len() - 1
        });
        if directories.insert((index, command.cwd)) {
            commands[index].cwd.push(command.cwd.map(str::to_owned));
        }
    }
    let syntax_errors = walk.errors.iter().map(|error| {
        let (start, end) = offsets.of_slice(error.at);
        let quote = if error.expected.contains(' ') { "" } else { "`" };
        SyntaxError { message: format!("expected {quote}{}{quote}", error.expected), start, end }
    });
    Walked { commands, syntax_errors: syntax_errors.collect() }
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
