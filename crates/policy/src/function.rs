//! A user's function, which the embedder holds and calls by its number.

use serde::Deserialize;

#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Function {
    #[serde(rename = "$call")]
    pub id: u32,
}
