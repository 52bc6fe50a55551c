//! Words as users' callbacks see them.

use super::offsets::Offsets;
use serde::Serialize;
use serde_json::{Value, json};
use steering_shell::syntax::{Assigned, Connector, Node, Parameter, Part, PartKind, Word};
use steering_shell::{Arg, Command, Holes};

/// Each level of a word repeats the text of those inside it, so only this many are spelled out.
const MAX_DEPTH: usize = 4;

/// A longer word that splits into many arguments is spelled out for the first alone.
const MAX_REPEATED_BYTES: usize = 256;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Described {
    text: String,
    value: String,
    pos: u32,
    end: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    parts: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    raw_text: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Words<'w> {
    holes: &'w Holes<'w>,
    offsets: Offsets<'w>,
    depth: usize,
}

fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more.into_iter().filter(|(_, value)| !value.is_null()));
    }
    object
}

/// The text that the parts were read from.
fn source_of(parts: &[Part]) -> String {
    parts.iter().map(|part| part.raw).collect()
}

impl<'w> Words<'w> {
    pub fn new(holes: &'w Holes<'w>, offsets: Offsets<'w>) -> Self {
        Self { holes, offsets, depth: 0 }
    }

    /// With `settled`, an argument whose value is known loses the parts that would make it look unknown.
    pub fn arguments(self, command: &Command, settled: bool) -> Vec<Described> {
        let mut previous = None;
        let describe = |arg: &Arg| {
            let mut is_repeat = |word: &&Word| previous.replace(word.raw.as_ptr()) == Some(word.raw.as_ptr());
            let word = arg.word.filter(|word| !(is_repeat(word) && word.raw.len() > MAX_REPEATED_BYTES));
            let word = word.copied().unwrap_or(Word { raw: arg.text, parts: &[] });
            let (own, value) = (self.word(&word), self.holes.show(arg.text));
            let raw_text = Some(own.text.clone());
            // What is shown for an unknown piece is cut short, so the word itself serves if that is all it is.
            if own.value == value || (arg.masked() == "\0" && own.value.starts_with(&*value)) {
                return Described { raw_text, ..own };
            }
            let parts = own.parts.filter(|_| !(settled && arg.is_known()));
            Described { text: value.to_string(), value: value.into_owned(), raw_text, parts, ..own }
        };
        command.arguments().iter().map(describe).collect()
    }

    pub fn assignments(self, command: &Command) -> Vec<Described> {
        command.assignments().iter().map(|assignment| self.word(&Word { raw: assignment.raw, parts: &[] })).collect()
    }

    fn word(self, word: &Word) -> Described {
        let (pos, end) = self.offsets.of_slice(word.raw);
        let parts = Some(self.parts(word.parts)).filter(|parts| parts.iter().any(|part| part["type"] != "Literal"));
        let (text, value) = (self.holes.show(word.raw).into_owned(), self.holes.show(&word.unquoted()).into_owned());
        Described { text, value, pos, end, parts, raw_text: None }
    }

    fn operand<'a>(self, parts: &'a [Part<'a>]) -> Described {
        let span = |part: Option<&Part>| part.map_or((0, 0), |part| self.offsets.of_slice(part.raw));
        let word = self.word(&Word { raw: "", parts });
        let text = self.holes.show(&source_of(parts)).into_owned();
        Described { text, pos: span(parts.first()).0, end: span(parts.last()).1, ..word }
    }

    fn parts(self, parts: &[Part]) -> Vec<Value> {
        let inner = Self { depth: self.depth + 1, ..self };
        match parts {
            _ if self.depth > MAX_DEPTH => Vec::new(),
            [Part { kind: PartKind::Assignment(assignment), raw }] => match assignment.value {
                Assigned::Scalar(word) if !word.parts.is_empty() => {
                    let name = Part { raw: &raw[..raw.len() - word.raw.len()], kind: PartKind::Bare };
                    [&name].into_iter().chain(word.parts).map(|part| inner.part(part)).collect()
                }
                _ => Vec::new(),
            },
            _ => parts.iter().map(|part| inner.part(part)).collect(),
        }
    }

    fn part(self, part: &Part) -> Value {
        let text = self.holes.show(part.raw);
        let is_braces = |raw: &str| {
            raw.split_once('{')
                .and_then(|(_, rest)| rest.split_once('}'))
                .is_some_and(|(inside, _)| inside.contains(',') || inside.contains(".."))
        };
        let extglob = ["?(", "*(", "+(", "@(", "!("]
            .iter()
            .find_map(|opener| Some((&opener[..1], text.strip_prefix(opener)?.strip_suffix(')')?)));
        let rest = match (part.kind, part.raw.as_bytes()) {
            // Text from an outer shell that could not be resolved.
            (PartKind::Bare | PartKind::Literal(_), bytes) if bytes.contains(&0) => {
                json!({ "type": "CommandExpansion" })
            }
            (PartKind::Bare, _) if is_braces(part.raw) => json!({ "type": "BraceExpansion" }),
            (PartKind::Bare | PartKind::Assignment(_), _) => match extglob {
                Some((operator, pattern)) => {
                    json!({ "type": "ExtendedGlob", "operator": operator, "pattern": pattern })
                }
                None => json!({ "type": "Literal", "value": text }),
            },
            (PartKind::Literal(value), _) if value == part.raw => json!({ "type": "Literal", "value": value }),
            (PartKind::Literal(value), [b'\'', ..]) => json!({ "type": "SingleQuoted", "value": value }),
            (PartKind::Literal(value), [b'$', ..]) => json!({ "type": "AnsiCQuoted", "value": value }),
            (PartKind::Literal(value), _) => json!({ "type": "Literal", "value": value }),
            (PartKind::Double(inner), [b'$', ..]) => json!({ "type": "LocaleString", "parts": self.parts(inner) }),
            (PartKind::Double(inner), _) => json!({ "type": "DoubleQuoted", "parts": self.parts(inner) }),
            (PartKind::Parameter(parameter), [_, b'{', ..]) => self.parameter(parameter),
            (PartKind::Parameter(_), _) => json!({ "type": "SimpleExpansion" }),
            (PartKind::Arithmetic(_), _) => json!({ "type": "ArithmeticExpansion" }),
            (PartKind::Command(body), _) => {
                merged(json!({ "type": "CommandExpansion" }), self.substitution(part.raw, body))
            }
            (PartKind::Process(body), _) => merged(
                json!({ "type": "ProcessSubstitution", "operator": &text[..1] }),
                self.substitution(part.raw, body),
            ),
        };
        merged(json!({ "text": text }), rest)
    }

    fn parameter(self, parameter: &Parameter) -> Value {
        let Parameter { name, index, length, indirect, operator, operand, second } = *parameter;
        let operands = match operator.as_bytes() {
            [] => json!({}),
            b":" => {
                json!({ "slice": merged(json!({ "offset": self.operand(operand) }), json!({ "length": second.map(|parts| self.operand(parts)) })) })
            }
            [b'/', ..] => {
                json!({ "operator": operator, "replace": { "pattern": self.operand(operand), "replacement": self.operand(second.unwrap_or_default()) } })
            }
            _ => json!({ "operator": operator, "operand": self.operand(operand) }),
        };
        let flags = json!({ "index": index.map(source_of), "length": length.then_some(true), "indirect": indirect.then_some(true) });
        merged(merged(json!({ "type": "ParameterExpansion", "parameter": name }), flags), operands)
    }

    fn substitution(self, raw: &str, body: &Node) -> Value {
        let inner = raw.get(if raw.starts_with('`') { 1 } else { 2 }..).unwrap_or_default();
        let (pos, end) = self.offsets.of_slice(raw);
        let statements = if let Node::Sequence(items) = body { items } else { std::slice::from_ref(body) };
        let statement = |node| json!({ "type": "Statement", "pos": pos, "end": end, "command": self.node(node, pos, end), "redirects": [] });
        let script = json!({ "type": "Script", "pos": pos, "end": end, "commands": statements.iter().map(statement).collect::<Vec<_>>() });
        json!({ "inner": self.holes.show(inner.strip_suffix([')', '`', '}']).unwrap_or(inner)), "script": script })
    }

    fn node(self, node: &Node, pos: u32, end: u32) -> Value {
        let rest = match *node {
            Node::Simple(simple) => {
                let (pos, end) = self.offsets.of_slice(simple.raw);
                let mut words = simple.words.iter().map(|word| self.word(word));
                json!({ "type": "Command", "pos": pos, "end": end, "name": words.next(), "suffix": words.collect::<Vec<_>>(), "prefix": [], "redirects": [] })
            }
            Node::Pipeline(members) => {
                json!({ "type": "Pipeline", "commands": members.iter().map(|member| self.node(member, pos, end)).collect::<Vec<_>>(), "operators": vec!["|"; members.len() - 1] })
            }
            Node::AndOr(members) => {
                let operators =
                    members[1..].iter().map(|(connector, _)| if *connector == Connector::And { "&&" } else { "||" });
                json!({ "type": "AndOr", "commands": members.iter().map(|(_, member)| self.node(member, pos, end)).collect::<Vec<_>>(), "operators": operators.collect::<Vec<_>>() })
            }
            _ => json!({ "type": "Compound" }),
        };
        merged(json!({ "pos": pos, "end": end }), rest)
    }
}
