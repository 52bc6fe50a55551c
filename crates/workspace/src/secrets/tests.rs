use super::*;
use crate::git::scratch::Scratch;
use std::fs;

const VALUE: &str = "q7Zk2Lm9Xw4Rt8Vb";

fn mask_of(file_name: &str, content: &str) -> Mask {
    Mask::new(&secrets_of(file_name.as_ref(), content).into_iter().collect()).unwrap()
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
    let mut secrets = Secrets::new(&project, home.path(), [("GH_TOKEN".to_owned(), VALUE.to_owned())]);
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
fn a_home_folder_is_not_searched() {
    let home = tempfile::tempdir().unwrap();
    write(home.path(), ".env", "A_KEY=first-value-1");
    write(home.path(), "Documents/.env", "B_KEY=other-value-2");
    let mut secrets = Secrets::new(home.path(), home.path(), []);
    assert_eq!(masked(&mut secrets, "first-value-1 other-value-2"), "[secret:A_KEY] other-value-2");
}

#[test]
fn a_committed_value_is_no_secret() {
    let scratch = Scratch::with(&[(".env", "A_KEY=first-value-1\n")]);
    scratch.write(".env", "A_KEY=first-value-1\nB_KEY=other-value-2\n");
    let home = tempfile::tempdir().unwrap();
    let mut secrets = Secrets::new(scratch.open().work_tree().unwrap(), home.path(), []);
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
    let mut problems = Secrets::new(project.path(), home.path(), []).refresh();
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
