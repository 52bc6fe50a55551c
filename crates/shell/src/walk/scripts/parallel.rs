//! GNU parallel: a command for each combination of its inputs.

use crate::syntax::quoted;
use crate::walk::output::base_name;
use crate::walk::words::holes::{ANYTHING, known};
use crate::walk::words::reading::Reading;
use crate::walk::{Arg, Walker};

const MAX_JOBS: usize = 256;

/// What a replacement such as `{}`, `{2}` or `{/.}` stands for.
fn replacement(inside: &str, items: &[&str]) -> Option<String> {
    let (number, edit) = inside.split_at(inside.find(|char: char| !char.is_ascii_digit()).unwrap_or(inside.len()));
    let items = if number.is_empty() {
        items
    } else {
        std::slice::from_ref(items.get(number.parse::<usize>().ok()?.checked_sub(1)?)?)
    };
    let without_extension = |path: &str| {
        path.rsplit_once('.').filter(|(_, end)| !end.contains('/')).map_or(path, |(start, _)| start).to_owned()
    };
    let edited = |item: &&str| {
        Some(quoted(&match (edit, known(item)) {
            ("", _) => (*item).to_owned(),
            (".", Some(path)) => without_extension(path),
            ("/", Some(path)) => base_name(path).to_owned(),
            ("/.", Some(path)) => without_extension(base_name(path)),
            ("//", Some(path)) => path.rsplit_once('/').map_or(".", |(folder, _)| folder).to_owned(),
            ("." | "/" | "/." | "//" | "#" | "%", _) => ANYTHING.to_owned(),
            _ => return None,
        }))
    };
    Some(items.iter().map(edited).collect::<Option<Vec<_>>>()?.join(" "))
}

fn job(template: &str, items: &[&str]) -> String {
    if template.is_empty() {
        return items.join(" ");
    }
    let (mut pieces, mut is_replaced) = (template.split('{'), false);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').and_then(|(inside, rest)| Some((replacement(inside, items)?, rest))) {
            Some((words, rest)) => {
                text.extend([&words, rest]);
                is_replaced = true;
            }
            None => text.extend(["{", piece]),
        }
    }
    if is_replaced { text } else { format!("{text} {}", replacement("", items).unwrap_or_default()) }
}

impl<'a> Walker<'a, '_> {
    /// The shell text of each job. `marker` is another spelling of `{}`.
    pub(super) fn parallel_jobs(
        &mut self,
        reading: &mut Reading<'a>,
        operands: &[Arg<'a>],
        marker: Option<&str>,
    ) -> Vec<String> {
        let mut groups = operands.chunk_by(|_, next| !next.text.starts_with(":::")).peekable();
        let command = groups.next_if(|group| !group[0].text.starts_with(":::")).unwrap_or_default();
        let template = command.iter().map(|arg| arg.text).collect::<Vec<_>>().join(" ");
        let template = marker
            .filter(|marker| !marker.is_empty())
            .map_or(template.clone(), |marker| template.replace(marker, "{}"));
        let mut inputs: Vec<Vec<&str>> = groups
            .map(|group| match group[0].text.starts_with("::::") {
                true => vec![ANYTHING],
                false => group[1..].iter().map(|arg| self.stored(arg)).collect(),
            })
            .collect();
        if inputs.is_empty() {
            inputs.push(self.input(reading).unwrap_or(ANYTHING).lines().filter(|line| !line.is_empty()).collect());
        }
        let total = inputs.iter().map(Vec::len).fold(1_usize, usize::saturating_mul);
        // Past the limit the inputs advance together, so that each item is still used.
        let count = if total <= MAX_JOBS { total } else { inputs.iter().map(Vec::len).max().unwrap_or_default() };
        let jobs = (0..count).map_while(|mut number| {
            let pick = |items: &Vec<&'a str>| {
                let item = items[number % items.len()];
                number /= if total <= MAX_JOBS { items.len() } else { 1 };
                item
            };
            let items: Vec<_> = inputs.iter().map(pick).collect();
            let most_bytes = template.len()
                + (1 + template.matches('{').count()) * items.iter().map(|item| item.len() + 3).sum::<usize>();
            self.budget.spend_bytes(most_bytes).then(|| job(&template, &items))
        });
        jobs.collect()
    }
}
