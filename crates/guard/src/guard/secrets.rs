//! When the session reads its project's secrets, and what it hides with them.

use super::Guard;
use crate::analysis::Analysis;
use crate::masking::{Masking, is_in_file_already, mark_finding, marked_text};
use crate::output::Output;
use crate::task::{Channel, Failure};
use crate::verdict::Finding;
use std::sync::Arc;

impl Guard {
    pub(super) fn masking(&self, cwd: &str) -> Option<Arc<Masking>> {
        let store = self.store.as_ref()?;
        let mut known = self.masking.borrow_mut();
        if known.as_ref().is_none_or(|(own, _)| own != cwd) {
            *known = Some((cwd.to_owned(), store.masking(cwd, &self.policy.kinds)));
            self.has_read_secrets.set(false);
        }
        known.as_ref().map(|(_, masking)| masking.clone())
    }

    /// A process that ends with this event has no use for a second reading.
    pub(super) async fn read_secrets(&self, channel: &Channel, cwd: &str) -> Result<(), Failure> {
        let Some(masking) = self.masking(cwd) else { return Ok(()) };
        if self.is_lasting() || !self.has_read_secrets.get() {
            let problems = channel.off_thread(move || masking.refresh()).await?;
            self.note_secrets_read(channel, problems);
        }
        Ok(())
    }

    pub(super) fn note_secrets_read(&self, channel: &Channel, problems: Vec<String>) {
        self.has_read_secrets.set(true);
        for problem in problems {
            if self.masks_results && self.is_news(&problem) {
                channel.send(Output::Problem(problem));
            }
        }
    }

    /// For a tool's result, once [`Guard::after`] is done. `None` if the text stays as it is.
    pub fn mask(&self, text: &str, cwd: &str) -> Option<String> {
        self.masking(cwd).filter(|_| self.masks_results)?.mask().apply(text)
    }

    /// For what the guard or its host stores or says, whatever the packs. If no secrets have been read, it waits for that.
    pub fn redact(&self, text: &str, cwd: &str) -> String {
        let Some(masking) = self.masking(cwd) else { return text.to_owned() };
        if !self.has_read_secrets.get() {
            // What cannot be read is reported with the call's result, by then in another process.
            masking.refresh();
            self.has_read_secrets.set(true);
        }
        masking.redact(text)
    }

    /// A model that has read `[secret:KEY]` may write it back in the place of the value.
    pub(super) async fn written_mark(
        &self,
        channel: &Channel,
        analysis: &Analysis,
    ) -> Result<Option<Finding>, Failure> {
        let cwd = &analysis.call.cwd;
        for part in analysis.parts.iter().filter(|_| self.masks_results) {
            let Some(text) = marked_text(part) else { continue };
            let Some(masking) = self.masking(cwd) else { continue };
            self.read_secrets(channel, cwd).await?;
            let mut marks = masking.mask().marks_in(text);
            marks.sort_unstable();
            marks.dedup();
            if let Some(mark) = marks.into_iter().find(|mark| !is_in_file_already(mark, part.part(), cwd)) {
                return Ok(Some(mark_finding(mark)));
            }
        }
        Ok(None)
    }
}
