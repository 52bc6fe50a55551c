//! Shell patterns on text, for `case`, `[[ == ]]`, `${x#…}` and `find -name`.

use super::holes::HOLE;
use crate::limits::Budget;

/// Longer text is left undecided, since a search tries a match at every length.
const MAX_TEXT: usize = 512;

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

pub(crate) struct Wildcards {
    tokens: Vec<Token>,
    /// It has an unescaped `(`, which to the shell may start an extended pattern.
    may_be_extended: bool,
}

impl Wildcards {
    /// `None` for unknown pieces, an unusual class and a long pattern.
    pub fn new(pattern: &str) -> Option<Self> {
        if pattern.contains(HOLE) || pattern.len() > MAX_TEXT {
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

/// A pattern that the shell itself matches, at the walk's expense.
pub(crate) struct Glob<'b> {
    wildcards: Wildcards,
    budget: &'b Budget,
}

impl<'b> Glob<'b> {
    /// `None` where the outcome cannot be told: unknown pieces, extended patterns, named classes and long text.
    pub fn new(pattern: &str, text: &str, budget: &'b Budget) -> Option<Self> {
        if text.contains(HOLE) || text.len() > MAX_TEXT || pattern.contains("[:") {
            return None;
        }
        Wildcards::new(pattern)
            .filter(|wildcards| !wildcards.may_be_extended)
            .map(|wildcards| Self { wildcards, budget })
    }

    pub fn matches(&self, text: &str) -> bool {
        let mut steps = 0;
        let matched = self.budget.spend(0) && self.wildcards.matches(text, &mut steps);
        self.budget.spend(steps / 32);
        matched
    }

    /// The length of the shortest or longest match at the start of `text`.
    pub fn prefix(&self, text: &str, longest: bool) -> Option<usize> {
        let mut ends = self.boundaries(text).filter(|end| self.matches(&text[..*end]));
        if longest { ends.next_back() } else { ends.next() }
    }

    /// Where the shortest or longest match at the end of `text` starts.
    pub fn suffix(&self, text: &str, longest: bool) -> Option<usize> {
        let mut starts = self.boundaries(text).filter(|start| self.matches(&text[*start..]));
        if longest { starts.next() } else { starts.next_back() }
    }

    fn boundaries<'t>(&self, text: &'t str) -> impl DoubleEndedIterator<Item = usize> + use<'t> {
        self.budget.spend(text.len() / 16);
        (0..=text.len()).filter(|at| text.is_char_boundary(*at))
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
