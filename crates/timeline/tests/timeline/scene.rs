//! A scratch project with a store, and an agent whose calls are closures.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::Duration;

use steering_env::runtime::Cancel;
use steering_project::Stamp;
use steering_project::git::scratch::Scratch;
use steering_project::view::Views;
use steering_timeline::{Action, Begun, Call, Ending, Harm, Limits, Session, Target, Timeline, Undo, UndoRequest};

pub struct Scene {
    pub limits: Limits,
    /// Set for a host that lasts. Otherwise each step has a timeline of its own, as a hook does.
    lasting: Option<Timeline>,
    /// Last, so that it is no longer watched when it is removed.
    pub scratch: Scratch,
}

impl std::ops::Deref for Scene {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

/// What the user does must be older than the next call by the clock's tick.
pub fn tick() {
    sleep(Duration::from_millis(25));
}

impl Scene {
    pub fn new(scratch: Scratch) -> Self {
        Self { scratch, limits: Limits::default(), lasting: None }
    }

    /// With each of `files` committed.
    pub fn with(files: &[&str]) -> Self {
        Self::new(Scratch::repository(files))
    }

    /// One with hooks, and one with a host that lasts.
    pub fn both(files: &[&str]) -> [Self; 2] {
        [Self::with(files), Self::with(files).lasting(Views::watching())]
    }

    pub fn lasting(self, views: Views) -> Self {
        Self { lasting: Some(Timeline::new(&self.store(), &self.base, views)), ..self }
    }

    pub fn store(&self) -> PathBuf {
        self.base.join("state")
    }

    pub fn timeline(&self) -> Timeline {
        self.lasting.clone().unwrap_or_else(|| Timeline::new(&self.store(), &self.base, Views::scanning()))
    }

    pub fn session_named(&self, name: &str) -> Session {
        self.timeline().session(name, Some(self.limits), Default::default())
    }

    pub fn session(&self) -> Session {
        self.session_named("one")
    }

    pub fn path(&self, file: &str) -> String {
        format!("{}/{file}", self.root.text())
    }

    /// A call that the guard cannot read.
    pub fn unread(&self, id: &str) -> Call {
        Call { id: id.to_owned(), cwd: self.root.to_path_buf(), ..Call::default() }
    }

    /// One that does this to these files, and nothing else.
    pub fn naming(&self, id: &str, harm: Harm, files: &[&str]) -> Call {
        let files = files.iter().map(|file| (self.path(file), Target { harm, is_scratch: false })).collect();
        Call { files, is_understood: true, is_exact: true, ..self.unread(id) }
    }

    pub fn begin_as(&self, session: &str, call: &Call) -> Begun {
        tick();
        let begun = self.session_named(session).begin(call, &|_| call.id.clone(), &Cancel::default());
        assert!(begun.fault.is_none(), "{:?}", begun.fault);
        begun
    }

    pub fn begin(&self, call: &Call) -> Begun {
        self.begin_as("one", call)
    }

    /// Gives the notices, which are empty if there are none.
    pub fn end_as(&self, session: &str, id: &str) -> String {
        self.session_named(session).end(id, Ending::default(), &str::to_owned).unwrap().join("\n")
    }

    pub fn end(&self, id: &str) -> String {
        self.end_as("one", id)
    }

    pub fn call(&self, act: impl FnOnce()) -> String {
        self.begin(&self.unread("call"));
        act();
        self.end("call")
    }

    /// Git commands, with ` && ` between them.
    pub fn run(&self, commands: &str) -> String {
        self.call(|| commands.split(" && ").for_each(|command| _ = self.git(command)))
    }

    pub fn request(&self) -> UndoRequest {
        UndoRequest { cwd: self.root.to_path_buf(), ..UndoRequest::default() }
    }

    pub fn try_undo(&self, request: UndoRequest) -> Option<Undo> {
        self.timeline().undo(&request).unwrap()
    }

    pub fn undo(&self, id: Option<i64>) -> Undo {
        self.try_undo(UndoRequest { id, ..self.request() }).unwrap()
    }

    /// The plain undo, which must bring all back.
    pub fn undo_whole(&self) -> Undo {
        let undo = self.undo(None);
        assert!(!undo.steps.iter().any(|step| step.has_failed()), "{:#?}", undo.steps);
        undo
    }

    pub fn owns(&self, file: &str) -> bool {
        self.session().own_work().holds(&self.path(file))
    }

    /// The project without `.git`.
    pub fn files(&self) -> Tree {
        let mut files = tree(&self.root);
        files.retain(|path, _| !path.components().any(|name| name.as_os_str() == ".git"));
        files
    }

    /// Without links to files that are still in a project.
    pub fn store_size(&self) -> u64 {
        let files = tree(&self.store()).into_keys().filter_map(|path| Stamp::at(&path));
        files.filter(|file| !file.is_hard_linked()).map(|file| file.size).sum()
    }

    /// As on APFS. The limits on copies then hold for small files alone, and a clone's size is not space that it takes.
    pub fn has_clones(&self) -> bool {
        reflink_copy::reflink(self.root.join(".git/HEAD"), self.base.join("clone")).is_ok()
    }

    pub fn write_noise(&self, file: &str, size: usize, seed: u64) {
        let mut bytes = vec![0; size];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        self.write(file, "");
        fs::write(self.root.join(file), bytes).unwrap();
    }
}

pub type Tree = BTreeMap<PathBuf, (u32, String)>;

/// Every file, link and folder, with its mode and its bytes or their hash.
pub fn tree(top: &Path) -> Tree {
    let mut found = Tree::new();
    let mut waiting = vec![top.to_owned()];
    while let Some(path) = waiting.pop() {
        let metadata = fs::symlink_metadata(&path).unwrap();
        let bytes = match fs::read_link(&path) {
            Ok(target) => target.into_os_string().into_encoded_bytes(),
            // Closing the store's database would drop this process's locks on it.
            Err(_) if path.to_string_lossy().contains("timeline.db") => Vec::new(),
            Err(_) => fs::read(&path).unwrap_or_default(),
        };
        if metadata.is_dir() {
            waiting.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        }
        let content =
            if bytes.len() > 100 { blake3::hash(&bytes).to_string() } else { bytes.escape_ascii().to_string() };
        // To remove one of git's objects, Windows clears the read-only flag that the store's link to it shares.
        let has_lost_mode = cfg!(windows) && path.iter().any(|name| name == "objects");
        found.insert(path, (if has_lost_mode { 0 } else { Stamp::mode_of(&metadata) }, content));
    }
    found
}

/// The entries that only one of them has.
pub fn unlike(one: &Tree, other: &Tree) -> Vec<String> {
    let only_in = |one: &Tree, other: &Tree| -> Vec<_> {
        one.iter().filter(|(path, file)| other.get(*path) != Some(file)).map(|entry| format!("{entry:?}")).collect()
    };
    [only_in(one, other), only_in(other, one)].concat()
}

pub fn actions(undo: &Undo) -> Vec<(&str, Action)> {
    undo.steps.iter().map(|step| (step.name.as_str(), step.action)).collect()
}

/// Windows has only a file's read-only flag.
pub fn set_mode(path: impl AsRef<Path>, mode: u32) {
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    #[cfg(unix)]
    std::os::unix::fs::PermissionsExt::set_mode(&mut permissions, mode);
    #[cfg(windows)]
    permissions.set_readonly(path.as_ref().is_file() && mode & 0o200 == 0);
    fs::set_permissions(path, permissions).unwrap();
}

pub fn numbered(lines: usize) -> String {
    (1..=lines).map(|line| format!("line {line}\n")).collect()
}
