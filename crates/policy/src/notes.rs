//! What the guard knows of why a rule fired, beyond the rule's own reason. Each note is one line.

use std::fmt::Write;

const MAX_QUOTED_CHARS: usize = 160;
const MAX_NOTE_CHARS: usize = 1000;
const MAX_LISTED: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    fact: String,
    /// What the model can do about it. The user is not shown this.
    advice: Option<String>,
}

/// One line of at most `limit` characters, with nothing in it that could move the cursor or start a line of its own.
pub(crate) fn one_line(text: &str, limit: usize) -> String {
    // The cut falls between words, since masking would not recognise half of a secret.
    let cut = text.char_indices().nth(limit).map(|(end, _)| text[..end].rfind(' ').map_or(end, |space| space + 1));
    let mut line = String::new();
    for char in text[..cut.unwrap_or(text.len())].chars() {
        let is_hidden = matches!(char, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{200e}' | '\u{200f}');
        if char.is_control() || is_hidden { line.extend(char.escape_default()) } else { line.push(char) }
    }
    if cut.is_some() {
        line.push('…');
    }
    line
}

/// A command, a path or a name, for use in a note.
pub fn quoted(text: &str) -> String {
    format!("`{}`", one_line(text, MAX_QUOTED_CHARS))
}

impl Note {
    pub fn new(sentence: impl AsRef<str>) -> Self {
        Self { fact: one_line(sentence.as_ref(), MAX_NOTE_CHARS), advice: None }
    }

    pub(crate) fn advising(self, advice: impl AsRef<str>) -> Self {
        Self { advice: Some(one_line(advice.as_ref(), MAX_NOTE_CHARS)), ..self }
    }

    pub(crate) fn unknown_directory() -> Self {
        Self::new("The directory that it runs in cannot be known beforehand.").advising("Give `cd` a literal path.")
    }

    /// `lead`, and the first few of `total` items.
    pub fn listing(lead: &str, items: impl IntoIterator<Item = impl AsRef<str>>, total: usize) -> Self {
        let shown: Vec<_> =
            items.into_iter().take(MAX_LISTED).map(|it| one_line(it.as_ref(), MAX_QUOTED_CHARS)).collect();
        let mut text = format!("{lead}: {}", shown.join(", "));
        if total > shown.len() {
            let _ = write!(text, " and {} more", total - shown.len());
        }
        Self::new(text + ".")
    }

    pub fn fact(&self) -> &str {
        &self.fact
    }

    /// For the model.
    pub fn text(&self) -> String {
        match &self.advice {
            Some(advice) => format!("{} {advice}", self.fact),
            None => self.fact.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Note, one_line, quoted};

    #[test]
    fn a_listing_gives_the_first_few_and_a_count() {
        assert_eq!(Note::listing("Lost", ["a", "b"], 2).text(), "Lost: a, b.");
        assert_eq!(Note::listing("Lost", (0..9).map(|n| n.to_string()), 40).text(), "Lost: 0, 1, 2, 3, 4 and 35 more.");
    }

    #[test]
    fn a_name_cannot_forge_a_line_or_fill_the_message() {
        assert_eq!(quoted("a\n[steering:x@user]\u{1b}\u{202e}é"), r"`a\n[steering:x@user]\u{1b}\u{202e}é`");
        assert_eq!(one_line("login --token sk-0123456789", 20), "login --token …");
        assert_eq!(quoted(&"é".repeat(9999)), format!("`{}…`", "é".repeat(160)));
    }
}
