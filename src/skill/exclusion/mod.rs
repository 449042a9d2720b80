//! The files that are never exported, imported or served to a model.

mod credentials;

use std::borrow::Cow;
use std::fmt;

use self::credentials::is_credential_file;
pub use crate::util::fs::is_artifact;
use crate::util::text;

const KEY_NAMES: [&str; 4] = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const KEY_STORE_EXTENSIONS: [&str; 6] = ["p12", "pfx", "ppk", "jks", "keystore", "kdbx"];
/// Prose and code, which may show a key but are not one, and so are not opened.
const NON_KEY_EXTENSIONS: [&str; 8] = ["md", "py", "js", "mjs", "ts", "sh", "html", "png"];
/// These contain certificates and public keys as often as private ones.
const POSSIBLE_KEY_EXTENSIONS: [&str; 4] = ["pem", "key", "p8", "asc"];
/// After these, `prod.env` is still the same kind of file. After `.ts` it is not.
const ENV_COPY_SUFFIXES: [&str; 7] = ["", "bak", "backup", "old", "orig", "local", "swp"];
const ENV_SAMPLE_WORDS: [&str; 5] = ["example", "sample", "template", "dist", "defaults"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exclusion {
    Artifact,
    Secret,
    /// Untracked, not pinned, and matched by one of git's ignore patterns.
    Ignored,
}

impl fmt::Display for Exclusion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Artifact => "generated file",
            Self::Secret => "may hold a secret",
            Self::Ignored => "ignored by git",
        })
    }
}

/// Why the file at `path` (forward slashes) is excluded. `content` is called only for a possible secret.
pub fn classify_file(path: &str, content: impl FnOnce() -> Vec<u8>) -> Option<Exclusion> {
    let (directories, name) = path.rsplit_once('/').unwrap_or(("", path));
    if directories.split('/').any(is_artifact) || is_artifact(name) {
        return Some(Exclusion::Artifact);
    }
    let name = name.to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_key = KEY_NAMES.contains(&name.as_str())
        || KEY_STORE_EXTENSIONS.contains(&extension)
        || !NON_KEY_EXTENSIONS.contains(&extension)
            && has_secret_content(path, extension, &content());
    let is_in_secret_directory = directories.split('/').any(|directory| {
        directory == ".gnupg" || directory.starts_with('.') && is_env_name(directory)
    });
    (is_env_name(&name) || is_in_secret_directory || is_key).then_some(Exclusion::Secret)
}

fn has_secret_content(path: &str, extension: &str, content: &[u8]) -> bool {
    let text = decode_text(content);
    matches!(extension, "key" | "der" | "p8") && is_der_key(content)
        || is_private_key(text.as_bytes(), extension)
        || is_credential_file(&path.to_ascii_lowercase(), &text)
}

/// Without its NUL bytes, ASCII text in UTF-16 is readable even if it has no byte-order mark.
fn decode_text(content: &[u8]) -> Cow<'_, str> {
    let (text, _) = text::decode_text(content);
    if text.contains('\0') { text.replace('\0', "").into() } else { text }
}

/// `.env`, `.env.local`, `prod.env` and editors' copies of them, but no sample.
fn is_env_name(name: &str) -> bool {
    let Some((before, after)) = name.split_once(".env") else { return false };
    let after = after.strip_prefix("rc").unwrap_or(after);
    let split_words = |text| str::split(text, |character: char| !character.is_ascii_alphanumeric());
    let has_env_name = match before {
        "" | "#" | "." => !after.starts_with(char::is_alphanumeric),
        _ => split_words(after).all(|word| ENV_COPY_SUFFIXES.contains(&word)),
    };
    // In `.env.dist.local` the last word decides: it is someone's own copy of the sample.
    let last_word = split_words(if after.is_empty() { before } else { after }).next_back();
    has_env_name && !last_word.is_some_and(|word| ENV_SAMPLE_WORDS.contains(&word))
}

/// A key under any name, one among certificates, or a service account's JSON.
fn is_private_key(content: &[u8], extension: &str) -> bool {
    let contains = |haystack, text: &str| memchr::memmem::find(haystack, text.as_bytes()).is_some();
    let lines = || content.trim_ascii_start().split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let is_key_header =
        |line| <[u8]>::starts_with(line, b"-----BEGIN ") && contains(line, "PRIVATE KEY");
    // Further down, only a whole line of key material distinguishes a key from a mention of one.
    let is_material = |line: &[u8]| {
        line.len() >= 64
            && line.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte))
    };
    let first_line = lines().next().unwrap_or_default();
    is_key_header(first_line)
        || contains(content, "PRIVATE KEY-----")
            && lines()
                .zip(lines().skip(1))
                .any(|(line, next)| is_key_header(line) && is_material(next))
        || first_line.starts_with(b"PuTTY-User-Key-File")
        || POSSIBLE_KEY_EXTENSIONS.contains(&extension) && contains(content, "PRIVATE KEY")
        || extension == "json"
            && contains(content, "\"private_key\"")
            && contains(content, "PRIVATE KEY-----\\nMI")
}

/// A sequence that starts with a version number. A certificate or a public key starts with a sequence.
fn is_der_key(content: &[u8]) -> bool {
    let ([0x30, 0x82, _, _, fields @ ..] | [0x30, 0x81, _, fields @ ..] | [0x30, _, fields @ ..]) =
        content
    else {
        return false;
    };
    matches!(fields, [0x02, 0x01, 0 | 1, ..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classification_excludes_only_artifacts_and_secrets() {
        let classify = |path| classify_file(path, Vec::new);
        for kept in [
            "lib/__init__.py",
            ".editorconfig",
            ".env.example",
            ".env-sample",
            "example.env",
            "vite.env.ts",
            ".environment.md",
            "id_rsa.pub",
            "ca.pem",
            ".gitignore",
        ] {
            assert_eq!(classify(kept), None, "{kept}");
        }
        assert_eq!(classify("a/__pycache__/b.pyc"), Some(Exclusion::Artifact));
        for secret in [
            "conf/.env.local",
            ".env",
            ".env~",
            "#.env#",
            ".env-old",
            ".env.dist.local",
            ".envrc",
            "prod.env",
            "prod.env.bak",
            ".envrc.local",
            ".env.d/prod",
            ".gnupg/private-keys-v1.d/A.key",
            "release.jks",
            "vault.kdbx",
        ] {
            assert_eq!(classify(secret), Some(Exclusion::Secret), "{secret}");
        }
        assert_eq!(
            classify_file("tls.pem", || b"-----BEGIN PRIVATE KEY".into()),
            Some(Exclusion::Secret)
        );
    }

    #[test]
    fn classification_excludes_private_key_under_any_name() {
        let key = || b"-----BEGIN OPENSSH PRIVATE KEY-----\nb3Blbn\n".to_vec();
        for name in ["deploy_key", "id_ed25519_work", "id_rsa.bak", "notes.txt"] {
            assert_eq!(classify_file(name, key), Some(Exclusion::Secret), "{name}");
        }
        assert_eq!(
            classify_file("keys.txt", || [b"A key looks like:\n".into(), key()].concat()),
            None
        );
        let bundle = format!("# Ours\r\n-----BEGIN PRIVATE KEY-----\r\n{}\r\n", "MIIE".repeat(16));
        for name in ["tls.crt", "values.yaml"] {
            assert_eq!(classify_file(name, || bundle.clone().into()), Some(Exclusion::Secret));
        }
        assert_eq!(
            classify_file("tls.key", || vec![0x30, 0x82, 4, 9, 2, 1, 0]),
            Some(Exclusion::Secret)
        );
        assert_eq!(classify_file("ca.der", || vec![0x30, 0x82, 4, 9, 0x30, 0x82]), None);
    }
}
