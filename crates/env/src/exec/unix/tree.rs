//! Killing a command with all that it started, whatever groups and sessions they have moved to.

use std::collections::HashSet;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// Stopped processes cannot fork, so two rounds are usual. This bounds a race with one that we may not signal.
const MAX_ROUNDS: usize = 16;

struct Row {
    pid: i32,
    parent: i32,
    session: i32,
    /// It writes to the command's pipes, which gives away a daemon that has left both parent and session.
    holds_pipe: bool,
}

/// Stops the family first and kills it afterwards: a dead parent would no longer lead to its children.
pub(super) fn kill(leader: Pid, pipes: [u64; 2]) {
    let signal = |pid, signal| Pid::from_raw(pid).map(|pid| kill_process(pid, signal));
    let _ = kill_process_group(leader, Signal::STOP);
    let mut family = HashSet::from([leader.as_raw_pid()]);
    for _ in 0..MAX_ROUNDS {
        let (table, known) = (process_table(leader, pipes), family.len());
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
    let _ = kill_process_group(leader, Signal::KILL);
    for pid in family {
        signal(pid, Signal::KILL);
    }
}

/// The processes that are no older than the leader.
#[cfg(not(target_os = "macos"))]
fn process_table(leader: Pid, pipes: [u64; 2]) -> Vec<Row> {
    use std::fs;
    use std::io::Read;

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
    let Some((_, _, born)) = stat(leader.as_raw_pid()).filter(|stat| stat.0 == host) else { return Vec::new() };
    let pipes = pipes.map(|inode| std::path::PathBuf::from(format!("pipe:[{inode}]")));
    let names = fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.file_name());
    let pids: Vec<i32> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    let row = |pid| {
        let (parent, session, _) = stat(pid).filter(|stat| pid != host && stat.2 >= born)?;
        let is_ours = |fd| fs::read_link(format!("/proc/{pid}/fd/{fd}")).is_ok_and(|to| pipes.contains(&to));
        Some(Row { pid, parent, session, holds_pipe: is_ours(1) || is_ours(2) })
    };
    pids.into_iter().filter_map(row).collect()
}

#[cfg(target_os = "macos")]
fn process_table(_leader: Pid, _pipes: [u64; 2]) -> Vec<Row> {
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
