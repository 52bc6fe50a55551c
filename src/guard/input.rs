//! A call's own copy of its input, and the walk that borrows from it.

use super::call::NeutralCall;
use napi::bindgen_prelude::*;
use steering_policy::{Fields, FileOperation, Operation, ShellCall, ToolCall};
use steering_project::scripts::ProjectFiles;
use steering_shell::{Arena, Dialect, Walk};

#[derive(Default)]
pub struct Input {
    pub arena: Arena,
    pub command: String,
    pub cwd: String,
    pub tool: String,
    pub fields: Fields,
    pub has_timeout: bool,
    pub effects: std::cell::OnceCell<steering_effects::Effects>,
    pub dialect: Dialect,
    pub files: Option<Vec<FileOperation>>,
}

impl Input {
    pub fn of(call: &NeutralCall, fields: Fields, cwd: String) -> Result<Box<Self>> {
        let (tool, command) = (call.tool.clone(), call.command.clone().unwrap_or_default());
        let (has_timeout, files) = (call.has_timeout.unwrap_or(false), call.file_operations()?);
        let dialect = if call.is_powershell == Some(true) { Dialect::Powershell } else { Dialect::Bash };
        Ok(Box::new(Self { dialect, tool, command, fields, cwd, has_timeout, files, ..Self::default() }))
    }
}

/// Boxed, since a walk is large and is handed through several functions.
type Walked<'a> = Option<Box<Walk<'a>>>;

self_cell::self_cell!(
    pub struct Subject {
        owner: Box<Input>,
        #[not_covariant]
        dependent: Walked,
    }
);

impl Subject {
    pub fn with_call<T>(&self, work: impl FnOnce(&ToolCall) -> T) -> T {
        self.with_dependent(|input, walk| {
            let Input { tool, cwd, fields, has_timeout, files, .. } = &**input;
            let project = ProjectFiles::new(cwd);
            let operation = match (walk, files) {
                (Some(walk), _) => {
                    Operation::Shell(ShellCall { walk, has_timeout: *has_timeout, files: Some(&project) })
                }
                (None, Some(files)) => Operation::Files(files),
                (None, None) => Operation::Other,
            };
            work(&ToolCall { tool, cwd, fields, operation, effects: &input.effects })
        })
    }
}
