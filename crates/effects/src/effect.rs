//! What a call would do, as file rules, packs, checkpoints and `explain` all read it.

use crate::git::{GitCommand, Select};
use crate::{Moment, Named, Paths, Steps};
use serde::Serialize;
use std::path::Path;
use std::sync::Arc;
use steering_programs::{EffectKind, ListFormat, Realm};

#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// In the order that they would happen.
    pub list: Vec<Effect>,
    /// The call does nothing else to files: every program is known, and so is every path that is changed.
    pub complete: bool,
    /// The indexes of the commands that keep it from being complete, in order.
    pub unknown: Vec<usize>,
    pub steps: Arc<Steps>,
}

impl Effects {
    pub fn is_read_only(&self) -> bool {
        self.complete && self.list.iter().all(|effect| effect.kind.reads())
    }
}

#[derive(Clone, Debug)]
pub struct Effect {
    pub kind: EffectKind,
    pub target: Target,
    pub certainty: Certainty,
    pub realm: Realm,
    /// The index of its command in the walk. A file tool's effect has none.
    pub command: Option<usize>,
    /// `None` where no step can come before it.
    pub moment: Option<Moment>,
    /// It happens only if these variables are empty: see [`crate::removals_if_empty`].
    pub if_empty: Option<String>,
    /// It happens only if this folder is missing: see [`Effect::if_cd_fails`].
    pub if_missing: Option<String>,
    /// Only the lines that match a pattern are read out.
    pub is_search: bool,
    /// The files that the content which it reads is written to, as by `base64 a > b` or `tar cf b a`.
    pub saved_in: Arc<[Paths]>,
}

impl Effect {
    pub fn new(kind: EffectKind, target: Target, realm: Realm, command: Option<usize>) -> Self {
        Self {
            kind,
            target,
            certainty: Certainty::Sure,
            realm,
            command,
            moment: None,
            if_empty: None,
            if_missing: None,
            is_search: false,
            saved_in: Arc::default(),
        }
    }

    /// A push, a new branch or a setting touches no file. It is an effect since it changes the repository.
    pub fn only_saves(&self) -> bool {
        let Target::Git(git) = &self.target else { return false };
        self.kind == EffectKind::Stage
            && !matches!(git.select, Select::Add | Select::Commit | Select::Unstage | Select::Remove)
    }

    /// Whether it destroys something in a database that is a file on this machine, which a snapshot may have.
    pub fn is_in_local_database(&self) -> bool {
        let Target::Resource(Resource { within: Some(within), .. }) = &self.target else { return false };
        self.realm == Realm::Local && Path::new(within).is_absolute()
    }

    pub(crate) fn only_possible(self) -> Self {
        Self { certainty: Certainty::Possible, ..self }
    }

    /// What a file tool does to an absolute path.
    pub fn on_path(kind: EffectKind, path: String, reach: Reach) -> Self {
        let target = Target::Files(Files { paths: Paths::Named(Named::plain(path, None)), reach });
        Self::new(kind, target, Realm::Local, None)
    }
}

/// Whether the effect happens if its command runs and succeeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Certainty {
    Sure,
    Possible,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Files(Files),
    Git(Box<GitCommand>),
    Resource(Resource),
}

/// Something that is no file, such as a table.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Resource {
    pub kind: String,
    pub name: String,
    /// The database or the environment that holds it: a name, a URL or an absolute path.
    pub within: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Files {
    pub paths: Paths,
    pub reach: Reach,
}

/// What is touched, starting from each path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    /// The path alone.
    Itself,
    /// The path, and what the filter lets through below it.
    Tree(Box<Filter>),
    /// The places at or below the path where a copy lands.
    Landing(Box<Landing>),
    /// What is in those places and not in the copy, as `rsync --delete` removes it.
    Extraneous(Box<Landing>),
    /// The paths below it that a patch or an archive names.
    Members(Box<Members>),
}

/// A glob without a slash is matched against names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Filter {
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// Files that list more to leave out, in the form of `.gitignore`.
    pub ignore_files: Vec<String>,
    /// ripgrep's names for kinds of file.
    pub types: Vec<String>,
    pub except_types: Vec<String>,
    pub max_depth: Option<usize>,
    pub skip_hidden: bool,
    pub skip_ignored: bool,
    /// On Windows, it takes a junction for the folder that it leads to.
    pub enters_junctions: bool,
}

impl Filter {
    pub fn takes_all(&self) -> bool {
        self.max_depth.is_none() && self.takes_every_name()
    }

    /// Whether nothing but its depth can leave an entry out.
    pub fn takes_every_name(&self) -> bool {
        *self == Self { max_depth: self.max_depth, enters_junctions: self.enters_junctions, ..Self::default() }
    }

    /// Whether it picks files by their names, so that a folder does not stand for all that is in it.
    pub fn picks_files(&self) -> bool {
        !self.include.is_empty() || !self.types.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Landing {
    pub sources: Vec<(Paths, Realm)>,
    /// Set if folders are copied, with what is in them.
    pub tree: Option<Filter>,
    pub placement: Placement,
    /// `folder/` stands for what is in the folder, and `folder` lands inside the destination, as with rsync.
    pub slash_is_contents: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placement {
    /// Inside the destination if that is a folder, and otherwise in its place.
    ByDisk,
    /// The same, but an earlier command may have made the folder.
    FolderMayAppear,
    Inside,
    Onto,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Members {
    pub format: ListFormat,
    pub content: Content,
    /// How many leading folders are dropped from each name, if that is said.
    pub strip: Option<usize>,
    pub filter: Filter,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    File(Paths),
    Text(String),
    Unknown,
}
