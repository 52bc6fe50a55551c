//! Other languages, read for the commands they start and the files they touch.
