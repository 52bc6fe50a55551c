//! JavaScript's pattern syntax, with its web-compatible leniency, to the `regex` crate's.

use super::alphabet::Class;

const ANYTHING: &str = "(?s:.*)";
const MAX_DEPTH: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exactness {
    Never,
    OnAscii,
    Always,
}

impl Exactness {
    pub fn holds_for(self, text: &str) -> bool {
        self == Self::Always || (self == Self::OnAscii && text.is_ascii())
    }
}

pub(super) struct Translation {
    pub regex: String,
    pub exactness: Exactness,
}

/// What is not understood translates to a regex that matches everything and is never exact.
pub(super) fn translate(source: &str, flags: &str) -> Translation {
    let unicode = flags.contains('u');
    let units: Vec<u32> =
        if unicode { source.chars().map(u32::from).collect() } else { source.encode_utf16().map(u32::from).collect() };
    let mut translator = Translator { rest: &units, flags, unicode, out: String::new(), exactness: Exactness::Always };
    let understood = !flags.contains('v') && translator.alternatives(0).is_some() && translator.rest.is_empty();
    if !understood {
        return Translation { regex: String::new(), exactness: Exactness::Never };
    }
    let anchor = if flags.contains('y') { "^" } else { "" };
    Translation { regex: format!("(?-u){anchor}(?:{})", translator.out), exactness: translator.exactness }
}

struct Translator<'t> {
    rest: &'t [u32],
    flags: &'t str,
    unicode: bool,
    out: String,
    exactness: Exactness,
}

/// A member of a class.
enum Member {
    Unit(u32),
    Named(Class),
}

impl Member {
    fn class(&self) -> Class {
        match *self {
            Self::Unit(unit) => Class::range(unit, unit),
            Self::Named(class) => class,
        }
    }
}

fn symbol(unit: u32) -> char {
    char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER)
}

impl Translator<'_> {
    fn peek(&self) -> Option<char> {
        self.rest.first().copied().map(symbol)
    }

    fn take(&mut self) -> Option<u32> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest.iter().copied().take(token.len()).eq(token.bytes().map(u32::from));
        if found {
            self.rest = &self.rest[token.len()..];
        }
        found
    }

    fn loosen(&mut self, replacement: &str) {
        self.exactness = Exactness::Never;
        self.out.push_str(replacement);
    }

    fn alternatives(&mut self, depth: usize) -> Option<()> {
        while self.peek().is_some_and(|next| next != ')') {
            if self.eat("|") {
                self.out.push('|');
            } else if !self.assertion() {
                self.atom(depth)?;
                self.quantifier()?;
            }
        }
        Some(())
    }

    fn assertion(&mut self) -> bool {
        let Some(token) = ["^", "$", "\\b", "\\B"].into_iter().find(|token| self.eat(token)) else { return false };
        let differs = match token {
            "^" | "$" => self.flags.contains('m'),
            _ => self.unicode && (self.flags.contains('i') || token == "\\B"),
        };
        if differs {
            self.loosen("")
        } else {
            self.out.push_str(token)
        }
        true
    }

    fn atom(&mut self, depth: usize) -> Option<()> {
        if self.quantifier_text().is_some() {
            return None;
        }
        let unit = self.take()?;
        let (class, negated) = match symbol(unit) {
            '(' => return self.group(depth + 1),
            '.' => (Class::dot(self.flags.contains('s')), false),
            '[' => self.class()?,
            // A back-reference, or an octal escape if there are not that many groups.
            '\\' if matches!(self.peek(), Some('1'..='9')) && !matches!(self.rest.get(1), Some(0x30..=0x39)) => {
                self.take();
                self.loosen(ANYTHING);
                return Some(());
            }
            '\\' => (self.escape()?.class(), false),
            _ => (Class::range(unit, unit), false),
        };
        let mut class = if self.flags.contains('i') { class.case_folded() } else { class };
        if self.unicode && self.flags.contains('i') {
            if class.partial {
                return None;
            }
            class.partial = true;
        }
        if class.partial {
            self.exactness = self.exactness.min(Exactness::OnAscii);
        }
        if negated {
            class = class.negated();
        }
        class.write(self.unicode, &mut self.out);
        Some(())
    }

    fn group(&mut self, depth: usize) -> Option<()> {
        let looks_around = ["?=", "?!", "?<=", "?<!"].iter().any(|opener| self.eat(opener));
        if !looks_around && self.eat("?<") {
            while symbol(self.take()?) != '>' {}
        } else if !looks_around {
            self.eat("?:");
        }
        if depth > MAX_DEPTH {
            return None;
        }
        let start = self.out.len();
        self.out.push_str("(?:");
        self.alternatives(depth)?;
        if looks_around {
            self.out.truncate(start);
            self.loosen("(?:");
        }
        self.out.push(')');
        self.eat(")").then_some(())
    }

    /// The quantifier at the cursor. A brace that starts none is a plain character.
    fn quantifier_text(&self) -> Option<String> {
        if let symbol @ ('*' | '+' | '?') = self.peek()? {
            return Some(symbol.to_string());
        }
        let inside = self.rest.strip_prefix(&[u32::from('{')])?.iter().copied().map(symbol);
        let bounds: String = inside.take_while(|symbol| matches!(symbol, '0'..='9' | ',')).collect();
        let well_formed = bounds.starts_with(|first: char| first.is_ascii_digit()) && bounds.matches(',').count() <= 1;
        (well_formed && self.rest.get(bounds.len() + 1) == Some(&u32::from('}'))).then(|| format!("{{{bounds}}}"))
    }

    fn quantifier(&mut self) -> Option<()> {
        if let Some(text) = self.quantifier_text() {
            self.rest = self.rest.get(text.len()..)?;
            self.out.push_str(&text);
            // Laziness changes where a match ends, and not whether there is one.
            self.eat("?");
        }
        Some(())
    }

    fn class(&mut self) -> Option<(Class, bool)> {
        let negated = self.eat("^");
        let mut class = Class::default();
        while !self.eat("]") {
            class = class.with(self.member_or_range()?);
        }
        Some((class, negated))
    }

    fn member_or_range(&mut self) -> Option<Class> {
        let low = self.member()?;
        let is_range = self.rest.get(1) != Some(&u32::from(']')) && self.eat("-");
        if !is_range {
            return Some(low.class());
        }
        match (low, self.member()?) {
            (Member::Unit(low), Member::Unit(high)) if low > high => None,
            (Member::Unit(low), Member::Unit(high)) => Some(Class::range(low, high)),
            // Beside a class such as `\w`, the dash is only a dash.
            (low, high) => Some(low.class().with(high.class()).with(Member::Unit('-'.into()).class())),
        }
    }

    fn member(&mut self) -> Option<Member> {
        if self.eat("\\b") {
            Some(Member::Unit(8))
        } else if self.eat("\\") {
            self.escape()
        } else {
            self.take().map(Member::Unit)
        }
    }

    fn escape(&mut self) -> Option<Member> {
        let unit = self.take()?;
        if let Some(class) = Class::named(symbol(unit)) {
            return Some(Member::Named(class));
        }
        Some(Member::Unit(match symbol(unit) {
            't' => 9,
            'n' => 10,
            'v' => 11,
            'f' => 12,
            'r' => 13,
            '0' if !self.peek().is_some_and(|next| next.is_ascii_digit()) => 0,
            'x' => self.hexadecimal(2)?,
            'u' => self.hexadecimal(4).filter(|unit| !self.unicode || !(0xd800..0xe000).contains(unit))?,
            '0'..='9' | 'c' | 'k' | 'p' | 'P' => return None,
            _ => unit,
        }))
    }

    fn hexadecimal(&mut self, digits: usize) -> Option<u32> {
        (0..digits).try_fold(0, |value, _| Some(value * 16 + symbol(self.take()?).to_digit(16)?))
    }
}
