//! An effect in a few words, for `explain` and for the examples in programs' specs.

use crate::{Content, Effect, Files, Landing, ListSource, Named, Paths, Reach, Resource, Target, UNKNOWN};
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
    fn shortened<'p>(&self, path: &'p str) -> &'p str {
        if self.from.is_empty() {
            return path;
        }
        path.strip_prefix(self.from).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path)
    }

    fn named(&self, named: &Named) -> String {
        let cwd = named.cwd.as_deref();
        if named.is_absolute() || named.text.starts_with(UNKNOWN) || cwd == Some(self.from) {
            return named.shown();
        }
        let folder = self.shortened(cwd.unwrap_or("…")).trim_end_matches('/');
        if named.text == "." { folder.to_owned() } else { format!("{folder}/{}", named.shown()) }
    }

    fn sources(&self, copy: &Landing) -> String {
        let shown = |paths| if copy.tree.is_some() { self.tree(paths) } else { self.paths(paths) };
        copy.sources.iter().map(|(paths, _)| shown(paths)).collect::<Vec<_>>().join(" ")
    }

    fn paths(&self, paths: &Paths) -> String {
        match paths {
            Paths::Named(named) => self.named(named),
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
            Reach::Landing(copy) => format!("{} -> {path}", self.sources(copy)),
            Reach::Extraneous(copy) => format!("what is in {path} and not in {}", self.sources(copy)),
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
                match within {
                    // A URL or a connection string may hold a password.
                    Some(within) if !within.contains(['@', '=']) => write!(f, " in {}", self.shortened(within)),
                    _ => Ok(()),
                }
            }
        }
    }
}
