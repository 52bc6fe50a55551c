//! Effects on what is no file: a database, a volume, a cloud resource.

use crate::command::Invocation;
use crate::{Resource, resolve_path};
use steering_programs::{EffectSpec, HOLE, InputLanguage, InputSpec, Selectors};
use steering_scripts::resources::{Dialect, Language, losses};
use steering_shell::Variable;

fn language(written: InputLanguage) -> Language {
    match written {
        InputLanguage::Postgres => Language::Sql(Dialect::Postgres),
        InputLanguage::Mysql => Language::Sql(Dialect::Mysql),
        InputLanguage::Sqlite => Language::Sql(Dialect::Sqlite),
        InputLanguage::Sqlserver => Language::Sql(Dialect::SqlServer),
        InputLanguage::Sql => Language::Sql(Dialect::Other),
        InputLanguage::Mongo => Language::Mongo,
        InputLanguage::Redis => Language::Redis,
        InputLanguage::Kubernetes => Language::Kubernetes,
    }
}

impl Invocation<'_, '_> {
    pub(crate) fn resource(&self, spec: &EffectSpec, kind: &str) -> Resource {
        let names: Vec<_> = self.targets(spec).iter().map(|name| self.reader.show(name.text)).collect();
        let within = self.holder(&spec.within).map(|holder| self.reader.show(&holder));
        Resource { kind: kind.to_owned(), name: names.join(" "), within }
    }

    /// The database or environment that the command works in.
    fn holder(&self, within: &Selectors) -> Option<String> {
        within.first(self.arguments, |name| {
            let values = self.reader.walk.environment(self.command?.1, name);
            match values[..] {
                [Variable::Inherited | Variable::Unset] => None,
                [Variable::Text(text)] => Some(text.to_owned()),
                _ => Some(format!("${name}")),
            }
        })
    }

    /// What the statements that a client is given would destroy.
    pub(crate) fn destroyed_by_input(&self, input: &InputSpec) -> Vec<Resource> {
        let Some((_, command)) = self.command.filter(|_| !self.holds(&input.unless)) else { return Vec::new() };
        let given: Vec<_> = self.select(&input.text).iter().map(|text| text.text).collect();
        let mut scripts = vec![given.join("\n;\n")];
        if self.holds(&input.stdin) {
            scripts.extend(self.reader.walk.input_texts(command).map(str::to_owned));
        }
        let shown = |holder: String| {
            let is_path = input.within_file && holder != ":memory:" && !holder.starts_with(HOLE);
            let path = is_path.then(|| resolve_path(self.cwd, holder.strip_prefix("file:").unwrap_or(&holder)));
            self.reader.show(&path.flatten().unwrap_or(holder))
        };
        let connected = self.holder(&input.within);
        let found = scripts.iter().flat_map(|script| losses(language(input.language), script, &mut |_| None));
        let resource = |loss: steering_scripts::resources::Loss| Resource {
            kind: loss.resource.to_owned(),
            name: loss.name,
            within: loss.database.or_else(|| connected.clone()).map(shown),
        };
        found.map(resource).collect()
    }
}
