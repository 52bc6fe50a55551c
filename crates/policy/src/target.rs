//! What a standing approval is for: one command on one target. Its digest is stored, so the parts must stay as they are.

use crate::call::ToolCall;
use crate::policy::Policy;
use crate::screen::Candidate;
use steering_shell::{Command, Walk};

/// First a line for the user, then all else that decides what the call does. `None` if any of that is not known.
pub(crate) fn target_of(policy: &Policy, call: &ToolCall, candidate: &Candidate) -> Option<Vec<String>> {
    if candidate.trouble.is_some() {
        return None;
    }
    let Some((walk, at)) = call.walk().zip(candidate.command) else {
        return Some(vec![format!("{} {}", call.tool, candidate.text), call.cwd.to_owned()]);
    };
    let command = &walk.commands[at];
    if command.opaque {
        return None;
    }
    let is_file_rule = policy.rules[candidate.rule].is_on_files();
    let mut parts = vec![command.text(&walk.holes), command.cwd?.to_owned()];
    if is_file_rule {
        parts[0] = format!("{} ({})", parts[0], candidate.text).trim_start().to_owned();
    }
    // What runs it says where, and as whom: `ssh prod`, `sudo`, `env PGHOST=…`.
    let runners = walk.commands[..at].iter().filter(|outer| outer.inner_end as usize > at);
    for command in runners.chain([command]) {
        describe(command, walk, is_file_rule, &mut parts)?;
    }
    for (name, value) in command.variables(&walk.names) {
        let is_inherited = policy.env.iter().any(|(known, inherited)| known == name && Some(&**inherited) == value);
        if !is_inherited && !matches!(name, "PWD" | "OLDPWD" | "_") {
            parts.push(format!("{name}={}", value?));
        }
    }
    Some(parts)
}

fn describe(command: &Command, walk: &Walk, is_file_rule: bool, parts: &mut Vec<String>) -> Option<()> {
    for assignment in command.assignments() {
        if assignment.raw.contains("$(") || assignment.raw.contains('`') {
            return None;
        }
        parts.push(assignment.raw.to_owned());
    }
    let redirections =
        command.redirections.iter().filter(|one| one.operator.starts_with('<') || (is_file_rule && one.writes_file()));
    let words = command.args.iter().map(|arg| ("", arg)).chain(redirections.map(|one| (one.operator, &one.target)));
    for (operator, word) in words {
        if !word.is_known() {
            return None;
        }
        parts.push(format!("{operator}:{}", word.text));
    }
    // What a pipe feeds it could come from anywhere in the call.
    if command.is_fed() && !command.redirections.iter().any(|one| one.operator.starts_with('<')) {
        parts.push(walk.source.to_owned());
    }
    Some(())
}
