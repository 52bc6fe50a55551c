//! A compiled config, and the first pass over a call: which rules come near it at all.

use crate::arguments::Form;
use crate::config::{Check, Config, Rule};
use crate::files::{self, ToolPath};
use crate::observers::Observer;
use crate::pattern::{Pattern, PatternSet};
use crate::{Call, Host, names_tool};
use rustc_hash::FxHashMap;
use serde_json::json;
use std::cell::RefCell;
use steering_shell::{Arguments, Command, Programs, Setting, Walk, without_extension};

pub struct Policy {
    pub rules: Vec<Rule>,
    pub(crate) observers: Vec<Observer>,
    pub(crate) programs: Programs,
    pub(crate) env: Vec<(String, String)>,
    pub(crate) satisfying_events: Vec<String>,
    pub(crate) invalidating_events: Vec<String>,
    /// Bash rules that name programs: the rule, and which of its forms.
    by_program: FxHashMap<String, Vec<(usize, usize)>>,
    /// Bash rules that have only a pattern, which are matched all at once.
    patterns: PatternSet,
    /// Bash rules with neither.
    unconditional: Vec<usize>,
    file_rules: Vec<usize>,
    opaque_rule: Option<usize>,
    /// Reused for each command's text.
    text: RefCell<String>,
}

/// A rule that has passed every test on a call that needs only text.
pub struct Candidate {
    pub rule: usize,
    /// Its index in the walk, for bash.
    pub command: Option<usize>,
    /// The reading that matched, or the protected path.
    pub text: String,
}

const OPAQUE_REASON: &str =
    "This runs text that cannot be read beforehand, so the rules cannot judge it. Write out the commands themselves.";

impl Policy {
    pub fn new(config: Config) -> Result<Self, serde_json::Error> {
        let Config { mut rules, observers, cli_descriptors, on_opaque, env } = config;
        let opaque_rule = on_opaque.map(|_| rules.len());
        if let Some(action) = on_opaque {
            let rule = json!({ "name": "on-opaque", "source": "internal", "tool": "", "reason": OPAQUE_REASON });
            rules.push(Rule { action, ..serde_json::from_value(rule)? });
        }
        let (mut by_program, mut patterned, mut unconditional) =
            (FxHashMap::<_, Vec<_>>::default(), Vec::new(), Vec::new());
        for (index, rule) in rules.iter().enumerate().filter(|(_, rule)| rule.tool == "bash") {
            match (&rule.command, &rule.pattern) {
                (Some(forms), _) => {
                    for (at, form) in forms.0.iter().enumerate() {
                        form.programs().iter().for_each(|program| {
                            by_program.entry(without_extension(program).to_owned()).or_default().push((index, at))
                        });
                    }
                }
                (None, Some(pattern)) => patterned.push((index, pattern)),
                (None, None) => unconditional.push(index),
            }
        }
        let clauses = rules.iter().flat_map(|rule| rule.exemptions.iter().chain([&rule.when]));
        let history_tests: Vec<_> = clauses.flat_map(|clause| clause.history_tests()).collect();
        Ok(Self {
            patterns: PatternSet::new(patterned),
            satisfying_events: history_tests.iter().map(|test| test.event.clone()).collect(),
            invalidating_events: history_tests.iter().filter_map(|test| test.since.clone()).collect(),
            file_rules: (0..rules.len()).filter(|index| rules[*index].tool == "file").collect(),
            programs: Programs::new(&cli_descriptors),
            env: env.into_iter().collect(),
            text: RefCell::default(),
            rules,
            observers,
            by_program,
            unconditional,
            opaque_rule,
        })
    }

    pub fn setting<'s>(&'s self, cwd: &'s str, prefix: Option<&'s str>) -> Setting<'s> {
        Setting { cwd, env: &self.env, prefix, programs: &self.programs }
    }

    /// Without a rule that a shell command could break, there is no need to walk one.
    pub fn guards_bash(&self) -> bool {
        !(self.by_program.is_empty()
            && self.patterns.is_empty()
            && self.unconditional.is_empty()
            && self.file_rules.is_empty())
            || self.opaque_rule.is_some()
    }

    /// The input fields that rules on a tool other than bash look at.
    pub fn judged_fields(&self, tool: &str) -> Vec<&str> {
        let mut fields = Vec::new();
        for rule in &self.rules {
            match rule.paths {
                Some(_) if files::tool_access(tool).is_some() => fields.extend(["path", "glob"]),
                None if names_tool(&rule.tool, tool) => fields.push(rule.field.as_deref().unwrap_or_default()),
                _ => continue,
            }
            // An override is written in the content.
            fields.extend(rule.is_overridable().then_some("content"));
        }
        fields.sort_unstable();
        fields.dedup();
        fields
    }

    /// The candidates in the order of evaluation: by rule, then by command, with wrapped commands last.
    pub fn screen(&self, call: &Call, host: &dyn Host) -> Vec<Candidate> {
        let mut found = Vec::new();
        match call.walk {
            Some(walk) => (0..walk.commands.len()).for_each(|at| self.screen_command(walk, at, host, &mut found)),
            None => self.screen_tool(call, host, &mut found),
        }
        if !self.file_rules.is_empty() {
            let rules = self.file_rules.iter().map(|index| (*index, &self.rules[*index]));
            let reached = files::reached(self, rules, call, host);
            found.extend(
                reached.into_iter().filter(|candidate| self.rules[candidate.rule].admits(&candidate.text, host)),
            );
        }
        found.sort_by_key(|candidate| {
            let command = call.walk.zip(candidate.command).map(|(walk, at)| &walk.commands[at]);
            (candidate.rule, command.map(|command| (command.wrappers().next().is_some(), command.position)))
        });
        found
    }

    fn screen_command(&self, walk: &Walk, at: usize, host: &dyn Host, found: &mut Vec<Candidate>) {
        let command = &walk.commands[at];
        let mut named = self
            .by_program
            .get(without_extension(command.program))
            .map_or_else(Vec::new, |forms| self.fitting(forms, command, host));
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
                    found.push(Candidate { rule, command: Some(at), text: text.clone() });
                }
            }
        }
        if resolved.capacity() <= 1 << 16 {
            self.text.replace(resolved);
        }
    }

    fn fitting(&self, forms: &[(usize, usize)], command: &Command, host: &dyn Host) -> Vec<usize> {
        let arguments = Arguments::new(self.programs.get(command.program), command.arguments());
        let fits = |(rule, form): &&(usize, usize)| {
            let Rule { command: forms, when, .. } = &self.rules[*rule];
            let form: Option<&Form> = forms.as_ref().map(|forms| &forms.0[*form]);
            // Looking at `when.subcommand` here spares most commands an evaluation.
            form.is_some_and(|form| form.fits(command, &arguments, host))
                && when.argument_tests().all(|tests| tests.subcommand_length(&arguments).is_some())
        };
        forms.iter().filter(fits).map(|(rule, _)| *rule).collect()
    }

    fn screen_tool(&self, call: &Call, host: &dyn Host, found: &mut Vec<Candidate>) {
        for (index, rule) in
            self.rules.iter().enumerate().filter(|(_, rule)| names_tool(&rule.tool, call.tool) && rule.paths.is_none())
        {
            let field = rule.field.as_deref().unwrap_or_default();
            let text = match (call.field(field), &rule.pattern) {
                (Some(text), _) => text,
                (None, None) => "",
                (None, Some(_)) => continue,
            };
            let matched = if field == "path" && files::tool_access(call.tool).is_some() {
                rule.matches_path(&ToolPath::new(text, call.cwd, self.home()), call.cwd, host)
            } else {
                rule.pattern.as_ref().is_none_or(|pattern| pattern.is_match(text, host)) && rule.admits(text, host)
            };
            found.extend(matched.then(|| Candidate { rule: index, command: None, text: text.to_owned() }));
        }
    }

    pub(crate) fn home(&self) -> Option<&str> {
        self.env.iter().find(|(name, _)| name == "HOME").map(|(_, home)| home.as_str())
    }
}

impl Check {
    /// `None` for a function, which is called later.
    fn pattern(check: &Option<Self>) -> Option<&Pattern> {
        if let Some(Self::Pattern(pattern)) = check { Some(pattern) } else { None }
    }

    fn on(check: &Option<Self>, text: &str, host: &dyn Host) -> Option<bool> {
        Self::pattern(check).map(|pattern| pattern.is_match(text, host))
    }
}

impl Rule {
    fn admits(&self, text: &str, host: &dyn Host) -> bool {
        Check::on(&self.requires, text, host) != Some(false) && Check::on(&self.unless, text, host) != Some(true)
    }

    fn matches_path(&self, path: &ToolPath, cwd: &str, host: &dyn Host) -> bool {
        let spellings = path.spellings(self.root.as_deref().unwrap_or(cwd), cwd);
        self.pattern.as_ref().is_none_or(|pattern| spellings.fire(pattern, host))
            && Check::pattern(&self.requires).is_none_or(|pattern| spellings.fire(pattern, host))
            && !Check::pattern(&self.unless).is_some_and(|pattern| spellings.excuse(pattern, host))
    }

    /// For the embedder to check, since only it knows JavaScript's syntax in full.
    pub fn patterns(&self) -> Vec<&Pattern> {
        let checks = [&self.requires, &self.unless].into_iter().filter_map(Check::pattern);
        let forms = self.command.iter().flat_map(|forms| &forms.0).flat_map(Form::patterns);
        self.pattern.iter().chain(checks).chain(forms).chain(self.when.patterns()).collect()
    }

    pub(crate) fn is_overridable(&self) -> bool {
        self.no_override == Some(false)
    }
}
