//! The lists of paths that commands print, such as `find`, `git ls-files` and `cat list | grep x`.

use crate::command::Invocation;
use crate::git::GitTarget;
use crate::shell::Reader;
use crate::{Filter, Globbing, Listed, Matching, Named, Paths};
use std::sync::Arc;
use steering_programs::find::{Action, EntryKind, Selection, split_roots};
use steering_programs::{EffectSpec, ListFormat};
use steering_shell::syntax::PRINTED_NUL;
use steering_shell::{Arg, Arguments, ListSource as Written, ListingId};

/// A list that has been through more commands than this is unknown.
const MAX_DEPTH: usize = 16;

#[derive(Debug)]
pub struct Listing {
    pub sources: Vec<ListSource>,
    /// Only what passes this is printed.
    pub matching: Option<Matching>,
    /// No other line can be printed.
    pub is_known: bool,
    /// The command that prints it, or the file that holds it.
    pub origin: String,
}

#[derive(Debug)]
pub enum ListSource {
    /// The paths themselves, as they are written.
    Paths(Paths),
    /// The lines of these files.
    Lines(Paths),
    Find {
        roots: Vec<Paths>,
        selection: Selection,
    },
    /// What the filter lets through below a folder. With no `kinds`, any kind of entry.
    Tree {
        root: Paths,
        filter: Filter,
        kinds: Vec<EntryKind>,
    },
    /// The names in a folder, as `ls` prints them.
    Names {
        root: Paths,
        filter: Filter,
    },
    Git(GitTarget),
}

impl ListSource {
    /// The directory that its paths are printed from.
    pub fn cwd(&self) -> Option<&str> {
        match self {
            Self::Paths(paths) | Self::Lines(paths) => paths.cwd(),
            Self::Tree { root, .. } | Self::Names { root, .. } => root.cwd(),
            Self::Find { roots, .. } => roots.first()?.cwd(),
            Self::Git(target) => Some(&target.cwd),
        }
    }
}

impl Listing {
    pub(crate) fn new(sources: Vec<ListSource>, origin: String) -> Self {
        let is_known = sources.iter().all(|source| match source {
            ListSource::Paths(Paths::Named(named)) => named.unknowns.is_empty(),
            ListSource::Paths(Paths::Listed(listed)) => listed.listing.is_known,
            ListSource::Lines(root) | ListSource::Tree { root, .. } | ListSource::Names { root, .. } => root.is_known(),
            ListSource::Find { roots, .. } => roots.iter().all(Paths::is_known),
            ListSource::Git(_) => true,
        });
        Self { sources, matching: None, is_known, origin }
    }

    fn unknown(origin: String) -> Self {
        Self { is_known: false, ..Self::new(Vec::new(), origin) }
    }

    /// Each line as a path from `cwd`.
    pub(crate) fn into_paths(self, cwd: Option<&str>) -> Paths {
        let (before, after, cwd) = (String::new(), String::new(), cwd.map(str::to_owned));
        Paths::Listed(Listed { before, listing: Arc::new(self), after, globbing: Globbing::None, cwd })
    }
}

impl<'a> Reader<'_, 'a> {
    pub(crate) fn listing(&self, id: ListingId) -> Arc<Listing> {
        if let Some(known) = self.listings.borrow().get(&id) {
            return known.clone();
        }
        if self.depth.get() >= MAX_DEPTH {
            return Arc::new(Listing::unknown("a long pipeline".to_owned()));
        }
        self.depth.set(self.depth.get() + 1);
        let steering_shell::Listing { source, cwd } = *self.walk.listings.get(id);
        let listing = Arc::new(match source {
            Written::File(file) => {
                let files = self.paths(file.text, Globbing::of_shell(file.glob), cwd);
                Listing::new(files.into_iter().map(ListSource::Lines).collect(), self.show(file.text))
            }
            Written::Find { args, action } => self.found(args, action, cwd),
            Written::Program { program, args, input } => self.printed(program, args, input, cwd),
        });
        self.depth.set(self.depth.get() - 1);
        self.listings.borrow_mut().insert(id, listing.clone());
        listing
    }

    fn command_line(&self, program: &str, args: &[Arg]) -> String {
        args.iter().fold(program.to_owned(), |line, arg| line + " " + &self.walk.holes.show(arg.text))
    }

    pub(crate) fn found(&self, args: &'a [Arg<'a>], action: Action, cwd: Option<&str>) -> Listing {
        let here = [Arg::new(".")];
        let vanishes =
            |root: &Arg| root.may_vanish && self.emptying.is_some_and(|it| it.empties(&self.show(root.text)));
        let written = Some(split_roots(args).0).filter(|roots| !roots.iter().all(vanishes)).unwrap_or(&here);
        let roots = written.iter().flat_map(|root| self.paths(root.text, Globbing::of_shell(root.glob), cwd));
        let source = ListSource::Find { roots: roots.collect(), selection: Selection::new(args, action) };
        let listing = Listing::new(vec![source], self.command_line("find", args));
        // An unknown pattern is taken to match nothing.
        Listing { is_known: listing.is_known && args.iter().all(Arg::is_known), ..listing }
    }

    /// The lines of a text that a command is fed.
    pub(crate) fn lines(&self, text: &str, cwd: Option<&str>) -> Vec<ListSource> {
        let lines = text.lines().flat_map(|line| line.split(PRINTED_NUL));
        lines.flat_map(|line| self.paths(line, Globbing::None, cwd)).map(ListSource::Paths).collect()
    }

    fn printed(&self, program: &'a str, args: &'a [Arg<'a>], input: Option<&'a str>, cwd: Option<&'a str>) -> Listing {
        let arguments = Arguments::new(self.programs.get(program), args).fed(input.is_some());
        let invocation = Invocation { reader: self, arguments: &arguments, cwd, command: None };
        let origin = self.command_line(program, args);
        let specs = arguments.program.lists.iter().filter(|spec| invocation.applies(spec));
        let mut listings: Vec<_> = specs.map(|spec| invocation.listing(spec, input, &origin)).collect();
        match listings.len() {
            0 => Listing::unknown(origin),
            1 => listings.remove(0),
            _ => Listing::new(listings.into_iter().map(|one| ListSource::Paths(one.into_paths(cwd))).collect(), origin),
        }
    }
}

impl Invocation<'_, '_> {
    fn listing(&self, spec: &EffectSpec, input: Option<&str>, origin: &str) -> Listing {
        let sources = match &spec.git {
            Some(_) => GitTarget::new(spec, self).map(|target| vec![ListSource::Git(target)]),
            None => Some(self.list_sources(spec, input)),
        };
        let Some(sources) = sources else { return Listing::unknown(origin.to_owned()) };
        let matching = spec.matching.as_ref().and_then(|matching| Matching::new(matching, self));
        Listing { matching, ..Listing::new(sources, origin.to_owned()) }
    }

    fn list_sources(&self, spec: &EffectSpec, input: Option<&str>) -> Vec<ListSource> {
        let mut sources = Vec::new();
        for selected in self.targets(spec) {
            if selected.text == "-" {
                let unknown = || vec![ListSource::Paths(Paths::Named(Named::unknown()))];
                sources.extend(input.map_or_else(unknown, |input| self.reader.lines(input, self.cwd)));
                continue;
            }
            sources.extend(self.paths(spec, selected, self.cwd).into_iter().map(|root| match spec.listed {
                Some(ListFormat::Lines) => ListSource::Lines(root),
                _ if self.holds(&spec.names) => ListSource::Names { root, filter: self.filter(spec) },
                _ if self.holds(&spec.recursive) => {
                    ListSource::Tree { root, filter: self.filter(spec), kinds: self.kinds(spec) }
                }
                _ => ListSource::Paths(root),
            }));
        }
        sources
    }

    fn kinds(&self, spec: &EffectSpec) -> Vec<EntryKind> {
        let kind = |name: &str| match name {
            "f" | "file" | "x" | "executable" => Some(EntryKind::File),
            "d" | "dir" | "directory" => Some(EntryKind::Directory),
            "l" | "symlink" => Some(EntryKind::Link),
            _ => None,
        };
        self.select(&spec.kinds).iter().filter_map(|selected| kind(selected.text)).collect()
    }
}
