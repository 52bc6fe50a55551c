//! What a task tells its host without waiting.

/// The host deals with it before the task's next need.
#[derive(Debug, PartialEq)]
pub enum Output {
    /// To be stored in the session. `data` is JSON. An entry that `is_of_loop` gets the agent loop's number too.
    Entry { kind: &'static str, data: String, is_of_loop: bool },
    /// Something has gone wrong, and the user should know.
    Problem(String),
    /// What checkpoints could not save.
    Notice(String),
}
