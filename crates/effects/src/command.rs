//! One reading of a command's arguments, and the effects that its spec gives it.

use crate::git::GitCommand;
use crate::reader::Reader;
use crate::{
    Certainty, Content, Destination, Effect, Files, Filter, Globbing, Landing, ListSource, Listing, Members, Named,
    Paths, Placement, Reach, Target, patched_files, resolve_path,
};
use std::borrow::Cow;
use std::sync::Arc;
use steering_programs::{
    Condition, CopySpec, EffectKind, EffectSpec, FilesSpec, FilterSpec, HOLE, PathSpec, ReachSpec, Realm, Selected,
    Selectors, TargetSpec, Trait,
};
use steering_shell::{Arg, Arguments, Command};

pub(crate) struct Invocation<'i, 'a> {
    pub reader: &'i Reader<'i, 'a>,
    pub arguments: &'i Arguments<'i, 'a>,
    pub cwd: Option<&'a str>,
    /// With its index in the walk. A listing keeps only the arguments of the command that prints it.
    pub command: Option<(usize, &'i Command<'a>)>,
}

/// What one command does.
#[derive(Default)]
pub(crate) struct CommandEffects {
    pub list: Vec<Effect>,
    /// It may change files in other ways too.
    pub has_gaps: bool,
}

/// `host:path`, as scp and rsync read it.
fn is_remote(path: &str) -> bool {
    let Some((host, _)) = path.split_once(':') else { return false };
    let is_drive = cfg!(windows) && host.len() <= 1;
    !host.contains('/') && !is_drive
}

/// Tells what an archiver or an encoder reads which files it is written to.
fn note_copies(effects: &mut [Effect]) {
    let file = |effect: &Effect| match &effect.target {
        Target::Files(Files { paths, reach: Reach::Itself }) => Some(paths.clone()),
        _ => None,
    };
    let written: Arc<[_]> =
        effects.iter().filter(|it| it.kind.writes() && !it.kind.removes()).filter_map(file).collect();
    if written.is_empty() {
        return;
    }
    let read: Vec<_> = effects.iter_mut().filter(|it| matches!(it.kind, EffectKind::Read | EffectKind::Move)).collect();
    // A compressor writes one file for each that it reads.
    let is_one_for_each = read.len() == written.len();
    for (at, effect) in read.into_iter().enumerate() {
        effect.saved_in = if is_one_for_each { written[at..=at].into() } else { written.clone() };
    }
}

impl<'a> Invocation<'_, 'a> {
    pub fn holds(&self, condition: &Condition) -> bool {
        condition.holds(self.arguments)
    }

    pub fn select<'t>(&self, selectors: &'t Selectors) -> Vec<Selected<'t>>
    where
        'a: 't,
    {
        selectors.select(self.arguments)
    }

    /// The commands that run this one, innermost first.
    pub fn wrappers(&self) -> impl Iterator<Item = &Command<'a>> {
        let at = self.command.map_or(0, |(at, _)| at);
        self.reader.walk.commands[..at].iter().rev().filter(move |outer| outer.inner_end as usize > at)
    }

    pub fn paths(&self, spec: &PathSpec, selected: Selected, cwd: Option<&str>) -> Vec<Paths> {
        let Some(text) = spec.path_in(selected.text) else { return Vec::new() };
        if self.reader.walk.is_pipe(&Arg::new(&text)) {
            return Vec::new();
        }
        let is_own_glob = spec.globs && text.contains(['*', '?', '[', '{']);
        let globbing = if is_own_glob { Globbing::Program } else { Globbing::of_shell(selected.glob) };
        self.reader.paths(&text, globbing, cwd)
    }

    fn texts(&self, selectors: &Selectors) -> Vec<String> {
        self.select(selectors).iter().map(|selected| selected.text.to_owned()).collect()
    }

    fn number(&self, selectors: &Selectors) -> Option<usize> {
        self.select(selectors).first()?.text.parse().ok()
    }

    pub fn filter(&self, spec: &FilterSpec) -> Filter {
        let mut include = Vec::new();
        let mut exclude = self.texts(&spec.exclude);
        for glob in self.texts(&spec.include) {
            match glob.strip_prefix('!') {
                Some(negated) => exclude.push(negated.to_owned()),
                None => include.push(glob),
            }
        }
        for extension in self.select(&spec.extensions) {
            include.push(format!("*.{}", extension.text.trim_start_matches('.')));
        }
        // An unknown glob may include anything, and exclude nothing.
        if include.iter().any(|glob| glob.contains(HOLE)) {
            include.clear();
        }
        exclude.retain(|glob| !glob.contains(HOLE));
        Filter {
            include,
            exclude,
            ignore_files: self.ignore_files(spec),
            types: self.texts(&spec.types),
            except_types: self.texts(&spec.except_types),
            max_depth: self.number(&spec.depth),
            skip_hidden: self.holds(&spec.skip_hidden),
            skip_ignored: self.holds(&spec.skip_ignored),
            enters_junctions: self.holds(&spec.enters_junctions),
        }
    }

    /// A rule of rsync's names one after `:-` or `.-`.
    fn ignore_files(&self, spec: &FilterSpec) -> Vec<String> {
        let path = |given: &Selected| {
            let name = [":- ", ".- ", ":-_"].iter().find_map(|rule| given.text.strip_prefix(rule));
            resolve_path(self.cwd, name.unwrap_or(given.text))
        };
        self.select(&spec.ignore_files).iter().filter(|given| !given.text.contains(HOLE)).filter_map(path).collect()
    }

    /// The folder that the spec's paths are relative to, if that is known.
    fn folder(&self, spec: &FilesSpec) -> Option<Cow<'a, str>> {
        let mut folder = self.cwd.map(Cow::Borrowed);
        for given in self.select(&spec.within) {
            let is_known = !given.text.contains(HOLE) && !given.glob;
            folder = if is_known { resolve_path(folder.as_deref(), given.text).map(Cow::Owned) } else { None };
        }
        folder
    }

    fn index(&self) -> Option<usize> {
        self.command.map(|(at, _)| at)
    }

    fn realm(&self) -> Realm {
        self.command.map_or(Realm::Local, |(_, command)| command.realm)
    }

    fn realm_of(&self, spec: &FilesSpec, path: &str) -> Realm {
        if spec.remote && is_remote(path) { Realm::Remote } else { self.realm() }
    }

    pub fn effects(&self) -> CommandEffects {
        let program = self.arguments.program;
        let mut effects = CommandEffects::default();
        if let Some(input) = &program.input {
            for resource in self.destroyed_by_input(input) {
                let target = Target::Resource(resource);
                effects.list.push(Effect::new(EffectKind::Destroy, target, self.realm(), self.index()));
            }
        }
        for spec in program.effects.iter().flatten() {
            if spec.applies.to(self.arguments) {
                self.add_effects(spec, &mut effects);
            }
        }
        if program.has(Trait::CopiesContent) {
            note_copies(&mut effects.list);
        }
        effects
    }

    fn add_effects(&self, spec: &EffectSpec, effects: &mut CommandEffects) {
        let effect = |kind, target, realm| Effect {
            certainty: if spec.maybe { Certainty::Possible } else { Certainty::Sure },
            is_search: spec.search,
            ..Effect::new(kind, target, realm, self.index())
        };
        match &spec.target {
            TargetSpec::Git(git) => match GitCommand::anywhere(git, &spec.on, self) {
                Some(target) => effects.list.push(effect(self.kind(spec), Target::Git(Box::new(target)), self.realm())),
                None => effects.has_gaps |= !self.kind(spec).reads(),
            },
            TargetSpec::Resource { kind, within } => {
                let resource = self.resource(kind, &spec.on, within);
                effects.list.push(effect(self.kind(spec), Target::Resource(resource), self.realm()));
            }
            TargetSpec::Files(files) => {
                let chosen = spec.on.among(self.arguments);
                // Finding where output ends up is costly, and a filter behind a pipe names no file.
                if chosen.is_empty() {
                    return;
                }
                let kind = self.kind(spec);
                let saved_in = self.end_of_printing(spec).map(|end| self.reader.files_of(end)).unwrap_or_default();
                for selected in chosen {
                    let realm = self.realm_of(files, selected.text);
                    for reached in self.files(files, selected) {
                        let is_extraneous = matches!(reached.reach, Reach::Extraneous(_));
                        let kind = if is_extraneous { EffectKind::Delete } else { kind };
                        effects
                            .list
                            .push(Effect { saved_in: saved_in.clone(), ..effect(kind, Target::Files(reached), realm) });
                    }
                }
            }
        }
    }

    fn kind(&self, spec: &EffectSpec) -> EffectKind {
        if self.holds(&spec.quiet) {
            return EffectKind::Read;
        }
        self.end_of_printing(spec).map_or(spec.kind, Destination::kind)
    }

    /// `None` unless the spec prints what it reads.
    fn end_of_printing(&self, spec: &EffectSpec) -> Option<Destination> {
        let at = self.index().filter(|_| spec.kind == EffectKind::Print && !self.holds(&spec.quiet))?;
        Some(self.reader.end_of_output(at))
    }

    /// What the spec reaches from one argument.
    fn files(&self, spec: &FilesSpec, selected: Selected) -> Vec<Files> {
        let folder = self.folder(spec);
        let folder = folder.as_deref();
        let with_reach = |paths| match self.tree(spec) {
            Some(filter) => Files { paths, reach: Reach::Tree(Box::new(filter)) },
            None => Files { paths, reach: Reach::Itself },
        };
        match &spec.reach {
            ReachSpec::Paths => self.paths(&spec.path, selected, folder).into_iter().map(with_reach).collect(),
            ReachSpec::Lines => vec![with_reach(self.lines_in(&spec.path, selected).into_paths(folder))],
            ReachSpec::Members { format, strip } => {
                let here = Paths::Named(Named::plain(".".to_owned(), folder.map(str::to_owned)));
                let unpacked = |content| {
                    let filter = self.filter(&spec.filter);
                    let members = Members { format: *format, content, strip: self.number(strip), filter };
                    Files { paths: here.clone(), reach: Reach::Members(Box::new(members)) }
                };
                self.contents(&spec.path, selected).into_iter().map(unpacked).collect()
            }
            ReachSpec::Copy(copy) => {
                let destinations = self.paths(&spec.path, selected, folder);
                destinations.into_iter().flat_map(|destination| self.copies_to(destination, spec, copy)).collect()
            }
        }
    }

    /// `None` unless the command goes into folders.
    fn tree(&self, spec: &FilesSpec) -> Option<Filter> {
        self.holds(&spec.recursive).then(|| self.filter(&spec.filter))
    }

    /// Where each source lands, and then what a mirror removes.
    fn copies_to(&self, destination: Paths, spec: &FilesSpec, copy: &CopySpec) -> Vec<Files> {
        let all = self.landing(spec, copy);
        let mut reached = Vec::new();
        for source in &all.sources {
            let one = Landing { sources: vec![source.clone()], tree: all.tree.clone(), ..all };
            reached.push(Files { paths: destination.clone(), reach: Reach::Landing(Box::new(one)) });
        }
        if self.holds(&copy.mirrors) && all.tree.is_some() && !all.sources.is_empty() {
            reached.push(Files { paths: destination, reach: Reach::Extraneous(Box::new(all)) });
        }
        reached
    }

    fn landing(&self, spec: &FilesSpec, copy: &CopySpec) -> Landing {
        let mut sources = Vec::new();
        for source in self.select(&copy.from) {
            for paths in self.reader.paths(source.text, Globbing::of_shell(source.glob), self.cwd) {
                sources.push((paths, self.realm_of(spec, source.text)));
            }
        }
        let placement = if self.holds(&copy.onto) {
            Placement::Onto
        } else if sources.len() > 1 {
            Placement::Inside
        } else if self.reader.has_created.get() {
            Placement::FolderMayAppear
        } else {
            Placement::ByDisk
        };
        Landing { sources, tree: self.tree(spec), placement, slash_is_contents: copy.slash_is_contents }
    }

    /// The files that an argument names, where `-` is the file that standard input comes from.
    fn opened(&self, spec: &PathSpec, selected: Selected) -> Vec<Paths> {
        if selected.text != "-" {
            return self.paths(spec, selected, self.cwd);
        }
        let Some(input) = self.command.and_then(|(_, command)| command.input_file()) else { return Vec::new() };
        self.reader.paths(input.target.text, Globbing::of_shell(input.target.glob), input.cwd)
    }

    /// What a pipe or a heredoc gives to the argument `-`.
    fn piped(&self, selected: Selected) -> Vec<&'a str> {
        match self.command {
            Some((_, command)) if selected.text == "-" => self.reader.walk.input_texts(command).collect(),
            _ => Vec::new(),
        }
    }

    fn lines_in(&self, spec: &PathSpec, selected: Selected) -> Listing {
        let mut sources: Vec<_> = self.opened(spec, selected).into_iter().map(ListSource::Lines).collect();
        for text in self.piped(selected) {
            sources.extend(self.reader.lines(text, self.cwd));
        }
        let origin = self.reader.show(selected.text);
        if sources.is_empty() { Listing::unknown(origin) } else { Listing::new(sources, origin) }
    }

    /// Each content that a patch or an archive may have.
    fn contents(&self, spec: &PathSpec, selected: Selected) -> Vec<Content> {
        let mut contents: Vec<_> = self.opened(spec, selected).into_iter().map(Content::File).collect();
        for text in self.piped(selected) {
            contents.push(match self.whole_file(text) {
                Some(file) => Content::File(file),
                None if text.contains(HOLE) && patched_files(text).is_empty() => Content::Unknown,
                None => Content::Text(self.reader.show(text)),
            });
        }
        if contents.is_empty() { vec![Content::Unknown] } else { contents }
    }

    /// The file that a piped text is all of. The walk follows `cat file |` as the lines of that file.
    fn whole_file(&self, text: &str) -> Option<Paths> {
        let paths = self.reader.paths(text.trim_end(), Globbing::None, None);
        let [Paths::Listed(listed)] = &paths[..] else { return None };
        listed.listing.whole_file().cloned()
    }
}
