//! Shell patterns on text, for `case`, `${x#…}`, `find -name` and file names.

use crate::HOLE;

const MAX_PATTERN: usize = 512;

#[derive(Debug)]
enum Token {
    Char(char),
    Any,
    Star,
    Class { negated: bool, ranges: Vec<(char, char)> },
}

/// In ASCII, as pairs of a first and a last character.
const NAMED_CLASSES: [(&str, &str); 10] = [
    ("alnum", "09AZaz"),
    ("alpha", "AZaz"),
    ("blank", "\t\t  "),
    ("cntrl", "\0\x1f\x7f\x7f"),
    ("digit", "09"),
    ("lower", "az"),
    ("punct", "!/:@[`{~"),
    ("space", "\t\r  "),
    ("upper", "AZ"),
    ("xdigit", "09AFaf"),
];

#[derive(Debug)]
pub struct Wildcards {
    tokens: Vec<Token>,
    /// It has an unescaped `(`, which to the shell may start an extended pattern.
    pub may_be_extended: bool,
}

impl Wildcards {
    /// `None` for unknown pieces, an unusual class and a long pattern.
    pub fn new(pattern: &str) -> Option<Self> {
        if pattern.contains(HOLE) || pattern.len() > MAX_PATTERN {
            return None;
        }
        let (chars, mut tokens) = (pattern.chars().collect::<Vec<_>>(), Vec::new());
        let (mut rest, mut may_be_extended) = (&chars[..], false);
        while let [first, after @ ..] = rest {
            may_be_extended |= *first == '(';
            let token;
            (token, rest) = match (first, after) {
                ('\\', [escaped, after @ ..]) => (Token::Char(*escaped), after),
                ('*', _) => (Token::Star, after),
                ('?', _) => (Token::Any, after),
                ('[', _) if after.contains(&']') => class(after)?,
                _ => (Token::Char(*first), after),
            };
            tokens.push(token);
        }
        Some(Self { tokens, may_be_extended })
    }

    pub fn matches(&self, text: &str, steps: &mut usize) -> bool {
        let (mut at, mut rest, mut retry) = (0, text.chars(), None);
        loop {
            *steps += 1;
            match (self.tokens.get(at), rest.clone().next()) {
                (Some(Token::Star), _) => {
                    at += 1;
                    retry = Some((at, rest.clone()));
                }
                (None, None) => return true,
                (Some(token), Some(char)) if token.accepts(char) => {
                    at += 1;
                    rest.next();
                }
                _ => {
                    let Some((after_star, skipped)) = &mut retry else { return false };
                    if skipped.next().is_none() {
                        return false;
                    }
                    (at, rest) = (*after_star, skipped.clone());
                }
            }
        }
    }
}

impl Token {
    fn accepts(&self, char: char) -> bool {
        match self {
            Self::Char(own) => *own == char,
            Self::Any | Self::Star => true,
            Self::Class { negated, ranges } => {
                ranges.iter().any(|(low, high)| (*low..=*high).contains(&char)) != *negated
            }
        }
    }
}

fn class(chars: &[char]) -> Option<(Token, &[char])> {
    let negated = matches!(chars.first(), Some('!' | '^'));
    let (mut rest, mut ranges) = (&chars[usize::from(negated)..], Vec::new());
    loop {
        if let ['[', ':', after @ ..] = rest {
            let (name, after) = after.split_at(after.windows(2).position(|end| end == [':', ']'])?);
            let (_, pairs) = NAMED_CLASSES.iter().find(|(own, _)| own.chars().eq(name.iter().copied()))?;
            ranges.extend(pairs.chars().step_by(2).zip(pairs.chars().skip(1).step_by(2)));
            rest = &after[2..];
            continue;
        }
        let range;
        (range, rest) = match rest {
            [']', after @ ..] if !ranges.is_empty() => return Some((Token::Class { negated, ranges }, after)),
            [] | ['[' | '\\', ..] => return None,
            [low, '-', high, after @ ..] if *high != ']' => ((*low, *high), after),
            [only, after @ ..] => ((*only, *only), after),
        };
        ranges.push(range);
    }
}
