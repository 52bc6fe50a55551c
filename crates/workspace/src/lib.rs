//! The disk and git as they are.
