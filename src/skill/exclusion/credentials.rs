//! Recognizes the files in which tools store credentials, by name and content.

/// Files that exist only to store credentials.
const STORE_NAMES: [&str; 19] = [
    ".netrc",
    "_netrc",
    ".authinfo",
    ".git-credentials",
    ".pgpass",
    "pgpass.conf",
    ".htpasswd",
    ".vault-token",
    "credentials.db",
    "access_tokens.db",
    "token.pickle",
    ".dev.vars",
    ".bash_history",
    ".zsh_history",
    ".python_history",
    ".node_repl_history",
    ".psql_history",
    ".mysql_history",
    "secring.gpg",
];
/// A key is in a file whose text has one of these, followed by a generated value.
const KEY_MARKERS: [&str; 2] = ["AGE-SECRET-KEY-1", "Access key ID,Secret access key"];
/// Path suffixes of configuration files that may or may not contain a credential.
const CONFIG_PATHS: [&str; 23] = [
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    ".pypirc",
    ".my.cnf",
    ".boto",
    ".s3cfg",
    ".dockercfg",
    ".dockerconfigjson",
    ".terraformrc",
    ".databrickscfg",
    ".aws/config",
    ".docker/config.json",
    "docker/config.json",
    ".kube/config",
    "gh/hosts.yml",
    "rclone.conf",
    "auth.json",
    "auth.toml",
    "terraform.tfstate",
    ".flaskenv",
    ".bundle/config",
    ".composer/config.json",
];
/// A settings file with one of these words in its name is excluded only for a generated credential.
const SETTINGS_WORDS: [&str; 10] = [
    "config",
    "settings",
    "appsettings",
    "mcp",
    "env",
    "local",
    "gradle",
    "tfvars",
    "keys",
    "auth",
];
const SETTINGS_EXTENSIONS: [&str; 4] = ["tfvars", "local", "xml", "config"];
/// A data file with one of these words in its name may contain a credential.
const NAME_WORDS: [&str; 11] = [
    "credential",
    "credentials",
    "creds",
    "secret",
    "secrets",
    "token",
    "password",
    "passwords",
    "kubeconfig",
    "apikey",
    "apikeys",
];
const DATA_EXTENSIONS: [&str; 11] =
    ["", "json", "yaml", "yml", "toml", "ini", "cfg", "conf", "txt", "properties", "kubeconfig"];
const BACKUP_SUFFIXES: [&str; 6] = ["~", ".bak", ".backup", ".old", ".orig", ".local"];
const SAMPLE_WORDS: [&str; 6] = ["example", "sample", "template", "dist", "defaults", "schema"];
/// Suffixes of keys, in lowercase and without punctuation, whose value is a credential.
const SECRET_KEYS: [&str; 13] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "secretkey",
    "accesskey",
    "apikey",
    "privatekey",
    "keydata",
    "authtoken",
    "apitoken",
    "accesstoken",
    "refreshtoken",
];
/// The same, except in a file of design tokens or tokenizer data.
const AMBIGUOUS_KEYS: [&str; 4] = ["token", "auth", "authident", "pass"];
/// Markers of cloud credentials under any file name, each with the key that has the credential.
const CLOUD_MARKERS: [(&str, &str); 4] = [
    ("aws_secret_access_key", "awssecretaccesskey"),
    ("client-key-data", "clientkeydata"),
    ("\"authorized_user\"", "refreshtoken"),
    ("\"auths\"", "auth"),
];
const PLACEHOLDER_WORDS: [&str; 13] = [
    "example",
    "sample",
    "your",
    "changeme",
    "change-me",
    "change_me",
    "replace",
    "placeholder",
    "dummy",
    "redacted",
    "xxx",
    "...",
    "***",
];
const MAX_VALUE_BYTES: usize = 256;

/// Whether the file at `path` (lowercase, forward slashes) that starts with `text` stores credentials.
pub fn is_credential_file(path: &str, text: &str) -> bool {
    let path = strip_copy_number(path);
    let path = BACKUP_SUFFIXES.iter().find_map(|suffix| path.strip_suffix(suffix)).unwrap_or(path);
    let name = path.rsplit('/').next().unwrap_or(path);
    let has_word = |words: &[&str]| {
        name.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| words.contains(&word))
    };
    if has_word(&SAMPLE_WORDS) {
        return false;
    }
    if STORE_NAMES.contains(&name) {
        return true;
    }
    if has_marked_key(text) || is_cookie_jar(name, text) {
        return true;
    }
    let undotted = name.trim_start_matches('.');
    let (stem, extension) = undotted.rsplit_once('.').unwrap_or((undotted, ""));
    let is_data = DATA_EXTENSIONS.contains(&extension);
    let stem = stem.replace(['_', '-'], "");
    let is_dedicated = NAME_WORDS.contains(&stem.as_str());
    if extension == "key" && is_single_value(text) && is_opaque(text) && !stem.contains("pub") {
        return true;
    }
    let is_config = CONFIG_PATHS.iter().any(|suffix| std::path::Path::new(path).ends_with(suffix));
    if is_config || is_data && (is_dedicated || has_word(&NAME_WORDS)) {
        return has_secret_assignment(text, |_| true) || is_dedicated && has_bare_secret(text);
    }
    if is_data && has_word(&["tokens"]) {
        return has_secret_assignment(text, is_opaque);
    }
    let is_settings = is_data || SETTINGS_EXTENSIONS.contains(&extension);
    if is_settings && has_word(&SETTINGS_WORDS) && has_generated_secret(text) {
        return true;
    }
    CLOUD_MARKERS.iter().any(|(marker, secret_key)| {
        text.contains(marker)
            && parse_assignments(text).any(|(key, value)| key == *secret_key && is_opaque(value))
    })
}

/// `path` without a suffix such as `.1`, which a copy or a rotation adds.
fn strip_copy_number(path: &str) -> &str {
    match path.rsplit_once('.') {
        Some((original, suffix)) if suffix.parse::<u32>().is_ok() => original,
        _ => path,
    }
}

fn has_marked_key(text: &str) -> bool {
    KEY_MARKERS.iter().filter_map(|marker| text.split_once(marker)).any(|(_, rest)| {
        let value = rest.split_whitespace().next().unwrap_or_default();
        is_opaque(value) && !is_placeholder(value)
    })
}

/// The cookies that curl, wget or a browser automation tool has saved.
fn is_cookie_jar(name: &str, text: &str) -> bool {
    let is_browser_state = name.ends_with(".json")
        && (name.starts_with("cookies.") || text.contains("\"cookies\""))
        && text.contains("\"httpOnly\"");
    (is_browser_state || text.starts_with("# Netscape HTTP Cookie File")) && is_opaque(text)
}

/// Whether `text` assigns a generated value to a credential's key, or has one in `<password>`.
fn has_generated_secret(text: &str) -> bool {
    let mut elements = text.split("<password>").skip(1).filter_map(|rest| rest.split('<').next());
    elements.any(|value| is_opaque(value) && !is_placeholder(value))
        || parse_assignments(text).any(|(key, value)| {
            let mut suffixes = SECRET_KEYS.iter().chain(&AMBIGUOUS_KEYS);
            suffixes.any(|suffix| key.ends_with(suffix)) && is_opaque(value)
        })
}

fn is_single_value(text: &str) -> bool {
    let text = text.trim();
    !text.contains(char::is_whitespace) && !is_placeholder(text)
}

/// `accepts_ambiguous` decides on the value of one of the [`AMBIGUOUS_KEYS`].
fn has_secret_assignment(text: &str, accepts_ambiguous: fn(&str) -> bool) -> bool {
    parse_assignments(text).any(|(key, value)| {
        let has_suffix = |suffixes: &[&str]| suffixes.iter().any(|suffix| key.ends_with(suffix));
        has_suffix(&SECRET_KEYS) || has_suffix(&AMBIGUOUS_KEYS) && accepts_ambiguous(value)
    })
}

/// Whether `text` is one value without a key, or assigns a generated value to any key.
fn has_bare_secret(text: &str) -> bool {
    is_single_value(text) || parse_assignments(text).any(|(_, value)| is_opaque(value))
}

/// Each `key: value` or `key = value` outside comments whose value is not a placeholder.
/// One parser serves JSON, YAML, TOML and INI, and tolerates a truncated file.
fn parse_assignments(text: &str) -> impl Iterator<Item = (String, &str)> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with(['#', ';']));
    lines.flat_map(|line| {
        line.match_indices([':', '=']).filter_map(|(index, _)| {
            let before = line[..index].trim_end_matches([' ', '\t', '"', '\'']);
            let mut key = before.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c));
            let key = key.next()?.replace(['_', '-'], "").to_ascii_lowercase();
            let rest = line[index + 1..].trim();
            let rest = &rest[..rest.floor_char_boundary(MAX_VALUE_BYTES)];
            let value = match rest.strip_prefix(['"', '\'']) {
                Some(quoted) => quoted.split(['"', '\'']).next()?,
                None => rest.split([',', '}', ' ']).next()?,
            };
            (!is_placeholder(value)).then_some((key, value))
        })
    })
}

/// Whether `value` is empty, a variable, a nested structure or a sample.
fn is_placeholder(value: &str) -> bool {
    let value = value.to_ascii_lowercase();
    ["", "true", "false", "null", "none", "todo", "~"].contains(&value.as_str())
        || value.starts_with(['$', '<', '{', '[', '%', '#'])
        || PLACEHOLDER_WORDS.iter().any(|word| value.contains(word))
}

/// Whether `value` has a long run of letters and digits, as generated credentials do.
fn is_opaque(value: &str) -> bool {
    value.split(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c)).any(|run| {
        let has = |class: fn(&u8) -> bool| run.as_bytes().iter().any(class);
        run.len() >= 16 && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)
    })
}

#[cfg(test)]
mod tests {
    use super::is_credential_file;

    #[test]
    fn credential_file_is_recognized_when_it_has_a_value() {
        for (path, text) in [
            (".npmrc", "//registry.npmjs.org/:_authToken=sesame\n"),
            ("app/.npmrc.bak", "_auth = c2VzYW1l\n"),
            (".pypirc", "[pypi]\nusername = __token__\npassword = sesame\n"),
            (".netrc", "machine host login ann password sesame\n"),
            (".git-credentials", "https://ann:sesame@host\n"),
            (".aws/credentials", "[default]\naws_secret_access_key = sesame\n"),
            (".docker/config.json", r#"{"auths":{"host":{"auth":"c2VzYW1l"}}}"#),
            (".kube/config", "users:\n- user:\n    token: sesame\n"),
            ("token.json", r#"{"token": "sesame"}"#),
            ("tokens.json", r#"{"access_token": "sesame"}"#),
            ("token.txt", "sesame\n"),
            ("secrets.yaml", "database:\n  password: sesame\n"),
            ("secrets.toml", "stripe = 'q7Lw2Nf9Rt4Vb8Kx3Mh'\n"),
            ("client_secret_12.json", r#"{"installed":{"client_secret":"sesame"}}"#),
            (".netrc.1", "machine host login ann password sesame\n"),
            (".dev.vars", "KEY=sesame\n"),
            (".flaskenv", "API_KEY=sesame\n"),
            (".bash_history", "ls\n"),
            (".api_key", "sesame\n"),
            ("api-key.txt", "sesame\n"),
            ("config/master.key", "9f86d081884c7d659a2feaa0c55ad015\n"),
            ("age.txt", "# created\nAGE-SECRET-KEY-1Q7LW2NF9RT4VB8KX3MH\n"),
            ("ann.csv", "Access key ID,Secret access key\r\nAK,q7Lw2Nf9Rt4Vb8Kx3Mh\r\n"),
            ("jar.txt", "# Netscape HTTP Cookie File\nhost\tsid\tq7Lw2Nf9Rt4Vb8Kx3Mh\n"),
            ("state.json", r#"{"cookies":[{"value":"q7Lw2Nf9Rt4Vb8Kx3Mh","httpOnly":true}]}"#),
            ("config.json", r#"{"api_key":"q7Lw2Nf9Rt4Vb8Kx3Mh"}"#),
            (".mcp.json", r#"{"mcpServers":{"a":{"env":{"A_TOKEN":"q7Lw2Nf9Rt4Vb8Kx3Mh"}}}}"#),
            ("env.local", "API_KEY=q7Lw2Nf9Rt4Vb8Kx3Mh\n"),
            ("prod.tfvars", "db_password = \"q7Lw2Nf9Rt4Vb8Kx3Mh\"\n"),
            (".m2/settings.xml", "<server><password>q7Lw2Nf9Rt4Vb8Kx3Mh</password></server>"),
            ("adc.json", r#"{"type":"authorized_user","refresh_token":"1//q7Lw2Nf9Rt4Vb8Kx3"}"#),
        ] {
            assert!(is_credential_file(path, text), "{path}");
        }
    }

    #[test]
    fn harmless_file_is_kept_despite_its_name() {
        for (path, text) in [
            (".npmrc", "always-auth=true\n//registry.npmjs.org/:_authToken=${NPM_TOKEN}\n"),
            (".pypirc", "[pypi]\nusername = __token__\n# password = here\n"),
            (".netrc.example", "machine host login ann password sesame\n"),
            (".docker/config.json", r#"{"auths":{},"credsStore":"desktop"}"#),
            ("token.json", r##"{"color":{"primary":{"value":"#0055ff"}}}"##),
            ("design-tokens.json", r#"[{"token":"color.blue.500","value":"4px"}]"#),
            ("special_tokens_map.json", r#"{"bos_token":"<s>"}"#),
            ("secrets.example.yaml", "password: sesame\n"),
            ("templates/secrets.yaml", "kind: Secret\ndata:\n  password: {{ .Values.password }}\n"),
            ("credentials.json", r#"{"api_key":"YOUR_API_KEY"}"#),
            ("compose.yaml", "password: postgres\n"),
            ("config.json", r#"{"password":"postgres","model":"q7Lw2Nf9Rt4Vb8Kx3Mh"}"#),
            (".mcp.json", r#"{"mcpServers":{"a":{"env":{"API_KEY":"${API_KEY}"}}}}"#),
            ("settings.xml", "<password>${env.PASSWORD}</password>"),
            ("public.key", "9f86d081884c7d659a2feaa0c55ad015\n"),
            ("notes.txt", "A key starts with AGE-SECRET-KEY-1 and is one line.\n"),
            ("cookies.json", r#"{"cookies":["shortbread"]}"#),
            ("token.go", "token := next()\n"),
        ] {
            assert!(!is_credential_file(path, text), "{path}");
        }
    }
}
