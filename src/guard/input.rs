//! A call's own copy of its input, and the walk that borrows from it.

use super::json::invalid;
use napi::bindgen_prelude::*;
use napi::{check_status, sys};
use steering_policy::{Call, Fields};
use steering_shell::{Arena, Walk};

/// Room for nearly every command. An input that has outgrown it is not kept for reuse.
const USUAL_BYTES: usize = 32 << 10;

#[derive(Default)]
pub struct Input {
    pub arena: Arena,
    pub command: String,
    pub cwd: String,
    /// `None` for bash.
    pub tool: Option<String>,
    pub fields: Fields,
}

impl Input {
    pub fn recycled(mut self: Box<Self>) -> Option<Box<Self>> {
        let is_reusable = self.tool.is_none()
            && self.command.capacity() <= USUAL_BYTES
            && self.arena.allocated_bytes() <= USUAL_BYTES * 4;
        self.arena.reset();
        is_reusable.then_some(self)
    }
}

/// Copies a string into `text`'s buffer. It takes one pass, where napi-rs takes one to measure and one to copy.
pub fn read_string(value: Unknown, text: &mut String) -> Result<()> {
    let mut bytes = std::mem::take(text).into_bytes();
    bytes.clear();
    bytes.reserve_exact(USUAL_BYTES);
    let (raw, mut length) = (value.value(), 0);
    // SAFETY: the call writes at most `USUAL_BYTES`, which are reserved, and reports how many hold the string.
    unsafe {
        check_status!(
            sys::napi_get_value_string_utf8(raw.env, raw.value, bytes.as_mut_ptr().cast(), USUAL_BYTES, &mut length),
            "expected a string"
        )?;
        bytes.set_len(length);
    }
    // A string that was cut short ends within one character and a terminator of the end.
    *text = if length + 5 > USUAL_BYTES {
        String::from_unknown(value)?
    } else {
        String::from_utf8(bytes).map_err(invalid)?
    };
    Ok(())
}

type Walked<'a> = Option<Walk<'a>>;

self_cell::self_cell!(
    pub struct Subject {
        owner: Box<Input>,
        #[not_covariant]
        dependent: Walked,
    }
);

impl Subject {
    pub fn with_call<T>(&self, work: impl FnOnce(&Call) -> T) -> T {
        self.with_dependent(|input, walk| {
            let Input { tool, cwd, fields, .. } = &**input;
            work(&Call { tool: tool.as_deref().unwrap_or("bash"), cwd, fields, walk: walk.as_ref() })
        })
    }
}
