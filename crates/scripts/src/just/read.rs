//! A justfile's items: recipes, variables, aliases, settings, imports and modules.

use super::tokens::{Token, Tokens};
use crate::paths::{parent, resolve};
use crate::plan::{File, Location, Surroundings};
use rustc_hash::FxHashMap;

const MAX_IMPORTS: usize = 32;
/// Reading this much text counts as one of the walker's steps.
const BYTES_PER_UNIT: usize = 8;

pub(super) struct Parameter {
    pub name: String,
    pub default: Vec<Token>,
    pub is_exported: bool,
    pub takes_the_rest: bool,
}

#[derive(Default)]
pub(super) struct Recipe {
    pub attributes: Vec<Token>,
    pub parameters: Vec<Parameter>,
    /// Each is a name and then its arguments.
    pub before: Vec<Vec<Token>>,
    pub after: Vec<Vec<Token>>,
    pub body: Vec<(Location, String)>,
}

impl Recipe {
    /// The tokens from an attribute's name on.
    pub fn attribute(&self, name: &str) -> Option<&[Token]> {
        self.attributes.iter().position(|token| token.is(name)).map(|at| &self.attributes[at..])
    }
}

#[derive(Default)]
pub(super) struct Justfile {
    pub folder: String,
    pub recipes: FxHashMap<String, Recipe>,
    pub default: Option<String>,
    pub aliases: FxHashMap<String, String>,
    pub variables: FxHashMap<String, (Location, Vec<Token>)>,
    pub exported: Vec<String>,
    pub settings: FxHashMap<String, Vec<Token>>,
    /// The paths that each module may be at.
    pub modules: FxHashMap<String, Vec<String>>,
}

impl Justfile {
    pub fn read(file: File, directory: &str, surroundings: &mut dyn Surroundings) -> Self {
        let folder = file.path.as_deref().map_or(directory.to_owned(), parent);
        let (mut justfile, mut files) = (Self { folder, ..Self::default() }, vec![file]);
        for at in 0..MAX_IMPORTS {
            let Some(file) = files.get(at).cloned() else { break };
            surroundings.charge(file.text.len() / BYTES_PER_UNIT);
            for path in justfile.read_items(&file) {
                let is_new = !files.iter().any(|file| file.path.as_deref() == Some(&path));
                files.extend(surroundings.read(&path).filter(|_| is_new && files.len() < MAX_IMPORTS));
            }
        }
        justfile
    }

    pub fn is_set(&self, setting: &str) -> bool {
        self.settings.get(setting).is_some_and(|value| !value.iter().any(|token| token.is("false")))
    }

    /// Gives the paths that the file imports.
    fn read_items(&mut self, file: &File) -> Vec<String> {
        let folder = file.path.as_deref().map_or(self.folder.clone(), parent);
        let (mut tokens, mut imports, mut attributes) = (Tokens::new(&file.text), Vec::new(), Vec::new());
        while !tokens.rest.is_empty() {
            let at = Location { file: file.id, offset: file.text.len() - tokens.rest.len() };
            let line = tokens.line();
            let words: Vec<_> = line.iter().take(4).map(Token::word).collect();
            let text = line.iter().find_map(Token::text);
            match words[..] {
                [] => continue,
                ["[", ..] => {
                    attributes.extend(line);
                    continue;
                }
                [name, ":=", ..] => self.assign(name, at, &line[2..]),
                ["export", name, ":=", ..] => {
                    self.exported.push(name.to_owned());
                    self.assign(name, at, &line[3..]);
                }
                ["alias", name, ":=", target] => _ = self.aliases.insert(name.to_owned(), target.to_owned()),
                ["set", name, ":=", ..] | ["set", name] if name != ":" => {
                    self.settings.insert(name.to_owned(), line[2..].to_vec());
                }
                _ if line.iter().any(|token| token.is(":")) => {
                    let recipe = Recipe { attributes, body: body(&mut tokens, file), ..Recipe::default() };
                    self.add_recipe(&line, recipe);
                }
                ["import", ..] => imports.extend(text.map(|path| resolve(&folder, path))),
                ["mod", "?", name, ..] | ["mod", name, ..] => {
                    let base = resolve(&folder, text.unwrap_or(name));
                    let inside = ["mod.just"].iter().chain(&super::FILE_NAMES).map(|file| resolve(&base, file));
                    let paths = [base.clone(), format!("{base}.just")].into_iter().chain(inside);
                    self.modules.insert(name.to_owned(), paths.collect());
                }
                _ => {}
            }
            attributes = Vec::new();
        }
        imports
    }

    /// Within a file the last value counts, and an imported file's gives way.
    fn assign(&mut self, name: &str, at: Location, value: &[Token]) {
        if self.variables.get(name).is_none_or(|(earlier, _)| earlier.file == at.file) {
            self.variables.insert(name.to_owned(), (at, value.to_vec()));
        }
    }

    fn add_recipe(&mut self, line: &[Token], mut recipe: Recipe) {
        let colon = line.iter().position(|token| token.is(":")).unwrap_or_default();
        let head = &line[usize::from(line[0].is("@")).min(colon)..colon];
        let Some((name, mut rest)) = head.split_first() else { return };
        while !rest.is_empty() {
            let marks = rest.iter().take_while(|token| ["+", "*", "$"].contains(&token.word())).count();
            let has = |mark| rest[..marks].iter().any(|token| token.is(mark));
            let (is_exported, takes_the_rest) = (has("$"), has("+") || has("*"));
            let Some((name, after)) = rest[marks..].split_first() else { break };
            let default;
            (default, rest) = match after {
                [equals, value @ ..] if equals.is("=") => split_value(value),
                _ => (&[][..], after),
            };
            let (name, default) = (name.word().to_owned(), default.to_vec());
            recipe.parameters.push(Parameter { name, default, is_exported, takes_the_rest });
        }
        let mut sides = line[colon + 1..].splitn(2, |token| token.is("&&")).map(dependencies);
        (recipe.before, recipe.after) = (sides.next().unwrap_or_default(), sides.next().unwrap_or_default());
        let systems = ["linux", "macos", "unix", "windows"];
        let is_for = |system: &str| recipe.attribute(system).is_some();
        if systems.into_iter().any(is_for) && !is_for(std::env::consts::OS) && !is_for(std::env::consts::FAMILY) {
            return;
        }
        if self.default.is_none() || recipe.attribute("default").is_some() {
            self.default = Some(name.word().to_owned());
        }
        self.recipes.entry(name.word().to_owned()).or_insert(recipe);
    }
}

/// The first value, which is one token, a call, or what stands in parentheses, and the rest.
pub(super) fn split_value(tokens: &[Token]) -> (&[Token], &[Token]) {
    let is_call = matches!(tokens, [Token::Name(_), next, ..] if next.is("("));
    let mut depth = 0;
    let end = tokens.iter().skip(usize::from(is_call)).position(|token| {
        depth += i64::from(token.is("(")) - i64::from(token.is(")"));
        depth <= 0
    });
    tokens.split_at(end.map_or(tokens.len(), |end| end + 1 + usize::from(is_call)))
}

fn dependencies(mut tokens: &[Token]) -> Vec<Vec<Token>> {
    let mut dependencies = Vec::new();
    while let Some(first) = tokens.first() {
        let dependency;
        (dependency, tokens) = if first.is("(") { split_value(tokens) } else { tokens.split_at(1) };
        dependencies.push(if let [_, inner @ .., _] = dependency { inner } else { dependency }.to_vec());
    }
    dependencies
}

/// The indented lines that come next, less their common indentation.
fn body(tokens: &mut Tokens, file: &File) -> Vec<(Location, String)> {
    let (mut lines, mut indentation) = (Vec::new(), None);
    while tokens.rest.starts_with([' ', '\t', '\n']) {
        let at = Location { file: file.id, offset: file.text.len() - tokens.rest.len() };
        let line;
        (line, tokens.rest) = tokens.rest.split_once('\n').unwrap_or((tokens.rest, ""));
        if !line.trim().is_empty() || indentation.is_some() {
            let indentation = *indentation.get_or_insert(&line[..line.len() - line.trim_start().len()]);
            lines.push((at, line.strip_prefix(indentation).unwrap_or(line).to_owned()));
        }
    }
    lines
}
