//! A path with wildcards to the paths that it matches.

use super::listings::{Demand, Emit};
use super::{located, trees};
use crate::disk::{Disk, Flow, join};
use globset::GlobBuilder;
use steering_effects::{Filter, Globbing, Wildcards};

fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '[', '('])
}

/// Whether a name matches one part of a path. `None` if that cannot be told.
fn matcher(pattern: &str) -> Option<impl Fn(&str) -> bool> {
    let group = ["!(", "@("].iter().find_map(|open| pattern.strip_prefix(open)?.strip_suffix(')'));
    let plain = |text| Wildcards::new(text).filter(|wildcards| !wildcards.may_be_extended);
    let choices: Vec<_> = match group {
        Some(group) => group.split('|').map(plain).collect::<Option<_>>()?,
        None => vec![plain(pattern)?],
    };
    let is_negated = group.is_some() && pattern.starts_with('!');
    Some(move |name: &str| choices.iter().any(|choice| choice.matches(name, &mut 0)) != is_negated)
}

impl Disk {
    /// Emits each match as the shell would write it, or the text itself if there is none.
    pub(super) fn expand(&self, text: &str, globbing: Globbing, cwd: Option<&str>, demand: Demand, emit: Emit) -> Flow {
        let mut matches = 0;
        let mut counted = |path: &str| {
            matches += 1;
            emit(path)
        };
        match globbing {
            _ if globbing == Globbing::None || located(cwd, text).is_none() => {}
            // `**` is `*` unless `globstar` is set, and the deep reading covers both.
            Globbing::Shell if !text.contains("**") => self.expand_by_name(text, cwd, &mut counted)?,
            _ => self.expand_deeply(text, globbing, cwd, demand, &mut counted)?,
        }
        if matches == 0 { emit(text) } else { Ok(()) }
    }

    fn expand_by_name(&self, text: &str, cwd: Option<&str>, emit: Emit) -> Flow {
        let on_disk = |path: &str| located(cwd, path).unwrap_or_default();
        let mut matches = vec![String::new()];
        for part in text.split_inclusive('/') {
            let (pattern, slash) = part.strip_suffix('/').map_or((part, ""), |pattern| (pattern, "/"));
            if !has_wildcard(pattern) {
                for path in &mut matches {
                    path.push_str(part);
                }
                continue;
            }
            let matches_name = matcher(pattern);
            for folder in std::mem::take(&mut matches) {
                let entries = self.entries(&on_disk(&folder))?;
                self.spend(entries.len())?;
                let visible = entries.iter().filter(|entry| pattern.starts_with('.') || !entry.name.starts_with('.'));
                let matching = visible.filter(|entry| matches_name.as_ref().is_none_or(|test| test(&entry.name)));
                matches.extend(matching.map(|entry| format!("{folder}{}{slash}", entry.name)));
            }
        }
        matches.iter().filter(|path| self.kind(&on_disk(path)).is_some()).try_for_each(|path| emit(path))
    }

    fn expand_deeply(&self, text: &str, globbing: Globbing, cwd: Option<&str>, demand: Demand, emit: Emit) -> Flow {
        let literal = &text[..text.find(['*', '?', '[', '{']).unwrap_or(text.len())];
        let (folder, pattern) = text.split_at(literal.rfind('/').map_or(0, |slash| slash + 1));
        let Some(root) = located(cwd, folder).filter(|_| (demand.enters)(folder)) else { return Ok(()) };
        self.check_cancel()?;
        let Ok(glob) = GlobBuilder::new(pattern.trim_end_matches('/')).literal_separator(true).build() else {
            return Ok(());
        };
        let skip_hidden = globbing == Globbing::Shell && !pattern.starts_with('.') && !pattern.contains("/.");
        let max_depth = if pattern.contains("**") { None } else { Some(pattern.split('/').count()) };
        let glob = glob.compile_matcher();
        let filter = Filter { skip_hidden, max_depth, ..Filter::default() };
        trees::descend(self, &root, &filter, None, &mut |relative, _| {
            let path = if folder.is_empty() { relative.to_owned() } else { join(folder, relative) };
            if glob.is_match(relative) {
                emit(&path)?;
            }
            Ok((demand.enters)(&path))
        })
    }
}
