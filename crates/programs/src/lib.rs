//! What programs' arguments mean.
