//! The N-API layer: conversions between JavaScript and the crates, and no decisions.

mod env;
pub mod guard;
pub mod toml_text;

use napi_derive::napi;

/// The version that this binary was built as.
#[napi]
pub fn version() -> &'static str {
    env!("CARGO_PKG_VERSION")
}
