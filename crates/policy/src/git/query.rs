//! The questions that are put to git through the host. Users' tests stub them by their exact arguments.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    Branch,
    Upstream,
    Origin,
    /// How many commits the head has that this revision lacks.
    Ahead(String),
    IsClean,
    HasStagedChanges,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fact {
    Text(String),
    Count(u32),
    Holds(bool),
}

impl Query {
    pub fn arguments(&self) -> Vec<String> {
        let words: &[&str] = match self {
            Self::Branch => &["branch", "--show-current"],
            Self::Upstream => &["rev-parse", "--abbrev-ref", "@{upstream}"],
            Self::Origin => &["config", "--get", "remote.origin.url"],
            Self::Ahead(base) => &["rev-list", "--count", &format!("{base}..HEAD")],
            Self::IsClean => &["status", "--porcelain"],
            Self::HasStagedChanges => &["diff", "--cached", "--quiet"],
        };
        words.iter().map(|word| (*word).to_owned()).collect()
    }

    /// `None` if git could not answer.
    pub fn read(&self, exit_code: i32, stdout: &str) -> Option<Fact> {
        match (self, exit_code, stdout.trim()) {
            (Self::HasStagedChanges, 0 | 1, _) => Some(Fact::Holds(exit_code == 1)),
            (Self::IsClean, 0, status) => Some(Fact::Holds(status.is_empty())),
            (Self::Ahead(_), 0, count) => count.parse().ok().map(Fact::Count),
            (_, 0, text) if !text.is_empty() => Some(Fact::Text(text.to_owned())),
            _ => None,
        }
    }
}
