//! Finds hosts, and separates those that code addresses from those that text only mentions.

use std::net::Ipv4Addr;

use memchr::memmem;

use super::facts::{FactKind, Mention};
use super::lexer::Literals;
use super::pattern::Pattern;
use crate::util::text::contains_word;

/// How much of the text before a host is examined.
const MAX_PREFIX_BYTES: usize = 200;
/// A host has at most 253 bytes, and the rest is for credentials and placeholders.
const MAX_AUTHORITY_BYTES: usize = 1024;
/// URLs on these hosts are the names of XML namespaces and schemas.
const NAMESPACE_HOSTS: [&str; 7] = [
    "www.w3.org",
    "schemas.openxmlformats.org",
    "schemas.microsoft.com",
    "purl.org",
    "json-schema.org",
    "schema.org",
    "www.sitemaps.org",
];

static NETWORK_COMMAND: Pattern = Pattern::new(
    r"\b(?: curl | wget | git | ssh | scp | rsync | npx | pip3? | npm | uvx? | docker | iwr | irm
          | Invoke-\w+ | fetch | GET | POST | PUT | PATCH | DELETE )\b",
);
static ADDRESS_KEY: Pattern = Pattern::new(
    r#"(?i: url | uri | endpoint | host | server | proxy | webhook | registry | src | @import )
       s? ["']? \s* [:=(]"#,
);
static SENTENCE_END: Pattern = Pattern::new(r"[A-Za-z] [:,.]? \x20+ \(? $");
static NETWORK_OPERANDS: Pattern = Pattern::new(
    r"\b(?: curl | wget | ssh | scp | sftp | rsync | nc | ncat | telnet | ping | dig | nslookup )
        (\x20 (?u:[^\n|;&])+)
     | \b git (@ [\w.-]+ :)",
);
static HOST_OPERAND: Pattern = Pattern::new(r#"[\x20"'@] ( [\w-]+ \. [\w.@-]+ )"#);
static HOST_STRING: Pattern = Pattern::new(
    r#"["'`] ( localhost | [\w.*${}-]+ \. (?: [a-z]{2,8} | \d{1,3} ) ) (?: :\d+ )? ["'`]"#,
);
static HOST_WORD: Pattern =
    Pattern::new(r"(?i: host | server | endpoint | domain | connect | smtp | imap | dial | url )");
/// Without a scheme, only a well-known top-level domain tells a host from a file name.
const TOP_LEVEL_DOMAINS: &str =
    "com org net io ai dev co gov edu cloud xyz info me cn ru de uk internal example test invalid";

/// What surrounds the URLs of a text.
#[derive(Clone, Copy)]
pub(super) enum Context<'a> {
    /// Every URL is a link.
    Prose,
    /// A URL is addressed if a command or a key such as `url` precedes it.
    Data,
    /// A URL is addressed unless it is in a comment or a message.
    Code(&'a Literals),
}

pub(super) fn find_hosts(text: &str, context: Context, mentions: &mut Vec<Mention>) {
    for offset in memmem::find_iter(text.as_bytes(), "://") {
        let Some(host) = parse_host(&text[offset + 3..]) else { continue };
        let prefix = get_prefix(text, offset);
        let start = offset - prefix.len();
        let prefix = prefix.trim_end_matches(|c: char| c.is_ascii_alphanumeric());
        let is_addressed = !NAMESPACE_HOSTS.contains(&host.as_str())
            && match context {
                Context::Prose => false,
                Context::Data => {
                    let line = get_last_line(prefix);
                    NETWORK_COMMAND.is_match(line) || ADDRESS_KEY.is_match(line)
                }
                Context::Code(literals) => {
                    let string = literals.find_string_at(offset);
                    let string_start = string.map(|span| span.start.saturating_sub(start));
                    let message = string_start.and_then(|index| prefix.get(index..));
                    !literals.is_in_comment(offset) && !message.is_some_and(is_message)
                }
            };
        let kind = if is_addressed { FactKind::Host } else { FactKind::Link };
        mentions.push(Mention::new(kind, host, offset));
    }
    if matches!(context, Context::Prose) {
        return;
    }
    let mut candidates: Vec<_> = HOST_STRING.iter_captures(text).collect();
    candidates.retain(|&(offset, _)| HOST_WORD.is_match(get_prefix(text, offset)));
    for (start, operands) in NETWORK_OPERANDS.iter_captures(text) {
        let hosts = HOST_OPERAND.iter_captures(operands);
        candidates.extend(hosts.map(|(offset, host)| (start + offset, host)));
    }
    for (offset, candidate) in candidates {
        let Some(host) = parse_host(candidate) else { continue };
        let top_level = host.rsplit_once('.').map_or("", |(_, label)| label);
        let is_known = contains_word(TOP_LEVEL_DOMAINS, top_level)
            || !top_level.starts_with(char::is_alphabetic);
        if is_known && !matches!(context, Context::Code(literals) if literals.is_in_comment(offset))
        {
            mentions.push(Mention::new(FactKind::Host, host, offset));
        }
    }
}

fn get_prefix(text: &str, offset: usize) -> &str {
    &text[text.floor_char_boundary(offset.saturating_sub(MAX_PREFIX_BYTES))..offset]
}

/// The last line of `text`, with the lines that a backslash joins to it.
fn get_last_line(text: &str) -> &str {
    let mut line_ends = text.rmatch_indices('\n').map(|(offset, _)| offset);
    let line_end = line_ends.find(|&end| !text[..end].trim_end_matches('\r').ends_with('\\'));
    &text[line_end.map_or(0, |end| end + 1)..]
}

/// Whether a string that starts with `prefix` is a sentence for the user, and not a command.
fn is_message(prefix: &str) -> bool {
    let line = get_last_line(prefix);
    SENTENCE_END.is_match(line) && !NETWORK_COMMAND.is_match(line)
}

/// The host at the start of `rest`, which follows `://`, with `*` for each placeholder.
fn parse_host(rest: &str) -> Option<String> {
    let rest = &rest[..rest.floor_char_boundary(MAX_AUTHORITY_BYTES)];
    let authority_end = rest.find(|c: char| c.is_whitespace() || "/?\\\"`".contains(c));
    let mut rest = &rest[..authority_end.unwrap_or(rest.len())];
    // What precedes `@` is a user name, even if it looks like a host.
    if let Some((user, host)) = rest.rsplit_once('@')
        && !user.contains([',', '#', ')', ']', '\''])
    {
        rest = host;
    }
    if let Some((address, _)) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        return address.contains(':').then(|| format!("[{address}]"));
    }

    let mut host = String::new();
    while let Some(character) = rest.chars().next() {
        if let Some(length) = measure_placeholder(rest) {
            host.push('*');
            rest = &rest[length..];
        } else if character.is_alphanumeric() || "-._".contains(character) {
            host.extend(character.to_lowercase());
            rest = &rest[character.len_utf8()..];
        } else {
            break;
        }
    }
    // A placeholder at the end is a path.
    let host = host.trim_end_matches(['.', '*', '_', '-']);
    let top_level = host.rsplit_once('.').map_or("", |(_, label)| label);
    let is_domain = top_level.len() > 1 && top_level.starts_with(char::is_alphabetic);
    (is_domain || host == "localhost" || host.parse::<Ipv4Addr>().is_ok()).then(|| host.into())
}

/// The length of the `{name}`, `${name}`, `<name>`, `$NAME` or `%s` at the start of `text`.
fn measure_placeholder(text: &str) -> Option<usize> {
    if text.starts_with('{') || text.starts_with("${") {
        let end = text.find('}')?;
        return Some(text.len() - text[end..].trim_start_matches('}').len());
    }
    if text.starts_with('<') {
        return text.find(">.").map(|end| end + 1);
    }
    let name = text.strip_prefix(['$', '%', '*'])?;
    let is_name_character = |character: char| character.is_ascii_alphanumeric() || character == '_';
    Some(text.len() - name.trim_start_matches(is_name_character).len())
}
