//! The tests on what lies outside the shell: git, and the Kubernetes context. Each is followed once for a call.

use super::{Answer, Evaluation, Need, Question, Run};
use crate::call::ToolCall;
use crate::git::{self, Git, Head, Key};
use crate::kube::Kube;
use crate::pattern::Pattern;
use crate::policy::Policy;
use crate::tested::Tested;

impl Evaluation {
    pub(super) fn git(&mut self) -> &mut Git {
        self.git.get_or_insert_with(|| Git::new(self.terms.is_local))
    }

    fn git_subject<'s, 'a>(
        &self,
        policy: &'s Policy,
        call: &ToolCall<'s, 'a>,
        candidate: usize,
    ) -> git::Subject<'s, 'a> {
        git::Subject {
            programs: &policy.programs,
            steps: &policy.effects(call).steps,
            command: call.walk().zip(self.candidates[candidate].command),
            cwd: call.cwd,
        }
    }

    /// What earlier commands of the call may have checked out where a candidate runs.
    pub fn heads(&mut self, policy: &Policy, call: &ToolCall, candidate: usize) -> Vec<Head> {
        let subject = self.git_subject(policy, call, candidate);
        self.git().heads(subject)
    }
}

impl<'r> Run<'r, '_> {
    pub(super) fn ask_git(
        &mut self,
        test: impl FnOnce(&Git, git::Subject<'r, '_>) -> Result<Tested, git::Question>,
    ) -> Result<Tested, Need> {
        let subject = self.evaluation.git_subject(self.policy, self.call, self.index);
        test(self.evaluation.git(), subject).map_err(|question| {
            self.evaluation.asked = Some(Question::Git(question.clone()));
            Need::Git(question)
        })
    }

    pub(super) fn git_key(&mut self, key: &Key) -> Result<Tested, Need> {
        let host = self.host;
        let subject = self.evaluation.git_subject(self.policy, self.call, self.index);
        let Some(inquiry) = self.evaluation.git().inquiry(key, subject) else {
            return self.ask_git(|git, subject| git.test(key, subject, host));
        };
        let scan = || Need::Disk(Box::new(move |context| Answer::Status(inquiry.run(context))));
        Ok(match self.answer(Question::Status(key.query.clone()), scan)? {
            Answer::Status(answers) => git::test_status(key, &answers, host),
            _ => git::test_status(key, &[None], host),
        })
    }

    pub(super) fn kube_context(&mut self, patterns: &[Pattern]) -> Tested {
        let command = self.call.walk().zip(self.evaluation.candidates[self.index].command);
        let Some((walk, at)) = command else { return Tested::default() };
        let programs = &self.policy.programs;
        let kube = self.evaluation.kube.get_or_insert_with(|| {
            Kube::new(walk, &self.policy.effects(self.call).list, programs, self.policy.watches.home.as_deref())
        });
        kube.test(patterns, walk, at, programs, self.host)
    }

    /// The outcome that counts, whose cause is noted unless it keeps the rule from firing.
    pub(super) fn worst(&mut self, tested: Tested, fires_on: bool) -> Option<bool> {
        let (holds, why) = tested.worst(fires_on);
        self.note(why.filter(|_| holds != Some(!fires_on)));
        holds
    }
}
