//! Rules, commands and history in, a verdict out. No I/O.
