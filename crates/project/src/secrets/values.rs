//! Which keys look secret, and which of their values are worth masking.

/// Shorter text turns up by chance, and masking it would garble ordinary output.
const MIN_LENGTH: usize = 8;
/// Tools cut long lines, so a long value is also known by pieces of this size.
const PIECE: usize = 64;

const SECRET_WORDS: &str = "key keys pass pwd pw auth authorization credential credentials creds private salt pepper \
    dsn cookie signature pat webhook jwt mnemonic bearer";
const SECRET_ENDINGS: &str = "secret secrets token tokens password passwords passwd passphrase apikey accesskey \
    privatekey secretkey masterkey";
/// A key that has one of these words is published on purpose.
const PUBLIC_WORDS: &str = "public publishable pub";
/// A key that ends in one of these tells about a secret, and holds none.
const NEIGHBOUR_WORDS: &str = "path file dir directory folder name host hostname port user username email type ttl \
    expiry expiration expires in lifetime timeout length size header sock socket provider domain issuer audience scope \
    scopes algorithm alg method mode region prefix enabled version command arn store helper process source";
/// Services start their tokens with these so that scanners can find them, whatever the key is called.
const TOKEN_STARTS: &str = "sk- sk_live_ sk_test_ rk_live_ whsec_ ghp_ gho_ ghs_ ghu_ ghr_ github_pat_ glpat- xoxb- xoxp- \
    xoxa- xapp- npm_ pypi- hf_ AKIA ASIA AIza ya29. SG. dop_v1_ shpat_ hvs. gsk_ xai- sbp_ eyJhbGci eyJ0eXAi";
const COMMON_VALUES: &str = "password password1 password123 passw0rd postgres postgresql mariadb localhost development \
    production undefined disabled required optional 12345678 123456789 1234567890 admin123 administrator minioadmin \
    rabbitmq keycloak secret123 secretkey secret-key secret_key mysecret mypassword testtest test1234";
const PLACEHOLDER_PARTS: &str = "changeme change-me change_me replaceme replace-me replace_me placeholder your- your_";

fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// The lower-case words of `API_KEY`, `api-key` or `apiKey`.
fn words_of(key: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for char in key.chars() {
        if follows_lower_case && char.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if char.is_ascii_alphanumeric() { char.to_ascii_lowercase() } else { ' ' });
        follows_lower_case = char.is_ascii_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

pub(super) fn looks_secret(key: &str) -> bool {
    let words = words_of(key);
    let is_secret = |word: &String| {
        let word = word.trim_end_matches(|char: char| char.is_ascii_digit() && word != "auth0");
        is_listed(SECRET_WORDS, word) || SECRET_ENDINGS.split_whitespace().any(|ending| word.ends_with(ending))
    };
    let is_harmless = key == "PWD"
        || key.starts_with("GIT_CONFIG_KEY_")
        || words.iter().any(|word| is_listed(PUBLIC_WORDS, word))
        || words.last().is_some_and(|word| is_listed(NEIGHBOUR_WORDS, word));
    !is_harmless && words.iter().any(is_secret)
}

pub(super) fn is_common(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    // Base64 can start with a slash too, but has capitals and no dot.
    let is_path = value.starts_with("./")
        || value.starts_with("~/")
        || (value.starts_with('/') && (lower == value || value.contains('.')));
    let name = value.strip_prefix('$').or(Some(value).filter(|value| value.contains('_')));
    let is_reference = name.is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_'))
        || (["${", "$(", "<"].iter().any(|start| value.starts_with(start)) && value.ends_with(['}', ')', '>']));
    is_path
        || is_reference
        || is_listed(COMMON_VALUES, &lower)
        || PLACEHOLDER_PARTS.split_whitespace().any(|part| lower.contains(part))
        || value.chars().all(|char| value.starts_with(char))
}

pub(super) fn is_token(value: &str) -> bool {
    value.len() >= 20
        && value.contains(|char: char| char.is_ascii_digit() || char.is_ascii_uppercase())
        && TOKEN_STARTS.split_whitespace().any(|start| value.starts_with(start))
}

/// What a URL gives away: its password, or a token in the place of its user or in its path.
fn secrets_in_url<'v>(rest: &'v str, is_secret: bool) -> Vec<&'v str> {
    let authority = rest.split(['/', ' ']).next().unwrap_or(rest);
    let user = authority.rsplit_once('@').map_or("", |(user, _)| user);
    let mut found = Vec::new();
    match user.split_once(':') {
        Some((_, password)) if password.len() >= MIN_LENGTH => found.push(password),
        // A short password is known only with what surrounds it.
        Some((name, password)) if password.len() > 3 && password != name && !is_common(password) => {
            found.push(&authority[..=user.len()])
        }
        _ => {}
    }
    let parameters = rest.split(['?', '&', ';']).skip(1).filter_map(|parameter| parameter.split_once('='));
    found.extend(parameters.filter(|(name, _)| looks_secret(name)).map(|(_, value)| value));
    let is_token = |piece: &&str| is_secret && piece.len() >= 16 && piece.contains(|char: char| char.is_ascii_digit());
    let pieces = |text: &'v str| text.split(['/', '?', '&', '=', ':']);
    found.extend(pieces(user).chain(pieces(&rest[authority.len()..])).filter(is_token));
    found
}

/// The texts to mask for one entry, each with the name to show in its place.
pub(super) fn secrets_in(key: &str, value: &str) -> Vec<(String, String)> {
    let is_secret = is_token(value) || looks_secret(key);
    let is_scheme = |scheme: &str| scheme.chars().all(|char| char.is_ascii_alphanumeric() || "+-:".contains(char));
    let texts = match value.split_once("://").filter(|(scheme, _)| is_scheme(scheme)) {
        Some((_, rest)) => secrets_in_url(rest, is_secret),
        // The frame of a PEM block is the same in every key.
        None if is_secret => value.lines().map(str::trim).filter(|line| !line.starts_with("-----")).collect(),
        // A connection string: `Server=db;Password=…`.
        None => {
            let settings = value.split(';').filter_map(|setting| setting.split_once('='));
            settings.filter(|(name, _)| value.contains(';') && looks_secret(name)).map(|(_, value)| value).collect()
        }
    };
    let name: String =
        key.chars().filter(|char| char.is_ascii_alphanumeric() || "_-.".contains(*char)).take(64).collect();
    let kept = texts.into_iter().filter(|text| text.len() >= MIN_LENGTH && !is_common(text));
    kept.flat_map(spellings).map(|text| (text, name.clone())).collect()
}

/// The value, and what it becomes inside JSON, inside a URL and on a line that is cut.
fn spellings(value: &str) -> Vec<String> {
    let json = serde_json::Value::from(value).to_string();
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let mut all = vec![value.to_owned(), json[1..json.len() - 1].to_owned(), value.bytes().map(escape).collect()];
    if value.len() > 2 * PIECE {
        all.extend(
            value.as_bytes().chunks_exact(PIECE).filter_map(|piece| str::from_utf8(piece).ok()).map(str::to_owned),
        );
    }
    all
}
