//! Rules, commands and history in, a verdict out. No I/O.
//!
//! [`Policy::screen`] does all that needs no help, and for most calls finds nothing. What it does find becomes an
//! [`Evaluation`], which pauses whenever it needs one of the user's functions, the history or the user.

mod arguments;
mod clause;
mod config;
mod evaluation;
mod files;
mod history;
mod message;
mod observers;
mod pattern;
mod proof;
mod screen;

pub use config::{Action, Config, Rule};
pub use evaluation::{Answer, Evaluation, Finding, Need, Session, Verdict};
pub use files::Disk;
pub use history::History;
pub use message::engine_message;
pub use pattern::Pattern;
pub use screen::{Candidate, Policy};

use std::collections::HashMap;
use steering_shell::Walk;

/// What only the embedder can do.
pub trait Host {
    /// Runs a pattern that has no exact translation, as JavaScript does.
    fn confirm(&self, pattern: &Pattern, text: &str) -> bool;
    fn disk(&self) -> &dyn Disk;
}

/// A tool's input fields, as text.
pub type Fields = HashMap<String, String>;

pub struct Call<'c, 'a> {
    pub tool: &'c str,
    /// The session's directory.
    pub cwd: &'c str,
    pub fields: &'c Fields,
    /// For bash.
    pub walk: Option<&'c Walk<'a>>,
}

/// pi names an MCP tool with `_` for each character that is not a letter or a digit, which a config need not do.
fn names_tool(written: &str, tool: &str) -> bool {
    let as_pi_does = |char: char| if char.is_ascii_alphanumeric() { char } else { '_' };
    written == tool || (written.starts_with("mcp__") && written.chars().map(as_pi_does).eq(tool.chars()))
}

impl Call<'_, '_> {
    fn field(&self, name: &str) -> Option<&str> {
        self.walk
            .filter(|_| name == "command")
            .map(|walk| walk.source)
            .or_else(|| self.fields.get(name).map(String::as_str))
    }
}
