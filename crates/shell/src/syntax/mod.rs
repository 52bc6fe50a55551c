//! Bash text to a tree. Nodes live in an arena and borrow the text, so a `raw` slice is also a span.

#[cfg(test)]
mod agreement;
mod compound;
mod escapes;
mod parameter;
mod parser;
mod posix;
mod simple;
mod tree;
mod word;

pub use escapes::PRINTED_NUL;
pub(crate) use escapes::{Escapes, quoted, unescape};
pub(crate) use parser::{is_name, parse};
pub(crate) use posix::posix_reading;
pub use tree::*;
