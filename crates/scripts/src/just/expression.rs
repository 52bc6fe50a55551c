//! The values of a justfile's expressions.

use super::Just;
use super::tokens::{Token, Tokens};
use crate::paths::{file_name, parent, resolve};
use crate::plan::{Action, PlanStep, UNKNOWN, is_known, quoted};

/// Takes the next token if it is `word`.
fn eat(tokens: &mut &[Token], word: &str) -> bool {
    tokens.first().is_some_and(|token| token.is(word)) && tokens.split_off_first().is_some()
}

impl Just<'_> {
    pub(super) fn evaluate(&mut self, mut tokens: &[Token]) -> String {
        self.expression(&mut tokens)
    }

    /// A line of a recipe, with each `{{…}}` replaced.
    pub(super) fn interpolate(&mut self, mut line: &str) -> String {
        let mut out = String::new();
        while let Some((before, after)) = line.split_once("{{") {
            out.push_str(before);
            if let Some(rest) = after.strip_prefix("{{") {
                out.push_str("{{");
                line = rest;
                continue;
            }
            let expression;
            (expression, line) = after.split_once("}}").unwrap_or((after, ""));
            out.push_str(&self.evaluate(&Tokens::new(expression).line()));
        }
        out + line
    }

    fn expression(&mut self, tokens: &mut &[Token]) -> String {
        if !self.descend() {
            *tokens = &[];
            return UNKNOWN.to_owned();
        }
        let mut value =
            if tokens.first().is_some_and(|token| token.is("/")) { String::new() } else { self.value(tokens) };
        while let Some(operator) = ["+", "/", "||", "&&"].into_iter().find(|operator| eat(tokens, operator)) {
            let right = self.value(tokens);
            match operator {
                "+" => value.push_str(&right),
                "/" => value.extend(["/", &right]),
                _ if value.is_empty() == (operator == "||") => value = right,
                _ => {}
            }
        }
        self.depth -= 1;
        value
    }

    fn value(&mut self, tokens: &mut &[Token]) -> String {
        let value = match tokens.split_off_first() {
            Some(Token::Text(text)) => text.clone(),
            Some(Token::Backticks(text)) => self.output_of(text),
            Some(Token::Name(name)) if name == "if" => self.conditional(tokens),
            Some(Token::Name(name)) if eat(tokens, "(") => {
                let mut arguments = Vec::new();
                while !tokens.is_empty() && !eat(tokens, ")") {
                    arguments.push(self.expression(tokens));
                    eat(tokens, ",");
                }
                self.function(name, &arguments).unwrap_or_else(|| UNKNOWN.to_owned())
            }
            Some(Token::Name(name)) => self.variable(name),
            Some(token) if token.is("(") || token.is("{") => {
                let value = self.expression(tokens);
                tokens.split_off_first();
                value
            }
            _ => UNKNOWN.to_owned(),
        };
        if self.spend(value.len()) { value } else { UNKNOWN.to_owned() }
    }

    fn conditional(&mut self, tokens: &mut &[Token]) -> String {
        let left = self.expression(tokens);
        let operator = tokens.split_off_first().map_or("", Token::word);
        let right = self.expression(tokens);
        let holds =
            (is_known(&left) && is_known(&right) && operator != "=~").then(|| (left == right) == (operator == "=="));
        let [then, otherwise] = [true, false].map(|branch| {
            let before = self.plan.steps.len();
            eat(tokens, "else");
            let value = self.expression(tokens);
            if holds == Some(!branch) {
                self.plan.steps.truncate(before);
            }
            value
        });
        holds.map_or(UNKNOWN.to_owned(), |holds| if holds { then } else { otherwise })
    }

    fn output_of(&mut self, text: &str) -> String {
        let step = PlanStep::new(Action::Shell(text.to_owned()), self.at, &self.justfile.folder);
        self.plan.push(PlanStep { is_shown: false, ..step });
        UNKNOWN.to_owned()
    }

    pub(super) fn variable(&mut self, name: &str) -> String {
        let parameter = self.parameters.iter().find(|(own, _)| own == name).map(|(_, value)| value);
        if let Some(value) = parameter.or(self.values.get(name)) {
            return value.clone();
        }
        let Some((at, tokens)) = self.justfile.variables.get(name) else { return UNKNOWN.to_owned() };
        self.values.insert(name.to_owned(), UNKNOWN.to_owned());
        let outer = (self.at.replace(*at), std::mem::take(&mut self.parameters));
        let value = self.evaluate(tokens);
        (self.at, self.parameters) = outer;
        self.values.insert(name.to_owned(), value.clone());
        value
    }

    fn function(&mut self, name: &str, arguments: &[String]) -> Option<String> {
        Some(match (name, arguments) {
            ("env" | "env_var" | "env_var_or_default", [name, default @ ..]) => {
                self.surroundings.variable(name).or(default.first().cloned())?
            }
            ("justfile_directory" | "justfile_dir" | "source_directory" | "source_dir", _) => {
                self.justfile.folder.clone()
            }
            ("invocation_directory" | "invocation_dir", _) => self.request.directory.to_owned(),
            ("home_directory" | "home_dir", _) => self.surroundings.variable("HOME")?,
            ("just_executable", _) => "just".to_owned(),
            ("os", _) => std::env::consts::OS.to_owned(),
            ("os_family", _) => std::env::consts::FAMILY.to_owned(),
            ("shell", [text, ..]) => self.output_of(text),
            ("quote", [text]) => quoted(text),
            ("require" | "which" | "trim" | "clean", [text]) => text.trim().to_owned(),
            ("lowercase", [text]) => text.to_lowercase(),
            ("uppercase", [text]) => text.to_uppercase(),
            ("join", _) => arguments.join("/"),
            ("absolute_path", [path]) => resolve(&self.justfile.folder, path),
            ("parent_directory" | "parent_dir", [path]) => parent(path),
            ("file_name", [path]) => file_name(path).to_owned(),
            _ => return None,
        })
    }
}
