//! The guard without Node. The commands under test are judged, and never run.

mod calls;
mod consent;
mod disk;
mod labelled;
mod session;
mod stage;
mod staged;
