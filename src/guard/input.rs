//! A call's own copy of its input, and the walk that borrows from it.

use super::call::NeutralCall;
use super::json::invalid;
use napi::bindgen_prelude::*;
use napi::{check_status, sys};
use steering_policy::{Fields, FileOperation, Operation, ShellCall, ToolCall};
use steering_shell::{Arena, Dialect, Walk};
use steering_workspace::scripts::ProjectFiles;

/// Room for nearly every command. An input that has outgrown it is not kept for reuse.
const USUAL_BYTES: usize = 32 << 10;

#[derive(Default)]
pub struct Input {
    pub arena: Arena,
    pub command: String,
    /// Where the command is copied on its way from JavaScript.
    units: Vec<u16>,
    pub cwd: String,
    pub tool: String,
    pub fields: Fields,
    pub has_timeout: bool,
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

    pub fn recycled(mut self: Box<Self>) -> Option<Box<Self>> {
        let is_reusable = self.fields.is_empty()
            && self.dialect == Dialect::Bash
            && self.files.is_none()
            && self.command.capacity() <= USUAL_BYTES
            && self.arena.allocated_bytes() <= USUAL_BYTES * 4;
        self.arena.reset();
        is_reusable.then_some(self)
    }

    /// V8 hands out UTF-16 faster than UTF-8, and in one pass, where napi-rs takes one to measure and one to copy.
    pub fn read_command(&mut self, value: Unknown) -> Result<()> {
        let (raw, units, mut length) = (value.value(), &mut self.units, 0);
        units.clear();
        units.reserve_exact(USUAL_BYTES);
        // SAFETY: the call writes at most `USUAL_BYTES` units, which are reserved, and reports how many it wrote.
        unsafe {
            check_status!(
                sys::napi_get_value_string_utf16(raw.env, raw.value, units.as_mut_ptr(), USUAL_BYTES, &mut length),
                "expected a string"
            )?;
            units.set_len(length);
        }
        let is_whole = length + 1 < USUAL_BYTES;
        self.command = if is_whole && units.iter().fold(0, |all, unit| all | unit) < 0x80 {
            let mut bytes = std::mem::take(&mut self.command).into_bytes();
            bytes.clear();
            bytes.extend(units.iter().map(|unit| *unit as u8));
            String::from_utf8(bytes).map_err(invalid)?
        } else {
            String::from_unknown(value)?
        };
        Ok(())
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
            work(&ToolCall { tool, cwd, fields, operation })
        })
    }
}
