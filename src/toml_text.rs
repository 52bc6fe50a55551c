//! TOML for `doctor`, which reads Codex's settings. The parser is in the addon already.

use napi_derive::napi;

/// A TOML document as JSON text. Throws with the line and the cause.
#[napi]
pub fn toml_to_json(text: String) -> napi::Result<String> {
    let table: toml::Table = text.parse().map_err(|error| napi::Error::from_reason(format!("{error}")))?;
    serde_json::to_string(&table).map_err(|error| napi::Error::from_reason(error.to_string()))
}
