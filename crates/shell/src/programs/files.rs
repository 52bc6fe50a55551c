//! The files that a command's arguments name, and what it does to them.

use super::{Arguments, Files, Role};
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

/// Globs are matched against names.
#[derive(Clone, Debug, Default)]
pub struct Filter<'a> {
    pub include: Vec<&'a str>,
    pub exclude: Vec<&'a str>,
    pub skip_hidden: bool,
    pub skip_ignored: bool,
}

/// The starting points among `find`'s arguments, and the expression after them.
pub(crate) fn find_roots<'s, 'a>(args: &'s [Arg<'a>]) -> (&'s [Arg<'a>], &'s [Arg<'a>]) {
    let args = &args[args.iter().take_while(|arg| matches!(arg.text, "-H" | "-L" | "-P")).count()..];
    args.split_at(args.iter().take_while(|arg| !arg.text.starts_with(['-', '(', '!'])).count())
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
            Files::None => {}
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
            Files::Find if self.all.iter().any(|arg| arg.text == "-delete") => uses.extend(self.found(true)),
            Files::Find => {}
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

    /// Where `find` looks, and the names that it looks for. Empty if its tests are not ones that can be followed.
    pub fn found(&self, write: bool) -> Vec<FileUse<'a>> {
        let tests =
            self.all.iter().position(|arg| arg.text.starts_with("-exec")).map_or(self.all, |end| &self.all[..end]);
        let is_negated = |at: usize| at > 0 && matches!(tests[at - 1].text, "!" | "-not");
        // In `-name x -prune -o …`, the name is one that is left out.
        let is_pruned = |at: usize| matches!(tests[at + 2..], [Arg { text: "-prune", .. }, Arg { text: "-o", .. }, ..]);
        let named =
            (1..tests.len()).map(|at| at - 1).filter(|at| matches!(tests[*at].text, "-name" | "-iname" | "-path"));
        let include: Vec<_> = named
            .filter(|at| !is_negated(*at) && !is_pruned(*at))
            .map(|at| tests[at + 1].text.trim_start_matches("./"))
            .collect();
        if self.program.files != Files::Find
            || (include.is_empty() && tests.iter().any(|arg| matches!(arg.text, "-regex" | "-iregex" | "-empty")))
        {
            return Vec::new();
        }
        let mut roots = find_roots(tests).0.to_vec();
        if roots.is_empty() {
            roots.push(Arg::new("."));
        }
        let reach = Reach::Tree(Filter { include, ..Filter::default() });
        roots.into_iter().map(|path| FileUse { path, write, reach: reach.clone() }).collect()
    }
}
