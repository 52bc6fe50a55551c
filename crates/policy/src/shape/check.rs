//! The shapes that the table is written in, and how a value is held to one.

use super::given::quoted;
use super::{Fault, Given, Judged, Kind, Part, PatternSyntax, Severity, Surroundings, is_safe_name, nearest};
use crate::pattern::Pattern;
use steering_project::glob::Glob;

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Anything,
    Text,
    /// Text that is not empty.
    Word,
    /// Text that is safe in a tag.
    Name,
    Boolean,
    Function,
    Object,
    Pattern,
    Glob,
    Choice(&'static [&'static str]),
    /// What is wanted, in words, and its test.
    Such(&'static str, fn(&Kind) -> bool),
    List(&'static Shape),
    /// An empty list would match nothing, and so turn its rule off unnoticed.
    FilledList(&'static Shape),
    /// One, or a list that is not empty.
    OneOrMore(&'static Shape),
    /// The first for a value that passes the test, and otherwise the second.
    Either(fn(&Kind) -> bool, &'static Shape, &'static Shape),
    /// An object whose keys are free, and whose values all have one shape.
    Table(&'static Shape),
    /// An object with known keys, in groups. Of two with one name, the later counts.
    Fields(&'static [&'static [Field]]),
    /// Every fault in it has this severity.
    Graded(Severity, &'static Shape),
    Custom(fn(Place) -> Vec<Fault>),
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub name: &'static str,
    pub shape: Shape,
    pub is_required: bool,
}

pub(super) const fn optional(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, is_required: false }
}

pub(super) const fn required(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, is_required: true }
}

/// A value, and all that its check can depend on.
#[derive(Clone, Copy)]
pub(super) struct Place<'p> {
    pub value: &'p dyn Given,
    pub field: &'p str,
    pub part: Part,
    pub judged: Judged,
    pub surroundings: &'p Surroundings,
    pub syntax: PatternSyntax<'p>,
}

impl Place<'_> {
    pub fn fault(self, severity: Severity, text: impl Into<String>) -> Vec<Fault> {
        vec![Fault { field: self.field.to_owned(), text: text.into(), severity }]
    }

    pub fn at<T>(self, key: &str, visit: impl FnOnce(Place) -> T) -> T {
        let field = if self.field.is_empty() { key.to_owned() } else { format!("{}.{key}", self.field) };
        visit(Place { value: &*self.value.member(key), field: &field, ..self })
    }

    pub fn check(self, shape: &Shape) -> Vec<Fault> {
        let kind = self.value.kind();
        let not = |wanted: &str| self.fault(Severity::Unusable, format!("must be {wanted}, not {}", kind.describe()));
        match (shape, &kind) {
            (Shape::Anything, _)
            | (Shape::Text, Kind::Text(_))
            | (Shape::Boolean, Kind::Boolean(_))
            | (Shape::Function, Kind::Function)
            | (Shape::Object, Kind::Object)
            | (Shape::Pattern, Kind::RegExp(None)) => Vec::new(),
            (Shape::Word, Kind::Text(text)) if !text.is_empty() => Vec::new(),
            (Shape::Name, Kind::Text(text)) if is_safe_name(text) => Vec::new(),
            (Shape::Choice(choices), Kind::Text(text)) if choices.contains(&text.as_str()) => Vec::new(),
            (Shape::Such(_, holds), _) if holds(&kind) => Vec::new(),
            (Shape::Pattern, Kind::Text(source)) => self.pattern(&Pattern::from_source(source)),
            (Shape::Pattern, Kind::RegExp(Some(pattern))) => self.pattern(pattern),
            (Shape::Glob, Kind::Text(glob)) if !glob.is_empty() => self.glob(glob),
            (Shape::FilledList(_) | Shape::OneOrMore(_), Kind::List(0)) => {
                self.fault(Severity::Unusable, "must not be empty")
            }
            (Shape::List(item) | Shape::FilledList(item), Kind::List(_)) | (Shape::OneOrMore(item), _) => {
                self.each(|place| place.check(item))
            }
            (Shape::Either(test, first, second), _) => self.check(if test(&kind) { first } else { second }),
            (Shape::Table(entry), Kind::Object) => {
                self.value.keys().iter().flat_map(|key| self.at(key, |place| place.check(entry))).collect()
            }
            (Shape::Fields(groups), Kind::Object) => self.fields(&groups.concat()),
            (Shape::Graded(severity, shape), _) => {
                self.check(shape).into_iter().map(|fault| Fault { severity: *severity, ..fault }).collect()
            }
            (Shape::Custom(check), _) => check(self),

            (Shape::Text, _) => not("a string"),
            (Shape::Word | Shape::Glob, _) => not("a string that is not empty"),
            (Shape::Name, _) => not(r#"made of letters, digits, "_" and "-", and start with a letter or a digit"#),
            (Shape::Boolean, _) => not("true or false"),
            (Shape::Function, _) => not("a function"),
            (Shape::Pattern, _) => not("a string or a RegExp"),
            (Shape::Choice(choices), _) => not(&choices.iter().map(|one| quoted(one)).collect::<Vec<_>>().join(" or ")),
            (Shape::Such(wanted, _), _) => not(wanted),
            (Shape::List(_) | Shape::FilledList(_), _) => not("a list"),
            (Shape::Object | Shape::Table(_) | Shape::Fields(_), _) => not("an object"),
        }
    }

    /// Checks each item of a list, or else the value itself.
    pub fn each(self, check: impl Fn(Place) -> Vec<Fault>) -> Vec<Fault> {
        let Kind::List(length) = self.value.kind() else { return check(self) };
        let mut faults = Vec::new();
        for index in 0..length {
            let field = format!("{}[{index}]", self.field);
            faults.extend(check(Place { value: &*self.value.item(index), field: &field, ..self }));
        }
        faults
    }

    fn pattern(self, pattern: &Pattern) -> Vec<Fault> {
        let Some(error) = (self.syntax)(pattern) else { return Vec::new() };
        self.fault(Severity::Unusable, format!("is not a valid pattern: {error}"))
    }

    fn glob(self, glob: &str) -> Vec<Fault> {
        let Err(cause) = Glob::try_from(glob.to_owned()) else { return Vec::new() };
        self.fault(Severity::Unusable, format!("is not a valid glob ({})", cause.trim_start_matches("paths: ")))
    }

    pub fn fields(self, known: &[Field]) -> Vec<Fault> {
        let mut faults = self.unknown_keys(&known.iter().map(|field| field.name).collect::<Vec<_>>());
        for (index, field) in known.iter().enumerate() {
            if known[index + 1..].iter().any(|later| later.name == field.name) {
                continue;
            }
            faults.extend(self.at(field.name, |place| match place.value.kind() {
                Kind::Absent if field.is_required => place.fault(Severity::Unusable, "is missing"),
                Kind::Absent => Vec::new(),
                _ => place.check(&field.shape),
            }));
        }
        faults
    }

    /// A key is suspect if it is near a known one that is not there, and otherwise the author's own note.
    pub fn unknown_keys(self, known: &[&str]) -> Vec<Fault> {
        let mut faults = Vec::new();
        for key in self.value.keys() {
            if known.contains(&key.as_str()) || !self.value.has(&key) {
                continue;
            }
            let near = nearest(&key, known.iter().copied()).filter(|near| !self.value.has(near));
            faults.extend(self.at(&key, |place| match near {
                Some(near) => {
                    place.fault(Severity::Suspect, format!("is not a known field (did you mean \"{near}\"?)"))
                }
                None => place.fault(Severity::Idle, "is not a known field, and is ignored"),
            }));
        }
        faults
    }
}
