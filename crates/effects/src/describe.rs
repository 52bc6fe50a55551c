//! An effect in a few words, for `explain` and for the examples in programs' specs.

use crate::{Content, Effect, Files, ListSource, Named, Paths, Reach, Resource, Target, UNKNOWN};
use std::fmt::{self, Display, Formatter};
use steering_programs::ListFormat;

impl Named {
    /// With each unknown piece as it was written.
    pub fn shown(&self) -> String {
        let unknowns = self.unknowns.iter().map(String::as_str).chain([""]);
        self.text.split(UNKNOWN).zip(unknowns).flat_map(|(known, unknown)| [known, unknown]).collect()
    }
}

/// A target as it is seen from a directory.
pub struct Described<'e> {
    target: &'e Target,
    from: &'e str,
}

impl Target {
    /// Its paths are relative to `from`, where they lie below it.
    pub fn described<'e>(&'e self, from: &'e str) -> Described<'e> {
        Described { target: self, from }
    }
}

impl Effect {
    pub fn describe(&self, from: &str) -> String {
        format!("{} {}", self.kind.name(), self.target.described(from))
    }
}

impl Described<'_> {
    fn paths(&self, paths: &Paths) -> String {
        match paths {
            Paths::Named(named) if named.is_absolute() || named.text.starts_with(UNKNOWN) => named.shown(),
            Paths::Named(named) => match named.cwd.as_deref() {
                Some(cwd) if cwd == self.from => named.shown(),
                cwd => {
                    let below = cwd
                        .and_then(|cwd| cwd.strip_prefix(self.from)?.strip_prefix('/'))
                        .filter(|_| !self.from.is_empty());
                    let folder = below.or(cwd).unwrap_or("…").trim_end_matches('/');
                    if named.text == "." { folder.to_owned() } else { format!("{folder}/{}", named.shown()) }
                }
            },
            Paths::Listed(listed) => {
                let is_file = listed.listing.matching.is_none()
                    && listed.listing.sources.iter().all(|source| matches!(source, ListSource::Lines(_)));
                let origin = format!("{} {}", if is_file { "lines in" } else { "listed by" }, listed.listing.origin);
                match (listed.before.as_str(), listed.after.as_str()) {
                    ("", "") => origin,
                    (before, after) => format!("{before}({origin}){after}"),
                }
            }
        }
    }

    fn tree(&self, paths: &Paths) -> String {
        format!("{}/**", self.paths(paths).trim_end_matches('/'))
    }

    fn files(&self, Files { paths, reach }: &Files) -> String {
        let path = self.paths(paths);
        match reach {
            Reach::Itself => path,
            Reach::Tree(_) => self.tree(paths),
            Reach::Landing(copy) | Reach::Extraneous(copy) => {
                let source =
                    |(source, _): &(Paths, _)| if copy.tree.is_some() { self.tree(source) } else { self.paths(source) };
                let sources = copy.sources.iter().map(source).collect::<Vec<_>>().join(" ");
                match reach {
                    Reach::Landing(_) => format!("{sources} -> {path}"),
                    _ => format!("what is in {path} and not in {sources}"),
                }
            }
            Reach::Members(members) => {
                let content = match &members.content {
                    Content::File(file) => self.paths(file),
                    Content::Text(_) | Content::Unknown => "-".to_owned(),
                };
                let format = format!("{:?}", members.format).to_lowercase();
                let is_in_place = members.format == ListFormat::Patch && path == ".";
                if is_in_place { format!("{format} in {content}") } else { format!("{format} in {content} -> {path}") }
            }
        }
    }
}

impl Display for Described<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.target {
            Target::Files(files) => f.write_str(&self.files(files)),
            Target::Git(target) => f.write_str(&target.describe()),
            Target::Resource(Resource { kind, name, within }) => {
                f.write_str(format!("{kind} {name}").trim_end())?;
                // A URL or a connection string may hold a password.
                let within = within.as_deref().filter(|within| !within.contains(['@', '=']));
                let below = |within: &'_ str| Some(within.strip_prefix(self.from)?.strip_prefix('/')?.to_owned());
                within.map_or(Ok(()), |within| write!(f, " in {}", below(within).as_deref().unwrap_or(within)))
            }
        }
    }
}
