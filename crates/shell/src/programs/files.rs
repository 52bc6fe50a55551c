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

impl<'a> Arguments<'_, 'a> {
    pub fn files(&self) -> Vec<FileUse<'a>> {
        let single = |write| move |path| FileUse { path, write, reach: Reach::Path };
        let mut uses: Vec<_> =
            self.values(Role::ReadsFile).chain(self.values(Role::ExpressionFile)).map(single(false)).collect();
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
            Files::Modify => add(after_first, true),
            Files::Source => add(operands.get(..1).unwrap_or_default(), false),
            Files::Filter | Files::Search => {
                let has_expression = self.has_role(Role::Expression) || self.has_role(Role::ExpressionFile);
                let paths = if has_expression { operands } else { after_first };
                let here = [Arg::new(".")];
                add(if paths.is_empty() && recursive { &here } else { paths }, false);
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
            Files::Find => uses.extend(self.find_deletions()),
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

    /// `find` with `-delete` or `-exec rm`, narrowed by its `-name` tests where they are sure to narrow it.
    fn find_deletions(&self) -> Vec<FileUse<'a>> {
        let has = |words: &[&str]| self.all.iter().any(|arg| words.contains(&arg.text));
        if !has(&["-delete"])
            && !self.all.windows(2).any(|pair| pair[0].text.starts_with("-exec") && pair[1].text == "rm")
        {
            return Vec::new();
        }
        let names = self.all.windows(2).filter(|pair| pair[0].text == "-name").map(|pair| pair[1].text);
        let include = if has(&["!", "-not", "-prune"]) { Vec::new() } else { names.collect() };
        let args = self.all.iter().skip_while(|arg| matches!(arg.text, "-H" | "-L" | "-P"));
        let mut roots: Vec<_> = args.take_while(|arg| !arg.text.starts_with(['-', '(', '!'])).copied().collect();
        if roots.is_empty() {
            roots.push(Arg::new("."));
        }
        let reach = Reach::Tree(Filter { include, ..Filter::default() });
        roots.into_iter().map(|path| FileUse { path, write: true, reach: reach.clone() }).collect()
    }
}
