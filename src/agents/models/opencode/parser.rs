//! How OpenCode parses a skill.

use std::borrow::Cow;

use crate::agents::load_issue::{FieldError, IssueReason};
use crate::agents::load_result::LoadResult;
use crate::agents::parsing::{
    check_encoding, check_unique_keys, get_optional_string, parse_map, parse_map_in_span,
};
use crate::skill::Skill;
use crate::skill::recover::SyntaxErrorKind;
use crate::skill::yaml::{Node, Style};
use crate::util::text::Span;

/// The tags that OpenCode's parser resolves, without their `!!`.
const KNOWN_TAGS: [&str; 13] = [
    "str",
    "int",
    "float",
    "bool",
    "null",
    "map",
    "seq",
    "set",
    "omap",
    "pairs",
    "binary",
    "timestamp",
    "merge",
];

/// How the retry after a syntax error rewrites a value that has a colon.
#[derive(Clone, Copy)]
pub enum RepairStyle {
    LiteralBlock,
    Quoted,
}

pub fn parse_skill(skill: &Skill, repair_style: RepairStyle) -> Result<LoadResult, IssueReason> {
    check_encoding(skill, &[])?;
    let root = parse_frontmatter(skill, repair_style)?;
    check_unique_keys(&root)?;
    let name = get_text(&root, "name")?.ok_or(IssueReason::MissingField { key: "name" })?;
    let description = get_text(&root, "description")?.map(String::from);
    Ok(LoadResult::from_skill(skill, Some(name.into()), description)
        .with_ignored_invocation_flag(skill))
}

fn parse_frontmatter(
    skill: &Skill,
    repair_style: RepairStyle,
) -> Result<Cow<'_, Node>, IssueReason> {
    let build_error = || IssueReason::from_unparsable_skill(skill);
    let span = find_yaml_span(&skill.text).ok_or_else(build_error)?;
    let source = &skill.text[span.clone()];
    if let Some(root) = parse_map_in_span(skill, &span) {
        // The spans of a borrowed node are relative to the whole file.
        let root_source = if matches!(root, Cow::Borrowed(_)) { &skill.text } else { source };
        if !has_unknown_tag(&root, root_source) {
            return Ok(root);
        }
    }
    // OpenCode's parser accepts indentation with tabs.
    let errors = &skill.frontmatter.syntax_errors;
    if !errors.is_empty() && errors.iter().all(|error| error.kind == SyntaxErrorKind::Tab) {
        return Ok(Cow::Borrowed(&skill.frontmatter.root));
    }
    let repaired = repair_yaml(source, repair_style);
    let root = parse_map(&repaired).ok_or_else(build_error)?;
    if has_unknown_tag(&root, &repaired) {
        return Err(IssueReason::YamlProperties);
    }
    Ok(Cow::Owned(root))
}

fn has_unknown_tag(root: &Node, source: &str) -> bool {
    root.any_node(|node| {
        let text = source.get(node.span.clone()).filter(|_| node.has_properties);
        let first_word =
            text.unwrap_or_default().split_whitespace().find(|word| !word.starts_with('&'));
        let tag = first_word.and_then(|word| word.strip_prefix('!')).unwrap_or_default();
        !tag.is_empty() && !tag.strip_prefix('!').is_some_and(|name| KNOWN_TAGS.contains(&name))
    })
}

/// The value of `key`, which must be a string by the types of YAML 1.1.
fn get_text<'a>(root: &'a Node, key: &'static str) -> Result<Option<&'a str>, IssueReason> {
    if let Some(node) = root.get(key)
        && node.style == Style::Plain
        && !node.has_properties
        && let Some(text) = node.as_scalar()
        && text.starts_with(|first: char| first.is_ascii_digit())
    {
        if is_timestamp(text) {
            return Err(IssueReason::InvalidField { key, error: FieldError::Date });
        }
        if is_integer(text) {
            let error = FieldError::NotText { actual_type: "a number" };
            return Err(IssueReason::InvalidField { key, error });
        }
        if text.starts_with("0o") {
            return Ok(Some(text));
        }
    }
    get_optional_string(root, key)
}

/// Whether `text` is `2024-01-02`, or a date with a time, whose fields may then have one digit.
pub fn is_timestamp(text: &str) -> bool {
    let shape = text.replace(|character: char| character.is_ascii_digit(), "0");
    let Some((date, time)) = shape.split_once(['T', 't', ' ']) else {
        return shape == "0000-00-00";
    };
    let time = time.trim_start();
    let suffix = time.strip_prefix("00:00:00").or_else(|| time.strip_prefix("0:00:00"));
    ["0000-00-00", "0000-0-00", "0000-00-0", "0000-0-0"].contains(&date)
        && suffix
            .is_some_and(|suffix| suffix.chars().all(|character| "0.:+-Z ".contains(character)))
}

/// Whether `text` is an integer in a form that YAML 1.2 lacks: `0b11`, `1_000` or `1:30`.
fn is_integer(text: &str) -> bool {
    let is_number = |digits: &str, radix| {
        digits.ends_with(|last: char| last.is_digit(radix))
            && digits.chars().all(|character| character.is_digit(radix) || character == '_')
    };
    if let Some(digits) = text.strip_prefix("0b") {
        return is_number(digits, 2);
    }
    let mut parts = text.split(':');
    parts.next().is_some_and(|first| is_number(first, 10))
        && parts.all(|part| part.len() <= 2 && part.parse::<u8>().is_ok_and(|value| value < 60))
}

/// From the second line to one that starts with `---`, or else to the end of the file.
fn find_yaml_span(text: &str) -> Option<Span> {
    let (first_line, _) = text.split_once('\n')?;
    let language = first_line.strip_prefix("---")?.trim();
    let line_end = first_line.len();
    let end = text[line_end..].find("\n---").map_or(text.len(), |offset| line_end + offset + 1);
    matches!(language, "" | "yaml" | "yml").then_some(line_end + 1..end)
}

/// The input of OpenCode's one retry: an unquoted value with a colon is rewritten in `style`,
/// unless its key contains a hyphen.
fn repair_yaml(source: &str, style: RepairStyle) -> String {
    let mut repaired = String::new();
    for line in source.lines() {
        let (key, value) = line.split_once(':').unwrap_or((line, ""));
        let (key, value) = (key.trim_end(), value.trim());
        let is_word =
            !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_word && value.contains(':') && !value.starts_with(['"', '\'']) {
            repaired.push_str(&match style {
                RepairStyle::LiteralBlock => format!("{key}: |-\n  {value}"),
                RepairStyle::Quoted => format!("{key}: {}", serde_json::Value::from(value)),
            });
        } else {
            repaired.push_str(line);
        }
        repaired.push('\n');
    }
    repaired
}
