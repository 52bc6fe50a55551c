//! What a call's earlier steps mean for its later ones, on real repositories.
#![cfg(unix)]

mod calls;
mod generated;
mod project;
mod scenes;
