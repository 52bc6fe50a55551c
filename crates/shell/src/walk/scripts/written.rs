//! Files that earlier commands of the call have written.
//!
//! Nothing is kept while walking. When a script is about to be read, the commands so far are searched for its writers.

use super::files::{Files, clean, file_key};
use super::{Standing, Unread};
use crate::limits::Budget;
use crate::walk::builtins::printing::{echo, printf};
use crate::walk::output::base_name;
use crate::walk::words::holes::{ANYTHING, known};
use crate::walk::{Arg, Command, Redirection, Step, StepId, Walk, Walker};
use bumpalo::Bump;
use rustc_hash::FxHashMap;
use steering_programs::{Arguments, EffectKind, Programs, ReachSpec, Realm, Role, Trait};

/// The most texts that one file is taken to have.
const MAX_VERSIONS: usize = 8;
/// Of copies of copies.
const MAX_COPIES: usize = 4;

/// One text that a file may have.
#[derive(Clone, PartialEq)]
pub(super) struct Version {
    /// The file on the disk that it starts with.
    pub base: Option<String>,
    pub added: String,
    /// That of the commands that wrote it, if any did.
    pub standing: Option<Standing>,
}

/// The commands that may write a file, by its base name.
#[derive(Default)]
pub(super) struct Writers<'a> {
    by_name: FxHashMap<&'a str, Vec<u32>>,
    indexed: usize,
}

impl<'a> Writers<'a> {
    fn update(&mut self, commands: &[Command<'a>], programs: &Programs) {
        for (at, command) in commands.iter().enumerate().skip(self.indexed) {
            let arguments = if programs.get(command.program).can.write { command.arguments() } else { &[] };
            for path in arguments.iter().chain(command.output_file.map(|file| &file.target)) {
                let writers = self.by_name.entry(path.text.rsplit(['/', '=']).next().unwrap_or_default()).or_default();
                if writers.last() != Some(&(at as u32)) {
                    writers.push(at as u32);
                }
            }
        }
        self.indexed = commands.len();
    }
}

enum Write {
    Replace(Vec<Version>),
    Append(String),
}

struct Search<'s, 'a> {
    arena: &'a Bump,
    budget: &'s Budget,
    programs: &'s Programs,
    commands: &'s [Command<'a>],
    steps: &'s [Step],
    writers: &'s Writers<'a>,
    realm: Realm,
}

impl<'a> Search<'_, 'a> {
    /// What `path` may hold at the step `now`, by the commands before the index `end`.
    fn versions(&self, path: &str, end: usize, now: StepId, copies: usize) -> Vec<Version> {
        let mut versions = vec![Version { base: Some(path.to_owned()), added: String::new(), standing: None }];
        let mut opened: Option<&Redirection> = None;
        for at in self.writers.by_name.get(base_name(path)).into_iter().flatten().map(|at| *at as usize) {
            let Some(command) = self.commands[..end].get(at).filter(|_| self.budget.spend(8)) else { break };
            let names_path = |file: &&Redirection| file_key(file.cwd, file.target.text) == path;
            // What a wrapper prints is what its commands print, and `{ …; } > file` prints nothing of its own.
            let prints = !command.args.is_empty() && command.inner_end as usize == at + 1;
            let write = match command.output_file.filter(names_path) {
                _ if command.realm != self.realm => None,
                Some(_) if !prints => None,
                Some(file) if file.operator.ends_with(">>") || opened.is_some_and(|last| std::ptr::eq(last, file)) => {
                    Some(Write::Append(self.printed(command)))
                }
                Some(file) => {
                    opened = Some(file);
                    Some(Write::Replace(self.replacement(at, copies)))
                }
                None => self.written_by_program(at, path, copies),
            };
            let mark = |version: &mut Version| {
                version.standing = Some(version.standing.unwrap_or(Standing::Committed).min(command.standing()));
            };
            match write {
                Some(Write::Append(text)) if self.budget.spend_bytes(text.len() * versions.len()) => {
                    for version in &mut versions {
                        version.added.push_str(&text);
                        mark(version);
                    }
                }
                Some(Write::Replace(mut new)) => {
                    new.iter_mut().for_each(mark);
                    let is_sure = self.surely_ran(at, now);
                    versions.retain(|old| !is_sure && !new.contains(old));
                    versions.extend(new);
                    versions.drain(..versions.len().saturating_sub(MAX_VERSIONS));
                }
                _ => {}
            }
        }
        versions
    }

    fn text(text: String) -> Vec<Version> {
        vec![Version { base: None, added: text, standing: None }]
    }

    /// What a file holds once the command's output has replaced it.
    fn replacement(&self, at: usize, copies: usize) -> Vec<Version> {
        match (self.commands[at].program, self.commands[at].arguments()) {
            ("cat", [Arg { text, .. }]) if !text.starts_with('-') => self.copy(at, text, copies),
            _ => Self::text(self.printed(&self.commands[at])),
        }
    }

    fn copy(&self, at: usize, from: &str, copies: usize) -> Vec<Version> {
        let Command { cwd, after, .. } = self.commands[at];
        if copies < MAX_COPIES {
            self.versions(&file_key(cwd, from), at, after, copies + 1)
        } else {
            Self::text(String::new())
        }
    }

    fn input(&self, command: &Command<'a>) -> Option<String> {
        let texts = command.input.piped?.iter().map(|value| value.text(self.arena, self.budget));
        Some(texts.collect::<Option<Vec<_>>>()?.join("\n"))
    }

    fn printed(&self, command: &Command<'a>) -> String {
        let words: Vec<_> = command.arguments().iter().map(|arg| arg.text).collect();
        let text = match (command.program, &words[..]) {
            ("echo", _) => Some(echo(&words, false)),
            ("printf", _) => printf(self.budget, &words),
            ("cat", [] | ["-"]) => self.input(command),
            (":" | "true", _) => Some(String::new()),
            _ => None,
        };
        text.unwrap_or_else(|| format!("{ANYTHING}\n"))
    }

    fn written_by_program(&self, at: usize, path: &str, copies: usize) -> Option<Write> {
        let command = &self.commands[at];
        let arguments = Arguments::new(self.programs.get(command.program), command.arguments());
        if arguments.has_role(Role::Inert) {
            return None;
        }
        let is_path = |text: &str| file_key(command.cwd, text) == path;
        let content = || self.input(command).filter(|_| arguments.program.has(Trait::SavesInput)).unwrap_or_default();
        for spec in arguments.program.effects.iter().flatten().filter(|spec| spec.applies.to(&arguments)) {
            let targets = spec.on.selectors.select(&arguments);
            let sources = match spec.files().map(|files| &files.reach) {
                Some(ReachSpec::Copy(copy)) => copy.from.select(&arguments),
                _ => Vec::new(),
            };
            let is_target = targets.iter().any(|target| is_path(target.text));
            let lands = |source: &str| {
                is_target || targets.iter().any(|target| is_path(&format!("{}/{}", target.text, base_name(source))))
            };
            return Some(match (spec.kind, sources.iter().find(|source| lands(source.text))) {
                (EffectKind::Overwrite, Some(source)) => Write::Replace(self.copy(at, source.text, copies)),
                (EffectKind::Overwrite, None) if is_target => Write::Replace(Self::text(content())),
                (EffectKind::Append, _) if is_target => Write::Append(content()),
                // What an edit changes is not known, but the file is no longer the committed one.
                (EffectKind::Edit, _) if is_target => Write::Append(String::new()),
                _ => continue,
            });
        }
        None
    }

    /// Whether every path to `now` runs the command, taking it that its redirection does not fail.
    fn surely_ran(&self, at: usize, now: StepId) -> bool {
        let start = self.commands[at].after;
        let Some(later) =
            self.steps.get(start as usize..=now as usize).filter(|later| self.budget.spend(later.len() / 16))
        else {
            return false;
        };
        let mut ran = Vec::with_capacity(later.len());
        for step in later {
            let has = |step: &StepId| step.checked_sub(start).and_then(|at| ran.get(at as usize)) == Some(&true);
            ran.push(match step {
                Step::Start => false,
                Step::Ran { after, command, .. } => *command as usize == at || has(after),
                Step::Join(a, b) => has(a) && (has(b) || *b == start),
                Step::Both(a, b) => has(a) || has(b),
                Step::Repeated { after, .. } | Step::Detached { after, .. } | Step::Waited { after } => has(after),
            });
        }
        ran.last() == Some(&true)
    }
}

impl<'a> Walker<'a, '_> {
    /// Each text that the file may have by now, and a number that stays the same while the call's past does.
    pub(super) fn versions(&mut self, path: &str, now: StepId) -> (Vec<Version>, u32) {
        self.scripts.writers.update(&self.commands, self.options.programs);
        let (Self { arena, budget, commands, steps, .. }, writers) = (&*self, &self.scripts.writers);
        let search = Search {
            arena,
            budget,
            programs: self.options.programs,
            commands,
            steps,
            writers,
            realm: self.place.realm,
        };
        let first_writer = writers.by_name.get(base_name(path)).and_then(|writers| writers.first().copied());
        (search.versions(path, commands.len(), now, 0), first_writer.unwrap_or_default())
    }
}

impl Walk<'_> {
    /// Each text that a file may have when the command at the index `at` starts, with holes for what is not known.
    pub fn file_texts(
        &self,
        at: usize,
        path: FileAt,
        programs: &Programs,
        files: &dyn Files,
    ) -> Result<Vec<String>, Unread> {
        let mut writers = Writers::default();
        writers.update(&self.commands[..at], programs);
        let (Self { arena, commands, steps, .. }, realm) = (self, path.realm);
        let search = Search { arena, budget: &Budget::default(), programs, commands, steps, writers: &writers, realm };
        let versions = search.versions(&file_key(path.cwd, path.text), at, commands[at].after, 0);
        let text = |Version { base, added, .. }: Version| {
            let base = base.filter(|base| {
                realm == Realm::Local && known(base).is_some() && crate::resolve_path(None, base).is_some()
            });
            let start = base.map(|base| files.text(&base)).transpose()?.flatten().unwrap_or_default();
            Ok(clean(&(start + &added)).into_owned())
        };
        versions.into_iter().map(text).filter(|text| !text.as_ref().is_ok_and(String::is_empty)).collect()
    }
}

/// A path as a command names it.
#[derive(Clone, Copy)]
pub struct FileAt<'p> {
    pub text: &'p str,
    pub cwd: Option<&'p str>,
    /// A redirection's file is local even where its command is not.
    pub realm: Realm,
}
