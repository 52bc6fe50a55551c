//! Processes and pipes on Windows, where a job object holds a command's whole tree.

use std::io::{self, PipeReader, Read, Write};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::task::{Context, Poll};
use std::time::Duration;
use std::{ptr, thread};

use tokio::sync::mpsc;
use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
    TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_SUSPENDED, OpenThread, ResumeThread, THREAD_SUSPEND_RESUME,
};

use super::pump::READ_SIZE;
use super::shell::Launch;
use crate::runtime::lock;

const KILLED: u32 = 128 + 9;
/// Time for a pipe's thread to fetch what is already in the pipe.
const HANDOVER: Duration = Duration::from_millis(20);

pub(super) type Output = PipeReader;

pub(super) struct Process {
    child: Mutex<Child>,
    job: OwnedHandle,
}

pub(super) fn spawn(launch: &Launch) -> io::Result<(Process, [Output; 2])> {
    let ((stdout, stdout_end), (stderr, stderr_end)) = (io::pipe()?, io::pipe()?);
    // SAFETY: both arguments may be null.
    let job = own(unsafe { CreateJobObjectW(ptr::null(), ptr::null()) })?;
    set_limits(&job, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;

    // A relative path is meant from the child's directory.
    let program = &launch.argv[0];
    let mut command =
        Command::new(if program.contains(['/', '\\']) { launch.cwd.join(program) } else { program.into() });
    command.args(&launch.argv[1..]).current_dir(&launch.cwd).env_clear();
    command
        .envs(launch.env.iter().filter_map(|variable| variable.split_once('=')).filter(|(name, _)| !name.is_empty()));
    command.stdin(if launch.input.is_some() { Stdio::piped() } else { Stdio::null() });
    // Suspended, so that it is in the job before it can start a child.
    command.stdout(stdout_end).stderr(stderr_end).creation_flags(CREATE_NO_WINDOW | CREATE_SUSPENDED);
    let mut child = command.spawn()?;
    if let Err(error) = release(&mut child, &job, launch.input.clone()) {
        let _ = child.kill();
        return Err(error);
    }
    Ok((Process { child: Mutex::new(child), job }, [stdout, stderr]))
}

/// Puts a suspended child in the job, lets it run and feeds it its input.
fn release(child: &mut Child, job: &OwnedHandle, input: Option<String>) -> io::Result<()> {
    // SAFETY: both handles are open.
    check(unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) })?;
    let main_thread = first_thread(child.id())?;
    // SAFETY: the handle is open, with the right to resume.
    if unsafe { ResumeThread(main_thread.as_raw_handle()) } == u32::MAX {
        return Err(io::Error::last_os_error());
    }
    if let Some((mut stdin, input)) = child.stdin.take().zip(input) {
        thread::Builder::new().spawn(move || stdin.write_all(input.as_bytes()))?;
    }
    Ok(())
}

fn first_thread(process_id: u32) -> io::Result<OwnedHandle> {
    let mut entry = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    // SAFETY: the snapshot stays open while it is read, and the entry states its own size.
    unsafe {
        let snapshot = own(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        check(Thread32First(snapshot.as_raw_handle(), &mut entry))?;
        while entry.th32OwnerProcessID != process_id {
            check(Thread32Next(snapshot.as_raw_handle(), &mut entry))?;
        }
        own(OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID))
    }
}

fn set_limits(job: &OwnedHandle, flags: u32) -> io::Result<()> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = flags;
    let (data, size) = (ptr::from_ref(&limits).cast(), size_of_val(&limits) as u32);
    // SAFETY: the handle is open, and the data has the type and size that this class of information needs.
    check(unsafe { SetInformationJobObject(job.as_raw_handle(), JobObjectExtendedLimitInformation, data, size) })
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Takes over the handle that a call has just returned.
fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the handle is new, and nothing else will close it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

impl Process {
    pub fn wait(&self) -> io::Result<i32> {
        lock(&self.child).wait()?.code().ok_or_else(|| io::Error::other("no exit status"))
    }

    /// Windows does not tell what another process reads from.
    pub fn has_finishing_filter(&self) -> bool {
        false
    }

    pub fn kill_tree(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), KILLED) };
    }
}

impl Drop for Process {
    /// A running command dies with the host, but the background children of a finished one live on.
    fn drop(&mut self) {
        let _ = set_limits(&self.job, 0);
    }
}

/// An anonymous pipe can only be read by blocking, so each has a thread. Reads give 0 at the end.
pub(super) struct Pipe(mpsc::Receiver<Vec<u8>>);

impl Pipe {
    pub fn new(mut output: Output) -> io::Result<Self> {
        let (sender, receiver) = mpsc::channel(1);
        thread::Builder::new().name("pi-env-pipe".into()).spawn(move || {
            let mut buffer = vec![0; READ_SIZE];
            while let Ok(count @ 1..) = output.read(&mut buffer)
                && sender.blocking_send(buffer[..count].to_vec()).is_ok()
            {}
        })?;
        Ok(Self(receiver))
    }

    pub fn poll_read(&mut self, context: &mut Context, buffer: &mut [u8]) -> Poll<usize> {
        self.0.poll_recv(context).map(Option::unwrap_or_default).map(|bytes| {
            buffer[..bytes.len()].copy_from_slice(&bytes);
            bytes.len()
        })
    }

    /// What has been written already.
    pub async fn read_buffered(&mut self, buffer: &mut [u8]) -> Option<usize> {
        tokio::time::timeout(HANDOVER, std::future::poll_fn(|context| self.poll_read(context, buffer))).await.ok()
    }
}
