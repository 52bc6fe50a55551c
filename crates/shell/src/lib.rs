//! Bash text in, the commands it may run out. No I/O.
