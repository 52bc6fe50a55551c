use super::*;
use crate::git::scratch::Scratch;
use std::fs;

const VALUE: &str = "q7Zk2Lm9Xw4Rt8Vb";

fn mask_of(file_name: &str, content: &str) -> Mask {
    Mask::new(&secrets_of(file_name.as_ref(), content).into_iter().collect()).unwrap()
}

fn secrets_at(project: &Path, home: &Path, variables: impl IntoIterator<Item = (String, String)>) -> Secrets {
    Secrets::new(project, home, Arc::default(), variables)
}

fn masked(secrets: &mut Secrets, text: &str) -> String {
    assert_eq!(secrets.refresh(), Vec::<String>::new());
    secrets.mask().apply(text).unwrap_or_else(|| text.to_owned())
}

fn write(root: &Path, file: &str, content: impl AsRef<[u8]>) {
    fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
    fs::write(root.join(file), content).unwrap();
}

#[test]
fn a_value_is_found_however_its_file_spells_it() {
    let files = [
        (".env", "API_KEY=%", "API_KEY"),
        (".env", "\u{feff}API_KEY=%\r\nOTHER=1\r\n", "API_KEY"),
        (".env", "OTHER=1\r# Keys\rAPI_KEY=\"%\"\r", "API_KEY"),
        (".env", "export  API_KEY = \"%\" # live", "API_KEY"),
        (".env", "API_KEY='%'", "API_KEY"),
        (".env", "API_KEY=% # live", "API_KEY"),
        (".env", "API_KEY=%#live", "API_KEY"),
        (".env", "API_KEY=\"%", "API_KEY"),
        (".env", "#OLD_TOKEN=%", "OLD_TOKEN"),
        (".env", "PGPASSWORD=%", "PGPASSWORD"),
        (".env", "KEY2=%", "KEY2"),
        (".env", "DATABASE_URL=postgres://app:%@db/app", "DATABASE_URL"),
        (".env", "API=https://api.test/v1?page=1&api_key=%", "API"),
        (".env", "SLACK_WEBHOOK_URL=https://hooks.test/T01/%", "SLACK_WEBHOOK_URL"),
        (".env", "DB=Server=db;User Id=sa;Password=%;", "DB"),
        (".env", "SIGNING_KEY=\"-----BEGIN PRIVATE KEY-----\n%\n-----END PRIVATE KEY-----\"", "SIGNING_KEY"),
        (".env", "SIGNING_KEY=\"-----BEGIN PRIVATE KEY-----\\n%\\n-----END PRIVATE KEY-----\\n\"", "SIGNING_KEY"),
        (".npmrc", "//registry.test/:_authToken=%", "_authToken"),
        ("secrets.yaml", "db:\n  password: %\n", "password"),
        ("secrets.json", r#"{"stripe":{"apiKey":"%"}}"#, "apiKey"),
        ("secrets.json", "{\n  // live\n  \"apiKey\": \"%\",\n}", "apiKey"),
        ("prod.tfvars", "db_password = \"%\"", "db_password"),
        (".netrc", "machine a login b password %", ".netrc-secret"),
        (".pgpass", "db:5432:*:app:%", ".pgpass-secret"),
        (".git-credentials", "https://dev:%@git.test", ".git-credentials-secret"),
        ("master.key", "%\n", "master.key-secret"),
        ("tls.pem", "-----BEGIN EC PRIVATE KEY-----\n%\n-----END EC PRIVATE KEY-----\n", "tls.pem-secret"),
    ];
    for (name, content, key) in files {
        let mask = mask_of(name, &content.replace('%', VALUE));
        assert_eq!(mask.apply(&format!("é {VALUE}!")), Some(format!("é [secret:{key}]!")), "{content}");
    }
}

#[test]
fn short_common_and_public_values_stay() {
    let entries = "API_KEY=abc123 DB_PASSWORD=postgres SECRET=changeme123 TOKEN=your-token-here KEY=xxxxxxxxxxxx \
        NODE_ENV=development APP_NAME=q7Zk2Lm9Xw4 NEXT_PUBLIC_API_KEY=q7Zk2Lm9Xw4 KEY_FILE=certs/dev.pem PWD=/Users/Dev1 \
        SSL_KEY=/etc/ssl/dev.pem AUTH_URL=http://localhost:3000/api/auth TOKEN=${OTHER_TOKEN} AUTH0_CLIENT_ID=q7Zk2Lm9Xw4 \
        DATABASE_URL=postgres://postgres:postgres@localhost/app KEYBOARD=us-international AUTHOR=somebody-else \
        key=OTHER_API_KEY credsStore=osxkeychain LOCALE=sk-SK";
    for entry in entries.split_whitespace() {
        assert_eq!(mask_of(".env", entry).apply(entry), None, "{entry}");
    }
    let certificate = format!("-----BEGIN CERTIFICATE-----\n{VALUE}\n-----END CERTIFICATE-----");
    assert_eq!(mask_of("ca.pem", &certificate).apply(&certificate), None);
}

#[test]
fn no_part_of_a_value_is_left() {
    let mask = mask_of(".env", "A_KEY=abcdefgh12\nB_KEY=fgh12345678\nC_KEY=abcdefgh12-and-more\nD_KEY='p\"w/ö:rd 99'");
    assert_eq!(mask.apply("<abcdefgh12345678>").unwrap(), "<[secret:A_KEY]>");
    assert_eq!(mask.apply("abcdefgh12-and-more abcdefgh12").unwrap(), "[secret:C_KEY] [secret:A_KEY]");
    assert_eq!(mask.apply(r#""p\"w/ö:rd 99" p%22w%2F%C3%B6%3Ard%2099"#).unwrap(), r#""[secret:D_KEY]" [secret:D_KEY]"#);
    assert_eq!(
        mask_of(".env", "URL=redis://app:x9k2@db").apply("redis://app:x9k2@db x9k2").unwrap(),
        "redis://[secret:URL]db x9k2"
    );

    let long: String = (0..200).map(|n| format!("{n:03}")).collect();
    assert_eq!(mask_of(".env", &format!("JWT={long}")).apply(&format!("{}…", &long[..512])).unwrap(), "[secret:JWT]…");
}

#[test]
fn files_are_followed_as_they_come_change_and_go() {
    let home = tempfile::tempdir().unwrap();
    let project = home.path().join("app");
    write(&project, "web/api/.env.local", "A_KEY=first-value-1");
    write(&project, "node_modules/x/.env", "B_KEY=fixture-value");
    write(&project, ".env.example", "C_KEY=example-value");
    write(home.path(), ".aws/credentials", "[default]\naws_secret_access_key = home-value-1\n");
    let mut secrets = secrets_at(&project, home.path(), [("GH_TOKEN".to_owned(), VALUE.to_owned())]);
    assert_eq!(
        masked(&mut secrets, &format!("first-value-1 fixture-value example-value home-value-1 {VALUE}")),
        "[secret:A_KEY] fixture-value example-value [secret:aws_secret_access_key] [secret:GH_TOKEN]"
    );
    write(&project, "web/api/.env.local", "A_KEY=other-value-2");
    write(&project, "prod.env", "D_KEY=third-value-3");
    let all = "[secret:A_KEY] [secret:A_KEY] [secret:D_KEY]";
    assert_eq!(masked(&mut secrets, "first-value-1 other-value-2 third-value-3"), all);
    fs::remove_dir_all(&project).unwrap();
    assert_eq!(masked(&mut secrets, "first-value-1 other-value-2 third-value-3"), all);
}

#[test]
fn a_listing_that_was_kept_hides_no_new_file_and_no_edit() {
    let scratch = Scratch::with(&[(".gitignore", "private/\n"), ("tracked.env", "A_KEY=first-value-1")]);
    scratch.write("private/.env", "B_KEY=other-value-2");
    scratch.write("../.ssh/config", "");
    for number in 0..200 {
        scratch.write(&format!("wide/{number}/deep/.env"), &format!("KEY_{number}=far-value-{number:03}"));
    }
    // Nothing is kept of a file that has only just changed.
    std::thread::sleep(std::time::Duration::from_nanos(2 * Stamp::TICK as u64));
    let mut secrets = secrets_at(&scratch.root, &scratch.base, []);
    let far: Vec<_> = (0..200).map(|number| format!("far-value-{number:03}")).collect();
    assert!(!masked(&mut secrets, &far.join(" ")).contains("far-value"));

    let edited = scratch.root.join("private/.env");
    let time = fs::metadata(&edited).unwrap().modified().unwrap();
    scratch.write("private/.env", "B_KEY=other-value-3");
    fs::File::options().write(true).open(edited).unwrap().set_modified(time).unwrap();
    scratch.write("tracked.env", "A_KEY=first-value-4");
    scratch.write("private/new.env", "C_KEY=third-value-5");
    scratch.write("../.ssh/deploy.key", VALUE);
    assert_eq!(
        masked(&mut secrets, &format!("other-value-3 first-value-4 third-value-5 {VALUE}")),
        "[secret:B_KEY] [secret:A_KEY] [secret:C_KEY] [secret:deploy.key-secret]"
    );
}

#[test]
fn a_home_folder_is_not_searched() {
    let home = tempfile::tempdir().unwrap();
    write(home.path(), ".env", "A_KEY=first-value-1");
    write(home.path(), "Documents/.env", "B_KEY=other-value-2");
    let mut secrets = secrets_at(home.path(), home.path(), []);
    assert_eq!(masked(&mut secrets, "first-value-1 other-value-2"), "[secret:A_KEY] other-value-2");
}

#[test]
fn a_committed_value_is_no_secret() {
    let scratch = Scratch::with(&[(".env", "A_KEY=first-value-1\n")]);
    scratch.write(".env", "A_KEY=first-value-1\nB_KEY=other-value-2\n");
    let home = tempfile::tempdir().unwrap();
    let mut secrets = secrets_at(scratch.open().work_tree().unwrap(), home.path(), []);
    assert_eq!(masked(&mut secrets, "first-value-1 other-value-2"), "first-value-1 [secret:B_KEY]");
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let (project, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    write(project.path(), ".env", "A_KEY=first-value-1".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    write(project.path(), "big.env", vec![b'a'; 2 << 20]);
    #[cfg(unix)]
    {
        assert!(std::process::Command::new("mkfifo").arg(project.path().join(".env.fifo")).status().unwrap().success());
        std::os::unix::fs::symlink(".", project.path().join("loop")).unwrap();
    }
    let mut problems = secrets_at(project.path(), home.path(), []).refresh();
    problems.sort();
    assert!(matches!(&problems[..], [utf16, big] if utf16.contains("UTF-16") && big.contains("1 MB")), "{problems:?}");
}

#[test]
fn a_service_s_token_is_known_under_any_key() {
    let token = format!("ghp_{VALUE}");
    assert_eq!(mask_of(".env", &format!("GITHUB={token}")).apply(&token).unwrap(), "[secret:GITHUB]");
}

#[test]
fn whatever_surrounds_an_entry_its_value_is_masked() {
    let pieces: Vec<_> = "= : \" ' ` \\ # ; @ / ? & :// \n \r\n \t é 語 KEY url -----BEGIN----- ${ } , { [ abcdefgh1"
        .split(' ')
        .collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..2000 {
        let mut noise = || (0..random.usize(..24)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
        let text = format!("{}\nAPI_KEY={VALUE}\n{}", noise(), noise());
        assert!(!mask_of(".env", &text).apply(&text).unwrap().contains(VALUE), "{text:?}");
    }
}

#[test]
fn every_assignment_of_a_shell_line_is_read() {
    for line in [
        "export A=1 KEY=%",
        "export A=1 KEY=%;",
        "KEY=%;",
        "A='x y'; export KEY=\"%\"; B=2",
        "A=1 KEY=% ./run",
        "A=1 && KEY=%&& b",
    ] {
        let mask = mask_of(".envrc", &line.replace('%', VALUE));
        assert_eq!(mask.apply(&format!("<{VALUE}>")).as_deref(), Some("<[secret:KEY]>"), "{line}");
    }
}

#[test]
fn keys_in_the_home_folder_are_masked() {
    let (project, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let key = format!("-----BEGIN OPENSSH PRIVATE KEY-----\n{VALUE}\n-----END OPENSSH PRIVATE KEY-----\n");
    write(home.path(), ".ssh/work/deploy", key);
    write(home.path(), ".ssh/config", "Host a\n  IdentityKey=public-name-1\n");
    let mut secrets = secrets_at(project.path(), home.path(), []);
    assert_eq!(masked(&mut secrets, &format!("{VALUE} public-name-1")), "[secret:deploy-secret] public-name-1");
}

#[test]
fn a_private_key_is_masked_by_its_look() {
    let line = VALUE.repeat(4);
    let key = format!("-----BEGIN RSA PRIVATE KEY-----\n{line}\n{line}\nQx==\n-----END RSA PRIVATE KEY-----\n");
    let searched: String = key.lines().map(|line| format!("keys/a:7:{line}\r\n")).collect();
    let cut_short = &key[..key.find("Qx").unwrap()];
    for shown in [&key, &searched, &serde_json::json!(key).to_string(), cut_short] {
        let masked = Mask::default().apply(shown).unwrap();
        assert!(!masked.contains(VALUE) && !masked.contains("Qx") && masked.contains("BEGIN"), "{masked}");
    }
    let code = "if (pem.startsWith(\"-----BEGIN PRIVATE KEY-----\")) {\n  return parsePrivateKey(pem);\n}";
    assert_eq!(Mask::default().apply(code), None);
}

#[test]
fn what_is_stored_has_no_typed_secret() {
    let token = format!("ghp_{VALUE}{VALUE}");
    for (typed, stored) in [
        (format!("gh auth login {token}"), "gh auth login [secret:token]"),
        ("psql postgres://app:p@ss@db/shop".to_owned(), "psql postgres://app:[secret:password]@db/shop"),
        ("PGPASSWORD='two words' psql".to_owned(), "PGPASSWORD='[secret:password]' psql"),
        (format!("mysql --password {VALUE} shop"), "mysql --password [secret:password] shop"),
        (format!("curl -H 'Authorization: Bearer {VALUE}'"), "curl -H 'Authorization: Bearer [secret:password]'"),
    ] {
        assert_eq!(Mask::default().redact(&typed).as_deref(), Some(stored));
        assert_eq!(Mask::default().apply(&typed), None);
        assert_eq!(Mask::default().redact(stored), None);
    }
    let plain = "git clone ssh://git@host:22/a && TOKEN=$(gh auth token) npm run task-runner-for-2024 --key name";
    assert_eq!(Mask::default().redact(plain), None);
}

#[test]
fn only_the_marks_of_known_values_are_ours() {
    let mask = mask_of(".env", &format!("API_KEY={VALUE}"));
    let text = "[secret:API_KEY] [secret:API_KEY_2] [secret:NAME] [secret:private-key] [secret:";
    assert_eq!(mask.marks_in(text), ["[secret:API_KEY]", "[secret:private-key]"]);
}
