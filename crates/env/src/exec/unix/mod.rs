//! Processes and pipes on Linux and macOS.

mod spawn;
mod tree;

use std::io;
use std::os::fd::OwnedFd;
use std::pin::Pin;
use std::sync::Once;
use std::task::{Context, Poll};
use std::thread;
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::process::{WaitId, WaitIdOptions, WaitOptions, waitid, waitpid};
use tokio::io::{AsyncRead, ReadBuf};
use tokio::net::unix::pipe::Receiver;

use super::shell::Launch;

/// How often to look again at a process that is stopped.
const STOPPED_PAUSE: Duration = Duration::from_millis(10);

pub(super) type Output = OwnedFd;

/// The leader of a new session. It stays a zombie until dropped, so its id cannot pass to a process that we then kill.
pub(super) struct Process {
    root: tree::Root,
    killed: Once,
}

pub(super) fn spawn(launch: &Launch) -> io::Result<(Process, [Output; 2])> {
    let ((stdout, stdout_end), (stderr, stderr_end)) = (io::pipe()?, io::pipe()?);
    let pipes = [rustix::fs::fstat(&stdout)?.st_ino, rustix::fs::fstat(&stderr)?.st_ino];
    let leader = spawn::spawn(launch, &[stdout_end.into(), stderr_end.into()])?;
    Ok((Process { root: tree::Root { leader, pipes }, killed: Once::new() }, [stdout.into(), stderr.into()]))
}

impl Process {
    /// The exit code, or 128 and the number of the signal.
    pub fn wait(&self) -> io::Result<i32> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        loop {
            let status = retry_on_intr(|| waitid(WaitId::Pid(self.root.leader), options))?;
            match status.and_then(|status| status.exit_status().or(status.terminating_signal().map(|n| 128 + n))) {
                Some(code) => return Ok(code),
                // macOS reports a stop even when asked only for exits, and every kill begins with one.
                None => thread::sleep(STOPPED_PAUSE),
            }
        }
    }

    pub fn has_finishing_filter(&self) -> bool {
        tree::has_finishing_filter(self.root)
    }

    pub fn kill_tree(&self) {
        self.killed.call_once_force(|_| tree::kill(self.root));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = waitpid(Some(self.root.leader), WaitOptions::NOHANG);
    }
}

/// Reads give 0 at the end, and after an error.
pub(super) struct Pipe(Receiver);

impl Pipe {
    pub fn new(output: Output) -> io::Result<Self> {
        Receiver::from_owned_fd(output).map(Self)
    }

    pub fn poll_read(&mut self, context: &mut Context, buffer: &mut [u8]) -> Poll<usize> {
        let mut buffer = ReadBuf::new(buffer);
        Pin::new(&mut self.0).poll_read(context, &mut buffer).map(|_| buffer.filled().len())
    }

    /// What has been written already. Asks the kernel, since tokio may not have heard of it yet.
    pub async fn read_buffered(&mut self, buffer: &mut [u8]) -> Option<usize> {
        retry_on_intr(|| rustix::io::read(&self.0, &mut *buffer)).ok()
    }
}
