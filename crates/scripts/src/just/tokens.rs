//! The tokens of a justfile, outside recipes' bodies.

#[derive(Clone)]
pub(super) enum Token {
    Name(String),
    Mark(String),
    Text(String),
    Backticks(String),
}

impl Token {
    /// A name or a mark as written. Strings give a word that is neither.
    pub fn word(&self) -> &str {
        if let Self::Name(word) | Self::Mark(word) = self { word } else { "\"" }
    }

    pub fn is(&self, word: &str) -> bool {
        self.word() == word
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

pub(super) struct Tokens<'t> {
    pub rest: &'t str,
}

impl<'t> Tokens<'t> {
    pub fn new(rest: &'t str) -> Self {
        Self { rest }
    }

    /// The tokens up to the end of the line, which brackets and a backslash put off.
    pub fn line(&mut self) -> Vec<Token> {
        let (mut tokens, mut depth) = (Vec::new(), 0_i64);
        while let Some(first) = self.rest.chars().next() {
            match first {
                '\n' if depth <= 0 => {
                    self.take(1);
                    break;
                }
                '\\' if self.rest.starts_with("\\\n") => _ = self.take(2),
                '#' => _ = self.take(self.rest.find('\n').unwrap_or(self.rest.len())),
                '"' | '\'' | '`' => tokens.push(self.string(first)),
                _ if first.is_whitespace() => _ = self.take(first.len_utf8()),
                _ if first.is_ascii_alphabetic() || first == '_' => {
                    let end = self.rest.find(|char: char| !char.is_ascii_alphanumeric() && !"_-".contains(char));
                    tokens.push(Token::Name(self.take(end.unwrap_or(self.rest.len())).to_owned()));
                }
                _ => {
                    let is_pair =
                        [":=", "==", "!=", "=~", "&&", "||", "::"].iter().any(|pair| self.rest.starts_with(pair));
                    depth += i64::from("([{".contains(first)) - i64::from(")]}".contains(first));
                    tokens.push(Token::Mark(self.take(if is_pair { 2 } else { first.len_utf8() }).to_owned()));
                }
            }
        }
        tokens
    }

    fn take(&mut self, length: usize) -> &'t str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    fn string(&mut self, quote: char) -> Token {
        let is_triple = self.rest.chars().take(3).eq([quote; 3]);
        let delimiter = self.take(if is_triple { 3 } else { 1 });
        let mut text = String::new();
        while let Some(char) = self.rest.chars().next().filter(|_| !self.rest.starts_with(delimiter)) {
            self.take(char.len_utf8());
            match self.rest.chars().next().filter(|_| char == '\\' && quote == '"') {
                Some(escaped) => {
                    self.take(escaped.len_utf8());
                    text.push(
                        [('n', '\n'), ('t', '\t')].iter().find(|pair| pair.0 == escaped).map_or(escaped, |pair| pair.1),
                    );
                }
                None => text.push(char),
            }
        }
        self.rest = self.rest.strip_prefix(delimiter).unwrap_or_default();
        if quote == '`' { Token::Backticks(text) } else { Token::Text(text) }
    }
}
