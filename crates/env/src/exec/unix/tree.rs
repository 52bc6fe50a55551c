//! Killing a command with all that it started, whatever groups and sessions they have moved to.

use std::collections::HashSet;
use std::sync::Mutex;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::runtime::lock;

/// Stopped processes cannot fork, so two rounds are usual. This bounds a race with one that we may not signal.
const MAX_ROUNDS: usize = 16;

/// What leads to a command's processes.
#[derive(Clone, Copy)]
pub(super) struct Root {
    pub leader: Pid,
    /// The inodes of its two pipes.
    #[cfg_attr(target_os = "macos", expect(dead_code))]
    pub pipes: [u64; 2],
}

struct Row {
    pid: i32,
    parent: i32,
    session: i32,
    /// It writes to a command's pipes, which gives away a daemon that has left both parent and session.
    holds_pipe: bool,
}

/// Stops the family first and kills it afterwards: a dead parent would no longer lead to its children.
///
/// Kills that overlap share one search, or ending many commands would read every process once for each of them.
pub(super) fn kill(root: Root) {
    static WAITING: Mutex<Vec<Root>> = Mutex::new(Vec::new());
    static SEARCHING: Mutex<()> = Mutex::new(());
    let _ = kill_process_group(root.leader, Signal::STOP);
    lock(&WAITING).push(root);
    let _turn = lock(&SEARCHING);
    let roots = std::mem::take(&mut *lock(&WAITING));
    if !roots.is_empty() {
        kill_families(&roots);
    }
}

fn kill_families(roots: &[Root]) {
    let signal = |pid, signal| Pid::from_raw(pid).map(|pid| kill_process(pid, signal));
    let mut family: HashSet<i32> = roots.iter().map(|root| root.leader.as_raw_pid()).collect();
    for _ in 0..MAX_ROUNDS {
        let (table, known) = (process_table(roots), family.len());
        loop {
            let before = family.len();
            for row in &table {
                let related = row.holds_pipe || family.contains(&row.parent) || family.contains(&row.session);
                if related && family.insert(row.pid) {
                    signal(row.pid, Signal::STOP);
                }
            }
            if family.len() == before {
                break;
            }
        }
        if family.len() == known {
            break;
        }
    }
    for root in roots {
        let _ = kill_process_group(root.leader, Signal::KILL);
    }
    for pid in family {
        signal(pid, Signal::KILL);
    }
}

/// Whether one of the command's processes reads a pipe that has no writer left.
#[cfg(not(target_os = "macos"))]
pub(super) fn has_finishing_filter(root: Root) -> bool {
    use std::os::fd::AsRawFd;

    use rustix::fs::{Mode, OFlags, open};

    let input_has_ended = |pid: i32| {
        let input = format!("/proc/{pid}/fd/0");
        if !std::fs::read_link(&input).is_ok_and(|to| to.as_os_str().as_encoded_bytes().starts_with(b"pipe:")) {
            return false;
        }
        let Ok(pipe) = open(input, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty()) else {
            return false;
        };
        let mut polled = libc::pollfd { fd: pipe.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer is to one `pollfd`, whose descriptor stays open during the call.
        let ready = unsafe { libc::poll(&raw mut polled, 1, 0) };
        ready == 1 && polled.revents & libc::POLLHUP != 0
    };
    process_table(&[root]).iter().any(|row| row.session == root.leader.as_raw_pid() && input_has_ended(row.pid))
}

/// macOS has no /proc, through which another process's input could be opened.
#[cfg(target_os = "macos")]
pub(super) fn has_finishing_filter(_: Root) -> bool {
    false
}

/// The processes that are no older than the oldest leader.
#[cfg(not(target_os = "macos"))]
fn process_table(roots: &[Root]) -> Vec<Row> {
    use std::collections::HashMap;
    use std::fs;
    use std::io::Read;
    use std::path::PathBuf;

    /// Parent, session and start time.
    fn stat(pid: i32) -> Option<(i32, i32, u64)> {
        let mut line = [0; 1024];
        let length = fs::File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut line).ok()?;
        // The program's name comes first, in brackets, and may hold any byte.
        let after_name = &line[memchr::memrchr(b')', &line[..length])? + 1..length];
        let mut fields = str::from_utf8(after_name).ok()?.split_ascii_whitespace();
        Some((fields.nth(1)?.parse().ok()?, fields.nth(1)?.parse().ok()?, fields.nth(15)?.parse().ok()?))
    }

    // A /proc from another PID namespace has numbers that mean nothing to `kill`.
    let host = std::process::id() as i32;
    let mut births = HashMap::new();
    for root in roots {
        let Some((_, _, born)) = stat(root.leader.as_raw_pid()).filter(|stat| stat.0 == host) else { continue };
        births.extend(root.pipes.map(|inode| (PathBuf::from(format!("pipe:[{inode}]")), born)));
    }
    let Some(&oldest) = births.values().min() else { return Vec::new() };
    let names = fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.file_name());
    let pids: Vec<i32> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    let row = |pid| {
        let (parent, session, started) = stat(pid).filter(|stat| pid != host && stat.2 >= oldest)?;
        let is_ours = |fd| {
            let link = fs::read_link(format!("/proc/{pid}/fd/{fd}"));
            link.is_ok_and(|to| births.get(&to).is_some_and(|&born| started >= born))
        };
        Some(Row { pid, parent, session, holds_pipe: is_ours(1) || is_ours(2) })
    };
    pids.into_iter().filter_map(row).collect()
}

#[cfg(target_os = "macos")]
fn process_table(_: &[Root]) -> Vec<Row> {
    /// Room for processes that start between the two calls.
    const SPARE: usize = 256;
    // SAFETY: a null buffer asks for the count alone.
    let count = unsafe { libc::proc_listallpids(std::ptr::null_mut(), 0) };
    let mut pids = vec![0_i32; count.max(0) as usize + SPARE];
    // SAFETY: the size given is the buffer's, in bytes.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(pids.as_slice()) as i32) };
    pids.truncate(count.max(0) as usize);
    let row = |pid| {
        let size = size_of::<libc::proc_bsdinfo>() as i32;
        let mut info = std::mem::MaybeUninit::<libc::proc_bsdinfo>::uninit();
        // SAFETY: the buffer has the size given, and is read only if the call filled it.
        unsafe {
            (libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, info.as_mut_ptr().cast(), size) == size).then(|| Row {
                pid,
                parent: info.assume_init().pbi_ppid as i32,
                session: libc::getsid(pid),
                holds_pipe: false,
            })
        }
    };
    pids.into_iter().filter(|&pid| pid > 0).filter_map(row).collect()
}
