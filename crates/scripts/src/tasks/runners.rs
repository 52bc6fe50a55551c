//! Where each runner keeps its tasks, and what their keys mean.

use super::templates::Tags;
use Passed::{Nowhere, ToEach, ToLast};

/// What a text in a task is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Text {
    Shell,
    /// One command, which may be spread over lines or given as a list of words.
    Command,
    /// Another task, with its arguments.
    Task,
    TaskOrCommand,
    /// Shell text, or after `@` another task, PHP or the runner itself.
    ShellOrMarked,
    /// The path of a script.
    Path,
}

/// Which of the texts under a key get the task's arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Passed {
    ToEach,
    ToLast,
    Nowhere,
}

pub struct Runner {
    pub(super) files: &'static [&'static str],
    /// Every one of those files counts, also further up, and not only the nearest.
    pub(super) merges: bool,
    /// The keys that lead to its part of `pyproject.toml`.
    pub(super) section: &'static [&'static str],
    /// The key of the tasks.
    pub(super) table: &'static str,
    /// The keys that lead to the directory and the variables that all tasks have.
    pub(super) shared: &'static [&'static str],
    /// The keys that lead to the files that it includes, and whether each of those has a name.
    pub(super) includes: &'static [&'static str],
    pub(super) has_namespaces: bool,
    /// Each script in these is a task too.
    pub(super) folders: &'static [&'static str],
    /// A task that is only a text, and one that is only a list.
    pub(super) text: (Text, Passed),
    pub(super) list: (Text, Passed),
    /// In the order in which they run.
    pub(super) keys: &'static [(&'static str, Text, Passed)],
    pub(super) tags: Tags,
    /// Where a text has this, the arguments stand there and not at its end. In braces, it may hold `:default`.
    pub(super) placeholder: Option<&'static str>,
    /// A task with this key declares its arguments, and takes them for itself.
    pub(super) declares: Option<&'static str>,
    /// What the names of the tasks start with that run before and after one.
    pub(super) hooks: Option<[&'static str; 2]>,
    /// Tasks run where the runner was started, and not beside their file.
    pub(super) stays: bool,
}

const USUAL: Runner = Runner {
    files: &[],
    merges: false,
    section: &[],
    table: "tasks",
    shared: &[],
    includes: &[],
    has_namespaces: false,
    folders: &[],
    text: (Text::Shell, ToEach),
    list: (Text::Shell, ToEach),
    keys: &[],
    tags: &[],
    placeholder: None,
    declares: None,
    hooks: None,
    stays: false,
};

pub const TASK: Runner = Runner {
    files: &[
        "Taskfile.yml",
        "taskfile.yml",
        "Taskfile.yaml",
        "taskfile.yaml",
        "Taskfile.dist.yml",
        "taskfile.dist.yml",
        "Taskfile.dist.yaml",
        "taskfile.dist.yaml",
    ],
    includes: &["includes"],
    has_namespaces: true,
    text: (Text::Shell, Nowhere),
    list: (Text::Shell, Nowhere),
    keys: &[
        ("deps", Text::Task, Nowhere),
        ("preconditions", Text::Shell, Nowhere),
        ("status", Text::Shell, Nowhere),
        ("sh", Text::Shell, Nowhere),
        ("task", Text::Task, Nowhere),
        ("cmd", Text::Shell, Nowhere),
        ("cmds", Text::Shell, Nowhere),
        ("defer", Text::Shell, Nowhere),
    ],
    tags: &[["{{", "}}"]],
    ..USUAL
};

pub const COMPOSER: Runner = Runner {
    files: &["composer.json"],
    table: "scripts",
    text: (Text::ShellOrMarked, ToEach),
    list: (Text::ShellOrMarked, ToEach),
    ..USUAL
};

pub const DENO: Runner = Runner {
    files: &["deno.json", "deno.jsonc"],
    merges: true,
    keys: &[("dependencies", Text::Task, Nowhere), ("command", Text::Shell, ToEach)],
    ..USUAL
};

pub const MISE: Runner = Runner {
    files: &[
        "mise.local.toml",
        ".mise.local.toml",
        "mise.toml",
        ".mise.toml",
        "mise/config.toml",
        ".mise/config.toml",
        ".config/mise.toml",
        ".config/mise/config.toml",
    ],
    merges: true,
    includes: &["task_config", "includes"],
    folders: &["mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks"],
    list: (Text::Shell, ToLast),
    keys: &[
        ("depends", Text::Task, Nowhere),
        ("task", Text::Task, ToEach),
        ("tasks", Text::Task, Nowhere),
        ("file", Text::Path, ToEach),
        ("run", Text::Shell, ToLast),
        ("depends_post", Text::Task, Nowhere),
    ],
    tags: &[["{{", "}}"], ["{%", "%}"]],
    declares: Some("usage"),
    ..USUAL
};

pub const POE: Runner = Runner {
    files: &["pyproject.toml", "poe_tasks.toml", "poe_tasks.yaml", "poe_tasks.json"],
    merges: true,
    section: &["tool", "poe"],
    includes: &["include"],
    text: (Text::Command, ToEach),
    list: (Text::TaskOrCommand, Nowhere),
    keys: &[
        ("deps", Text::Task, Nowhere),
        ("ref", Text::Task, ToEach),
        ("sequence", Text::TaskOrCommand, Nowhere),
        ("parallel", Text::TaskOrCommand, Nowhere),
        ("control", Text::Command, Nowhere),
        ("switch", Text::Task, ToEach),
        ("cmd", Text::Command, ToEach),
        ("shell", Text::Shell, Nowhere),
    ],
    placeholder: Some("$POE_EXTRA_ARGS"),
    declares: Some("args"),
    ..USUAL
};

pub const PDM: Runner = Runner {
    files: &["pyproject.toml"],
    section: &["tool", "pdm"],
    table: "scripts",
    shared: &["scripts", "_"],
    text: (Text::Command, ToEach),
    list: (Text::Command, ToEach),
    keys: &[("composite", Text::TaskOrCommand, ToEach), ("cmd", Text::Command, ToEach), ("shell", Text::Shell, ToEach)],
    placeholder: Some("{args}"),
    hooks: Some(["pre_", "post_"]),
    ..USUAL
};

pub const PIPENV: Runner =
    Runner { files: &["Pipfile"], table: "scripts", text: (Text::Command, ToEach), stays: true, ..USUAL };
