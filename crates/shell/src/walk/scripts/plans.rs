//! Between the walker and the readers of other languages: what they may ask for, and the walking of their plans.

use super::files::History;
use super::task_runners::runner_of;
use super::{ScriptCall, Standing, Unread};
use crate::syntax::Simple;
use crate::walk::launch::simple::{CallSite, Running};
use crate::walk::output::base_name;
use crate::walk::state::value::Value;
use crate::walk::state::{Flow, Pool, State};
use crate::walk::words::holes::{known, surely_not_empty};
use crate::walk::words::reading::Reading;
use crate::walk::{Arg, Place, SourceId, Walker};
use steering_programs::{Arguments, ScriptReader};
use steering_scripts::{Action, File, FileId, Location, Operation, Plan, PlanStep, Surroundings, packages, tasks};

/// How much of a line stands for a step, on either side of it.
const MAX_LINE: usize = 200;
/// Comparing this much of two versions of a file counts as one unit of work.
const COMPARED_BYTES_PER_UNIT: usize = 8;

/// What a reader sees.
pub(super) struct ScriptSurroundings<'r, 'a, 'h> {
    pub walker: &'r mut Walker<'a, 'h>,
    pub reading: &'r mut Reading<'a>,
    /// Why a file that it asked for was not given.
    pub unread: Option<Unread>,
}

impl ScriptSurroundings<'_, '_, '_> {
    pub fn file(&self, id: SourceId) -> File {
        let source = self.walker.source_of(id);
        File { id: FileId(id.0), path: source.path.map(Into::into), text: source.text.into() }
    }
}

impl Surroundings for ScriptSurroundings<'_, '_, '_> {
    fn read(&mut self, path: &str) -> Option<File> {
        if !self.walker.budget.spend(16) {
            return None;
        }
        let id = self.walker.open(self.reading, path).inspect_err(|why| self.unread = Some(*why)).ok()??;
        self.walker.budget.spend_bytes(self.walker.source_of(id).text.len());
        Some(self.file(id))
    }

    fn exists(&mut self, path: &str) -> bool {
        self.walker.budget.spend(16) && self.walker.on_disk(path).is_some_and(|(disk, path)| disk.exists(&path))
    }

    fn list(&mut self, path: &str) -> Vec<String> {
        let found = self.walker.on_disk(path).filter(|_| self.walker.budget.spend(64));
        found.map(|(disk, path)| disk.list(&path)).unwrap_or_default()
    }

    fn unset_variable(&mut self, name: &str) -> String {
        let arena = self.walker.arena;
        self.walker.holes.named(arena, arena.alloc_str(&format!("${name}"))).to_owned()
    }

    fn uncommitted(&mut self, folder: &str) -> Vec<String> {
        let mut paths = self.walker.written_below(folder);
        for name in self.list(folder) {
            let path = format!("{folder}/{name}");
            let inner = self.list(&path).into_iter().map(|name| format!("{path}/{name}"));
            paths.extend(inner.chain([path.clone()]).filter(|path| self.walker.is_uncommitted(path)));
        }
        paths.sort();
        paths.dedup();
        paths
    }

    fn variable(&mut self, name: &str) -> Option<String> {
        self.walker.exported(self.reading, name).map(str::to_owned)
    }

    fn charge(&mut self, units: usize) {
        self.walker.budget.spend(units);
    }
}

/// The programs that stand for file operations. Their specs give their effects.
fn program_for(operation: Operation, is_shown: bool) -> &'static str {
    match operation {
        Operation::Read if is_shown => "file:print",
        Operation::Read => "file:read",
        Operation::Write => "file:write",
        Operation::Append => "file:append",
        Operation::Remove => "file:remove",
        Operation::RemoveTree | Operation::RemoveTreeAndJunctions => "file:remove-tree",
        Operation::Move => "file:move",
        Operation::Copy => "file:copy",
        Operation::MakeFolder => "file:make-folder",
    }
}

fn line_around(text: &str, offset: usize) -> &str {
    let offset = text.floor_char_boundary(offset);
    let (low, high) =
        (text.ceil_char_boundary(offset.saturating_sub(MAX_LINE)), text.floor_char_boundary(offset + MAX_LINE));
    let start = text[low..offset].rfind('\n').map_or(low, |at| low + at + 1);
    text[start..text[offset..high].find('\n').map_or(high, |at| offset + at)].trim()
}

impl<'a> Walker<'a, '_> {
    /// Has `read` make a plan, and walks it. `None` if there was no such script.
    pub(super) fn follow(
        &mut self,
        reading: &mut Reading<'a>,
        running: Running<'a>,
        read: impl FnOnce(&mut ScriptSurroundings<'_, 'a, '_>) -> Option<Plan>,
    ) -> Option<Flow<'a>> {
        let (before, standing) = (reading.state, self.inline_standing());
        let flow = self.in_script(running, standing, before, |walker| {
            // A reader is charged when it is done, so none may start once the budget is spent.
            if !walker.budget.spend(1) {
                return Flow::default();
            }
            let mut reader = ScriptSurroundings { walker, reading, unread: None };
            let (plan, unread) = (read(&mut reader), reader.unread);
            let is_cut_short = plan.as_ref().is_some_and(|plan| plan.is_cut_short);
            if let Some(why) = unread.or(is_cut_short.then_some(Unread::CutShort)) {
                let first = plan.iter().flat_map(|plan| &plan.steps).find_map(|step| step.at);
                let newest = Some(SourceId(walker.scripts.sources.len() as u32)).filter(|_| unread.is_none());
                let source = first.map(|at| SourceId(at.file.0)).or(newest);
                walker.mark_unread(running, why, source.map_or(standing, |source| walker.standing_of(source)));
            }
            plan.map_or(Flow::default(), |plan| walker.run_plan(running, &plan, before))
        });
        flow.ok.or(flow.failed).map(|_| self.after_process(before, flow))
    }

    fn run_plan(&mut self, running: Running<'a>, plan: &Plan, mut state: State<'a>) -> Flow<'a> {
        let mut failed = Pool::default();
        for step in plan.steps.iter().take_while(|_| self.budget.spend(8)) {
            let flow = self.run_step(running, step, state);
            let flow = if step.is_required { flow } else { Flow { failed: None, ..self.perhaps(state, flow) } };
            let failure = self.failure(flow);
            failed.add(self, failure);
            match flow.ok {
                Some(next) => state = next,
                None => return Flow::new(None, failed.take(self).or(Some(state))),
            }
        }
        Flow::new(Some(state), failed.take(self))
    }

    fn standing_at(&self, running: Running<'a>, at: Location) -> Standing {
        let source = self.source_of(SourceId(at.file.0));
        let is_manifest = source.path.is_some_and(|path| base_name(path) == "package.json");
        let has_same_tasks = |before| {
            let mut runners = self.readers_of(running).filter_map(runner_of);
            runners.any(|runner| tasks::are_same(runner, source.path.unwrap_or_default(), source.text, before))
        };
        let runs_tasks =
            |reader| matches!(reader, ScriptReader::Make | ScriptReader::Just) || runner_of(reader).is_some();
        // Both versions are parsed for each step.
        if let History::Modified(before) = source.history
            && (is_manifest || self.readers_of(running).any(|reader| runner_of(reader).is_some()))
        {
            self.budget.spend((source.text.len() + before.len()) / COMPARED_BYTES_PER_UNIT);
        }
        match source.history {
            // A manifest changes with every new dependency, which does not make its scripts the agent's.
            History::Modified(before) if is_manifest && packages::is_same_script(source.text, at.offset, before) => {
                Standing::Committed
            }
            History::Modified(before) if !is_manifest && has_same_tasks(before) => Standing::Committed,
            // Where git cannot tell, a task runner's file counts as the project's own.
            History::Untold if source.path.is_some() && (is_manifest || self.readers_of(running).any(runs_tasks)) => {
                Standing::Committed
            }
            _ => self.standing_of(SourceId(at.file.0)),
        }
    }

    /// The readers that the command's spec names.
    fn readers_of(&self, running: Running<'a>) -> impl Iterator<Item = ScriptReader> {
        let program = Arguments::new(self.options.programs.get(running.program), running.args).program;
        program.scripts.iter().map(|spec| spec.reader)
    }

    fn run_step(&mut self, running: Running<'a>, step: &PlanStep, state: State<'a>) -> Flow<'a> {
        let arena = self.arena;
        let line = step.at.map(|at| line_around(self.source_of(SourceId(at.file.0)).text, at.offset));
        let raw = line.unwrap_or(running.site.simple.raw);
        let standing = step.at.map_or(self.standing(), |at| self.standing_at(running, at));
        let mut place = Place {
            script_call: self.place.script_call.map(|caller| &*arena.alloc(ScriptCall { standing, ..*caller })),
            stdin: step.input.as_ref().map(|text| &arena.alloc([Value::Text(arena.alloc_str(text))])[..]),
            input_file: None,
            tested: false,
            ..self.through(running.program, raw)
        };
        if !step.is_shown {
            place = Place { capturing: false, redirected: true, output_file: None, ..place };
        }
        let site = self.site_for(raw);
        let run = |walker: &mut Self, mut state: State<'a>| {
            walker.move_to(&mut state, known(&step.directory).map(|directory| &*arena.alloc_str(directory)));
            for (name, text) in step.variables.iter().take_while(|(_, text)| walker.budget.spend(1 + text.len() / 48)) {
                walker.export_text(&mut state, arena.alloc_str(name), arena.alloc_str(text));
            }
            walker.each_reading(state, |walker, reading| walker.run_action(reading, Running { site, ..running }, step))
        };
        self.at(place, |walker| if step.is_detached { walker.detach(state, run) } else { walker.subshell(state, run) })
    }

    /// For a command that no shell text spells out. `raw` stands for it.
    pub(super) fn site_for(&mut self, raw: &'a str) -> CallSite<'a> {
        self.position += 1;
        let simple = self.arena.alloc(Simple { raw, assignments: &[], words: &[], redirects: &[] });
        CallSite { simple, redirections: &[], position: self.position, direct: false, outer: None }
    }

    fn run_action(&mut self, reading: &mut Reading<'a>, running: Running<'a>, step: &PlanStep) -> Flow<'a> {
        let arena = self.arena;
        let word = |text: &String| Arg::new(arena.alloc_str(text));
        let was_opaque = self.commands[running.index].opaque;
        let flow = match &step.action {
            Action::Shell(text) => Some(self.system(reading, running, arena.alloc_str(text))),
            Action::Run(words) if !words.first().is_some_and(|program| surely_not_empty(program)) => None,
            Action::Run(words) => {
                Some(self.run(reading, running.site, arena.alloc_slice_fill_iter(words.iter().map(word))))
            }
            Action::File(operation, paths) => {
                let paths = paths.iter().map(|path| Arg { glob: path.is_glob, ..word(&path.text) });
                let mut args = vec![Arg::new(program_for(*operation, step.is_shown))];
                args.extend((*operation == Operation::RemoveTreeAndJunctions).then(|| Arg::new("--junctions")));
                args.extend(paths);
                Some(self.run(reading, running.site, arena.alloc_slice_copy(&args)))
            }
            Action::Script { command, text, arguments } => {
                let words: Vec<_> = command.iter().map(String::as_str).collect();
                let named: Vec<_> = [Arg::new(running.program)].into_iter().chain(arguments.iter().map(word)).collect();
                let source = self.add_inline(text).ok();
                source
                    .and_then(|source| self.interpret(reading, running, &words, source, arena.alloc_slice_copy(&named)))
            }
        };
        self.keep_opacity(running, was_opaque);
        flow.unwrap_or(Flow::either(reading.state))
    }
}
