//! A compiled config.

use crate::call::{Operation, ToolCall};
use crate::config::Config;
use crate::observers::Observers;
use crate::pattern::PatternSet;
use crate::rule::Rule;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use steering_effects::{Effect, EffectKind, Effects, Realm, Target, destroyed_by_tool, effects_with_files};
use steering_programs::{Programs, canonical_name};
use steering_project::kinds::Kinds;
use steering_shell::{Arguments, Command, WalkOptions};
use steering_world::survey::Watches;

pub struct Policy {
    pub rules: Vec<Rule>,
    pub observers: Observers,
    pub kinds: Arc<Kinds>,
    pub(crate) programs: Programs,
    pub(crate) env: Vec<(String, String)>,
    /// Bash rules that name programs.
    pub(crate) by_program: FxHashMap<String, Vec<FormId>>,
    /// Bash rules that have only a pattern, which are matched all at once.
    pub(crate) patterns: PatternSet,
    /// Bash rules with neither.
    pub(crate) unconditional: Vec<usize>,
    /// Bash rules on what is destroyed.
    pub(crate) on_resources: Vec<usize>,
    /// The file rules.
    pub(crate) watches: Arc<Watches>,
    pub(crate) opaque_rule: Option<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct FormId {
    pub rule: usize,
    pub form: usize,
}

impl Policy {
    pub fn new(config: Config) -> Result<Self, serde_json::Error> {
        let mut rules = config.read_rules()?;
        let Config { observers, cli_descriptors, on_opaque, files, mut env, .. } = config;
        let roots = rules.iter_mut().filter_map(|rule| rule.root.as_mut());
        roots.chain(env.get_mut("HOME")).for_each(steering_shell::respell_folder);
        let opaque_rule = on_opaque.map(|_| rules.len());
        if let Some(action) = on_opaque {
            rules.push(Rule::on_opaque(action)?);
        }
        let all = rules.iter().enumerate().filter_map(|(index, rule)| rule.watch(index)).collect();
        let home = env.get("HOME").cloned();
        let kinds = Arc::new(Kinds::new(&files, home.as_deref()).map_err(serde::de::Error::custom)?);
        let watches = Watches { all, home };
        let mut on_resources = Vec::new();
        let mut programs = Programs::new(&cli_descriptors);
        let mut by_program = FxHashMap::<_, Vec<_>>::default();
        let mut patterned = Vec::new();
        let mut unconditional = Vec::new();
        for (index, rule) in rules.iter().enumerate() {
            let Some(commands) = rule.on_commands() else { continue };
            if commands.destroys.is_some() {
                on_resources.push(index);
                continue;
            }
            match (&commands.forms[..], &commands.pattern) {
                ([], Some(pattern)) => patterned.push((index, pattern)),
                ([], None) => unconditional.push(index),
                (forms, _) => {
                    for (at, form) in forms.iter().enumerate() {
                        for program in form.programs() {
                            // `yarn shutdown` is a script. Those of a pack's programs that come in packages say so.
                            if !rule.is_of_pack() {
                                programs.note_named_by_rule(program);
                            }
                            let forms = by_program.entry(canonical_name(program).into_owned()).or_default();
                            forms.push(FormId { rule: index, form: at });
                        }
                    }
                }
            }
        }
        let history_tests = rules.iter().flat_map(Rule::clauses).flat_map(|clause| clause.history_tests());
        Ok(Self {
            patterns: PatternSet::new(patterned),
            observers: Observers::new(observers, &history_tests.collect::<Vec<_>>()),
            on_resources,
            watches: Arc::new(watches),
            env: env.into_iter().collect(),
            kinds,
            programs,
            rules,
            by_program,
            unconditional,
            opaque_rule,
        })
    }

    pub fn walk_options<'s>(&'s self, cwd: &'s str, prefix: Option<&'s str>) -> WalkOptions<'s> {
        WalkOptions { cwd, env: &self.env, prefix, programs: &self.programs, files: None }
    }

    pub fn programs(&self) -> &Programs {
        &self.programs
    }

    pub fn arguments_of<'a>(&self, command: &Command<'a>) -> Arguments<'_, 'a> {
        Arguments::new(self.programs.get(command.program), command.arguments())
    }

    /// Worked out once for a call.
    pub fn effects<'c>(&self, call: &ToolCall<'c, '_>) -> &'c Effects {
        call.effects.get_or_init(|| match call.operation {
            Operation::Shell(shell) => effects_with_files(shell.walk, &self.programs, shell.files),
            Operation::Files(files) => {
                let list = files.iter().map(|file| file.effect(call.cwd)).collect();
                Effects { list, complete: true, ..Effects::default() }
            }
            Operation::Unknown { input, is_destructive } => {
                let effect = |it| Effect::new(EffectKind::Destroy, Target::Resource(it), Realm::Remote, None);
                let list = destroyed_by_tool(call.tool, input, is_destructive).into_iter().map(effect).collect();
                Effects { list, ..Effects::default() }
            }
            Operation::Other => Effects::default(),
        })
    }

    /// The input fields that rules on a tool other than the shell look at.
    pub fn judged_fields(&self, tool: &str) -> Vec<&str> {
        let mut fields = Vec::new();
        for rule in &self.rules {
            match rule.on_input() {
                Some(input) if input.tool == tool => fields.push(input.field.as_deref().unwrap_or_default()),
                _ if rule.is_on_files() => {}
                _ => continue,
            }
            // An override is written in the content.
            if rule.is_overridable() {
                fields.push("content");
            }
        }
        fields.sort_unstable();
        fields.dedup();
        fields
    }
}
