//! Reads what a kubeconfig file says about its contexts.

use std::io::ErrorKind;
use std::path::Path;
use yaml_rust2::parser::{Event, Parser};

const MAX_BYTES: u64 = 16 << 20;

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Kubeconfig {
    pub current_context: Option<String>,
    pub contexts: Vec<String>,
}

/// A mapping or a sequence that the parser is inside.
enum Level {
    AtKey,
    AtValue(String),
    Sequence,
}

impl Kubeconfig {
    /// As for kubectl, a file that is not there is an empty one. The error is the cause, in a few words.
    pub fn read(path: &Path) -> Result<Self, String> {
        match std::fs::metadata(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Self::default()),
            Err(error) => Err(error.to_string()),
            Ok(_) if path == Path::new("/dev/null") => Ok(Self::default()),
            // Opening a FIFO would never return.
            Ok(metadata) if !metadata.is_file() => Err("it is not a regular file".into()),
            Ok(metadata) if metadata.len() > MAX_BYTES => Err(format!("it is over {} MB", MAX_BYTES >> 20)),
            Ok(_) => Self::parse(&std::fs::read_to_string(path).map_err(|error| error.to_string())?),
        }
    }

    /// From the parser's events, since building a tree would recurse and expand aliases.
    fn parse(text: &str) -> Result<Self, String> {
        let mut parser = Parser::new_from_str(text.trim_start_matches('\u{feff}'));
        let mut config = Self::default();
        let mut levels = Vec::new();
        loop {
            let (event, _) = parser.next_token().map_err(|error| format!("it is not valid YAML: {error}"))?;
            // Each event that gets past this ends a key or a value.
            let scalar = match event {
                Event::DocumentEnd | Event::StreamEnd => return Ok(config),
                Event::MappingStart(..) => {
                    levels.push(Level::AtKey);
                    continue;
                }
                Event::SequenceStart(..) => {
                    levels.push(Level::Sequence);
                    continue;
                }
                Event::MappingEnd | Event::SequenceEnd => {
                    levels.pop();
                    None
                }
                Event::Alias(_) if matches!(&levels[..], [Level::AtValue(key)] if key == "current-context") => {
                    return Err("its current-context is a YAML alias".into());
                }
                Event::Alias(_) => None,
                Event::Scalar(text, ..) => Some(text),
                _ => continue,
            };
            match (&levels[..], &scalar) {
                ([Level::AtValue(key)], Some(name)) if key == "current-context" => {
                    let is_null = matches!(name.as_str(), "" | "~" | "null");
                    config.current_context = if is_null { None } else { Some(name.clone()) };
                }
                ([Level::AtValue(list), Level::Sequence, Level::AtValue(key)], Some(name))
                    if list == "contexts" && key == "name" =>
                {
                    config.contexts.push(name.clone());
                }
                _ => {}
            }
            match levels.last_mut() {
                Some(level @ Level::AtKey) => *level = Level::AtValue(scalar.unwrap_or_default()),
                Some(level @ Level::AtValue(_)) => *level = Level::AtKey,
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Kubeconfig;

    #[test]
    fn reads_a_file_however_it_is_saved() {
        let plain = "contexts:\n- context: {cluster: a, name: no}\n  name: prod\n- name: dev\ncurrent-context: prod\n";
        let json = r#"{"users": [{"name": "x", "current-context": "no"}], "current-context": "prod",
            "contexts": [{"name": "prod"}, {"name": "dev"}]}"#;
        let windows = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
        let commented = format!("# current-context: dev\n---\n{}", plain.replace("t: prod", "t: \"prod\" # careful"));
        for text in [plain, json, &windows, &commented] {
            let Kubeconfig { current_context, contexts } = Kubeconfig::parse(text).unwrap();
            assert_eq!((current_context.as_deref(), contexts.join(" ").as_str()), (Some("prod"), "prod dev"), "{text}");
        }
        for text in ["", "current-context: \"\"", "current-context:\nkind: Config"] {
            assert_eq!(Kubeconfig::parse(text), Ok(Kubeconfig::default()), "{text}");
        }
    }

    #[test]
    fn says_why_it_cannot() {
        assert!(Kubeconfig::parse("current-context: [a").unwrap_err().contains("YAML"));
        assert!(Kubeconfig::parse(&"[".repeat(100_000)).is_err());
        assert!(Kubeconfig::parse(&format!("{}a", "- ".repeat(100_000))).is_ok_and(|it| it.contexts.is_empty()));
        assert!(Kubeconfig::read(&std::env::temp_dir()).unwrap_err().contains("regular file"));
    }
}
