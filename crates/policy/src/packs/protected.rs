//! The files that self-protection guards. Only the host knows where they are.

use serde::Deserialize;
use serde_json::Value;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use steering_project::kinds::STORE_ON_VOLUME;

/// The config that `init` writes.
pub const FIRST_CONFIG: &str = include_str!("../../built-in/first-config.txt");

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Protected {
    /// Each may hold a `steering.ts` or a `steering/`. The nearest is first.
    pub config_folders: Vec<String>,
    /// The files and folders that hold the user's answers, or that load the guard.
    pub answer_files: Vec<String>,
}

impl Protected {
    /// Puts this host's paths in place of the names that `self-protection.toml` has for them.
    pub(super) fn fill_in(&self, value: &mut Value) {
        match value {
            Value::Array(items) => {
                for item in items {
                    self.fill_in(item);
                }
            }
            Value::Object(fields) => {
                for field in fields.values_mut() {
                    self.fill_in(field);
                }
            }
            Value::String(name) => match name.as_str() {
                "$protectedPaths" => *value = self.globs().into(),
                "$emptyConfigs" => *value = self.config_files().filter(|file| is_empty(Path::new(file))).collect(),
                "$nearestConfig" => *value = self.config_files().next().into(),
                _ => {}
            },
            _ => {}
        }
    }

    fn config_files(&self) -> impl Iterator<Item = String> {
        self.config_folders.iter().map(|folder| format!("{folder}/steering.ts"))
    }

    fn globs(&self) -> Vec<String> {
        let mut globs = Vec::new();
        for folder in &self.config_folders {
            let folder = literal(folder);
            globs.push(format!("{folder}/steering.ts"));
            globs.push(format!("{folder}/steering"));
        }
        // The timeline keeps its links beside a project that lies on another volume than the store.
        let above = self.config_folders.iter().skip(1).filter_map(|folder| folder.strip_suffix(".pi"));
        let stores = above.map(|folder| format!("{folder}{STORE_ON_VOLUME}"));
        globs.extend(stores.filter(|store| Path::new(store).exists()).map(|store| literal(&store)));
        globs.extend(self.answer_files.iter().map(|file| literal(file)));
        globs
    }
}

/// The glob that matches this path alone, whatever characters it has.
fn literal(path: &str) -> String {
    let mut glob = String::new();
    for character in path.chars() {
        match character {
            '\\' if cfg!(windows) => glob.push('/'),
            '*' | '?' | '[' | ']' | '{' | '}' | '\\' => glob.extend(['\\', character]),
            _ => glob.push(character),
        }
    }
    glob
}

/// A config that is absent, or as `init` wrote it, has no rule to lose. So `git stash` may take it and bring it back.
fn is_empty(config: &Path) -> bool {
    match fs::metadata(config) {
        Ok(metadata) if metadata.len() == FIRST_CONFIG.len() as u64 => {
            fs::read(config).is_ok_and(|bytes| bytes == FIRST_CONFIG.as_bytes())
        }
        Ok(_) => false,
        Err(error) => matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_path_is_text_whatever_glob_characters_it_has() {
        let protected = Protected { config_folders: vec!["/a[1]".to_owned()], answer_files: vec!["/{b}*".to_owned()] };
        assert_eq!(protected.globs(), [r"/a\[1\]/steering.ts", r"/a\[1\]/steering", r"/\{b\}\*"]);
    }

    #[test]
    fn only_a_config_without_rules_can_be_stashed() {
        let root = tempfile::tempdir().unwrap();
        let folder = |name: &str| format!("{}/{name}", root.path().display());
        for (name, text) in [("first", FIRST_CONFIG.to_owned()), ("edited", FIRST_CONFIG.replace("// {", "   {"))] {
            fs::create_dir(folder(name)).unwrap();
            fs::write(folder(name) + "/steering.ts", text).unwrap();
        }
        let config_folders = ["first", "edited", "absent"].map(folder).to_vec();
        let mut stashable = json!("$emptyConfigs");
        Protected { config_folders, answer_files: Vec::new() }.fill_in(&mut stashable);
        assert_eq!(stashable, json!([folder("first/steering.ts"), folder("absent/steering.ts")]));
    }
}
