//! `pushesTo`.

use super::{Fact, Git, Head, Query, Question, Subject, still_on};
use crate::notes::{Note, quoted};
use crate::pattern::{Host, Pattern};
use crate::tested::Tested;
use steering_effects::git::{Select, prints_branch};
use steering_world::{Push, Standing};

/// In a call with more commands before the push, what one of them printed is unknown.
const MAX_EARLIER_COMMANDS: usize = 500;

impl Subject<'_, '_> {
    /// `None` if it pushes nothing.
    pub(super) fn push(&self) -> Option<Push> {
        let (_, at) = self.command?;
        self.steps.git_commands(at).find(|command| command.select == Select::Push).map(Push::new)
    }
}

impl Git {
    pub fn pushes_to(&self, patterns: &[Pattern], subject: Subject, host: &dyn Host) -> Result<Tested, Question> {
        let mut tested = Tested::default();
        let Some(push) = subject.push() else { return Ok(tested) };
        let matches = |name: &&String| patterns.iter().any(|pattern| pattern.is_match(name, host));
        for push in self.with_printed_branches(push, subject)? {
            for standing in self.standings(subject) {
                let names = self.destinations(&push, &standing, subject)?;
                match names.iter().flatten().find(matches) {
                    Some(name) => tested.add(Some(true), why_it_goes_to(name, &push, &standing)),
                    None if names.contains(&None) => tested.add(None, Some(unknown_destination())),
                    None => tested.add(Some(false), None),
                }
            }
        }
        Ok(tested)
    }

    fn destinations(
        &self,
        push: &Push,
        standing: &Standing,
        subject: Subject,
    ) -> Result<Vec<Option<String>>, Question> {
        let head = if push.needs_head() { self.head(standing, subject)? } else { Head::Unknown };
        let is_on_first_branch = matches!(head, Head::Branch(_)) && standing.head == Head::Unchanged;
        if is_on_first_branch
            && push.is_plain()
            && !standing.is_readable()
            && let Some(Fact::Text(upstream)) = self.ask(&Query::Upstream, subject)?
        {
            return Ok(standing.destinations(push, &head, Some(&upstream)));
        }
        Ok(standing.destinations(push, &head, None))
    }

    /// Fills in `git push origin "$(git branch --show-current)"`, once for each branch that it may print.
    fn with_printed_branches(&self, push: Push, subject: Subject) -> Result<Vec<Push>, Question> {
        let command = subject.command.filter(|(_, at)| *at <= MAX_EARLIER_COMMANDS);
        let (Some((walk, at)), Some(spelling)) = (command, push.first_unknown()) else { return Ok(vec![push]) };
        let inner = spelling.trim_start_matches(['$', '(', '`', ' ']).trim_end_matches([')', '`', ' ']);
        let inner = inner.trim_end_matches(" 2>/dev/null");
        let mut pushes = Vec::new();
        // The same words may have been run more than once, so each of those counts.
        for (earlier, command) in walk.commands[..at].iter().enumerate() {
            if !prints_branch(command, subject.programs) || command.text(&walk.holes) != inner {
                continue;
            }
            let printing = Subject { command: Some((walk, earlier)), ..subject };
            for standing in self.standings(printing) {
                let filled = match self.head(&standing, printing)? {
                    Head::Branch(name) => push.filled(spelling, &name),
                    _ => push.clone(),
                };
                if !pushes.contains(&filled) {
                    pushes.push(filled);
                }
            }
        }
        Ok(if pushes.is_empty() { vec![push] } else { pushes })
    }
}

fn why_it_goes_to(branch: &str, push: &Push, standing: &Standing) -> Option<Note> {
    if push.names(branch) {
        return None;
    }
    Some(match standing.refusal() {
        Some(why) => still_on(branch, why),
        None => Note::new(format!("It would push to the branch {}.", quoted(branch))),
    })
}

fn unknown_destination() -> Note {
    Note::new("The branch that it would push to cannot be known beforehand.")
        .advising("Name it, as in `git push origin <branch>`.")
}
