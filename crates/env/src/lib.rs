//! Files, watching and processes.
