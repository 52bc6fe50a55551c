//! What a project's config asked for, and a lock does not allow.

use serde::Serialize;

#[derive(Serialize)]
pub struct Refusal {
    /// The index of the layer that asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layer: Option<usize>,
    pub message: String,
    /// What the loader has to take out of that layer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<Item>,
}

/// An item of a list or a table. Indexes count from before anything is taken out.
#[derive(Serialize)]
pub struct Item {
    /// The index of the plugin that has the field, unless the config itself does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin: Option<usize>,
    pub field: &'static str,
    pub index: usize,
}
