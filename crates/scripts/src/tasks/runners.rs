//! Where each runner keeps its tasks, and what their keys mean.

/// What a text in a task is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Text {
    Shell,
    /// One command, which may be spread over lines or given as a list of words.
    Command,
    /// Another task, with its arguments.
    Task,
    /// The same, but it is not given this task's arguments.
    Dependency,
    TaskOrCommand,
    /// Shell text, or after `@` another task, PHP or the runner itself.
    ShellOrMarked,
}

pub struct Runner {
    pub(super) files: &'static [&'static str],
    /// The keys that lead to the tasks.
    pub(super) table: &'static [&'static str],
    /// The keys that lead to the directory and the variables that all tasks have.
    pub(super) shared: &'static [&'static str],
    /// A task that is only a text, and the items of one that is only a list.
    pub(super) text: Text,
    pub(super) list: Text,
    /// In the order in which they run.
    pub(super) keys: &'static [(&'static str, Text)],
    /// A task's arguments stand where it has this, and else at the end of its commands.
    pub(super) placeholder: Option<&'static str>,
    /// What the names of the tasks start with that run before and after one.
    pub(super) hooks: Option<[&'static str; 2]>,
    /// The files further up are read too.
    pub(super) merges: bool,
}

const USUAL: Runner = Runner {
    files: &[],
    table: &["tasks"],
    shared: &[],
    text: Text::Shell,
    list: Text::Shell,
    keys: &[],
    placeholder: None,
    hooks: None,
    merges: false,
};

pub const TASK: Runner = Runner {
    files: &[
        "Taskfile.yml",
        "taskfile.yml",
        "Taskfile.yaml",
        "taskfile.yaml",
        "Taskfile.dist.yml",
        "Taskfile.dist.yaml",
    ],
    keys: &[
        ("deps", Text::Dependency),
        ("task", Text::Task),
        ("cmd", Text::Shell),
        ("cmds", Text::Shell),
        ("defer", Text::Shell),
    ],
    placeholder: Some("{{.CLI_ARGS}}"),
    ..USUAL
};

pub const COMPOSER: Runner = Runner {
    files: &["composer.json"],
    table: &["scripts"],
    text: Text::ShellOrMarked,
    list: Text::ShellOrMarked,
    ..USUAL
};

pub const DENO: Runner = Runner {
    files: &["deno.json", "deno.jsonc"],
    keys: &[("dependencies", Text::Dependency), ("command", Text::Shell)],
    ..USUAL
};

pub const MISE: Runner = Runner {
    files: &["mise.local.toml", "mise.toml", ".mise.toml"],
    keys: &[
        ("depends", Text::Dependency),
        ("task", Text::Task),
        ("run", Text::Shell),
        ("depends_post", Text::Dependency),
    ],
    merges: true,
    ..USUAL
};

pub const POE: Runner = Runner {
    files: &["pyproject.toml"],
    table: &["tool", "poe", "tasks"],
    shared: &["tool", "poe"],
    text: Text::Command,
    list: Text::Task,
    keys: &[
        ("deps", Text::Dependency),
        ("ref", Text::Task),
        ("sequence", Text::Task),
        ("cmd", Text::Command),
        ("shell", Text::Shell),
    ],
    ..USUAL
};

pub const PDM: Runner = Runner {
    files: &["pyproject.toml"],
    table: &["tool", "pdm", "scripts"],
    shared: &["tool", "pdm", "scripts", "_"],
    text: Text::Command,
    list: Text::Command,
    keys: &[("composite", Text::TaskOrCommand), ("cmd", Text::Command), ("shell", Text::Shell)],
    hooks: Some(["pre_", "post_"]),
    ..USUAL
};

pub const PIPENV: Runner = Runner { files: &["Pipfile"], table: &["scripts"], text: Text::Command, ..USUAL };
