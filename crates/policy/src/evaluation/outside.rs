//! The tests on what lies outside the shell: git, and the Kubernetes context. Each is followed once for a call.

use super::{Evaluation, Need, Question, Run};
use crate::call::ToolCall;
use crate::git::{self, Git, Head};
use crate::kube::Kube;
use crate::pattern::Pattern;
use crate::policy::Policy;
use crate::possible::Tested;

impl Evaluation {
    pub(super) fn git(&mut self, policy: &Policy, call: &ToolCall) -> &mut Git {
        self.git.get_or_insert_with(|| Git::new(call.walk(), &policy.programs, self.terms.is_local))
    }

    fn git_subject<'s, 'a>(
        &self,
        policy: &'s Policy,
        call: &ToolCall<'s, 'a>,
        candidate: usize,
    ) -> git::Subject<'s, 'a> {
        git::Subject {
            programs: &policy.programs,
            command: call.walk().zip(self.candidates[candidate].command),
            cwd: call.cwd,
        }
    }

    /// What earlier commands of the call may have checked out where a candidate runs.
    pub fn heads(&mut self, policy: &Policy, call: &ToolCall, candidate: usize) -> Vec<Head> {
        let subject = self.git_subject(policy, call, candidate);
        self.git(policy, call).heads(subject)
    }
}

impl<'r> Run<'r, '_> {
    pub(super) fn ask_git(
        &mut self,
        test: impl FnOnce(&mut Git, git::Subject<'r, '_>) -> Result<Tested, git::Question>,
    ) -> Result<Tested, Need> {
        let subject = self.evaluation.git_subject(self.policy, self.call, self.index);
        test(self.evaluation.git(self.policy, self.call), subject).map_err(|question| {
            self.evaluation.asked = Some(Question::Git(question.clone()));
            Need::Git(question)
        })
    }

    pub(super) fn kube_context(&mut self, patterns: &[Pattern]) -> Tested {
        let command = self.call.walk().zip(self.evaluation.candidates[self.index].command);
        let Some((walk, at)) = command else { return Tested::default() };
        let programs = &self.policy.programs;
        let kube =
            self.evaluation.kube.get_or_insert_with(|| Kube::new(walk, programs, self.policy.watches.home.as_deref()));
        kube.test(patterns, walk, at, programs, self.host)
    }

    /// The outcome that counts, whose cause is noted unless it keeps the rule from firing.
    pub(super) fn worst(&mut self, tested: Tested, fires_on: bool) -> Option<bool> {
        let (holds, why) = tested.worst(fires_on);
        self.note(why.filter(|_| holds != Some(!fires_on)));
        holds
    }
}
