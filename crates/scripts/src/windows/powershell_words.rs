//! PowerShell's tokens.

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Piece {
    Text(String),
    /// In lower case, unless it is one of the environment's.
    Variable(String),
    /// The code of `$(…)` inside a string.
    Code(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Word {
        pieces: Vec<Piece>,
        is_quoted: bool,
    },
    /// One of `( ) { } | , = &`, `;` for whatever ends a statement, and `>` for writing.
    Mark(char),
    /// `>>`
    Append,
}

pub(super) struct Tokens<'t> {
    pub rest: &'t str,
}

impl Tokens<'_> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn take_char(&mut self) -> Option<char> {
        let char = self.rest.chars().next()?;
        self.rest = &self.rest[char.len_utf8()..];
        Some(char)
    }

    fn take_until(&mut self, end: &str) -> String {
        let taken;
        (taken, self.rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        taken.to_owned()
    }

    fn word(&mut self) -> Token {
        let mut pieces = Vec::new();
        let is_quoted = ["'", "\"", "@'", "@\""].iter().any(|quote| self.rest.starts_with(quote));
        let mut is_in_string = false;
        loop {
            let is_assigned = matches!(pieces[..], [Piece::Variable(_)]) && self.rest.starts_with('=');
            if !is_in_string
                && (is_assigned
                    || self.rest.starts_with(|char: char| char.is_whitespace() || ";|&(){},>".contains(char)))
            {
                break;
            }
            let text = match self.take_char() {
                None => break,
                Some('@') if pieces.is_empty() && self.eat("'\n") => self.take_until("\n'@"),
                Some('@') if pieces.is_empty() && self.eat("\"\n") => self.take_until("\n\"@"),
                Some('\'') if !is_in_string => {
                    self.take_until("'") + if self.rest.starts_with('\'') { "'" } else { "" }
                }
                Some('"') => {
                    is_in_string = !is_in_string;
                    continue;
                }
                Some('`') => self.take_char().filter(|char| *char != '\0').map(String::from).unwrap_or_default(),
                Some('$') if self.rest.starts_with(|char: char| char.is_alphanumeric() || "_{(".contains(char)) => {
                    pieces.push(self.expansion());
                    continue;
                }
                Some(char) => char.to_string(),
            };
            match pieces.last_mut() {
                Some(Piece::Text(last)) => last.push_str(&text),
                _ => pieces.push(Piece::Text(text)),
            }
        }
        Token::Word { pieces, is_quoted }
    }

    fn expansion(&mut self) -> Piece {
        if self.eat("(") {
            let mut depth = 1;
            let end = self.rest.bytes().position(|byte| {
                depth += i64::from(byte == b'(') - i64::from(byte == b')');
                depth == 0
            });
            let (code, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
            self.rest = rest.get(1..).unwrap_or_default();
            return Piece::Code(code.to_owned());
        }
        let name = if self.eat("{") {
            self.take_until("}")
        } else {
            let (name, rest) = self.rest.split_at(
                self.rest.find(|char: char| !char.is_alphanumeric() && !"_:".contains(char)).unwrap_or(self.rest.len()),
            );
            self.rest = rest;
            name.to_owned()
        };
        match name.split_once(':') {
            Some((scope, name)) if scope.eq_ignore_ascii_case("env") => Piece::Variable(format!("env:{name}")),
            other => Piece::Variable(other.map_or(&*name, |(_, name)| name).to_lowercase()),
        }
    }
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        const MARKS: [(&str, char); 18] = [
            ("\n", ';'),
            (";", ';'),
            ("&&", ';'),
            ("||", ';'),
            ("|", '|'),
            ("&", '&'),
            ("@(", '('),
            ("(", '('),
            (")", ')'),
            ("@{", '{'),
            ("{", '{'),
            ("}", '}'),
            (",", ','),
            ("=", '='),
            (">", '>'),
            ("2>", '>'),
            ("*>", '>'),
            ("1>", '>'),
        ];
        loop {
            self.rest = self.rest.trim_start_matches(|char: char| char.is_whitespace() && char != '\n');
            if self.eat("<#") {
                self.take_until("#>");
            } else if self.rest.starts_with('#') {
                self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
            } else if !self.eat("`\n") && !self.eat("2>&1") && !self.eat("*>&1") {
                break;
            }
        }
        if self.eat(">>") {
            return Some(Token::Append);
        }
        let mark = MARKS.iter().find(|(text, _)| self.eat(text)).map(|(_, mark)| Token::Mark(*mark));
        if matches!(mark, Some(Token::Mark('|' | ','))) {
            self.rest = self.rest.trim_start();
        }
        mark.or_else(|| (!self.rest.is_empty()).then(|| self.word()))
    }
}
