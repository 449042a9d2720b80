//! How Claude Code splits off the frontmatter, parses it, and repairs it when that fails.

use std::borrow::Cow;

use crate::agents::parsing::{parse_map, parse_map_in_span};
use crate::skill::recover::{SyntaxErrorKind, find_unindented_values};
use crate::skill::yaml::Node;
use crate::skill::{Skill, yaml};
use crate::util::text::Span;

/// A value with any of these is quoted by the repair, whether it needs it or not.
const REPAIR_TRIGGERS: [char; 13] =
    ['!', '#', '%', '&', '*', '>', '@', '[', ']', '`', '{', '|', '}'];

#[derive(Clone, Debug)]
pub struct ParsedDocument<'a> {
    /// The span that Claude Code treats as frontmatter, if any.
    pub yaml: Option<Span>,
    /// `None` if every field is lost. Spans are invalid after a repair.
    pub fields: Option<Cow<'a, Node>>,
    pub body: &'a str,
}

pub fn parse_document(skill: &Skill) -> ParsedDocument<'_> {
    let span = if skill.encoding.is_utf16() { None } else { find_yaml_span(&skill.text) };
    let Some(yaml) = span else {
        return ParsedDocument { yaml: None, fields: None, body: &skill.text };
    };
    let source = &skill.text[yaml.clone()];
    let has_unindented_value = skill
        .frontmatter
        .syntax_errors
        .iter()
        .any(|error| error.kind == SyntaxErrorKind::Unindented && error.span.start < yaml.end);
    let unrepaired = if has_unindented_value { None } else { parse_map_in_span(skill, &yaml) };
    let fields = unrepaired.or_else(|| {
        // Claude Code's parser accepts control characters, unlike the one used here.
        let source = replace_control_characters(source);
        parse_strictly(&source).or_else(|| parse_strictly(&repair_yaml(&source)?)).map(Cow::Owned)
    });
    ParsedDocument { body: &skill.text[yaml.end + 3..], yaml: Some(yaml), fields }
}

/// From the opening line to the next `---` anywhere, even inside a value.
fn find_yaml_span(text: &str) -> Option<Span> {
    let rest = text.strip_prefix("---")?;
    let whitespace = &rest[..rest.len() - rest.trim_start().len()];
    let start = 3 + whitespace.rfind('\n')? + 1;
    Some(start..start + memchr::memmem::find(&text.as_bytes()[start..], b"---")?)
}

fn parse_strictly(source: &str) -> Option<Node> {
    parse_map(source).filter(|root| find_unindented_values(source, root).is_empty())
}

fn replace_control_characters(source: &str) -> String {
    let is_tolerated =
        |character: char| character.is_control() && !matches!(character, '\t' | '\n' | '\r' | '\0');
    super::listing::strip_escapes(source).replace(is_tolerated, " ")
}

fn repair_yaml(source: &str) -> Option<String> {
    let has_crlf = source.contains("\r\n");
    let mut repaired = String::with_capacity(source.len() + 16);
    for line in source.lines() {
        let unindented = line.trim_start_matches('\t');
        repaired.push_str(&"  ".repeat(line.len() - unindented.len()));
        match split_key_and_value(line).filter(|(_, value)| needs_quotes(value)) {
            Some((_, value)) if has_crlf && could_be_markup(value) => return None,
            Some((key, value)) => {
                let escaped = value.replace('\\', r"\\").replace('"', "\\\"");
                repaired.push_str(&format!("{key}: \"{escaped}\""));
            }
            None => repaired.push_str(unindented),
        }
        repaired.push('\n');
    }
    Some(repaired)
}

/// With CRLF line endings, the repair is abandoned if it would have to quote such a value.
fn could_be_markup(value: &str) -> bool {
    let is_word = |word: &str| {
        word.chars().all(|character| character.is_alphanumeric() || "_-".contains(character))
    };
    let is_alias =
        value.strip_prefix('*').and_then(|rest| rest.split(' ').next()).is_some_and(is_word);
    is_alias
        || value.contains(" #")
        || value.starts_with(['#', '&', '!', '>', '|', '"', '\''])
        || value.starts_with('[') && !value.ends_with(']')
        || value.starts_with('{') && value.ends_with('}')
}

fn split_key_and_value(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let is_key = !key.is_empty()
        && key
            .chars()
            .all(|character| character.is_ascii_alphabetic() || matches!(character, '_' | '-'));
    (is_key && value.starts_with([' ', '\t'])).then(|| (key, value.trim_start()))
}

fn needs_quotes(value: &str) -> bool {
    let is_enclosed =
        ['"', '\''].into_iter().any(|quote| value.starts_with(quote) && value.ends_with(quote));
    let is_whole_value = || {
        value.starts_with(['"', '\'', '['])
            && yaml::parse(value, 0..value.len()).is_ok_and(|node| !node.is_map())
    };
    let has_trigger =
        value.contains(": ") || value.contains(REPAIR_TRIGGERS) || value.starts_with(',');
    has_trigger && !is_enclosed && !is_whole_value()
}
