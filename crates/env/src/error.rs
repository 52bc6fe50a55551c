//! Failures, with the contract's codes and messages shaped like Node's.

use std::io;
use std::path::Path;

use crate::errno;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Aborted,
    NotFound,
    PermissionDenied,
    NotDirectory,
    IsDirectory,
    Invalid,
    Timeout,
    ShellUnavailable,
    SpawnError,
    Unknown,
}

impl Code {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Aborted => "aborted",
            Self::NotFound => "not_found",
            Self::PermissionDenied => "permission_denied",
            Self::NotDirectory => "not_directory",
            Self::IsDirectory => "is_directory",
            Self::Invalid => "invalid",
            Self::Timeout => "timeout",
            Self::ShellUnavailable => "shell_unavailable",
            Self::SpawnError => "spawn_error",
            Self::Unknown => "unknown",
        }
    }

    fn of_errno(name: &str) -> Self {
        match name {
            "ENOENT" => Self::NotFound,
            "EACCES" | "EPERM" => Self::PermissionDenied,
            "ENOTDIR" => Self::NotDirectory,
            "EISDIR" => Self::IsDirectory,
            "EINVAL" => Self::Invalid,
            _ => Self::Unknown,
        }
    }
}

/// What Node would put on the underlying error: `ENOENT` and `open`, say.
#[derive(Clone, Copy, Debug)]
pub struct Cause {
    pub name: &'static str,
    pub syscall: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub code: Code,
    pub message: String,
    /// Set when the failure may concern another path than the one that the caller named.
    pub path: Option<String>,
    pub cause: Option<Cause>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), path: None, cause: None }
    }

    pub(crate) fn named(name: &'static str, syscall: &'static str) -> Self {
        let message = format!("{name}: {}, {syscall}", errno::text(name));
        Self { cause: Some(Cause { name, syscall: Some(syscall) }), ..Self::new(Code::of_errno(name), message) }
    }

    pub(crate) fn os(error: &io::Error, syscall: &'static str) -> Self {
        match errno::name(error) {
            Some(name) => Self::named(name, syscall),
            // The standard library refuses a NUL in a path before the system sees it.
            None if error.kind() == io::ErrorKind::InvalidInput && error.raw_os_error().is_none() => {
                Self::new(Code::Unknown, format!("{error}, {syscall}")).because("ERR_INVALID_ARG_VALUE")
            }
            None => Self::new(Code::Unknown, format!("UNKNOWN: {error}, {syscall}")).because("UNKNOWN"),
        }
    }

    pub(crate) fn because(self, name: &'static str) -> Self {
        Self { cause: Some(Cause { name, syscall: None }), ..self }
    }

    /// Names the path in the message too.
    pub(crate) fn at(self, path: &Path) -> Self {
        let path = path.to_string_lossy();
        let message = format!("{} '{}'", self.message, path.replace('\0', "\\x00"));
        Self { message, path: Some(path.into_owned()), ..self }
    }

    pub(crate) fn is(&self, name: &str) -> bool {
        self.cause.is_some_and(|cause| cause.name == name)
    }

    /// The process is short of something. That says nothing about the path, so a walk must not skip it.
    pub(crate) fn is_shortage(&self) -> bool {
        ["EMFILE", "ENFILE", "ENOMEM"].iter().any(|name| self.is(name))
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::new(Code::Unknown, format!("Internal error: {error}"))
    }
}

/// Says which call failed.
pub(crate) trait During<T> {
    fn during(self, syscall: &'static str) -> Result<T>;
    fn during_at(self, syscall: &'static str, path: &Path) -> Result<T>;
}

impl<T> During<T> for io::Result<T> {
    fn during(self, syscall: &'static str) -> Result<T> {
        self.map_err(|error| Error::os(&error, syscall))
    }

    fn during_at(self, syscall: &'static str, path: &Path) -> Result<T> {
        self.map_err(|error| Error::os(&error, syscall).at(path))
    }
}

/// Accepts a JavaScript number that is a safe integer and not negative.
pub(crate) fn whole_number(value: f64, complaint: &str) -> Result<u64> {
    const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;
    if value.fract() == 0.0 && (0.0..=MAX_SAFE_INTEGER).contains(&value) {
        Ok(value as u64)
    } else {
        Err(Error::new(Code::Invalid, complaint))
    }
}
