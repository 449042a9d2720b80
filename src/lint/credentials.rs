//! Detects credentials in text, and masks them.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::util::text::{self, Span};

const PEM_HEADER_END: &str = "PRIVATE KEY-----";

/// For each kind of credential: its prefix, the minimum length after that, and its description.
const CREDENTIAL_KINDS: [(&str, usize, &str); 13] = [
    ("AKIA", 16, "an AWS access key"),
    ("ghp_", 36, "a GitHub token"),
    ("gho_", 36, "a GitHub token"),
    ("ghs_", 36, "a GitHub token"),
    ("github_pat_", 50, "a GitHub token"),
    ("glpat-", 20, "a GitLab token"),
    ("sk-", 32, "an API key"),
    ("sk_live_", 24, "a Stripe key"),
    ("xoxb-", 30, "a Slack token"),
    ("xoxp-", 30, "a Slack token"),
    ("AIza", 35, "a Google API key"),
    ("npm_", 36, "an npm token"),
    (PEM_HEADER_END, 60, "a private key"),
];

const PLACEHOLDER_WORDS: [&str; 11] = [
    "example",
    "xxxx",
    "0000",
    "1234",
    "abcd",
    "your",
    "sample",
    "dummy",
    "fake",
    "test",
    "placeholder",
];

static PREFIX_MATCHER: LazyLock<Option<AhoCorasick>> =
    LazyLock::new(|| text::build_multi_matcher(CREDENTIAL_KINDS.map(|(prefix, ..)| prefix)));

pub(super) struct Credential {
    /// The part that all credentials of this kind share.
    pub prefix: Span,
    /// The secret part; for a private key, its first line.
    secret: Span,
    pub description: &'static str,
}

pub(super) fn find_credentials(source: &str) -> impl Iterator<Item = Credential> {
    let matches = PREFIX_MATCHER.iter().flat_map(move |matcher| matcher.find_iter(source));
    matches.filter_map(|prefix_match| {
        let (prefix, min_length, description) = CREDENTIAL_KINDS[prefix_match.pattern()];
        let is_word_part =
            |character: char| character.is_alphanumeric() || "-_/+".contains(character);
        if source[..prefix_match.start()].ends_with(is_word_part) {
            return None;
        }
        let mut rest = &source[prefix_match.end()..];
        let mut punctuation = b"-_";
        if prefix == PEM_HEADER_END {
            rest = rest.trim_start().trim_start_matches("\\n");
            punctuation = b"+/";
        }
        let is_secret_byte = |byte: &u8| byte.is_ascii_alphanumeric() || punctuation.contains(byte);
        let length = rest.bytes().take_while(is_secret_byte).count();
        if length < min_length || !looks_random(&rest[..length.min(256)]) {
            return None;
        }
        let start = source.len() - rest.len();
        Some(Credential {
            prefix: prefix_match.range(),
            secret: start..start + length,
            description,
        })
    })
}

/// Placeholders consist of words, repetitions and sequences; real secrets do not.
fn looks_random(secret: &str) -> bool {
    let lowercase = secret.to_ascii_lowercase();
    let is_placeholder = PLACEHOLDER_WORDS.iter().any(|word| lowercase.contains(word));
    let byte_set = secret.bytes().fold(0_u128, |set, byte| set | 1 << (byte & 127));
    let is_varied = byte_set.count_ones() as usize >= secret.len().min(24) / 2;
    let is_phrase = secret == lowercase
        && secret.matches(['-', '_']).count() > 2
        && secret.split(['-', '_']).all(|part| part.len() < 16);
    !is_placeholder
        && is_varied
        && !is_phrase
        && secret.bytes().any(|byte| byte.is_ascii_digit())
        && secret.bytes().any(|byte| byte.is_ascii_alphabetic())
}

/// The byte range of each secret in `source`, and of each further line of a private key.
fn find_secret_spans(source: &str) -> Vec<Span> {
    let mut spans = Vec::new();
    for Credential { prefix, secret, .. } in find_credentials(source) {
        let mut offset = secret.end;
        spans.push(secret);
        while source[prefix.clone()] == *PEM_HEADER_END
            && let Some(line) = find_base64_line(source, offset)
        {
            offset = line.end;
            spans.push(line);
        }
    }
    spans
}

/// The line of base64 that follows `offset`, after a line break that may be written as `\n`.
fn find_base64_line(source: &str, offset: usize) -> Option<Span> {
    let rest = source[offset..].trim_start().trim_start_matches("\\n");
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let length = rest.bytes().take_while(is_base64).count();
    let ends_line = matches!(
        rest[length..].trim_start_matches([' ', '\t']).bytes().next(),
        None | Some(b'\n' | b'\r' | b'\\' | b'-' | b'"' | b'\'')
    );
    let start = source.len() - rest.len();
    (length > 0 && ends_line).then_some(start..start + length)
}

fn mask_spans(text: &mut String, spans: Vec<Span>) {
    for span in spans {
        text.replace_range(span.clone(), &"*".repeat(span.len()));
    }
}

/// Replaces each credential in `text` with asterisks, preserving all offsets.
pub fn mask_text(text: &mut String) {
    mask_spans(text, find_secret_spans(text));
}

/// Masks, in both versions of a file, each credential that either has: an edit can change the
/// surroundings by which one is recognized. Returns whether there was any.
pub fn mask_versions(before: &mut String, after: &mut String) -> bool {
    let mut secrets = Vec::new();
    for text in [&*before, &*after] {
        secrets.extend(find_secret_spans(text).into_iter().map(|span| &text[span]));
    }
    if secrets.is_empty() {
        return false;
    }
    let matcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(secrets);
    for text in [before, after] {
        let spans = match &matcher {
            Ok(matcher) => matcher.find_iter(text.as_str()).map(|secret| secret.range()).collect(),
            Err(_) => find_secret_spans(text),
        };
        mask_spans(text, spans);
    }
    true
}
