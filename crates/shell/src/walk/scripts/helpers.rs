//! Commands that scripts use to find their way, and that are followed only there.

use super::Standing;
use crate::paths::resolve_path;
use crate::walk::state::value::Value;
use crate::walk::state::{Flow, Slot, State, unknown};
use crate::walk::words::holes::known;
use crate::walk::words::reading::Reading;
use crate::walk::{Arg, Walker};

impl<'a> Walker<'a, '_> {
    /// The line that a command prints. Links are taken to be no links. The call itself uses git in this way too.
    pub(crate) fn printed_in_script(&self, program: &str, args: &[Arg<'a>], cwd: Option<&str>) -> Option<String> {
        let is_followed = program == "git" || self.standing() != Standing::Call;
        if !is_followed || args.iter().any(|arg| arg.glob || !arg.is_known()) {
            return None;
        }
        let words: Vec<_> = args.iter().map(|arg| arg.text).filter(|text| *text != "--").collect();
        let line = match (program, &words[..]) {
            ("realpath", [path] | ["-s" | "-m" | "-e", path]) | ("readlink", ["-f" | "-e" | "-m", path]) => {
                resolve_path(cwd, path)?
            }
            ("dirname", [path]) if args.len() > 1 => resolve_path(cwd, &format!("{path}/.."))?,
            ("git", ["rev-parse", "--show-toplevel"]) => self.disk()?.work_tree(cwd?)?,
            ("git", ["-C", folder, "rev-parse", "--show-toplevel"]) => {
                self.disk()?.work_tree(&resolve_path(cwd, folder)?)?
            }
            _ => return None,
        };
        Some(line + "\n")
    }

    /// A script's `getopts` finds only the letters that its arguments hold.
    pub(crate) fn getopts_in_script(&mut self, reading: &mut Reading<'a>, variable: &'a str) -> Option<Flow<'a>> {
        if self.standing() == Standing::Call {
            return None;
        }
        let Value::Array(parameters) = self.pick_value(reading, Slot::PARAMETERS) else { return None };
        let words = parameters.entries.iter().map(|entry| known(entry.text)).collect::<Option<Vec<_>>>()?;
        let bundles = words.iter().take_while(|word| **word != "--").filter_map(|word| word.strip_prefix('-'));
        let letters: Vec<_> =
            bundles.flat_map(|bundle| bundle.split_inclusive(|_| true)).take(64).map(Value::Text).collect();
        let mut state: State = reading.state;
        if letters.is_empty() {
            self.assign_text(&mut state, "OPTIND", "1");
            return Some(Flow::decided(state, Some(false)));
        }
        self.assign(&mut state, variable, self.arena.alloc_slice_copy(&letters));
        ["OPTARG", "OPTIND"].into_iter().for_each(|name| self.assign(&mut state, name, unknown()));
        Some(Flow::either(state))
    }
}
