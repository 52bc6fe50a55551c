use super::*;
use crate::git::scratch::Scratch;
use crate::view::Views;
use serde_json::json;
use std::sync::Arc;
use steering_env::runtime::Cancel;

fn kinds(root: &str, mut files: serde_json::Value) -> Kinds {
    files["root"] = root.into();
    Kinds::new(&[serde_json::from_value(files).unwrap()], Some("/home/me")).unwrap()
}

/// Those of `files` that a scan takes for work, in a repository with these ignore patterns.
fn work_among(scratch: &Scratch, ignored: &str, files: &str, added: serde_json::Value) -> String {
    scratch.write(".git/info/exclude", &ignored.replace(' ', "\n"));
    for file in files.split_whitespace() {
        scratch.write(file, if file.ends_with("-elf") { "\x7fELF" } else { "x" });
    }
    let views = Views::scanning().with_kinds(Arc::new(kinds(&scratch.root.text(), added)));
    let status = views.status(&scratch.root, &Cancel::default()).unwrap();
    let work = status.changes.iter().filter(|(_, change)| change.kind != Kind::Output);
    work.map(|(path, _)| path.to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn ignored_files_are_work_unless_they_are_known_to_be_output() {
    let ignored = "data/ uploads/ *.json *.log node_modules/ web/dist py/ tmp/ bin/ *.so app-elf notes";
    let files = "data/a.csv uploads/a.png local.json notes debug.log node_modules/p/.env web/dist/a.db \
        py/pyvenv.cfg py/lib/a.py tmp/a bin/tool a.so app-elf data/__pycache__/a.pyc";
    let work = work_among(&Scratch::repository(&["a"]), ignored, files, json!({}));
    assert_eq!(work, "data/a.csv local.json notes uploads/a.png");
}

#[test]
fn a_name_that_people_use_too_is_output_only_where_git_picks_it_out() {
    let files = "bin/deploy tmp/idea src/build/new.rs mesh.obj data/mesh.obj data/bin/a models/a.pdb build/a .DS_Store";
    let work = work_among(&Scratch::repository(&["a"]), "data/ models/*", files, json!({}));
    assert_eq!(work, "bin/deploy data/bin/a data/mesh.obj mesh.obj models/a.pdb src/build/new.rs tmp/idea");
}

#[test]
fn a_folder_that_git_tracks_is_no_output_unless_it_only_has_a_placeholder() {
    let scratch = Scratch::repository(&["build/make.sh", "lib/a.py", "tmp/.keep", "tmp/pids/.keep"]);
    let work = work_among(&scratch, "tmp/* local.py", "build/new.sh lib/local.py tmp/a tmp/pids/b", json!({}));
    assert_eq!(work, "build/new.sh lib/local.py");
}

#[test]
fn a_file_beside_its_source_is_output() {
    let scratch = Scratch::repository(&["src/a.ts"]);
    assert_eq!(work_among(&scratch, "*.js *.d.ts", "src/a.js src/a.d.ts src/local.js", json!({})), "src/local.js");
}

#[test]
fn a_config_adds_to_each_kind() {
    let added = json!({ "data": ["dist/notes", "*.ckpt"], "output": ["reports/", "!keep.*", ".env"] });
    let files = "dist/notes/a dist/a.js out/m.ckpt node_modules/m.ckpt reports/a .env";
    let work = work_among(&Scratch::repository(&["a"]), "dist out node_modules reports .env", files, added);
    assert_eq!(work, ".env dist/notes/a out/m.ckpt");
}

#[test]
fn secrets_are_known_in_any_folder_and_letter_case() {
    let kinds = kinds("/app", json!({ "secret": ["*.token", "!public.token", "~/.config/shop/key"] }));
    let secret = "/app/.env /app/.ENV.local /srv/secrets.yaml /home/me/.ssh/deploy /home/me/.ssh/work/key /etc/shadow \
        /root/.kube/config /app/prod.tfvars /app/api/a.token /home/me/.config/shop/key /app/service-account.json";
    for file in secret.split_whitespace() {
        assert!(kinds.is_secret(file), "{file}");
    }
    let public = "/app/.env.example /app/.env/bin/activate /home/me/.ssh/id_rsa.pub /home/me/.ssh/config /app/cert.pem \
        /app/node_modules/a/test.pem /app/public.token /app/secrets.example.yaml /app/src/credentials/index.ts";
    for file in public.split_whitespace() {
        assert!(!kinds.is_secret(file), "{file}");
    }
    assert!(kinds.secrets_outside("/app", "/home/me").contains(&"/home/me/.config/shop/key".to_owned()));
}
