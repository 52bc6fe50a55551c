//! Paths resolved by their text alone. The result always has `/` between names.

/// How a system spells its paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathStyle {
    Posix,
    /// With drives, shares and backslashes, and the spellings of a drive in Git Bash, WSL and Cygwin.
    Windows,
}

/// Where a path starts.
enum Root<'p> {
    Slash,
    Drive(char),
    /// A server and a share.
    Share(&'p str, &'p str),
}

/// No name is empty or starts with a dot, so the text can be taken whole. Without branches, this is vectorised.
fn is_normal(path: &str) -> bool {
    let (bytes, is_odd_start) = (path.as_bytes(), |byte: u8| (byte == b'/') | (byte == b'.'));
    let Some((first, rest)) = bytes.split_first() else { return false };
    let has_odd_name =
        bytes.iter().zip(rest).fold(false, |has, (one, next)| has | ((*one == b'/') & is_odd_start(*next)));
    !(has_odd_name || is_odd_start(*first) || path.ends_with('/'))
}

impl PathStyle {
    pub const HOST: Self = if cfg!(windows) { Self::Windows } else { Self::Posix };

    fn is_separator(self, char: char) -> bool {
        char == '/' || (self == Self::Windows && char == '\\')
    }

    /// The root of an absolute path, and the rest of it.
    fn split_root(self, path: &str) -> Option<(Root<'_>, &str)> {
        if self == Self::Posix {
            return Some((Root::Slash, path.strip_prefix('/')?));
        }
        let is_separator = |char| self.is_separator(char);
        let path = [r"\\?\", r"\\.\", "//?/"].iter().find_map(|mark| path.strip_prefix(mark)).unwrap_or(path);
        let mounted = ["/mnt/", "/cygdrive/", "/"].iter().find_map(|mount| path.strip_prefix(mount));
        let drive = |letter: &u8| Root::Drive(letter.to_ascii_uppercase().into());
        match (path.as_bytes(), mounted.map(str::as_bytes)) {
            ([letter, b':', ..], _) if letter.is_ascii_alphabetic() => Some((drive(letter), &path[2..])),
            (_, Some([letter] | [letter, b'/', ..])) if letter.is_ascii_alphabetic() => {
                Some((drive(letter), &mounted?[1..]))
            }
            _ => {
                let rest = path.strip_prefix(is_separator)?;
                let mut names = rest.splitn(4, is_separator);
                match (names.next(), names.next(), names.next()) {
                    (Some(""), Some(server), Some(share)) if !server.is_empty() && !share.is_empty() => {
                        Some((Root::Share(server, share), names.next().unwrap_or_default()))
                    }
                    _ => Some((Root::Slash, rest)),
                }
            }
        }
    }

    /// The root of an absolute path, as [`Self::resolve`] spells it, and the rest of the path.
    pub fn root_and_rest(self, path: &str) -> Option<(String, &str)> {
        let (_, rest) = self.split_root(path)?;
        Some((self.resolve(None, &path[..path.len() - rest.len()])?, rest))
    }

    pub fn is_absolute(self, path: &str) -> bool {
        self.split_root(path).is_some()
    }

    /// `path` as an absolute path without `.` or `..`. `None` if it is relative and `base` is unknown.
    pub fn resolve(self, base: Option<&str>, path: &str) -> Option<String> {
        let (root, parts) = match self.split_root(path) {
            Some((root, rest)) => (root, ["", rest]),
            None => {
                let (root, rest) = self.split_root(base?).unwrap_or((Root::Slash, base?));
                (root, [rest, path])
            }
        };
        let mut resolved = String::with_capacity(parts[0].len() + parts[1].len() + 4);
        match root {
            Root::Slash => {}
            Root::Drive(letter) => resolved.extend([letter, ':']),
            Root::Share(server, share) => resolved.extend(["//", server, "/", share]),
        }
        let root_length = resolved.len();
        for part in parts {
            if self == Self::Posix && is_normal(part) {
                resolved.extend(["/", part]);
                continue;
            }
            for name in part.split(|char| self.is_separator(char)) {
                match name {
                    "" | "." => {}
                    ".." => resolved.truncate(resolved.rfind('/').unwrap_or(0).max(root_length)),
                    _ => resolved.extend(["/", name]),
                }
            }
        }
        if resolved.len() == root_length {
            resolved.push('/');
        }
        Some(resolved)
    }
}

/// [`PathStyle::resolve`] on this system.
pub fn resolve_path(base: Option<&str>, path: &str) -> Option<String> {
    PathStyle::HOST.resolve(base, path)
}

/// Brings a folder that the host names into the form of resolved paths. Only on Windows is that another.
pub fn respell_folder(folder: &mut String) {
    if cfg!(windows)
        && let Some(resolved) = resolve_path(None, folder)
    {
        *folder = resolved;
    }
}

#[cfg(test)]
mod tests {
    use super::PathStyle::{Posix, Windows};

    #[test]
    fn windows_spellings_of_one_file_agree() {
        for path in [
            r"C:\Users\me\.pi",
            "c:/Users/me/.pi",
            "/c/Users/me/.pi",
            "/mnt/c/Users/me/.pi",
            "/cygdrive/C/Users/me/.pi/",
            r"\\?\C:\Users\me\.pi",
            "/c/../Users/me/.pi",
            r"..\.pi",
        ] {
            assert_eq!(Windows.resolve(Some(r"C:\Users\me\app"), path).as_deref(), Some("C:/Users/me/.pi"), "{path}");
        }
    }

    #[test]
    fn a_path_splits_after_its_drive_or_share() {
        let split = |path| Windows.root_and_rest(path).map(|(root, rest)| format!("{root} {rest}"));
        assert_eq!(split("c:/a/b").unwrap(), "C:/ /a/b");
        assert_eq!(split("//nas/home/a").unwrap(), "//nas/home/ a");
        assert_eq!(split("a/b"), None);
        assert_eq!(Posix.root_and_rest("//nas/a"), Some(("/".to_owned(), "/nas/a")));
    }

    #[test]
    fn each_style_keeps_its_own_roots() {
        for (style, base, path, expected) in [
            (Windows, None, "/d", Some("D:/")),
            (Windows, None, "/dev/null", Some("/dev/null")),
            (Windows, None, "/mnt/data", Some("/mnt/data")),
            (Windows, Some(r"\\nas\home\me"), r"..\..\x", Some("//nas/home/x")),
            (Windows, None, "x", None),
            (Posix, Some("/app"), "/c/Users", Some("/c/Users")),
            (Posix, Some("/app"), r"C:\x", Some(r"/app/C:\x")),
            (Posix, Some("/app"), "//a/b/../../..", Some("/")),
        ] {
            assert_eq!(style.resolve(base, path).as_deref(), expected, "{path}");
        }
    }
}
