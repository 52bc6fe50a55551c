//! A tool call, in terms that are the same for every host.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use std::collections::HashMap;
use std::path::Path;
use steering_effects::{Effect, EffectKind, Reach};
use steering_policy::FileOperation;
use steering_project::names::text_of;

const MAX_NAMED_FILES: usize = 200;
const MAX_PATH_BYTES: usize = 4096;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Call {
    /// The host's id for it. Empty for a call that is only tried.
    pub id: String,
    /// The tool's name as the host spells it, which is what entries record.
    pub tool: String,
    /// The session's directory, which rules and messages go by.
    pub cwd: String,
    /// Where its commands run, if that is somewhere else.
    pub directory: Option<String>,
    /// Shell text that the host runs before each command. It is walked for its state.
    pub prefix: Option<String>,
    /// The host's id for the subagent that makes it.
    pub subagent: Option<String>,
    /// Counts the user's prompts.
    pub agent_loop: i64,
    /// A patch has one for each file. One block stops them all.
    pub parts: Vec<Part>,
}

#[derive(Deserialize)]
pub struct Part {
    /// The name by which rules know the tool.
    pub tool: String,
    /// The input as users' rules see it, in JSON. It is kept as text, since patterns match the text.
    pub input: Box<RawValue>,
    pub action: Action,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Action {
    Shell {
        command: String,
        is_powershell: bool,
        /// The tool ends the command after some time, or does not wait for it.
        cannot_hang: bool,
    },
    Files {
        operations: Vec<FileOperation>,
        /// All the text that it puts into the file.
        content: Option<String>,
    },
    /// A tool that is known to change no file.
    ReadOnly,
    Unknown,
    /// The same, and it says of itself that it may destroy something.
    Destructive,
    /// The input is not what the tool takes, for this reason.
    Malformed(String),
}

fn members(json: &str) -> HashMap<String, &RawValue> {
    if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json) {
        return items.into_iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect();
    }
    serde_json::from_str(json).unwrap_or_default()
}

fn member<'j>(json: &'j str, name: &str) -> Option<&'j str> {
    members(json).get(name).map(|value| value.get()).filter(|value| *value != "null")
}

impl Call {
    pub(crate) fn respell_folders(&mut self) {
        self.directory.iter_mut().chain([&mut self.cwd]).for_each(steering_shell::respell_folder);
    }

    /// Whether the host has handed over the same call again. An extension may have changed it meanwhile.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        let is_same_part =
            |(one, other): (&Part, &Part)| one.tool == other.tool && one.input.get() == other.input.get();
        (&self.cwd, &self.directory, &self.prefix) == (&other.cwd, &other.directory, &other.prefix)
            && self.parts.len() == other.parts.len()
            && self.parts.iter().zip(&other.parts).all(is_same_part)
    }

    /// How the list of checkpoints shows it.
    pub(crate) fn label(&self) -> String {
        let mut labels: Vec<_> = self.parts.iter().map(Part::label).collect();
        labels.dedup();
        labels.join(", ")
    }
}

impl Part {
    pub fn bash(command: &str) -> Self {
        Self {
            tool: "bash".to_owned(),
            input: to_raw_value(&HashMap::from([("command", command)])).expect("a map of strings is JSON"),
            action: Action::Shell { command: command.to_owned(), is_powershell: false, cannot_hang: false },
        }
    }

    pub fn command(&self) -> Option<&str> {
        if let Action::Shell { command, .. } = &self.action { Some(command) } else { None }
    }

    pub(crate) fn is_bash(&self) -> bool {
        matches!(self.action, Action::Shell { is_powershell: false, .. })
    }

    /// A member of the input, if it is a string.
    pub(crate) fn string(&self, name: &str) -> Option<String> {
        serde_json::from_str(member(self.input.get(), name)?).ok()
    }

    pub(crate) fn field_names(&self) -> impl Iterator<Item = String> {
        members(self.input.get()).into_keys()
    }

    /// What a rule's `field` names: a member or a dotted path, or with no name the whole input. What is no string is JSON.
    pub(crate) fn field(&self, path: &str) -> Option<String> {
        if let ("content", Action::Files { content: Some(content), .. }) = (path, &self.action) {
            return Some(content.clone());
        }
        let nested = || path.split_terminator('.').try_fold(self.input.get(), member);
        let json = member(self.input.get(), path).or_else(nested)?;
        Some(serde_json::from_str(json).unwrap_or_else(|_| json.to_owned()))
    }

    /// What a tool that we do not know may do to the files that its input names. It is only a reason to save them.
    pub(crate) fn guessed_effects(&self, cwd: &str, home: &str) -> Vec<Effect> {
        let (Action::Unknown | Action::Destructive) = self.action else { return Vec::new() };
        let name = self.tool.rsplit("__").next().unwrap_or_default().to_lowercase();
        let removes = ["delete", "remove"].iter().any(|verb| name.contains(verb));
        let mut effects = Vec::new();
        let mut waiting = Vec::from_iter(serde_json::from_str::<Value>(self.input.get()));
        while let Some(value) = waiting.pop().filter(|_| effects.len() < MAX_NAMED_FILES) {
            match value {
                Value::Array(items) => waiting.extend(items.into_iter().take(MAX_NAMED_FILES)),
                Value::Object(fields) => waiting.extend(fields.into_iter().map(|(_, value)| value)),
                Value::String(text) if (1..MAX_PATH_BYTES).contains(&text.len()) && !text.contains('\n') => {
                    let text = text.strip_prefix("file://").unwrap_or(&text);
                    let path = text
                        .strip_prefix("~/")
                        .map_or_else(|| Path::new(cwd).join(text), |it| Path::new(home).join(it));
                    if removes && path.is_dir() && text.contains('/') && !Path::new(home).starts_with(&path) {
                        effects.push(Effect::on_path(EffectKind::Delete, text_of(path), Reach::Tree(Box::default())));
                    } else if path.is_file() {
                        let kind = if removes { EffectKind::Delete } else { EffectKind::Append };
                        effects.push(Effect::on_path(kind, text_of(path), Reach::Itself));
                    }
                }
                _ => {}
            }
        }
        effects
    }

    fn label(&self) -> String {
        if let Some(command) = self.string("command") {
            return command;
        }
        match self.string("path") {
            Some(path) => format!("{} {path}", self.tool),
            None => self.tool.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_a_member_a_path_or_the_whole_input() {
        let input = r#"{"z":{"b":[1,"two"],"a":null},"x.y":"dotted"}"#;
        let part = Part { tool: "t".to_owned(), input: serde_json::from_str(input).unwrap(), action: Action::Unknown };
        assert_eq!(part.field("").as_deref(), Some(input));
        assert_eq!(part.field("z").as_deref(), Some(r#"{"b":[1,"two"],"a":null}"#));
        assert_eq!(part.field("z.b.1").as_deref(), Some("two"));
        assert_eq!(part.field("x.y").as_deref(), Some("dotted"));
        assert_eq!((part.field("z.a"), part.field("z.c"), part.string("z")), (None, None, None));
    }
}
