//! The files that a command's arguments name, and what it does to them.

use super::{Action, Arguments, Files, Found, Role};
use crate::walk::Arg;

#[derive(Clone, Debug)]
pub struct FileUse<'a> {
    pub path: Arg<'a>,
    pub write: bool,
    pub reach: Reach<'a>,
}

#[derive(Clone, Debug)]
pub enum Reach<'a> {
    /// The path alone.
    Path,
    /// The path and what the filter lets through below it.
    Tree(Filter<'a>),
    /// The path, but not what it points to if it is a link.
    Removal { recursive: bool },
    /// The path, or the place inside it where `source` lands.
    Destination { source: Arg<'a>, recursive: bool },
}

impl Reach<'_> {
    pub fn takes_all_below(&self) -> bool {
        match self {
            Self::Removal { recursive } => *recursive,
            Self::Tree(filter) => filter.include.is_empty() && !filter.spares_folders(),
            Self::Path | Self::Destination { .. } => false,
        }
    }
}

/// Globs are matched against names.
#[derive(Clone, Debug, Default)]
pub struct Filter<'a> {
    pub include: Vec<&'a str>,
    pub exclude: Vec<&'a str>,
    pub skip_hidden: bool,
    pub skip_ignored: bool,
}

impl Filter<'_> {
    /// Whether it keeps a program out of some folders.
    pub fn spares_folders(&self) -> bool {
        self.skip_hidden || self.skip_ignored || !self.exclude.is_empty()
    }
}

impl<'a> Arguments<'_, 'a> {
    /// `is_fed` says that standard input is a pipe, which a search reads instead of its directory.
    pub fn files(&self, is_fed: bool) -> Vec<FileUse<'a>> {
        let single = |write| move |path| FileUse { path, write, reach: Reach::Path };
        let mut uses: Vec<_> =
            self.values(Role::ReadsFile).chain(self.values(Role::ExpressionFile)).map(single(false)).collect();
        let uploads = self.values(Role::ReadsFileAfterAt).filter_map(|arg| Some(Arg::new(arg.text.split_once('@')?.1)));
        uses.extend(uploads.map(single(false)));
        uses.extend(self.values(Role::WritesFile).map(single(true)));
        if self.has_role(Role::Inert) {
            return uses;
        }
        let kind = self.program.files;
        let recursive = self.has_role(Role::Recursive) || matches!(kind, Files::Search | Files::Move);
        let mut add = |paths: &[Arg<'a>], write| {
            let reach = || if recursive { Reach::Tree(self.filter()) } else { Reach::Path };
            uses.extend(paths.iter().map(|&path| FileUse { path, write, reach: reach() }));
        };
        let removal = |&path| FileUse { path, write: true, reach: Reach::Removal { recursive } };
        let operands = &self.operands[..];
        let after_first = operands.get(1..).unwrap_or_default();
        match kind {
            Files::None | Files::Find => {}
            Files::Read => add(operands, false),
            Files::Write => add(operands, true),
            Files::Remove => uses.extend(operands.iter().map(removal)),
            Files::Source => add(operands.get(..1).unwrap_or_default(), false),
            Files::Filter | Files::Search => {
                let has_expression = self.has_role(Role::Expression) || self.has_role(Role::ExpressionFile);
                let paths = if has_expression { operands } else { after_first };
                let here = [Arg::new(".")];
                add(
                    if paths.is_empty() && recursive && !(is_fed && kind == Files::Search) { &here } else { paths },
                    false,
                );
                if self.has_role(Role::InPlace) {
                    add(paths, true);
                }
            }
            Files::Copy | Files::Move | Files::Link => {
                let (destination, sources) = match (self.values(Role::TargetDirectory).last(), operands) {
                    (Some(directory), _) => (directory, operands),
                    (None, [_]) if kind == Files::Link => (Arg::new("."), operands),
                    (None, [sources @ .., last]) => (*last, sources),
                    (None, []) => return uses,
                };
                if kind != Files::Link {
                    add(sources, false);
                }
                if kind == Files::Move {
                    uses.extend(sources.iter().map(removal));
                }
                let lands = |&source| FileUse {
                    path: destination,
                    write: true,
                    reach: Reach::Destination { source, recursive },
                };
                uses.extend(sources.iter().map(lands));
            }
            Files::Dd => {
                for (prefix, write) in [("if=", false), ("of=", true)] {
                    let paths = operands.iter().filter_map(|arg| Some(Arg::new(arg.text.strip_prefix(prefix)?)));
                    uses.extend(paths.map(single(write)));
                }
            }
        }
        uses
    }

    fn filter(&self) -> Filter<'a> {
        let texts = |role| self.values(role).map(|value| value.text);
        let searches = self.program.files == Files::Search;
        Filter {
            include: texts(Role::Include).chain(texts(Role::Glob).filter(|glob| !glob.starts_with('!'))).collect(),
            exclude: (texts(Role::Exclude).chain(texts(Role::ExcludeDirectory)))
                .chain(texts(Role::Glob).filter_map(|glob| glob.strip_prefix('!')))
                .collect(),
            skip_hidden: searches && !self.has_role(Role::Hidden),
            skip_ignored: searches && !self.has_role(Role::NoIgnore),
        }
    }

    /// What a `find` that runs in `cwd` removes by itself.
    pub fn deleted(&self, cwd: Option<&'a str>) -> Option<Found<'a>> {
        let deletes = self.program.files == Files::Find && self.all.iter().any(|arg| arg.text == "-delete");
        deletes.then_some(Found { args: self.all, cwd, action: Action::Delete })
    }
}
