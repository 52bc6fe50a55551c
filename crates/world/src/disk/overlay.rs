//! What a call's earlier steps have done to the files, laid over the disk.

use super::{Disk, Entry, EntryKind, below, join};
use gix::ObjectId;
use std::collections::BTreeMap;
use std::rc::Rc;
use steering_project::git::TreeFile;

/// A text that [`Disk::intern`] keeps, so that content is cheap to copy and compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TextId(usize);

/// What a file holds. Equal content stays equal wherever it is copied, staged, stashed or committed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Object(TreeFile),
    /// What is on the disk at this path before the call.
    OnDisk(TextId),
    /// A command of the call has written it.
    Written {
        command: usize,
        /// What the file held before, unless that was replaced.
        over: Option<Origin>,
        /// For an ignore file, the text that follows that.
        text: Option<TextId>,
    },
    Conflicted,
}

/// Content that is older than the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    Object(ObjectId),
    OnDisk(TextId),
}

impl Content {
    pub fn origin(self) -> Option<Origin> {
        match self {
            Self::Object(file) => Some(Origin::Object(file.id)),
            Self::OnDisk(path) => Some(Origin::OnDisk(path)),
            Self::Written { over, .. } => over,
            Self::Conflicted => None,
        }
    }
}

/// What is at a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Held {
    Nothing,
    /// Whatever is at this other path before the call, with all that is below it.
    Original(String),
    /// It holds only what later steps put there.
    NewFolder,
    /// A new folder, with files that cannot be told.
    UnknownFolder,
    File(Content),
}

/// By real path. The nearest entry at or above a path decides.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Overlay(BTreeMap<String, Held>);

impl Overlay {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn at(&self, path: &str) -> Held {
        if let Some(held) = self.0.get(path) {
            return held.clone();
        }
        for (slash, _) in path.rmatch_indices('/') {
            match self.0.get(&path[..slash]) {
                Some(Held::Original(folder)) => return Held::Original(join(folder, &path[slash + 1..])),
                Some(_) => return Held::Nothing,
                None => {}
            }
        }
        Held::Original(path.to_owned())
    }

    /// The entries below a folder, each with its path from there.
    pub fn inside(&self, folder: &str) -> impl Iterator<Item = (&str, &Held)> {
        let prefix = join(folder, "");
        self.0.range(prefix.clone()..).map_while(move |(path, held)| Some((path.strip_prefix(&prefix)?, held)))
    }

    /// Whether a step has changed this path, or anything above or below it.
    pub fn has_changed(&self, path: &str) -> bool {
        !self.is_empty() && (self.inside(path).next().is_some() || self.at(path) != Held::Original(path.to_owned()))
    }

    /// Whether content has been put somewhere below a folder.
    pub fn has_filled(&self, folder: &str) -> bool {
        !self.is_empty() && self.inside(folder).any(|(_, held)| matches!(held, Held::Original(_) | Held::File(_)))
    }

    fn set(&mut self, path: &str, held: Held) {
        let replaced: Vec<_> = self.inside(path).map(|(rest, _)| join(path, rest)).collect();
        for inner in replaced {
            self.0.remove(&inner);
        }
        self.0.insert(path.to_owned(), held);
    }
}

impl Disk {
    /// The same disk, as steps have left it.
    pub(crate) fn under(&self, overlay: &Rc<Overlay>) -> Self {
        Self { overlay: overlay.clone(), ..self.clone() }
    }

    pub(crate) fn before_call(&self) -> Self {
        self.under(&Rc::default())
    }

    pub(crate) fn intern(&self, text: &str) -> TextId {
        if let Some(id) = self.shared.text_ids.borrow().get(text) {
            return *id;
        }
        let mut texts = self.shared.texts.borrow_mut();
        let id = TextId(texts.len());
        texts.push(text.into());
        self.shared.text_ids.borrow_mut().insert(texts[id.0].clone(), id);
        id
    }

    pub(crate) fn text(&self, id: TextId) -> Rc<str> {
        self.shared.texts.borrow()[id.0].clone()
    }

    /// Replaces what is at a real path, and makes the folders that lead there.
    pub(crate) fn put(&mut self, path: &str, held: Held) {
        let held = match held {
            Held::File(Content::OnDisk(original)) => Held::Original(self.text(original).to_string()),
            other => other,
        };
        if held != Held::Nothing {
            let above = path.rmatch_indices('/').map(|(slash, _)| &path[..slash]);
            let is_missing = |folder: &&str| !folder.is_empty() && self.is_directory(folder) != Some(true);
            let missing: Vec<_> = above.take_while(is_missing).collect();
            for folder in missing.into_iter().rev() {
                Rc::make_mut(&mut self.overlay).set(folder, Held::NewFolder);
            }
        }
        Rc::make_mut(&mut self.overlay).set(path, held);
    }

    /// `None` if no file is at this real path.
    pub(crate) fn content(&self, path: &str) -> Option<Content> {
        match self.overlay.at(path) {
            Held::File(content) => Some(content),
            Held::Original(original) if self.kind(path).is_some_and(|kind| kind != EntryKind::Directory) => {
                Some(Content::OnDisk(self.intern(&original)))
            }
            _ => None,
        }
    }

    /// The paths that now hold what `original` held before the call.
    pub(crate) fn copies_of(&self, original: &str) -> Vec<String> {
        let wanted = Some(Origin::OnDisk(self.intern(original)));
        let mut paths = vec![original.to_owned()];
        for (path, held) in &self.overlay.0 {
            match held {
                Held::Original(source) => match below(source, original) {
                    Some("") => paths.push(path.clone()),
                    Some(rest) => paths.push(join(path, rest)),
                    None => {}
                },
                Held::File(content) if content.origin() == wanted => paths.push(path.clone()),
                _ => {}
            }
        }
        paths.retain(|path| self.content(path).and_then(Content::origin) == wanted);
        paths
    }

    /// What the overlay has at a path, where the path may lead through links.
    pub(super) fn overlaid(&self, path: &str) -> Option<(String, Held)> {
        if self.overlay.is_empty() {
            return None;
        }
        let real = self.real_entry(path);
        let held = self.overlay.at(&real);
        Some((real, held))
    }

    /// `listed` are the entries of a real folder before the overlay's own.
    pub(super) fn overlaid_entries(&self, folder: &str, listed: Rc<[Entry]>) -> Rc<[Entry]> {
        let mut own = self.overlay.inside(folder).filter(|(name, _)| !name.contains('/')).peekable();
        if own.peek().is_none() {
            return listed;
        }
        let mut kinds: BTreeMap<&str, _> = listed.iter().map(|entry| (&*entry.name, Some(entry.kind))).collect();
        kinds.extend(own.map(|(name, held)| (name, self.kind_of_held(held))));
        kinds.into_iter().filter_map(|(name, kind)| Some(Entry { name: name.into(), kind: kind? })).collect()
    }

    pub(super) fn kind_of_held(&self, held: &Held) -> Option<EntryKind> {
        match held {
            Held::Nothing => None,
            Held::Original(path) => self.original_kind(path),
            Held::NewFolder | Held::UnknownFolder => Some(EntryKind::Directory),
            Held::File(_) => Some(EntryKind::File),
        }
    }
}
