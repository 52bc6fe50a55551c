//! A list in a spec, which may be written as one string.

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(untagged, expecting = "a string, or a list of strings")]
enum Written {
    One(String),
    Many(Vec<String>),
}

/// A string or a list of strings, split at white space.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Written")]
pub struct Words(pub Vec<String>);

impl From<Written> for Words {
    fn from(written: Written) -> Self {
        let texts = match written {
            Written::One(text) => vec![text],
            Written::Many(texts) => texts,
        };
        Self(texts.iter().flat_map(|text| text.split_ascii_whitespace()).map(str::to_owned).collect())
    }
}
