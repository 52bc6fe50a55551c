//! From a script or an argument list to the program to start.

use std::path::{Path, PathBuf};

use crate::error::During;
use crate::{Code, Error, Result};

pub enum Program {
    Script(String, ShellSearch),
    Argv(Vec<String>),
}

/// Where to look for the shell.
pub struct ShellSearch {
    pub shell_path: Option<String>,
    /// The host's `PATH`.
    pub path: String,
    /// Windows' folders of installed programs.
    pub program_files: Vec<String>,
}

/// All that is needed to start a process.
pub(super) struct Launch {
    /// Never empty.
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    pub env: Vec<String>,
    /// The script, for a shell that cannot take it as an argument.
    #[cfg(windows)]
    pub input: Option<String>,
}

impl Launch {
    pub fn prepare(program: Program, cwd: PathBuf, env: Vec<String>) -> Result<Self> {
        let argv = match program {
            Program::Argv(argv) => argv,
            Program::Script(script, search) => vec![search.find()?, "-c".to_owned(), script],
        };
        if argv.first().is_none_or(String::is_empty) {
            return Err(Error::new(Code::SpawnError, "No program to run: argv, or its first element, is empty"));
        }
        if argv.iter().chain(&env).any(|text| text.contains('\0')) {
            let error = Error::new(Code::SpawnError, "The command or its environment contains a NUL character");
            return Err(error.because("ERR_INVALID_ARG_VALUE"));
        }
        check_directory(&cwd)?;
        #[cfg(windows)]
        if let [shell, flag, script] = argv.as_slice()
            && flag == "-c"
            && is_wsl_launcher(shell)
        {
            return Ok(Self { argv: vec![shell.clone(), "-s".to_owned()], cwd, env, input: Some(script.clone()) });
        }
        Ok(Self {
            argv,
            cwd,
            env,
            #[cfg(windows)]
            input: None,
        })
    }
}

/// The system reports a missing directory and a missing program alike, so look first.
fn check_directory(cwd: &Path) -> Result<()> {
    let (problem, cause) = match cwd.metadata().during("chdir") {
        Ok(metadata) if metadata.is_dir() => return Ok(()),
        Ok(_) => ("is not a directory", Error::named("ENOTDIR", "chdir")),
        Err(error) if error.code == Code::NotFound => ("does not exist", error),
        Err(error) => ("cannot be entered", error),
    };
    Err(Error { code: Code::SpawnError, message: format!("Working directory {problem}: {}", cwd.display()), ..cause })
}

impl ShellSearch {
    fn find(&self) -> Result<String> {
        let found = match &self.shell_path {
            Some(path) if Path::new(path).exists() => Ok(PathBuf::from(path)),
            Some(path) => Err(format!("Custom shell path not found: {path}")),
            None if cfg!(windows) => {
                self.windows_shell().ok_or("No bash found: install Git for Windows, or set shellPath".to_owned())
            }
            None => self.unix_shell().ok_or("No bash or sh found: set shellPath".to_owned()),
        };
        let shell = found.map_err(|message| Error::new(Code::ShellUnavailable, message))?;
        // The command starts in another directory than the one in which a relative path was just found.
        Ok(std::path::absolute(&shell).unwrap_or(shell).to_string_lossy().into_owned())
    }

    fn on_path(&self, name: &'static str) -> impl Iterator<Item = PathBuf> {
        std::env::split_paths(&self.path).filter(|dir| dir.is_absolute()).map(move |dir| dir.join(name))
    }

    fn unix_shell(&self) -> Option<PathBuf> {
        let named = |name| [Path::new("/bin").join(name)].into_iter().chain(self.on_path(name));
        named("bash").chain(named("sh")).find(|shell| shell.is_file())
    }

    fn windows_shell(&self) -> Option<PathBuf> {
        let installed = self.program_files.iter().map(|folder| Path::new(folder).join("Git"));
        // git.exe lies in cmd, bin or mingw64\bin of its installation.
        let around_git = self
            .on_path("git.exe")
            .filter(|git| git.is_file())
            .flat_map(|git| git.ancestors().skip(2).take(2).map(Path::to_owned).collect::<Vec<_>>());
        let git_bash = installed.chain(around_git).map(|root| root.join("bin").join("bash.exe"));
        git_bash.chain(self.on_path("bash.exe")).find(|shell| shell.is_file())
    }
}

/// Windows' own bash.exe expands its arguments once more on their way into Linux.
#[cfg(windows)]
fn is_wsl_launcher(shell: &str) -> bool {
    let shell = shell.to_ascii_lowercase().replace('/', "\\");
    ["\\system32\\bash.exe", "\\sysnative\\bash.exe"].iter().any(|ending| shell.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_prefers_installed_git_then_git_on_path_then_any_bash() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        let search = ShellSearch {
            shell_path: None,
            path: std::env::join_paths([at("tools"), at("scoop/cmd")]).unwrap().into_string().unwrap(),
            program_files: vec![at("programs").to_string_lossy().into_owned()],
        };
        crate::fs::write(&at("scoop/cmd/git.exe"), b"").unwrap();
        assert_eq!(search.windows_shell(), None);
        for better in ["tools/bash.exe", "scoop/bin/bash.exe", "programs/Git/bin/bash.exe"] {
            crate::fs::write(&at(better), b"").unwrap();
            assert_eq!(search.windows_shell(), Some(at(better)));
        }
    }
}
