//! The files that a patch names.

/// Each name as the patch gives it, before any leading folder is dropped.
pub fn patched_files(patch: &str) -> Vec<String> {
    let mut names = Vec::new();
    let mut lines = patch.lines().peekable();
    while let Some(line) = lines.next() {
        // A removed line that starts with `-- ` looks like half of a header, so both halves must be there.
        let header = [("--- ", "+++ "), ("*** ", "--- ")].into_iter().find_map(|(old, new)| {
            let old = line.strip_prefix(old)?;
            Some([old, lines.peek()?.strip_prefix(new)?])
        });
        if let Some(header) = header {
            lines.next();
            names.extend(header.map(|name| unquoted(name.split('\t').next().unwrap_or(name).trim_end())));
        } else if let Some(pair) = line.strip_prefix("diff --git ") {
            // A rename, a change of mode and a binary patch have no other header.
            if let Some(at) = [" b/", " \"b/", " "].into_iter().find_map(|start| pair.find(start)) {
                names.push(unquoted(&pair[..at]));
                names.push(unquoted(&pair[at + 1..]));
            }
        }
    }
    names.retain(|name| name != "/dev/null" && !name.ends_with(" ****") && !name.ends_with(" ----"));
    names.sort_unstable();
    names.dedup();
    names
}

/// git and GNU diff put a name with unusual bytes in quotes, with C's escapes.
fn unquoted(name: &str) -> String {
    let Some(mut rest) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).map(str::as_bytes) else {
        return name.to_owned();
    };
    let mut bytes = Vec::new();
    while let [first, after @ ..] = rest {
        let byte;
        (byte, rest) = match (first, after) {
            (b'\\', [a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..]) => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), after)
            }
            (b'\\', [b't', after @ ..]) => (b'\t', after),
            (b'\\', [b'n', after @ ..]) => (b'\n', after),
            (b'\\', [other, after @ ..]) => (*other, after),
            _ => (*first, after),
        };
        bytes.push(byte);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::patched_files;

    #[test]
    fn headers_are_told_from_changed_lines() {
        let cases: [(&str, &[&str]); 4] = [
            ("--- a/x\t2026-01-01\r\n+++ b/x\r\n@@ -1 +1 @@\r\n--- a comment\r\n+y\r\n", &["a/x", "b/x"]),
            ("--- /dev/null\n+++ \"b/caf\\303\\251\"\n", &["b/café"]),
            ("diff --git a/old name b/new name\nrename from old name\n", &["a/old name", "b/new name"]),
            ("*** x.orig\n--- x\n***************\n*** 1 ****\n--- 1 ----\n", &["x", "x.orig"]),
        ];
        for (patch, names) in cases {
            assert_eq!(patched_files(patch), names);
        }
    }
}
