//! The first pass over a call: which rules come near it at all.

use crate::arguments::Subject;
use crate::call::{Operation, ToolCall};
use crate::destroys::describe;
use crate::notes::{Note, quoted};
use crate::pattern::Host;
use crate::policy::{FormId, Policy};
use crate::rule::Rule;
use crate::tool_path::ToolPath;
use std::cell::OnceCell;
use steering_effects::{Effect, Target, removals_if_empty};
use steering_programs::canonical_name;
use steering_world::survey::{Detail, Hit, Recovery, Survey};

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
    /// Whether undo could bring back the unsaved work that would be lost.
    pub recovery: Option<Recovery>,
}

impl Candidate {
    fn new(rule: usize, command: Option<usize>, text: String) -> Self {
        Self { rule, command, text, trouble: None, notes: Vec::new(), recovery: None }
    }
}

fn note_on(detail: &Detail, path: &str) -> Note {
    match detail {
        Detail::Losses { all, is_cut: false, .. } => Note::listing("This would be lost", all.iter(), all.len()),
        Detail::Losses { all, is_cut: true, .. } => Note::listing("At least this would be lost", all.iter(), all.len()),
        Detail::Others { all, .. } => Note::listing("This would be taken", all.iter(), all.len()),
        Detail::IfEmpty(variables) => Note::new(format!("If {variables} is empty, this removes {}.", quoted(path))),
    }
}

pub(crate) struct Screening {
    pub candidates: Vec<Candidate>,
    /// What the file rules still have to learn from the disk. Its hits go to [`Policy::admit`].
    pub survey: Option<Survey>,
}

impl Policy {
    pub(crate) fn screen(&self, call: &ToolCall, host: &dyn Host) -> Screening {
        let mut candidates = Vec::new();
        let outputs = &OnceCell::new();
        let subject = call.shell().map(|shell| Subject { shell, programs: &self.programs, command: 0, host, outputs });
        if let Some(subject) = subject {
            for command in 0..subject.shell.walk.commands.len() {
                self.screen_command(Subject { command, ..subject }, &mut candidates);
            }
        }
        // Another shell's tool may have rules under its own name as well.
        if call.tool != "bash" {
            self.screen_tool(call, host, &mut candidates);
        }
        if self.watches.all.is_empty() && self.on_resources.is_empty() {
            return Screening { candidates, survey: None };
        }
        let effects = &self.effects(call).list;
        match subject {
            _ if !effects.iter().any(|effect| matches!(effect.target, Target::Resource(_))) => {}
            Some(subject) => self.screen_resources(subject, effects, call, &mut candidates),
            None => self.screen_resources_of_tool(call, effects, host, &mut candidates),
        }
        Screening { candidates, survey: self.survey(call, effects) }
    }

    /// `None` if no file rule looks at any of the effects.
    fn survey(&self, call: &ToolCall, effects: &[Effect]) -> Option<Survey> {
        if !self.watches.may_look_at(effects) {
            return None;
        }
        let mut effects = effects.to_vec();
        if let Some(walk) = call.walk() {
            if self.watches.asks_about_empty_variables() {
                effects.extend(removals_if_empty(walk, &self.programs, &effects));
            }
            if self.watches.asks_about_sweeps() {
                effects.extend(Effect::if_cd_fails(walk, &self.programs, &effects));
            }
        }
        Some(Survey { watches: self.watches.clone(), effects, cwd: call.cwd.to_owned() })
    }

    /// The hits that pass their rules' own patterns. What could not be looked at is not excused by one.
    pub(crate) fn admit(&self, hits: Vec<Hit>, host: &dyn Host) -> impl Iterator<Item = Candidate> {
        let admitted =
            hits.into_iter().filter(|hit| hit.trouble.is_some() || self.rules[hit.rule].admits(&hit.path, host));
        admitted.map(|Hit { rule, command, path, trouble, detail }| Candidate {
            recovery: detail.as_ref().and_then(Detail::recovery),
            notes: detail.map(|detail| note_on(&detail, &path)).into_iter().collect(),
            trouble: trouble.map(|stop| stop.to_string()),
            ..Candidate::new(rule, command, path)
        })
    }

    fn screen_command(&self, subject: Subject, found: &mut Vec<Candidate>) {
        let Subject { shell, command: at, host, .. } = subject;
        let walk = shell.walk;
        let command = &walk.commands[at];
        let mut named = self.rules_by_form(subject);
        named.extend(&self.unconditional);
        let opaque_rule = self.opaque_rule.filter(|_| command.opaque);
        if named.is_empty() && self.patterns.is_empty() && opaque_rule.is_none() {
            return;
        }
        let resolved = command.text(&walk.holes);
        let written = command.written_text(&walk.holes).filter(|written| *written != resolved);
        let first = found.len();
        for text in [Some(resolved), written].into_iter().flatten().filter(|text| !text.is_empty()) {
            let matches = |rule: usize| self.rules[rule].pattern().is_none_or(|pattern| pattern.is_match(&text, host));
            let by_name = named.iter().copied().filter(|rule| matches(*rule));
            let by_pattern = self.patterns.matches(&text, matches);
            for rule in by_name.chain(by_pattern).chain(opaque_rule) {
                let is_new = found[first..].iter().all(|earlier| earlier.rule != rule);
                if is_new && self.rules[rule].admits(&text, host) {
                    found.push(Candidate::new(rule, Some(at), text.clone()));
                }
            }
        }
    }

    /// The rules with a form that the command fits.
    fn rules_by_form(&self, subject: Subject) -> Vec<usize> {
        let command = &subject.shell.walk.commands[subject.command];
        let Some(forms) = self.by_program.get(&*canonical_name(command.program)) else { return Vec::new() };
        let arguments = self.arguments_of(command);
        let fits = |id: &&FormId| {
            let rule = &self.rules[id.rule];
            // Looking at `when.subcommand` here spares most commands an evaluation.
            rule.forms()[id.form].fits(subject, &arguments)
                && rule.when.argument_tests().all(|tests| tests.reading(&arguments, subject.host).is_some())
        };
        forms.iter().filter(fits).map(|id| id.rule).collect()
    }

    /// A rule with `destroys` fires on each command that destroys such a resource, and fits the rest of the rule.
    fn screen_resources(&self, subject: Subject, effects: &[Effect], call: &ToolCall, found: &mut Vec<Candidate>) {
        let Subject { shell, host, .. } = subject;
        for &index in &self.on_resources {
            let rule = &self.rules[index];
            for own_effects in effects.chunk_by(|a, b| a.command == b.command) {
                let Some(command) = own_effects[0].command else { continue };
                let lost = self.lost_resources(rule, own_effects, call, host);
                if lost.is_empty() {
                    continue;
                }
                let subject = Subject { command, ..subject };
                let fits = rule.forms().is_empty() || rule.forms().iter().any(|form| subject.fits(form));
                let text = shell.walk.commands[command].text(&shell.walk.holes);
                if fits && rule.matches_text(&text, host) {
                    let notes = vec![Note::listing("This would be lost", &lost, lost.len())];
                    found.push(Candidate { notes, ..Candidate::new(index, Some(command), text) });
                }
            }
        }
    }

    /// A user's rule on bash expects a command, so only the packs look at what another tool destroys.
    fn screen_resources_of_tool(
        &self,
        call: &ToolCall,
        effects: &[Effect],
        host: &dyn Host,
        found: &mut Vec<Candidate>,
    ) {
        let Operation::Unknown { input, .. } = call.operation else { return };
        for &index in self.on_resources.iter().filter(|index| self.rules[**index].is_of_pack()) {
            let lost = self.lost_resources(&self.rules[index], effects, call, host);
            if !lost.is_empty() {
                let notes = vec![Note::listing("This would be lost", &lost, lost.len())];
                found.push(Candidate { notes, ..Candidate::new(index, None, input.to_owned()) });
            }
        }
    }

    /// The resources that `effects` destroy and the rule covers, in words.
    fn lost_resources(&self, rule: &Rule, effects: &[Effect], call: &ToolCall, host: &dyn Host) -> Vec<String> {
        let Some(destroys) = rule.on_commands().and_then(|commands| commands.destroys.as_ref()) else {
            return Vec::new();
        };
        let cwd = call.cwd;
        let kept = [cwd, rule.root.as_deref().unwrap_or(cwd), self.watches.home.as_deref().unwrap_or(cwd)];
        let mut lost = Vec::new();
        for effect in effects {
            if let Target::Resource(resource) = &effect.target
                && destroys.covers(resource, &kept, call.walk(), host)
            {
                lost.push(describe(resource));
            }
        }
        lost.dedup();
        lost
    }

    fn screen_tool(&self, call: &ToolCall, host: &dyn Host, found: &mut Vec<Candidate>) {
        for (index, rule) in self.rules.iter().enumerate() {
            let Some(input) = rule.on_input().filter(|input| input.tool == call.tool) else { continue };
            let field = input.field.as_deref().unwrap_or_default();
            let text = match (call.field(field), &input.pattern) {
                (Some(text), _) => text,
                (None, None) => "",
                (None, Some(_)) => continue,
            };
            let matched = if field == "path" && !call.files().is_empty() {
                call.files().iter().any(|file| rule.matches_path(&ToolPath::new(text, file, call.cwd), call.cwd, host))
            } else {
                rule.matches_text(text, host)
            };
            if matched {
                found.push(Candidate::new(index, None, text.to_owned()));
            }
        }
    }
}
