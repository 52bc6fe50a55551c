//! `$x`, `${x[i]}`, `$@` and the operators of `${…}`.

use super::expand::Fields;
use super::glob::Glob;
use super::holes::{NONZERO, has_text, known};
use super::reading::{Fork, Reading, address};
use crate::syntax::{Parameter, Part, PartKind, is_name};
use crate::walk::Walker;
use crate::walk::state::value::{Entry, Key, Value, concat};
use crate::walk::state::{Flow, Slot};

/// A parameter's value in one reading.
enum Found<'a> {
    Unknown,
    Unset,
    One(&'a str),
    /// `$@` or `${a[@]}`, or with `joined`, `$*`.
    Many {
        texts: Vec<&'a str>,
        joined: bool,
    },
}

impl<'a> Found<'a> {
    fn try_map(self, mut change: impl FnMut(&'a str) -> Option<&'a str>) -> Option<Self> {
        Some(match self {
            Self::One(text) => Self::One(change(text)?),
            Self::Many { texts, joined } => {
                Self::Many { texts: texts.into_iter().map(change).collect::<Option<_>>()?, joined }
            }
            other => other,
        })
    }
}

impl<'a> Walker<'a, '_> {
    pub(crate) fn expand_parameter(
        &mut self,
        reading: &mut Reading<'a>,
        parameter: &'a Parameter<'a>,
        raw: &'a str,
        quoted: bool,
        fields: &mut Fields<'a>,
    ) {
        let mut found = self.find(reading, parameter);
        if let test @ ("-" | "=" | "?" | "+") = parameter.operator.trim_start_matches(':') {
            let is_missing = match is_missing(&found, parameter.operator.starts_with(':')) {
                Some(is_missing) => is_missing,
                None => self.may_be_unset(reading, parameter.name),
            };
            match (test, is_missing) {
                ("-", true) | ("+", false) => return self.expand_operand(reading, parameter.operand, quoted, fields),
                ("+", true) => found = Found::Unset,
                ("=", true) => {
                    let text = self.parts_text(reading, parameter.operand);
                    self.assign_text(&mut reading.state, parameter.name, text);
                    found = Found::One(text);
                }
                // The shell stops here, so the command never sees an empty value.
                ("?", true) => {
                    self.parts_text(reading, parameter.operand);
                    self.jumps.exits.push(Flow::decided(reading.state, Some(false)));
                    found = Found::Unknown;
                }
                _ => {}
            }
        } else {
            found = self.transform(reading, parameter, found).unwrap_or(Found::Unknown);
        }
        match found {
            Found::Unknown => {
                // Even in quotes, a list may be no word at all.
                let is_list = parameter.name == "@" || matches!(parameter.index, Some([Part { raw: "@", .. }]));
                let hole = self.hole(raw);
                self.push_expansion(reading, hole, quoted && (parameter.length || !is_list), fields);
            }
            Found::Unset => self.push_expansion(reading, "", quoted, fields),
            Found::One(text) => self.push_expansion(reading, text, quoted, fields),
            Found::Many { texts, joined } => self.push_many(reading, &texts, joined, quoted, fields),
        }
    }

    fn expand_operand(
        &mut self,
        reading: &mut Reading<'a>,
        operand: &'a [Part<'a>],
        quoted: bool,
        fields: &mut Fields<'a>,
    ) {
        self.push_expansion(reading, "", quoted, fields);
        for part in self.expand_tilde(reading, operand, fields) {
            match part.kind {
                PartKind::Bare => self.push_expansion(reading, part.raw, quoted, fields),
                _ => self.expand_part(reading, part, quoted, fields),
            }
        }
    }

    fn push_many(
        &mut self,
        reading: &mut Reading<'a>,
        texts: &[&'a str],
        joined: bool,
        quoted: bool,
        fields: &mut Fields<'a>,
    ) {
        let separate = fields.splits() && !(joined && quoted);
        let separators = if joined { self.separators(reading) } else { " " };
        let glue = &separators[..separators.ceil_char_boundary(1)];
        if !separate {
            self.push_expansion(reading, "", quoted, fields);
        }
        for (at, text) in texts.iter().enumerate().take_while(|_| self.budget.spend(1)) {
            match at {
                0 => {}
                _ if separate => fields.end_field(),
                _ => self.push_expansion(reading, glue, true, fields),
            }
            self.push_expansion(reading, text, quoted, fields);
        }
    }

    fn find(&mut self, reading: &mut Reading<'a>, parameter: &'a Parameter<'a>) -> Found<'a> {
        let takes_all = matches!(parameter.index, Some([Part { raw: "@" | "*", .. }]));
        let mut name = parameter.name;
        if parameter.indirect && !takes_all {
            match self.find_name(reading, name) {
                Found::One(target) if is_name(target) || target.parse::<usize>().is_ok() => name = target,
                _ => return Found::Unknown,
            }
        }
        let Some(index) = parameter.index else { return self.find_name(reading, name) };
        let key = if takes_all { Key::Unknown } else { self.key(reading, name, index) };
        let Some(elements) = self.elements(reading, name) else { return Found::Unknown };
        if !takes_all {
            return element(reading, &elements, key, parameter);
        }
        let joined = index[0].raw == "*";
        if !parameter.indirect {
            return Found::Many { texts: elements.iter().map(|entry| entry.text).collect(), joined };
        }
        // `${!a[@]}` gives the keys.
        let keys: Option<_> = elements.iter().map(|entry| known(entry.text).and(self.key_text(entry.key))).collect();
        keys.map_or(Found::Unknown, |texts| Found::Many { texts, joined })
    }

    fn key_text(&self, key: Key<'a>) -> Option<&'a str> {
        match key {
            Key::Index(index) => Some(self.number(index)),
            Key::Name(name) => Some(name),
            Key::Next | Key::Unknown => None,
        }
    }

    pub(crate) fn number(&self, number: impl ToString) -> &'a str {
        self.arena.alloc_str(&number.to_string())
    }

    fn find_name(&mut self, reading: &mut Reading<'a>, name: &'a str) -> Found<'a> {
        let value = match name.as_bytes() {
            b"?" => {
                return reading.state.succeeded.map_or(Found::Unknown, |ok| Found::One(if ok { "0" } else { NONZERO }));
            }
            b"0" => self.pick_value(reading, Slot::SCRIPT_NAME),
            [b'@' | b'*' | b'#' | b'0'..=b'9', ..] => return self.find_positional(reading, name),
            _ => self.variable(reading, name),
        };
        match value {
            Value::Unset => Found::Unset,
            _ => self.first_text(value).map_or(Found::Unknown, Found::One),
        }
    }

    /// `$1`, `$#`, `$@` or `$*`.
    fn find_positional(&mut self, reading: &mut Reading<'a>, name: &str) -> Found<'a> {
        let Value::Array(array) = self.pick_value(reading, Slot::PARAMETERS) else { return Found::Unknown };
        let entries = array.entries;
        // An unknown parameter may really be several.
        let is_countable = || entries.iter().all(|entry| known(entry.text).is_some());
        self.budget.spend(entries.len() / 16);
        if let Ok(position) = name.parse::<usize>() {
            return match entries.get(position.wrapping_sub(1)) {
                Some(entry) => Found::One(entry.text),
                None if is_countable() => Found::Unset,
                None => Found::Unknown,
            };
        }
        match name {
            "#" if is_countable() => Found::One(self.number(entries.len())),
            "#" => Found::Unknown,
            _ => Found::Many { texts: entries.iter().map(|entry| entry.text).collect(), joined: name == "*" },
        }
    }

    /// Applies `${#x}` or an operator that edits the value. `None` is unknown.
    fn transform(
        &mut self,
        reading: &mut Reading<'a>,
        parameter: &'a Parameter<'a>,
        found: Found<'a>,
    ) -> Option<Found<'a>> {
        match (parameter.operator, &found) {
            ("", _) if !parameter.length => Some(found),
            ("", Found::Unknown) => None,
            ("", Found::Unset) => Some(Found::One("0")),
            ("", Found::One(text)) => Some(Found::One(self.number(known(text)?.chars().count()))),
            ("", Found::Many { texts, .. }) => {
                texts.iter().all(|text| known(text).is_some()).then(|| Found::One(self.number(texts.len())))
            }
            (":", _) => self.slice(reading, parameter, found),
            (operator, _) => {
                let pattern = self.parts_pattern(reading, parameter.operand);
                let replacement = parameter.second.map_or("", |parts| self.parts_text(reading, parts));
                found.try_map(|text| self.edit(text, operator, pattern, replacement))
            }
        }
    }

    /// `${x:offset:length}`
    fn slice(
        &mut self,
        reading: &mut Reading<'a>,
        parameter: &'a Parameter<'a>,
        found: Found<'a>,
    ) -> Option<Found<'a>> {
        let offset = self.arithmetic(reading, parameter.operand);
        let length = parameter.second.map_or(Some(i64::MAX), |parts| self.arithmetic(reading, parts));
        Some(match found {
            Found::One(text) => {
                if !self.budget.spend(text.len() / 8) {
                    return None;
                }
                let chars: Vec<_> = known(text)?.chars().collect();
                Found::One(self.arena.alloc_str(&String::from_iter(&chars[sliced(offset?, length?, chars.len())])))
            }
            Found::Many { mut texts, joined } => {
                if parameter.index.is_none() {
                    texts.insert(0, self.hole("$0"));
                }
                Found::Many { texts: texts[sliced(offset?, length?, texts.len())].to_vec(), joined }
            }
            other => other,
        })
    }

    /// The operators that trim, replace or change case. `None` is unknown.
    fn edit(&self, text: &'a str, operator: &str, pattern: &str, replacement: &str) -> Option<&'a str> {
        let glob = Glob::new(pattern, text, self.budget).filter(|_| !replacement.contains('&'))?;
        let built = |pieces: &[&str]| {
            self.budget.spend_bytes(pieces.iter().map(|piece| piece.len()).sum()).then(|| concat(self.arena, pieces))
        };
        let (first, rest) = text.split_at(text.ceil_char_boundary(1));
        match (operator, pattern) {
            ("#" | "##", _) => Some(&text[glob.prefix(text, operator == "##").unwrap_or(0)..]),
            ("%" | "%%", _) => Some(&text[..glob.suffix(text, operator == "%%").unwrap_or(text.len())]),
            ("/#", _) => glob.prefix(text, true).map_or(Some(text), |end| built(&[replacement, &text[end..]])),
            ("/%", _) => glob.suffix(text, true).map_or(Some(text), |start| built(&[&text[..start], replacement])),
            ("/" | "//", _) => built(&replaced(text, &glob, replacement, operator == "//")),
            ("^^", "") | ("@", "U") => built(&[&text.to_uppercase()]),
            (",,", "") | ("@", "L") => built(&[&text.to_lowercase()]),
            ("^", "") | ("@", "u") => built(&[&first.to_uppercase(), rest]),
            (",", "") => built(&[&first.to_lowercase(), rest]),
            ("@", "Q") => built(&[&crate::syntax::quoted(text)]),
            _ => None,
        }
    }
}

/// A negative offset or length counts from the end.
fn sliced(offset: i64, length: i64, size: usize) -> std::ops::Range<usize> {
    let size = size as i64;
    let start = if offset < 0 { size.saturating_add(offset) } else { offset.min(size) };
    let end = if length < 0 { size.saturating_add(length) } else { start.saturating_add(length).min(size) };
    if (0..=end).contains(&start) { start as usize..end as usize } else { 0..0 }
}

/// The pieces of `text` with the first match replaced, or with `all`, each.
fn replaced<'t>(text: &'t str, glob: &Glob, replacement: &'t str, all: bool) -> Vec<&'t str> {
    let mut pieces = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        if let Some(length @ 1..) = glob.prefix(rest, true) {
            pieces.push(replacement);
            rest = &rest[length..];
            if !all {
                break;
            }
        } else {
            let (first, after) = rest.split_at(rest.ceil_char_boundary(1));
            pieces.push(first);
            rest = after;
        }
    }
    pieces.push(rest);
    pieces
}

/// Whether `${x-…}`, or with `or_empty`, `${x:-…}`, takes its operand.
fn is_missing(found: &Found, or_empty: bool) -> Option<bool> {
    let text = match found {
        Found::Unknown => return None,
        Found::Unset => return Some(true),
        Found::One(text) => *text,
        Found::Many { texts, .. } => match texts[..] {
            [] => return Some(true),
            [only] => only,
            _ => return Some(false),
        },
    };
    if or_empty { has_text(text).map(|has| !has) } else { Some(false) }
}

/// Where a key is unknown, any element may be the one. An unknown element may be several, and shift the rest.
fn element<'a>(reading: &mut Reading<'a>, elements: &[Entry<'a>], key: Key<'a>, parameter: &Parameter) -> Found<'a> {
    let key = key.counted_from_start(elements);
    let certain =
        key != Key::Unknown && elements.iter().all(|entry| entry.key != Key::Unknown && known(entry.text).is_some());
    let possible = |entry: &&Entry| entry.key == key || key == Key::Unknown || entry.key == Key::Unknown;
    let candidates: Vec<_> = elements.iter().filter(possible).collect();
    let at = reading.choose(Fork::Value(address(parameter)), candidates.len() + usize::from(!certain));
    match candidates.get(at) {
        Some(entry) => Found::One(entry.text),
        None if certain => Found::Unset,
        None => Found::Unknown,
    }
}
