//! The lists of paths that commands print, such as `find`, `git ls-files` and `cat list | grep x`.

use crate::command::Invocation;
use crate::git::GitCommand;
use crate::reader::Reader;
use crate::{Filter, Globbing, Listed, Matching, Named, Paths};
use std::sync::Arc;
use steering_programs::find::{Action, EntryKind, Selection, split_roots};
use steering_programs::{Choice, ListForm, ListSpec, PathSpec, Selectors};
use steering_shell::syntax::PRINTED_NUL;
use steering_shell::{Arg, Arguments, ListSource as WalkedSource, ListingId};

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
    Git(GitCommand),
}

impl ListSource {
    /// The directory that its paths are printed from.
    pub fn cwd(&self) -> Option<&str> {
        match self {
            Self::Paths(paths) | Self::Lines(paths) => paths.cwd(),
            Self::Tree { root, .. } | Self::Names { root, .. } => root.cwd(),
            Self::Find { roots, .. } => roots.first()?.cwd(),
            Self::Git(target) => target.place.cwd(),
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

    /// The file whose lines it is, with none left out.
    pub(crate) fn whole_file(&self) -> Option<&Paths> {
        match &self.sources[..] {
            [ListSource::Lines(file)] if self.matching.is_none() => Some(file),
            _ => None,
        }
    }

    pub(crate) fn unknown(origin: String) -> Self {
        Self { is_known: false, ..Self::new(Vec::new(), origin) }
    }

    /// Each line as a path from `cwd`.
    pub(crate) fn into_paths(self, cwd: Option<&str>) -> Paths {
        Paths::Listed(Listed::whole(Arc::new(self), cwd))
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
            WalkedSource::File(file) => {
                let files = self.paths(file.text, Globbing::of_shell(file.glob), cwd);
                Listing::new(files.into_iter().map(ListSource::Lines).collect(), self.show(file.text))
            }
            WalkedSource::Find { args, action } => self.found(args, action, cwd),
            WalkedSource::Program { program, args, input } => self.printed(program, args, input, cwd),
        });
        self.depth.set(self.depth.get() - 1);
        self.listings.borrow_mut().insert(id, listing.clone());
        listing
    }

    fn command_line(&self, program: &str, args: &[Arg]) -> String {
        let mut line = program.to_owned();
        for arg in args {
            line.push(' ');
            line.push_str(&self.walk.holes.show(arg.text));
        }
        line
    }

    pub(crate) fn found(&self, args: &'a [Arg<'a>], action: Action, cwd: Option<&str>) -> Listing {
        let (given, _) = split_roots(args);
        let vanishes = |root: &Arg| root.may_vanish && self.takes_for_empty(&self.show(root.text));
        let written = if given.iter().all(vanishes) { &[Arg::new(".")] } else { given };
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
        let specs = arguments.program.lists.iter().filter(|spec| spec.applies.to(&arguments));
        let mut listings: Vec<_> = specs.map(|spec| invocation.listing(spec, input, &origin)).collect();
        match listings.len() {
            0 => Listing::unknown(origin),
            1 => listings.remove(0),
            _ => Listing::new(listings.into_iter().map(|one| ListSource::Paths(one.into_paths(cwd))).collect(), origin),
        }
    }
}

impl Invocation<'_, '_> {
    fn listing(&self, spec: &ListSpec, input: Option<&str>, origin: &str) -> Listing {
        let sources = match &spec.form {
            ListForm::Git(git) => match GitCommand::new(git, &spec.on, self) {
                Some(target) => vec![ListSource::Git(target)],
                None => return Listing::unknown(origin.to_owned()),
            },
            ListForm::Lines(path) => self.list_sources(&spec.on, path, input, ListSource::Lines),
            ListForm::Entries { path, names, recursive, filter, kinds } => {
                self.list_sources(&spec.on, path, input, |root| {
                    if self.holds(names) {
                        ListSource::Names { root, filter: self.filter(filter) }
                    } else if self.holds(recursive) {
                        ListSource::Tree { root, filter: self.filter(filter), kinds: self.kinds(kinds) }
                    } else {
                        ListSource::Paths(root)
                    }
                })
            }
        };
        let matching = spec.matching.as_ref().and_then(|matching| Matching::new(matching, self));
        Listing { matching, ..Listing::new(sources, origin.to_owned()) }
    }

    /// `source_at` says what is listed for one path. The argument `-` passes on the lines of `input`.
    fn list_sources(
        &self,
        on: &Choice,
        path: &PathSpec,
        input: Option<&str>,
        source_at: impl Fn(Paths) -> ListSource,
    ) -> Vec<ListSource> {
        let mut sources = Vec::new();
        for selected in on.among(self.arguments) {
            match (selected.text, input) {
                ("-", Some(input)) => sources.extend(self.reader.lines(input, self.cwd)),
                ("-", None) => sources.push(ListSource::Paths(Paths::Named(Named::unknown()))),
                _ => sources.extend(self.paths(path, selected, self.cwd).into_iter().map(&source_at)),
            }
        }
        sources
    }

    fn kinds(&self, letters: &Selectors) -> Vec<EntryKind> {
        let kind = |name: &str| match name {
            "f" | "file" | "x" | "executable" => Some(EntryKind::File),
            "d" | "dir" | "directory" => Some(EntryKind::Directory),
            "l" | "symlink" => Some(EntryKind::Link),
            _ => None,
        };
        self.select(letters).iter().filter_map(|selected| kind(selected.text)).collect()
    }
}
