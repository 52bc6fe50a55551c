//! The environment's side of the addon. `ts/env` is its only caller.
//!
//! Every call is a request with one reply, and output and changes are pulled. So Rust never calls a user's function,
//! and a consumer that does not ask gets nothing queued for it.

mod bridge;
mod exec;
mod files;
mod readers;
mod values;
mod watch;
