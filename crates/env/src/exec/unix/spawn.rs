//! Starting a process in a session of its own without `fork`, whose cost grows with the host's memory.

use std::ffi::{CString, c_char, c_int};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{io, ptr};

use libc::{posix_spawn_file_actions_t, posix_spawnattr_t};
use rustix::fs::{Access, access};
use rustix::process::Pid;

use crate::exec::shell::Launch;

const DEFAULT_PATH: &str = "/usr/bin:/bin";

#[cfg(not(target_os = "macos"))]
const SESSION_FLAGS: c_int = libc::POSIX_SPAWN_SETSID as c_int;
/// `POSIX_SPAWN_SETSID`, which the libc crate lacks here; and macOS cannot make a pipe close-on-exec in one step.
#[cfg(target_os = "macos")]
const SESSION_FLAGS: c_int = 0x0400 | libc::POSIX_SPAWN_CLOEXEC_DEFAULT;

type AddChdir = unsafe extern "C" fn(*mut posix_spawn_file_actions_t, *const c_char) -> c_int;

pub(super) fn spawn(launch: &Launch, outputs: &[OwnedFd; 2]) -> io::Result<Pid> {
    let start = |program: &Path, argv: &[&[u8]]| match add_chdir() {
        Some(add_chdir) => posix_spawn(program, argv, launch, outputs, add_chdir),
        None => fork(program, argv, launch, outputs),
    };
    let program = locate(launch)?;
    let mut argv: Vec<&[u8]> = launch.argv.iter().map(String::as_bytes).collect();
    match start(&program, &argv) {
        // A script without a #! line, which `execvp` would hand to sh.
        Err(error) if error.raw_os_error() == Some(libc::ENOEXEC) => {
            argv.splice(..1, [b"/bin/sh", program.as_os_str().as_bytes()]);
            start(Path::new("/bin/sh"), &argv)
        }
        started => started,
    }
}

/// Searches the child's `PATH`, from the child's directory.
fn locate(launch: &Launch) -> io::Result<PathBuf> {
    let name = &launch.argv[0];
    if name.contains('/') {
        // A script sees this as its `$0`. On macOS `posix_spawn` misreports a relative program after a chdir.
        return Ok(if cfg!(target_os = "macos") { launch.cwd.join(name) } else { name.into() });
    }
    let path = launch.env.iter().find_map(|variable| variable.strip_prefix("PATH=")).unwrap_or(DEFAULT_PATH);
    let mut failure = libc::ENOENT;
    for candidate in path.split(':').map(|dir| launch.cwd.join(dir).join(name)) {
        match candidate.metadata() {
            Ok(found) if found.is_file() && access(&candidate, Access::EXEC_OK).is_ok() => return Ok(candidate),
            Ok(_) => failure = libc::EACCES,
            Err(_) => {}
        }
    }
    Err(io::Error::from_raw_os_error(failure))
}

/// Looked up at run time, because glibc has it only from 2.29. Whatever has it has `POSIX_SPAWN_SETSID` too.
fn add_chdir() -> Option<AddChdir> {
    // SAFETY: the name is a C string, and the symbol is null or a function of this signature.
    unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"posix_spawn_file_actions_addchdir_np".as_ptr())) }
}

fn check(status: c_int) -> io::Result<()> {
    if status == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(status)) }
}

/// An initialised `posix_spawn` structure, and the function that destroys it.
struct Initialised<T>(*mut T, unsafe extern "C" fn(*mut T) -> c_int);

impl<T> Drop for Initialised<T> {
    fn drop(&mut self) {
        // SAFETY: made only after the structure's init call succeeded, and dropped before its storage.
        unsafe { self.1(self.0) };
    }
}

fn posix_spawn(
    program: &Path,
    argv: &[&[u8]],
    launch: &Launch,
    [stdout, stderr]: &[OwnedFd; 2],
    add_chdir: AddChdir,
) -> io::Result<Pid> {
    let program = CString::new(program.as_os_str().as_bytes())?;
    let cwd = CString::new(launch.cwd.as_os_str().as_bytes())?;
    let argv = argv.iter().map(|&argument| CString::new(argument)).collect::<Result<Vec<_>, _>>()?;
    let env = launch.env.iter().map(|variable| CString::new(variable.as_str())).collect::<Result<Vec<_>, _>>()?;
    let pointers = |strings: &[CString]| -> Vec<*mut c_char> {
        strings.iter().map(|string| string.as_ptr().cast_mut()).chain([ptr::null_mut()]).collect()
    };
    let (argv, env) = (pointers(&argv), pointers(&env));
    let mut actions = MaybeUninit::<posix_spawn_file_actions_t>::uninit();
    let mut attributes = MaybeUninit::<posix_spawnattr_t>::uninit();
    let mut signals = MaybeUninit::<libc::sigset_t>::zeroed();
    let mut pid = 0;
    // SAFETY: each structure is initialised before use and stays in place; the strings, the null-terminated arrays
    // and the descriptors outlive the call; any bit pattern is a signal set.
    unsafe {
        check(libc::posix_spawn_file_actions_init(actions.as_mut_ptr()))?;
        let actions = Initialised(actions.as_mut_ptr(), libc::posix_spawn_file_actions_destroy);
        check(libc::posix_spawn_file_actions_adddup2(actions.0, stdout.as_raw_fd(), 1))?;
        check(libc::posix_spawn_file_actions_adddup2(actions.0, stderr.as_raw_fd(), 2))?;
        check(libc::posix_spawn_file_actions_addopen(actions.0, 0, c"/dev/null".as_ptr(), libc::O_RDONLY, 0))?;
        check(add_chdir(actions.0, cwd.as_ptr()))?;

        check(libc::posix_spawnattr_init(attributes.as_mut_ptr()))?;
        let attributes = Initialised(attributes.as_mut_ptr(), libc::posix_spawnattr_destroy);
        check(libc::posix_spawnattr_setsigmask(attributes.0, signals.as_ptr()))?;
        // Not `sigfillset`: it leaves out glibc's own two signals, which the child would then ignore.
        signals.as_mut_ptr().write_bytes(0xff, 1);
        check(libc::posix_spawnattr_setsigdefault(attributes.0, signals.as_ptr()))?;
        let flags = SESSION_FLAGS | libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETSIGDEF;
        check(libc::posix_spawnattr_setflags(attributes.0, flags as libc::c_short))?;

        check(libc::posix_spawn(&mut pid, program.as_ptr(), actions.0, attributes.0, argv.as_ptr(), env.as_ptr()))?;
    }
    to_pid(pid)
}

/// The slow way, for an old C library.
fn fork(program: &Path, argv: &[&[u8]], launch: &Launch, [stdout, stderr]: &[OwnedFd; 2]) -> io::Result<Pid> {
    let mut argv = argv.iter().map(|argument| std::ffi::OsStr::from_bytes(argument));
    let mut command = Command::new(program);
    command.arg0(argv.next().unwrap_or_default()).args(argv).current_dir(&launch.cwd);
    command.env_clear().envs(launch.env.iter().filter_map(|variable| variable.split_once('=')));
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    // SAFETY: `signal` and `setsid` may be called between fork and exec.
    unsafe {
        command.pre_exec(|| {
            for signal in 1..32 {
                libc::signal(signal, libc::SIG_DFL);
            }
            Ok(rustix::process::setsid().map(drop)?)
        });
    }
    to_pid(command.spawn()?.id() as i32)
}

fn to_pid(id: i32) -> io::Result<Pid> {
    Pid::from_raw(id).ok_or_else(|| io::Error::other("no process id"))
}

#[cfg(test)]
mod tests {
    use rustix::process::{WaitOptions, getsid, waitpid};

    use super::*;

    #[test]
    fn the_fork_fallback_sets_session_directory_environment_and_pipes() {
        let launch = Launch { argv: Vec::new(), cwd: "/usr".into(), env: vec!["WORD=a=b".into()] };
        let ((stdout, stdout_end), (stderr, stderr_end)) = (io::pipe().unwrap(), io::pipe().unwrap());
        let argv: [&[u8]; 3] = [b"sh", b"-c", b"pwd; echo $WORD$HOME >&2; sleep 0.2"];
        let pid = fork(Path::new("/bin/sh"), &argv, &launch, &[stdout_end.into(), stderr_end.into()]).unwrap();
        assert_eq!(getsid(Some(pid)), Ok(pid));
        assert_eq!(io::read_to_string(stdout).unwrap(), "/usr\n");
        assert_eq!(io::read_to_string(stderr).unwrap(), "a=b\n");
        waitpid(Some(pid), WaitOptions::empty()).unwrap();
    }
}
