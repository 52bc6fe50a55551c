//! The paths that one argument stands for.

use crate::Listing;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// Stands in a path for each piece that is not known.
pub const UNKNOWN: char = '\0';

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Paths {
    Named(Named),
    Listed(Listed),
}

/// Who matches a path's wildcards against file names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Globbing {
    None,
    Shell,
    /// The program, for which `**` is any number of folders and braces are alternatives.
    Program,
}

impl Globbing {
    pub(crate) fn of_shell(is_glob: bool) -> Self {
        if is_glob { Self::Shell } else { Self::None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Named {
    /// With [`UNKNOWN`] for each piece that is not known.
    pub text: String,
    /// How each of those pieces was written.
    pub unknowns: Vec<String>,
    pub globbing: Globbing,
    /// What a relative path starts from, if that is known.
    pub cwd: Option<String>,
}

impl Named {
    pub fn plain(text: String, cwd: Option<String>) -> Self {
        Self { text, unknowns: Vec::new(), globbing: Globbing::None, cwd }
    }

    pub(crate) fn unknown() -> Self {
        Self { unknowns: vec!["…".to_owned()], ..Self::plain(UNKNOWN.to_string(), None) }
    }

    pub fn is_absolute(&self) -> bool {
        crate::PathStyle::HOST.is_absolute(&self.text)
    }
}

/// Each line of a listing, put between two texts.
#[derive(Clone, Debug)]
pub struct Listed {
    pub before: String,
    pub listing: Arc<Listing>,
    pub after: String,
    pub globbing: Globbing,
    pub cwd: Option<String>,
}

impl Listed {
    /// Each line as it is.
    pub(crate) fn whole(listing: Arc<Listing>, cwd: Option<&str>) -> Self {
        Self {
            before: String::new(),
            listing,
            after: String::new(),
            globbing: Globbing::None,
            cwd: cwd.map(str::to_owned),
        }
    }

    /// Within a call, equal listings are one object.
    fn key(&self) -> (&str, *const Listing, &str, Globbing, Option<&str>) {
        (&self.before, Arc::as_ptr(&self.listing), &self.after, self.globbing, self.cwd.as_deref())
    }
}

impl PartialEq for Listed {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Listed {}

impl Hash for Listed {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl Paths {
    pub fn cwd(&self) -> Option<&str> {
        let (Self::Named(Named { cwd, .. }) | Self::Listed(Listed { cwd, .. })) = self;
        cwd.as_deref()
    }

    pub fn is_one_path(&self) -> bool {
        matches!(self, Self::Named(Named { globbing: Globbing::None, .. }))
    }

    /// Whether the disk can tell exactly which paths these are.
    pub fn is_known(&self) -> bool {
        match self {
            Self::Named(named) => named.unknowns.is_empty() && (named.cwd.is_some() || named.is_absolute()),
            Self::Listed(listed) => listed.cwd.is_some() && listed.listing.is_known,
        }
    }
}
