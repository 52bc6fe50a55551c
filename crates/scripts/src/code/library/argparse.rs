//! `argparse`, far enough to tell which of a script's branches its arguments choose.

use crate::code::Machine;
use crate::code::calls::Arguments;
use crate::code::value::{Object, ObjectId, Value};
use crate::plan::is_known;

/// Marks a map as a parser, whose items are the arguments that were added to it.
const PARSER: &str = "argparse?";

impl Machine<'_> {
    pub(super) fn new_parser(&mut self) -> Value {
        self.map([(PARSER, Value::Null)])
    }

    pub(super) fn parser_method(&mut self, parser: ObjectId, name: &str, arguments: Arguments) -> Option<Value> {
        if !self.heap[parser.0].entries.contains_key(PARSER) {
            return None;
        }
        Some(match name {
            "add_argument" | "add_subparsers" => {
                let (items, entries) = (arguments.positional.to_vec(), arguments.named.cloned().unwrap_or_default());
                let added = Value::Map(self.allocate(Object { items, entries, ..Object::default() }));
                self.heap[parser.0].items.push(added);
                Value::Unknown
            }
            "add_argument_group" | "add_mutually_exclusive_group" => Value::Map(parser),
            "parse_args" if arguments.positional.iter().all(|given| matches!(given, Value::Null)) => {
                self.parse(parser)?
            }
            _ => Value::Unknown,
        })
    }

    /// `None` where the arguments use more than flags, single values and a subcommand.
    fn parse(&mut self, parser: ObjectId) -> Option<Value> {
        let split = |word: &'_ &str| match word.split_once('=').filter(|_| word.starts_with("--")) {
            Some((name, value)) => vec![name.to_owned(), value.to_owned()],
            None => vec![(*word).to_owned()],
        };
        let mut words: Vec<_> = self.arguments.iter().flat_map(split).collect();
        let (mut found, mut positional) = (Object { is_open: true, ..Object::default() }, Vec::new());
        self.work += self.heap[parser.0].items.len() * (1 + words.len());
        for added in &self.heap[parser.0].items {
            let Value::Map(added) = added else { return None };
            let Object { items: spellings, entries, .. } = &self.heap[added.0];
            let spellings = spellings.iter().map(Value::as_known).collect::<Option<Vec<_>>>()?;
            let setting = |name: &str| entries.get(name).and_then(Value::as_known);
            let longest = spellings.iter().find(|name| name.starts_with("--")).or(spellings.first());
            let name = setting("dest").or(longest.copied())?.trim_start_matches('-').replace('-', "_");
            let default = entries.get("default").cloned().unwrap_or(Value::Null);
            if !longest.is_some_and(|name| name.starts_with('-')) {
                positional.push((
                    name,
                    default,
                    entries.get("nargs").is_none_or(|count| count.as_known() == Some("?")),
                    spellings.is_empty(),
                ));
                continue;
            }
            let at = words.iter().position(|word| spellings.contains(&word.as_str()));
            at.map(|at| words.remove(at));
            let value = match (setting("action"), at) {
                (Some("store_true"), _) => Value::Bool(at.is_some()),
                (Some("store_false"), _) => Value::Bool(at.is_none()),
                (_, None) => default,
                (None, Some(at))
                    if at < words.len() && !entries.contains_key("action") && !entries.contains_key("nargs") =>
                {
                    Value::text(words.remove(at))
                }
                _ => return None,
            };
            found.entries.insert(name.into(), value);
        }
        let mut words = words.into_iter();
        for (name, default, is_single, is_subcommand) in positional {
            let word = words.next();
            if !is_single || word.as_ref().is_some_and(|word| word.starts_with('-') || !is_known(word)) {
                return None;
            }
            found.entries.insert(name.into(), word.map_or(default, Value::text));
            if is_subcommand {
                words.by_ref().for_each(drop);
            }
        }
        words.next().is_none().then(|| Value::Map(self.allocate(found)))
    }
}
