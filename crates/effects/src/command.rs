//! One reading of a command's arguments, and the effects that its spec gives it.

use crate::git::GitTarget;
use crate::shell::Reader;
use crate::{
    Certainty, Content, Effect, Effects, Files, Filter, Globbing, Landing, ListSource, Listing, Members, Named, Paths,
    Placement, Reach, Target, resolve_path,
};
use std::borrow::Cow;
use steering_programs::{Condition, EffectKind, EffectSpec, HOLE, ListFormat, Realm, Selected, Selectors};
use steering_shell::{Arg, Arguments, Command};

pub(crate) struct Invocation<'i, 'a> {
    pub reader: &'i Reader<'i, 'a>,
    pub arguments: &'i Arguments<'i, 'a>,
    pub cwd: Option<&'a str>,
    /// With its index in the walk. A listing keeps only the arguments of the command that prints it.
    pub command: Option<(usize, &'i Command<'a>)>,
}

/// `host:path`, as scp and rsync read it.
fn is_remote(path: &str) -> bool {
    let host = path.split_once(':').map(|(host, _)| host);
    host.is_some_and(|host| !host.contains('/') && (host.len() > 1 || !cfg!(windows)))
}

/// The path in a value, as the spec cuts it out and changes it.
fn edited<'t>(spec: &EffectSpec, mut text: &'t str) -> Option<Cow<'t, str>> {
    if let Some(prefix) = &spec.prefix {
        text = text.strip_prefix(prefix.as_str())?;
    }
    if let Some(marker) = &spec.after {
        text = text.split_once(marker.as_str())?.1;
    }
    if let Some(marker) = &spec.before {
        text = text.split(marker.as_str()).next()?;
    }
    if spec.base_name {
        text = text.split(['?', '#']).next()?.trim_end_matches('/').rsplit('/').next()?;
    }
    if !spec.strip_suffix.0.is_empty() {
        text = spec.strip_suffix.0.iter().find_map(|suffix| text.strip_suffix(suffix.as_str()))?;
    }
    let text = Some(text).filter(|text| !matches!(*text, "" | "-"))?;
    Some(spec.add_suffix.as_ref().map_or(Cow::Borrowed(text), |suffix| Cow::Owned(format!("{text}{suffix}"))))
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

    pub fn applies(&self, spec: &EffectSpec) -> bool {
        spec.when.as_ref().is_none_or(|when| self.holds(when)) && !self.holds(&spec.unless)
    }

    /// What `on` selects, or else the default.
    pub fn targets<'t>(&self, spec: &'t EffectSpec) -> Vec<Selected<'t>>
    where
        'a: 't,
    {
        let mut selected = self.select(&spec.on);
        if selected.is_empty() && spec.default_when.as_ref().is_none_or(|when| self.holds(when)) {
            selected.extend(spec.default.as_deref().map(|text| Selected { text, glob: false }));
        }
        selected
    }

    pub fn paths(&self, spec: &EffectSpec, selected: Selected, cwd: Option<&str>) -> Vec<Paths> {
        let text = edited(spec, selected.text).filter(|text| !self.reader.walk.is_pipe(&Arg::new(text)));
        let Some(text) = text else { return Vec::new() };
        let globbing = match selected.glob {
            _ if spec.globs && text.contains(['*', '?', '[', '{']) => Globbing::Program,
            is_glob => Globbing::of_shell(is_glob),
        };
        self.reader.paths(&text, globbing, cwd)
    }

    fn texts(&self, selectors: &Selectors) -> impl Iterator<Item = String> {
        self.select(selectors).into_iter().map(|selected| selected.text.to_owned()).collect::<Vec<_>>().into_iter()
    }

    fn number(&self, selectors: &Selectors) -> Option<usize> {
        self.select(selectors).first()?.text.parse().ok()
    }

    pub fn filter(&self, spec: &EffectSpec) -> Filter {
        let (negated, mut include): (Vec<_>, Vec<_>) =
            self.texts(&spec.include).partition(|glob| glob.starts_with('!'));
        include
            .extend(self.texts(&spec.extensions).map(|extension| format!("*.{}", extension.trim_start_matches('.'))));
        // An unknown glob may include anything, and exclude nothing.
        if include.iter().any(|glob| glob.contains(HOLE)) {
            include.clear();
        }
        let exclude = self.texts(&spec.exclude).chain(negated.into_iter().map(|glob| glob[1..].to_owned()));
        Filter {
            include,
            exclude: exclude.filter(|glob| !glob.contains(HOLE)).collect(),
            types: self.texts(&spec.types).collect(),
            except_types: self.texts(&spec.except_types).collect(),
            max_depth: self.number(&spec.depth),
            skip_hidden: self.holds(&spec.skip_hidden),
            skip_ignored: self.holds(&spec.skip_ignored),
        }
    }

    /// The folder that the spec's paths are relative to.
    fn folder(&self, spec: &EffectSpec) -> Option<Cow<'a, str>> {
        self.select(&spec.within).iter().fold(self.cwd.map(Cow::Borrowed), |cwd, folder| {
            let known = Some(folder.text).filter(|text| !text.contains(HOLE) && !folder.glob)?;
            resolve_path(cwd.as_deref(), known).map(Cow::Owned)
        })
    }

    fn realm_of(&self, spec: &EffectSpec, path: &str) -> Realm {
        let own = self.command.map_or(Realm::Local, |(_, command)| command.realm);
        if spec.remote && is_remote(path) { Realm::Remote } else { own }
    }

    pub fn effects(&self, effects: &mut Effects) {
        if let (Some(input), Some((at, command))) = (&self.arguments.program.input, self.command) {
            effects.list.extend(
                self.destroyed_by_input(input).into_iter().map(|resource| {
                    Effect::new(EffectKind::Destroy, Target::Resource(resource), command.realm, Some(at))
                }),
            );
        }
        for spec in self.arguments.program.effects.iter().flatten() {
            let Some(kind) = spec.does.filter(|_| self.applies(spec)) else {
                continue;
            };
            // Finding where output ends up is costly, and a filter behind a pipe names no file.
            let kind = || match (kind, self.command) {
                _ if self.holds(&spec.quiet) => EffectKind::Read,
                (EffectKind::Print, Some((at, _))) => self.reader.kind_of_printing(at),
                _ => kind,
            };
            let certainty = if spec.maybe { Certainty::Possible } else { Certainty::Sure };
            let command = self.command.map(|(at, _)| at);
            let mut push = |kind, target, realm| {
                effects.list.push(Effect {
                    certainty,
                    is_search: spec.search,
                    ..Effect::new(kind, target, realm, command)
                })
            };
            if spec.git.is_some() {
                match GitTarget::new(spec, self) {
                    Some(target) => push(kind(), Target::Git(Box::new(target)), self.realm_of(spec, "")),
                    None => effects.complete &= kind().reads(),
                }
            } else if let Some(resource) = &spec.resource {
                push(kind(), Target::Resource(self.resource(spec, resource)), self.realm_of(spec, ""));
            } else {
                let targets = self.targets(spec);
                let Some(kind) = (!targets.is_empty()).then(kind) else { continue };
                for selected in targets {
                    let realm = self.realm_of(spec, selected.text);
                    self.files(spec, kind, selected, &mut |kind, files| push(kind, Target::Files(files), realm));
                }
            }
        }
    }

    fn files(&self, spec: &EffectSpec, kind: EffectKind, selected: Selected, push: &mut dyn FnMut(EffectKind, Files)) {
        let folder = self.folder(spec);
        let all = match spec.listed {
            None => self.paths(spec, selected, folder.as_deref()),
            Some(ListFormat::Lines) => vec![self.lines_in(spec, selected).into_paths(folder.as_deref())],
            Some(format) => {
                let paths = Paths::Named(Named::plain(".".to_owned(), folder.map(Cow::into_owned)));
                for content in self.contents(spec, selected) {
                    let members =
                        Members { format, content, strip: self.number(&spec.strip), filter: self.filter(spec) };
                    push(kind, Files { paths: paths.clone(), reach: Reach::Members(Box::new(members)) });
                }
                return;
            }
        };
        let tree = self.holds(&spec.recursive).then(|| self.filter(spec));
        for paths in all {
            let Some(from) = &spec.from else {
                push(
                    kind,
                    Files { paths, reach: tree.clone().map_or(Reach::Itself, |tree| Reach::Tree(Box::new(tree))) },
                );
                continue;
            };
            let copy = self.landing(spec, from, tree.clone());
            for source in &copy.sources {
                let one = Landing { sources: vec![source.clone()], tree: tree.clone(), ..copy };
                push(kind, Files { paths: paths.clone(), reach: Reach::Landing(Box::new(one)) });
            }
            if self.holds(&spec.mirrors) && tree.is_some() && !copy.sources.is_empty() {
                push(EffectKind::Delete, Files { paths, reach: Reach::Extraneous(Box::new(copy)) });
            }
        }
    }

    fn landing(&self, spec: &EffectSpec, from: &Selectors, tree: Option<Filter>) -> Landing {
        let sources = self.select(from).into_iter().flat_map(|source| {
            let realm = self.realm_of(spec, source.text);
            let paths = self.reader.paths(source.text, Globbing::of_shell(source.glob), self.cwd);
            paths.into_iter().map(move |paths| (paths, realm))
        });
        let sources: Vec<_> = sources.collect();
        let placement = match sources.len() {
            _ if self.holds(&spec.onto) => Placement::Onto,
            2.. => Placement::Inside,
            _ if self.reader.has_created.get() => Placement::FolderMayAppear,
            _ => Placement::ByDisk,
        };
        Landing { sources, tree, placement, slash_is_contents: spec.slash_is_contents }
    }

    /// The files that an argument names, where `-` is the file that standard input comes from.
    fn opened(&self, spec: &EffectSpec, selected: Selected) -> Vec<Paths> {
        if selected.text != "-" {
            return self.paths(spec, selected, self.cwd);
        }
        let input = self.command.and_then(|(_, command)| command.input_file());
        input.map_or(Vec::new(), |input| {
            self.reader.paths(input.target.text, Globbing::of_shell(input.target.glob), input.cwd)
        })
    }

    /// What a pipe or a heredoc gives to the argument `-`.
    fn piped(&self, selected: Selected) -> Vec<&'a str> {
        let command = self.command.filter(|_| selected.text == "-");
        command.map_or(Vec::new(), |(_, command)| self.reader.walk.input_texts(command).collect())
    }

    fn lines_in(&self, spec: &EffectSpec, selected: Selected) -> Listing {
        let files = self.opened(spec, selected).into_iter().map(ListSource::Lines);
        let sources: Vec<_> =
            files.chain(self.piped(selected).into_iter().flat_map(|text| self.reader.lines(text, self.cwd))).collect();
        let listing = Listing::new(sources, self.reader.show(selected.text));
        Listing { is_known: listing.is_known && !listing.sources.is_empty(), ..listing }
    }

    fn contents(&self, spec: &EffectSpec, selected: Selected) -> Vec<Content> {
        let mut contents: Vec<_> = self.opened(spec, selected).into_iter().map(Content::File).collect();
        for text in self.piped(selected) {
            // `cat file |` is followed as the lines of that file.
            let whole_file = match &self.reader.paths(text.trim_end(), Globbing::None, None)[..] {
                [Paths::Listed(listed)] if listed.listing.matching.is_none() => match &listed.listing.sources[..] {
                    [ListSource::Lines(file)] => Some(file.clone()),
                    _ => None,
                },
                _ => None,
            };
            contents.push(match whole_file {
                Some(file) => Content::File(file),
                None if text.contains(HOLE) && crate::patched_files(text).is_empty() => Content::Unknown,
                None => Content::Text(self.reader.show(text)),
            });
        }
        if contents.is_empty() { vec![Content::Unknown] } else { contents }
    }
}
