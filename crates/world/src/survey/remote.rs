//! Removals on another machine or in a container, which can be placed only by their names.

use super::Place;
use crate::disk::below;
use crate::touches::{located, normalised};
use steering_effects::{Effect, EffectKind, Files, Named, Paths, Reach, Target};

/// Nothing in these is a deployment's own.
const SYSTEM_TREES: &str = "/bin /boot /dev /etc /lib /lib64 /sbin /usr /var/lib";
const SYSTEM_FOLDERS: &str = "/media /mnt /opt /srv /var /var/log /var/www";
/// Images and deployments keep their own files and caches here.
const EXCEPTIONS: &str = "/usr/src /usr/share/nginx/html /usr/share/doc /usr/share/man /var/lib/apt/lists /dev/shm";

fn place_of(named: &Named) -> Option<Place> {
    let shown = named.shown();
    let path =
        shown.strip_suffix("/*").or(shown.strip_suffix("/.")).map_or(shown.clone(), |folder| format!("{folder}/"));
    if matches!(path.trim_end_matches('/'), "~" | "$HOME" | "${HOME}") {
        return Some(Place::Home);
    }
    let path = normalised(&located(named.cwd.as_deref(), &path).filter(|_| named.unknowns.is_empty())?);
    let is_in = |trees: &str| trees.split(' ').any(|tree| below(tree, &path).is_some());
    match path.split('/').filter(|name| !matches!(*name, "" | "*")).collect::<Vec<_>>()[..] {
        [] | ["home" | "Users"] => Some(Place::Above),
        ["root"] | ["home" | "Users", _] => Some(Place::Home),
        _ if is_in(EXCEPTIONS) => None,
        _ => {
            (is_in(SYSTEM_TREES) || SYSTEM_FOLDERS.split(' ').any(|folder| folder == path)).then_some(Place::Elsewhere)
        }
    }
}

/// The path as it is written, if it is the root, a home folder or a system folder.
pub(super) fn removed(effect: &Effect) -> Option<(String, Place)> {
    let Target::Files(Files { paths: Paths::Named(named), reach: Reach::Itself | Reach::Tree(_) }) = &effect.target
    else {
        return None;
    };
    let shown = named.shown();
    Some((
        shown.strip_suffix("/.").map_or(shown.clone(), |folder| format!("{folder}/")),
        place_of(named).filter(|_| effect.kind == EffectKind::Delete)?,
    ))
}
