//! The local folders that a container can reach.

use crate::paths::resolve_path;
use crate::walk::words::holes::known;
use bumpalo::Bump;

#[derive(Clone, Copy, Debug)]
pub struct Mount<'a> {
    /// Both are absolute and normal.
    pub local: &'a str,
    pub inner: &'a str,
    pub is_read_only: bool,
}

impl<'a> Mount<'a> {
    /// From the value of `-v` or of `--mount`. `None` for a volume, whose files are not in a folder of the user's.
    pub(crate) fn parse(arena: &'a Bump, given: &str, cwd: Option<&str>) -> Option<Self> {
        let given = known(given)?;
        let fields = || given.split(',').map(|field| field.split_once('=').unwrap_or((field, "")));
        let field = |names: &[&str]| fields().find(|(name, _)| names.contains(name)).map(|(_, value)| value);
        let (local, inner, is_read_only) = if let Some(inner) = field(&["target", "dst", "destination"]) {
            field(&["type"]).filter(|kind| *kind == "bind")?;
            let is_read_only = field(&["readonly", "ro"]).is_some_and(|value| !matches!(value, "false" | "0"));
            (field(&["source", "src"])?, inner, is_read_only)
        } else {
            // The first colon of `C:/a:/b` is a drive's.
            let (local, rest) = given.split_at(given.rfind(":/")?);
            let (inner, options) = rest[1..].split_once(':').unwrap_or((&rest[1..], ""));
            let is_folder = local.contains(['/', '\\']) || local.starts_with('.');
            (Some(local).filter(|_| is_folder)?, inner, options.split(',').any(|option| option == "ro"))
        };
        let (local, inner) = (resolve_path(cwd, local)?, resolve_path(None, inner)?);
        Some(Self { local: arena.alloc_str(&local), inner: arena.alloc_str(&inner), is_read_only })
    }

    /// The innermost mount that holds an absolute path of the container, and the local path that it is.
    pub fn find<'m>(mounts: &'m [Self], path: &str) -> Option<(&'m Self, String)> {
        let below = |mount: &'m Self| {
            let rest = path
                .strip_prefix(mount.inner.trim_end_matches('/'))
                .filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some((mount, resolve_path(Some(mount.local), &format!(".{rest}"))?))
        };
        mounts.iter().filter_map(below).max_by_key(|(mount, _)| mount.inner.len())
    }
}

#[cfg(test)]
mod tests {
    use super::Mount;

    fn local(given: &str, path: &str) -> Option<(String, bool)> {
        let arena = bumpalo::Bump::new();
        let mounts = Vec::from_iter(given.split(' ').filter_map(|one| Mount::parse(&arena, one, Some("/app"))));
        Mount::find(&mounts, &super::resolve_path(None, path)?).map(|(mount, path)| (path, mount.is_read_only))
    }

    #[test]
    fn a_path_below_a_mount_is_the_local_one() {
        for (given, path, wanted, is_read_only) in [
            (".:/w", "/w/src", "/app/src", false),
            ("/srv/a:/w/:ro,z", "/w", "/srv/a", true),
            (".:/w ../lib:/w/b", "/w/b/c", "/lib/c", false),
            ("type=bind,src=./a,dst=/w,readonly", "/w/*", "/app/a/*", true),
        ] {
            assert_eq!(local(given, path), Some((wanted.to_owned(), is_read_only)), "{given}");
        }
        for (given, path) in [(".:/w", "/www"), ("data:/w", "/w/a"), ("/w", "/w"), ("source=data,target=/w", "/w")] {
            assert_eq!(local(given, path), None, "{given}");
        }
    }
}
