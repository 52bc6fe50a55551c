//! Which of the files that git ignores are somebody's work, and which a build makes again.

use std::ffi::OsStr;
use std::path::Path;

#[rustfmt::skip]
const DEPENDENCY_FOLDERS: &[&str] = &[
    "node_modules", "bower_components", "jspm_packages", ".pnpm-store", ".yarn", "vendor", "Pods", "Carthage",
    ".venv", "venv", "site-packages", ".tox", ".nox",
];

#[rustfmt::skip]
const OUTPUT_FOLDERS: &[&str] = &[
    ".npm", "__pycache__", ".eggs", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", "htmlcov",
    ".ipynb_checkpoints", "dist", "build", "out", "target", "obj", "_build", ".build", "deps", "DerivedData", ".gradle",
    ".dart_tool", ".stack-work", "dist-newstyle", "zig-out", ".zig-cache", "CMakeFiles", ".next", ".nuxt", ".output",
    ".svelte-kit", ".astro", ".angular", ".docusaurus", ".expo", ".vite", ".turbo", ".nx", ".parcel-cache", ".cache",
    ".sass-cache", ".terraform", ".terragrunt-cache", ".serverless", "cdk.out", "storybook-static", "coverage",
    ".nyc_output", "test-results", "playwright-report",
];

#[rustfmt::skip]
const PRECIOUS_NAMES: &[&str] = &[
    ".env", ".envrc", ".dev.vars", ".netrc", ".npmrc", ".pypirc", ".pgpass", "id_rsa", "id_dsa", "id_ecdsa",
    "id_ed25519", "credentials", "credentials.json", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml",
    "local.settings.json",
];

#[rustfmt::skip]
const PRECIOUS_ENDINGS: &[&str] = &[
    ".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx", ".sqlite", ".sqlite3",
    ".db", ".duckdb", ".sqlite-wal", ".sqlite3-wal", ".db-wal", ".tfstate", ".tfstate.backup", ".tfvars",
    ".tfvars.json",
];

/// Caches that only look like a database.
const LOOKALIKES: &[&str] = &["thumbs.db", "ehthumbs.db", "browse.vc.db"];

/// Whether a folder of this name holds dependencies or a build's output.
pub fn is_rebuilt_folder(name: &OsStr) -> bool {
    let Some(name) = name.to_str() else { return false };
    name.ends_with(".egg-info")
        || name.starts_with("cmake-build-")
        || [DEPENDENCY_FOLDERS, OUTPUT_FOLDERS].iter().any(|folders| folders.contains(&name))
}

/// Whether a file of this name holds secrets, a local database or deployed state.
pub fn is_precious(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_lowercase();
    let is_listed = |list: &[&str]| list.contains(&name.as_str());
    let has_ending = PRECIOUS_ENDINGS.iter().any(|ending| name.ends_with(ending));
    (name.starts_with(".env") || has_ending || is_listed(PRECIOUS_NAMES)) && !is_listed(LOOKALIKES)
}

/// Whether a file lies in such a folder. The path starts at the project.
pub fn is_in_rebuilt_folder(relative: &Path) -> bool {
    relative.parent().is_some_and(|folder| folder.iter().any(is_rebuilt_folder))
}

/// Whether a file is other people's code. The path starts at the project.
pub fn is_in_dependency_folder(relative: &Path) -> bool {
    relative.parent().is_some_and(|folder| folder.iter().any(|name| DEPENDENCY_FOLDERS.iter().any(|own| name == *own)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_work_from_output() {
        for name in [".env", ".env.local", "prod.env", "Server.PEM", "dev.sqlite3", "terraform.tfstate", "id_ed25519"] {
            assert!(is_precious(name.as_ref()), "{name}");
        }
        for name in ["debug.log", "Thumbs.db", "id_ed25519.pub", "environment.ts"] {
            assert!(!is_precious(name.as_ref()), "{name}");
        }
        assert!(is_in_rebuilt_folder("web/node_modules/x/test.pem".as_ref()));
        assert!(!is_in_rebuilt_folder("scripts/build".as_ref()));
    }
}
