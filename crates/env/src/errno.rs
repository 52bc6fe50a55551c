//! The names and texts that Node gives to the system's error numbers.

use std::io;

struct Row {
    name: &'static str,
    text: &'static str,
    numbers: &'static [i32],
}

/// Each row is an errno, its text, and the Win32 errors that stand for it.
macro_rules! rows {
    ($($name:ident $text:literal [$($win32:ident)*])*) => {
        &[$(Row {
            name: stringify!($name),
            text: $text,
            #[cfg(unix)]
            numbers: &[libc::$name],
            #[cfg(windows)]
            numbers: &[$(windows_sys::Win32::Foundation::$win32 as i32),*],
        }),*]
    };
}

const ROWS: &[Row] = rows! {
    E2BIG "argument list too long" [ERROR_META_EXPANSION_TOO_LONG]
    EACCES "permission denied" [ERROR_ELEVATION_REQUIRED ERROR_CANT_ACCESS_FILE]
    EAGAIN "resource temporarily unavailable" []
    EBADF "bad file descriptor" [ERROR_INVALID_HANDLE]
    EBUSY "resource busy or locked" [ERROR_SHARING_VIOLATION ERROR_LOCK_VIOLATION ERROR_PIPE_BUSY]
    EDQUOT "disk quota exceeded" [ERROR_DISK_QUOTA_EXCEEDED]
    EEXIST "file already exists" [ERROR_ALREADY_EXISTS ERROR_FILE_EXISTS]
    EFBIG "file too large" [ERROR_FILE_TOO_LARGE]
    EILSEQ "illegal byte sequence" []
    EINVAL "invalid argument" [ERROR_INVALID_PARAMETER ERROR_INVALID_DATA]
    EIO "i/o error" [ERROR_IO_DEVICE ERROR_CRC ERROR_GEN_FAILURE ERROR_OPEN_FAILED]
    EISDIR "illegal operation on a directory" [ERROR_INVALID_FUNCTION]
    ELOOP "too many symbolic links encountered" [ERROR_CANT_RESOLVE_FILENAME]
    EMFILE "too many open files" [ERROR_TOO_MANY_OPEN_FILES]
    EMLINK "too many links" [ERROR_TOO_MANY_LINKS]
    ENAMETOOLONG "name too long" [ERROR_FILENAME_EXCED_RANGE ERROR_BUFFER_OVERFLOW]
    ENFILE "file table overflow" []
    ENODEV "no such device" []
    ENOENT "no such file or directory"
        [ERROR_FILE_NOT_FOUND ERROR_PATH_NOT_FOUND ERROR_INVALID_NAME ERROR_INVALID_DRIVE ERROR_BAD_PATHNAME]
    ENOEXEC "exec format error" [ERROR_BAD_EXE_FORMAT]
    ENOMEM "not enough memory" [ERROR_NOT_ENOUGH_MEMORY ERROR_OUTOFMEMORY]
    ENOSPC "no space left on device" [ERROR_DISK_FULL ERROR_HANDLE_DISK_FULL]
    ENOSYS "function not implemented" []
    ENOTDIR "not a directory" [ERROR_DIRECTORY]
    ENOTEMPTY "directory not empty" [ERROR_DIR_NOT_EMPTY]
    ENOTSUP "operation not supported on socket" [ERROR_NOT_SUPPORTED]
    ENXIO "no such device or address" []
    EOVERFLOW "value too large for defined data type" []
    EPERM "operation not permitted" [ERROR_ACCESS_DENIED ERROR_PRIVILEGE_NOT_HELD]
    EPIPE "broken pipe" [ERROR_BAD_PIPE ERROR_NO_DATA]
    EROFS "read-only file system" [ERROR_WRITE_PROTECT]
    ESPIPE "invalid seek" []
    ESTALE "stale file handle" []
    ETIMEDOUT "connection timed out" [ERROR_SEM_TIMEOUT]
    ETXTBSY "text file is busy" []
    EXDEV "cross-device link not permitted" [ERROR_NOT_SAME_DEVICE]
};

pub(crate) fn name(error: &io::Error) -> Option<&'static str> {
    // On Windows, the standard library looks for a program itself.
    let Some(number) = error.raw_os_error() else {
        return (error.kind() == io::ErrorKind::NotFound).then_some("ENOENT");
    };
    ROWS.iter().find(|row| row.numbers.contains(&number)).map(|row| row.name)
}

pub(crate) fn text(name: &str) -> &'static str {
    ROWS.iter().find(|row| row.name == name).map_or("unknown error", |row| row.text)
}
