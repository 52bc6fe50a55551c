//! An entry of `effects` or `lists` as it is written, and the one step that turns it into named cases.

use crate::effect::{
    Applies, Choice, CopySpec, EffectKind, EffectSpec, FilesSpec, FilterSpec, ListForm, ListFormat, ListSpec,
    MatchSpec, PathSpec, ReachSpec, TargetSpec,
};
use crate::{Condition, GitSpec, Selectors, Words};
use serde::Deserialize;
use std::mem::take;

/// `docs/programs.md` explains each field.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Written {
    does: Option<EffectKind>,
    quiet: Condition,
    maybe: bool,
    search: bool,
    resource: Option<String>,
    when: Option<Condition>,
    unless: Condition,

    on: Selectors,
    default: Option<String>,
    default_when: Option<Condition>,
    after: Option<String>,
    prefix: Option<String>,
    before: Option<String>,
    add_suffix: Option<String>,
    strip_suffix: Words,
    base_name: bool,
    within: Selectors,
    remote: bool,
    globs: bool,

    recursive: Condition,
    skip_hidden: Condition,
    skip_ignored: Condition,
    enters_junctions: Condition,
    include: Selectors,
    exclude: Selectors,
    ignore_files: Selectors,
    extensions: Selectors,
    types: Selectors,
    except_types: Selectors,
    depth: Selectors,

    from: Option<Selectors>,
    onto: Condition,
    slash_is_contents: bool,
    mirrors: Condition,

    listed: Option<ListFormat>,
    strip: Selectors,
    git: Option<GitSpec>,

    names: Condition,
    kinds: Selectors,
    matching: Option<MatchSpec>,
}

impl Written {
    fn take_applies(&mut self) -> Applies {
        Applies { when: self.when.take(), unless: take(&mut self.unless) }
    }

    fn take_choice(&mut self) -> Choice {
        Choice { selectors: take(&mut self.on), default: self.default.take(), default_when: self.default_when.take() }
    }

    fn take_path(&mut self) -> PathSpec {
        PathSpec {
            prefix: self.prefix.take(),
            after: self.after.take(),
            before: self.before.take(),
            base_name: self.base_name,
            strip_suffix: take(&mut self.strip_suffix).0,
            add_suffix: self.add_suffix.take(),
            globs: self.globs,
        }
    }

    fn take_filter(&mut self) -> FilterSpec {
        FilterSpec {
            include: take(&mut self.include),
            exclude: take(&mut self.exclude),
            ignore_files: take(&mut self.ignore_files),
            extensions: take(&mut self.extensions),
            types: take(&mut self.types),
            except_types: take(&mut self.except_types),
            depth: take(&mut self.depth),
            skip_hidden: take(&mut self.skip_hidden),
            skip_ignored: take(&mut self.skip_ignored),
            enters_junctions: take(&mut self.enters_junctions),
        }
    }

    fn into_target(mut self) -> Result<TargetSpec, &'static str> {
        let reach = match (self.listed, self.from.take()) {
            (None, None) => ReachSpec::Paths,
            (Some(ListFormat::Lines), None) => ReachSpec::Lines,
            (Some(format), None) => ReachSpec::Members { format, strip: take(&mut self.strip) },
            (None, Some(from)) => ReachSpec::Copy(CopySpec {
                from,
                onto: take(&mut self.onto),
                mirrors: take(&mut self.mirrors),
                slash_is_contents: self.slash_is_contents,
            }),
            (Some(_), Some(_)) => return Err(ONE_TARGET),
        };
        match (self.git.take(), self.resource.take(), reach) {
            (None, None, reach) => Ok(TargetSpec::Files(Box::new(FilesSpec {
                path: self.take_path(),
                filter: self.take_filter(),
                within: self.within,
                remote: self.remote,
                recursive: self.recursive,
                reach,
            }))),
            (Some(git), None, ReachSpec::Paths) => Ok(TargetSpec::Git(git)),
            (None, Some(kind), ReachSpec::Paths) => Ok(TargetSpec::Resource { kind, within: self.within }),
            _ => Err(ONE_TARGET),
        }
    }
}

const ONE_TARGET: &str = "it can have only one of from, listed, git and resource";

impl TryFrom<Written> for EffectSpec {
    type Error = &'static str;

    fn try_from(mut written: Written) -> Result<Self, Self::Error> {
        Ok(Self {
            kind: written.does.ok_or("it needs does")?,
            applies: written.take_applies(),
            quiet: take(&mut written.quiet),
            maybe: written.maybe,
            search: written.search,
            on: written.take_choice(),
            target: written.into_target()?,
        })
    }
}

impl TryFrom<Written> for ListSpec {
    type Error = &'static str;

    fn try_from(mut written: Written) -> Result<Self, Self::Error> {
        let form = match (written.git.take(), written.listed) {
            (Some(git), None) => ListForm::Git(git),
            (None, Some(ListFormat::Lines)) => ListForm::Lines(written.take_path()),
            (None, None) => ListForm::Entries {
                path: written.take_path(),
                filter: Box::new(written.take_filter()),
                names: take(&mut written.names),
                recursive: take(&mut written.recursive),
                kinds: take(&mut written.kinds),
            },
            _ => return Err("listed can only be \"lines\" here, and does not go with git"),
        };
        Ok(Self { applies: written.take_applies(), on: written.take_choice(), form, matching: written.matching })
    }
}
