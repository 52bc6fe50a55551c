//! How a volume has stored a name. Many take `Docs` for `docs`, and `é` in one Unicode form for the other.

use crate::names::{path_of, text_of};
use crate::platform::{Platform, fold, join};
use unicode_normalization::UnicodeNormalization;

/// The name of the entry that `name` opens in `folder`, if that is spelled in another way.
pub fn stored_name(folder: &str, name: &str) -> Option<String> {
    let opens = |name: &str| path_of(&join(folder, name)).symlink_metadata().is_ok();
    let entries = || path_of(&join(folder, "")).read_dir().into_iter().flatten().flatten();
    let real_name = || {
        let path = join(folder, name);
        let path = Some(path_of(&path)).filter(|path| Platform::HOST.ignores_case && !path.is_symlink())?;
        Some(text_of(path.canonicalize().ok()?.file_name()?))
    };
    // Windows also has short names, such as `PROGRA~1`.
    if cfg!(windows) && name.contains('~') {
        return real_name().filter(|real| real != name);
    }
    // A folder may be large. On macOS and Windows, the real path shows at once that a name is right.
    let right_name = || real_name().filter(|real| real == name);
    stored_among(name, opens, || right_name().into_iter().chain(entries().map(|entry| text_of(entry.file_name()))))
}

/// The volume itself is asked, since one system has both kinds. Only one that opens a second spelling is listed.
fn stored_among<Names: Iterator<Item = String>>(
    name: &str,
    opens: impl Fn(&str) -> bool,
    list: impl FnOnce() -> Names,
) -> Option<String> {
    let recased = if name.chars().any(char::is_lowercase) { name.to_uppercase() } else { name.to_lowercase() };
    let forms = (!name.is_ascii()).then(|| [name.nfc().collect(), name.nfd().collect()]);
    let mut others = [recased].into_iter().chain(forms.into_iter().flatten()).filter(|other| other != name);
    if !others.any(|other| opens(&other)) || !opens(name) {
        return None;
    }
    let (wanted, mut found) = (fold(name), None);
    for entry in list() {
        if entry == name {
            return None;
        } else if found.is_none() && fold(&entry) == wanted {
            found = Some(entry);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(name: &str, entries: &[&str], compared: fn(&str) -> String) -> Option<String> {
        let opens = |name: &str| entries.iter().any(|entry| compared(entry) == compared(name));
        stored_among(name, opens, || entries.iter().map(ToString::to_string))
    }

    #[test]
    fn a_volume_that_folds_gives_its_own_spelling() {
        let entries = ["docs", "README", "cafe\u{301}"];
        for (name, wanted) in [("Docs", "docs"), ("DOCS", "docs"), ("readme", "README"), ("Caf\u{e9}", entries[2])] {
            assert_eq!(stored(name, &entries, fold).as_deref(), Some(wanted), "{name}");
        }
        assert_eq!(stored("docs", &entries, fold), None);
        assert_eq!(stored("new", &entries, fold), None);
    }

    #[test]
    fn a_volume_may_fold_the_form_and_keep_the_case() {
        let (entries, compared) = (["cafe\u{301}"], |name: &str| name.nfc().collect());
        assert_eq!(stored("caf\u{e9}", &entries, compared).as_deref(), Some(entries[0]));
        assert_eq!(stored("Caf\u{e9}", &entries, compared), None);
    }

    #[test]
    fn an_exact_volume_keeps_names_apart() {
        assert_eq!(stored("DOCS", &["docs"], str::to_owned), None);
        assert_eq!(stored("DOCS", &["docs", "DOCS"], str::to_owned), None);
    }
}
