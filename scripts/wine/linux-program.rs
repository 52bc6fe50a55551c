//! Under Wine, stands in for the Linux program of its own name. Git for Windows and its bash do not run there.
//!
//! Wine gives a Linux program no pipes, so the three standard streams cross as connections on the loopback address.

use std::ffi::{CString, c_char};
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener};
use std::{env, process, ptr, thread};

#[cfg_attr(windows, link(name = "ntdll", kind = "raw-dylib"))]
unsafe extern "system" {
    fn __wine_unix_spawnvp(argv: *const *const c_char, wait: i32) -> i32;
}

const LINUX_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// Wine's drive Z is the root.
fn with_linux_paths(text: &str) -> String {
    if text.contains(r"Z:\") { text.replace('\\', "/") } else { text.to_owned() }.replace("Z:/", "/")
}

fn relay(mut from: impl Read, mut to: impl Write) {
    let mut buffer = [0; 1 << 16];
    while let Ok(count @ 1..) = from.read(&mut buffer)
        && to.write_all(&buffer[..count]).and_then(|()| to.flush()).is_ok()
    {}
}

fn relay_streams(listener: &TcpListener) -> io::Result<()> {
    let (input, output, errors) = (listener.accept()?.0, listener.accept()?.0, listener.accept()?.0);
    thread::spawn(move || {
        relay(io::stdin(), &input);
        input.shutdown(Shutdown::Write)
    });
    thread::scope(|scope| {
        scope.spawn(|| relay(errors, io::stderr()));
        relay(output, io::stdout());
    });
    Ok(())
}

fn main() -> io::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let socket = format!("/dev/tcp/127.0.0.1/{}", listener.local_addr()?.port());
    let script = format!(r#"exec <{socket} >{socket} 2>{socket} && cd "$0" && exec env -i -- "$@""#);
    let mut words = vec![env::current_dir()?.display().to_string()];
    words.extend(env::vars().filter(|(name, _)| !name.starts_with('=')).map(|(name, text)| format!("{name}={text}")));
    words.push(format!("PATH={LINUX_PATH}"));
    words.extend(env::current_exe()?.file_stem().map(|name| name.display().to_string()));
    words.extend(env::args().skip(1));

    let launcher = ["/bin/bash", "--norc", "-c", &script].map(str::to_owned);
    let words = launcher.into_iter().chain(words.iter().map(|word| with_linux_paths(word)));
    let words = words.map(CString::new).collect::<Result<Vec<_>, _>>()?;
    let argv: Vec<_> = words.iter().map(|word| word.as_ptr()).chain([ptr::null()]).collect();
    let streams = thread::spawn(move || relay_streams(&listener));
    // SAFETY: `argv` ends with a null, and its strings outlive the call.
    let status = unsafe { __wine_unix_spawnvp(argv.as_ptr(), 1) };
    _ = streams.join();
    process::exit(status)
}
