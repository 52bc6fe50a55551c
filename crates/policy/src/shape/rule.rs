//! A rule, whose fields depend on its tool.

use super::check::{Field, Place, Shape, optional};
use super::given::quoted;
use super::table::{CALL, FORMS, KINDS, NAMED_PATTERNS, OTHER_TOOL, RULE, STANDALONE_RULE};
use super::{Fault, Given, Judged, Kind, Part, Severity, nearest};
use steering_programs::Programs;

fn fields_for(tool: &str) -> Option<&'static [Field]> {
    KINDS.iter().find(|(name, _)| *name == tool).map(|(_, fields)| *fields)
}

/// The fields by which a rule of any tool says what it matches. They are plain data.
pub fn matcher_fields() -> Vec<&'static str> {
    let mut names: Vec<_> = KINDS.iter().flat_map(|(_, fields)| *fields).map(|field| field.name).collect();
    names.sort_unstable();
    names.dedup();
    names
}

pub(super) fn check(rule: Place) -> Vec<Fault> {
    if !rule.value.is_object() {
        return rule.check(&Shape::Object);
    }
    let tool = rule.value.text("tool").unwrap_or_default();
    let judged = rule.surroundings.judged.unwrap_or(match tool.as_str() {
        "bash" if rule.value.has("command") || rule.value.has("destroys") => Judged::Command,
        "bash" => Judged::Pattern,
        _ => Judged::Other,
    });
    let rule = Place { judged, ..rule };
    let is_standalone = rule.part == Part::StandaloneRule;
    let own = fields_for(&tool).unwrap_or(OTHER_TOOL);
    let mut matchers = matcher_fields();
    matchers.retain(|name| rule.value.has(name));

    let misplaced = matchers.iter().filter(|name| own.iter().all(|field| field.name != **name));
    let is_required = |field: &Field| match field.name {
        "paths" => !["places", "secret", "unsaved"].iter().any(|name| rule.value.has(name)),
        "access" if rule.value.has("does") => false,
        _ if is_standalone => false,
        name => field.is_required || (name == "pattern" && judged == Judged::Pattern),
    };
    let mut fields = RULE.to_vec();
    fields.extend(own.iter().map(|field| Field { is_required: is_required(field), ..*field }));
    fields.extend(misplaced.clone().map(|name| optional(name, Shape::Anything)));
    fields.extend(if is_standalone { STANDALONE_RULE } else { &[] });

    // A `RuleSet` is told the names of its caller's tools, which may well be `Bash`.
    let mut faults = if is_standalone { Vec::new() } else { mistyped_tool(rule, &tool, &matchers) };
    faults.extend(rule.fields(&fields));
    faults.extend(rule.at("command", flags_of_scripts));
    for name in misplaced {
        let text = format!("does not go with tool {}", rule.value.member("tool").kind().describe());
        faults.extend(rule.at(name, |place| place.fault(Severity::Unusable, text)));
    }
    faults
}

/// Any tool can be named, so `bsah` is only taken for a slip when the rest of the rule fits `bash`.
fn mistyped_tool(rule: Place, tool: &str, matchers: &[&str]) -> Vec<Fault> {
    let near =
        nearest(tool, KINDS.iter().map(|(name, _)| *name)).filter(|near| *near != tool && tool.len() <= near.len());
    let Some((near, fields)) = near.zip(near.and_then(fields_for)) else { return Vec::new() };
    let fits = |name: &&str| {
        fields.iter().any(|field| field.name == *name && rule.at(name, |place| place.check(&field.shape)).is_empty())
    };
    if matchers.is_empty() || !matchers.iter().all(fits) {
        return Vec::new();
    }
    rule.at("tool", |place| place.fault(Severity::Suspect, format!("is {} (did you mean \"{near}\"?)", quoted(tool))))
}

/// The texts of a field that holds one or a list.
fn texts(value: &dyn Given) -> Vec<String> {
    let text = |kind| if let Kind::Text(text) = kind { Some(text) } else { None };
    match value.kind() {
        Kind::List(length) => (0..length).filter_map(|index| text(value.item(index).kind())).collect(),
        one => Vec::from_iter(text(one)),
    }
}

/// In `php artisan migrate --force`, the flag is artisan's. A form that looks for it in php's would never match.
fn flags_of_scripts(forms: Place) -> Vec<Fault> {
    let check = |form: Place| {
        if !form.value.is_object() || !form.value.has("flag") {
            return Vec::new();
        }
        let programs = Programs::default();
        let subcommands = texts(&*form.value.member("subcommand"));
        let mut first_words = subcommands.iter().filter_map(|path| path.split(' ').next());
        let Some(script) = first_words.find(|word| programs.get(word).is_entry_script) else { return Vec::new() };
        if !texts(&*form.value.member("program")).iter().all(|name| programs.get(name).has_options_first()) {
            return Vec::new();
        }
        let text = format!("does not see the flags after {script}: use the program {}", quoted(script));
        form.at("flag", |flag| flag.fault(Severity::Suspect, text))
    };
    let Kind::List(length) = forms.value.kind() else { return check(forms) };
    let item = |index| check(Place { value: &*forms.value.item(index), field: &format!("command[{index}]"), ..forms });
    (0..length).flat_map(item).collect()
}

/// A form's `from`. The source of a source is a source too, so nothing is gained by nesting it.
pub(super) fn sources(place: Place) -> Vec<Fault> {
    if place.field.matches(".from").count() > 1 {
        return place.fault(Severity::Unusable, "cannot stand inside another from");
    }
    place.check(&FORMS)
}

pub(super) fn options(place: Place) -> Vec<Fault> {
    let mut faults = place.check(&NAMED_PATTERNS);
    for name in place.value.keys().iter().filter(|name| place.value.is_object() && !name.starts_with('-')) {
        faults.extend(place.at(name, |it| it.fault(Severity::Unusable, r#"is no option such as "-n" or "--context""#)));
    }
    faults
}

/// A call in an example, which may have `more` fields.
pub(super) fn call(place: Place, more: &[Field]) -> Vec<Fault> {
    if !place.value.is_object() {
        return place.check(&Shape::Text);
    }
    if ["command", "write", "edit", "read", "tool"].iter().any(|key| place.value.has(key)) {
        return place.fields(&[CALL, more].concat());
    }
    place.fault(Severity::Unusable, "needs one of command, write, edit, read and tool")
}
