//! The first pass over a call: which rules come near it at all.

use crate::arguments::{Form, Subject};
use crate::call::{ShellCall, ToolCall};
use crate::notes::{Note, quoted};
use crate::pattern::Host;
use crate::policy::{FormId, Policy};
use crate::rule::Rule;
use crate::tool_path::ToolPath;
use steering_effects::removals_if_empty;
use steering_programs::canonical_name;
use steering_shell::Arguments;
use steering_workspace::survey::{Detail, Hit, Survey};

/// A rule that has passed every test on a call that needs only text.
pub struct Candidate {
    pub rule: usize,
    /// Its index in the walk, for bash.
    pub command: Option<usize>,
    /// The reading that matched, or the protected path.
    pub text: String,
    /// Why the rule fires although no protected path was seen.
    pub trouble: Option<String>,
    /// What the model is told beside the reason.
    pub notes: Vec<Note>,
}

impl Candidate {
    fn new(rule: usize, command: Option<usize>, text: String) -> Self {
        Self { rule, command, text, trouble: None, notes: Vec::new() }
    }
}

fn note_on(detail: &Detail, path: &str) -> Note {
    match detail {
        Detail::Losses { all, is_cut: false } => Note::listing("This would be lost", all.iter(), all.len()),
        Detail::Losses { all, is_cut: true } => Note::listing("At least this would be lost", all.iter(), all.len()),
        Detail::IfEmpty(variables) => Note::new(format!("If {variables} is empty, this removes {}.", quoted(path))),
    }
}

pub struct Screening {
    pub candidates: Vec<Candidate>,
    /// What the file rules still have to learn from the disk. Its hits go to [`Policy::admit`].
    pub survey: Option<Survey>,
}

impl Policy {
    pub fn screen(&self, call: &ToolCall, host: &dyn Host) -> Screening {
        let mut candidates = Vec::new();
        match call.shell() {
            Some(shell) => {
                (0..shell.walk.commands.len()).for_each(|at| self.screen_command(shell, at, host, &mut candidates));
                // Another shell's tool may have rules under its own name as well.
                if call.tool != "bash" {
                    self.screen_tool(call, host, &mut candidates);
                }
            }
            None => self.screen_tool(call, host, &mut candidates),
        }
        let mut effects = if self.watches.all.is_empty() { Vec::new() } else { self.effects(call, self.watched).list };
        if let Some(walk) = call.walk().filter(|_| !effects.is_empty() && self.watches.asks_about_empty_variables()) {
            effects.extend(removals_if_empty(walk, &self.programs, &effects));
        }
        let survey =
            |effects| Survey { watches: self.watches.clone(), effects, cwd: call.cwd.to_owned(), session: None };
        Screening { candidates, survey: Some(effects).filter(|effects| !effects.is_empty()).map(survey) }
    }

    /// The hits that pass their rules' own patterns. What could not be looked at is not excused by one.
    pub fn admit(&self, hits: Vec<Hit>, host: &dyn Host) -> impl Iterator<Item = Candidate> {
        let admitted =
            hits.into_iter().filter(|hit| hit.trouble.is_some() || self.rules[hit.rule].admits(&hit.path, host));
        admitted.map(|Hit { rule, command, path, trouble, detail }| Candidate {
            notes: detail.map(|detail| note_on(&detail, &path)).into_iter().collect(),
            trouble: trouble.map(|stop| stop.to_string()),
            ..Candidate::new(rule, command, path)
        })
    }

    fn screen_command(&self, shell: ShellCall, at: usize, host: &dyn Host, found: &mut Vec<Candidate>) {
        let (walk, command) = (shell.walk, &shell.walk.commands[at]);
        let mut named = self
            .by_program
            .get(&*canonical_name(command.program))
            .map_or_else(Vec::new, |forms| self.fitting(forms, Subject { shell, command, host }));
        named.extend(&self.unconditional);
        let opaque_rule = self.opaque_rule.filter(|_| command.opaque);
        if named.is_empty() && self.patterns.is_empty() && opaque_rule.is_none() {
            return;
        }
        let mut resolved = self.text.take();
        resolved.clear();
        command.write_text(&walk.holes, &mut resolved);
        let written = command.written_text(&walk.holes).filter(|written| *written != resolved);
        let first = found.len();
        for text in [Some(&resolved), written.as_ref()].into_iter().flatten().filter(|text| !text.is_empty()) {
            let own_pattern_matches =
                |rule: &usize| self.rules[*rule].pattern.as_ref().is_none_or(|pattern| pattern.is_match(text, host));
            let by_pattern = self.patterns.matches(text, |rule| own_pattern_matches(&rule));
            for rule in named.iter().copied().filter(own_pattern_matches).chain(by_pattern).chain(opaque_rule) {
                if !found[first..].iter().any(|earlier| earlier.rule == rule) && self.rules[rule].admits(text, host) {
                    found.push(Candidate::new(rule, Some(at), text.clone()));
                }
            }
        }
        if resolved.capacity() <= 1 << 16 {
            self.text.replace(resolved);
        }
    }

    fn fitting(&self, forms: &[FormId], subject: Subject) -> Vec<usize> {
        let arguments = Arguments::new(self.programs.get(subject.command.program), subject.command.arguments());
        let fits = |FormId { rule, form }: &&FormId| {
            let Rule { command: forms, when, .. } = &self.rules[*rule];
            let form: Option<&Form> = forms.as_ref().map(|forms| &forms.0[*form]);
            // Looking at `when.subcommand` here spares most commands an evaluation.
            form.is_some_and(|form| form.fits(subject, &arguments))
                && when.argument_tests().all(|tests| tests.reading(&arguments).is_some())
        };
        forms.iter().filter(fits).map(|id| id.rule).collect()
    }

    fn screen_tool(&self, call: &ToolCall, host: &dyn Host, found: &mut Vec<Candidate>) {
        for (index, rule) in
            self.rules.iter().enumerate().filter(|(_, rule)| rule.tool == call.tool && !rule.is_on_files())
        {
            let field = rule.field.as_deref().unwrap_or_default();
            let text = match (call.field(field), &rule.pattern) {
                (Some(text), _) => text,
                (None, None) => "",
                (None, Some(_)) => continue,
            };
            let matched = if field == "path" && !call.files().is_empty() {
                call.files().iter().any(|file| rule.matches_path(&ToolPath::new(text, file, call.cwd), call.cwd, host))
            } else {
                rule.pattern.as_ref().is_none_or(|pattern| pattern.is_match(text, host)) && rule.admits(text, host)
            };
            found.extend(matched.then(|| Candidate::new(index, None, text.to_owned())));
        }
    }
}
