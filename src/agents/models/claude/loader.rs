//! The fields that Claude Code takes from a skill, with JavaScript's conversions.

use super::listing;
use super::parse::{ParsedDocument, parse_document};
use crate::agents::load_issue::{
    DirectoryNameError, FieldError, INVOCATION_FLAG, IssueConsequence, IssueReason, LoadImpact,
    LoadIssue,
};
use crate::agents::load_result::LoadResult;
use crate::skill::Skill;
use crate::skill::yaml::{Node, ScalarKind, Value};
use crate::util::text;
use crate::util::text::{is_invisible, truncate_utf16, utf16_len};

const MAX_FILE_BYTES: u64 = 1_000_000;
const MAX_FRONTMATTER_CHARS: usize = 65_536;
const MAX_NAME_CHARS: usize = 256;
const FALLBACK_CHARS: usize = 100;
const MAX_EXPANDED_PATTERNS: usize = 1000;
/// The one bundled skill that a personal or project skill cannot replace.
const API_SKILL_NAME: &str = "claude-api";

pub fn load_skill(skill: &Skill) -> LoadResult {
    let parsed = parse_document(skill);
    let get_field = |key| parsed.fields.as_deref().and_then(|fields| fields.get(key));
    let alias = get_field("name")
        .filter(|name| name.as_scalar().is_some())
        .map(to_javascript_string)
        .filter(|name| !name.is_empty());
    if let Err(reason) = check_limits(skill, &parsed, alias.as_deref()) {
        return LoadResult::from_rejection(reason);
    }
    let parsed_description = get_field("description")
        .filter(|node| node.as_scalar().is_some())
        .map(to_javascript_string);
    let parsed_description =
        parsed_description.as_deref().map(|text| text.trim()).filter(|text| !text.is_empty());
    let when_to_use =
        get_field("when_to_use").map(to_javascript_string).filter(|text| !text.is_empty());
    let description = parsed_description
        .map_or_else(|| build_fallback_description(skill, parsed.body), String::from);
    let text = match &when_to_use {
        Some(when) => listing::sanitize_description(&format!("{description} - {when}")),
        None => listing::sanitize_description(&description),
    };
    let mut result = LoadResult {
        alias,
        listing_text: Some(text),
        is_fallback: parsed_description.is_none() && when_to_use.is_none(),
        model_invocable: !get_field(INVOCATION_FLAG).is_some_and(is_true),
        user_invocable: get_field("user-invocable").is_none_or(is_true),
        paths: get_field("paths").map(parse_path_patterns).unwrap_or_default(),
        ..LoadResult::from_skill(skill, None, Some(description))
    };
    if let Some(name) = result.alias.clone().filter(|name| is_api_name(name)) {
        result.issues.insert(0, LoadIssue::from_rejection(IssueReason::ReservedName { name }));
    }
    let description = result.description.as_deref().unwrap_or_default();
    let loses_invocation_flag =
        result.model_invocable && skill.get(INVOCATION_FLAG).is_some_and(is_true);
    let Some(fields) = parsed.fields.as_deref() else {
        result.issues =
            vec![build_unparsable_issue(skill, description.into(), loses_invocation_flag)];
        return result;
    };
    if parsed_description.is_none() && result.issues.is_empty() {
        let consequence = IssueConsequence::FallbackDescription { description: description.into() };
        let issue = LoadIssue::new(LoadImpact::Misparsed, IssueReason::NoDescription);
        result.issues.push(issue.with_consequence(consequence));
    }
    if let Some(key) = find_first_lost_key(skill, fields) {
        let reason = IssueReason::LostFields { key: key.into() };
        result.issues.push(LoadIssue::new(LoadImpact::Misparsed, reason));
    } else if loses_invocation_flag {
        let reason = IssueReason::InvalidField { key: INVOCATION_FLAG, error: FieldError::NotTrue };
        let issue = LoadIssue::new(LoadImpact::Misparsed, reason);
        result.issues.push(issue.with_consequence(IssueConsequence::ModelInvocable));
    }
    result
}

fn check_limits(
    skill: &Skill,
    parsed: &ParsedDocument,
    name: Option<&str>,
) -> Result<(), IssueReason> {
    if skill.size > MAX_FILE_BYTES {
        return Err(IssueReason::FileTooLarge { size: skill.size, limit: MAX_FILE_BYTES });
    }
    let frontmatter = parsed.yaml.clone().map_or("", |span| &skill.text[span]);
    if frontmatter.len() > MAX_FRONTMATTER_CHARS && utf16_len(frontmatter) > MAX_FRONTMATTER_CHARS {
        return Err(IssueReason::FrontmatterTooLong { limit: MAX_FRONTMATTER_CHARS });
    }
    match name {
        Some(name) if is_reserved(name) => Err(IssueReason::ReservedName { name: name.into() }),
        _ => Ok(()),
    }
}

/// The issue of a skill that loads without any field, and with `description` as its fallback.
fn build_unparsable_issue(
    skill: &Skill,
    description: String,
    loses_invocation_flag: bool,
) -> LoadIssue {
    let consequence = match &skill.frontmatter.block {
        None => IssueConsequence::FallbackDescription { description },
        Some(_) if loses_invocation_flag => {
            IssueConsequence::FieldsAndInvocationFlagLost { description }
        }
        Some(_) => IssueConsequence::FieldsLost { description },
    };
    LoadIssue::new(LoadImpact::Misparsed, IssueReason::from_unparsable_skill(skill))
        .with_consequence(consequence)
}

/// The first key that is written in `skill` but missing from the parsed `fields`.
fn find_first_lost_key<'a>(skill: &'a Skill, fields: &Node) -> Option<&'a str> {
    let mut keys = skill.frontmatter.root.as_pairs().iter().map(|pair| pair.key.as_str());
    keys.find(|&key| key != "<<" && fields.get(key).is_none())
}

/// The first line of the body replaces a missing description.
fn build_fallback_description(skill: &Skill, body: &str) -> String {
    // UTF-16 is decoded as UTF-8: an invalid byte-order mark, and a NUL after every letter.
    let misdecoded;
    let body = if skill.encoding.is_utf16() {
        let start = skill.encoding.encode(truncate_utf16(body, FALLBACK_CHARS)).unwrap_or_default();
        misdecoded = String::from_utf8_lossy(&start).into_owned();
        &misdecoded
    } else {
        body
    };
    let trim_line = |line| {
        str::trim_matches(line, |character: char| {
            character.is_whitespace() || character == '\u{feff}'
        })
    };
    let Some(line) = body.split('\n').map(trim_line).find(|line| !line.is_empty()) else {
        return "Skill".into();
    };
    let without_heading_marker = line.trim_start_matches('#');
    let line = if without_heading_marker.starts_with(char::is_whitespace) {
        without_heading_marker.trim_start()
    } else {
        line
    };
    if truncate_utf16(line, FALLBACK_CHARS).len() == line.len() {
        return line.into();
    }
    format!("{}...", listing::truncate_entry(line, FALLBACK_CHARS - 3))
}

/// `String(value)`.
fn to_javascript_string(node: &Node) -> String {
    match &node.value {
        Value::Null => String::new(),
        Value::Scalar(text, ScalarKind::Text) => text.clone(),
        Value::Scalar(_, ScalarKind::Bool(value)) => value.to_string(),
        Value::Scalar(_, ScalarKind::Number(number)) => format_javascript_number(*number),
        Value::List(items) => items.iter().map(to_javascript_string).collect::<Vec<_>>().join(","),
        Value::Map(_) => "[object Object]".into(),
    }
}

fn format_javascript_number(number: f64) -> String {
    match number.abs() {
        0.0 => "0".into(),
        f64::INFINITY => number.to_string().replace("inf", "Infinity"),
        1e21.. => format!("{number:e}").replace('e', "e+"),
        ..1e-6 => format!("{number:e}"),
        _ => number.to_string(),
    }
}

/// Whether Claude Code treats `node` as true. Everything else, even a typo, is false.
pub fn is_true(node: &Node) -> bool {
    if let Value::Scalar(_, ScalarKind::Number(number)) = node.value {
        return number == 1.0;
    }
    let spelling = node.as_scalar().unwrap_or_default().trim();
    ["true", "yes", "on", "1"].iter().any(|word| spelling.eq_ignore_ascii_case(word))
}

/// The patterns in `paths`; none where they would match everything.
pub fn parse_path_patterns(node: &Node) -> Vec<String> {
    let mut patterns = Vec::new();
    collect_patterns(node, &mut patterns);
    let mut expanded_patterns = patterns.iter().flat_map(|pattern| expand_braces(pattern));
    let is_unconditional =
        expanded_patterns.all(|pattern| matches!(&*pattern, "**" | "/**" | "**/**"));
    if is_unconditional { Vec::new() } else { patterns.into_iter().map(String::from).collect() }
}

fn collect_patterns<'a>(node: &'a Node, patterns: &mut Vec<&'a str>) {
    patterns.extend(node.as_str().into_iter().flat_map(split_outside_braces));
    for item in node.as_items() {
        collect_patterns(item, patterns);
    }
}

/// `a.{b,c}` becomes `a.b` and `a.c`. A pattern with too many alternatives is returned unexpanded.
pub fn expand_braces(pattern: &str) -> Vec<String> {
    let mut pending = vec![pattern.to_owned()];
    let mut expanded = Vec::new();
    for _ in 0..MAX_EXPANDED_PATTERNS {
        let Some(text) = pending.pop() else { return expanded };
        if let Some((head, suffix)) = text.split_once('}')
            && let Some((prefix, alternatives)) = head.rsplit_once('{')
        {
            let alternatives = alternatives.rsplit(',').take(MAX_EXPANDED_PATTERNS);
            pending.extend(alternatives.map(|part| format!("{prefix}{}{suffix}", part.trim())));
            if pending.len() >= MAX_EXPANDED_PATTERNS {
                break;
            }
        } else {
            expanded.push(text);
        }
    }
    vec![pattern.into()]
}

fn split_outside_braces(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let parts = list.split(move |character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        character == ',' && depth <= 0
    });
    parts.map(|text| text.trim()).filter(|pattern| !pattern.is_empty())
}

/// Splits a tool list on commas and spaces outside parentheses, which do not nest.
pub fn split_tools(list: &str) -> Vec<&str> {
    let mut is_inside = false;
    let entries = list.split(|character| {
        is_inside = character == '(' || is_inside && character != ')';
        !is_inside && matches!(character, ',' | ' ')
    });
    entries.map(|text| text.trim()).filter(|entry| !entry.is_empty()).collect()
}

fn is_reserved(name: &str) -> bool {
    name.split(':').next() == Some("anthropic-skills")
}

fn is_api_name(name: &str) -> bool {
    name.eq_ignore_ascii_case(API_SKILL_NAME)
}

/// Whether `issue` rejects the name `claude-api`, which managed and plugin skills may have.
pub fn is_api_name_issue(issue: &LoadIssue) -> bool {
    matches!(
        &issue.reason,
        IssueReason::ReservedName { name } | IssueReason::InvalidDirectoryName { name, .. }
            if is_api_name(name)
    )
}

/// Why a directory of this name is skipped, whatever it contains.
pub fn check_directory_name(directory: &str) -> Option<LoadIssue> {
    let error = if is_reserved(directory)
        || is_api_name(directory)
        || directory.eq_ignore_ascii_case("synced")
    {
        DirectoryNameError::Reserved
    } else if directory.trim() != directory {
        DirectoryNameError::SurroundingSpace
    } else if directory.contains(['<', '>'])
        || directory.contains(is_invisible)
            && text::find_invisible_characters(directory).next().is_some()
    {
        DirectoryNameError::Character
    } else if utf16_len(directory) > MAX_NAME_CHARS {
        DirectoryNameError::TooLong
    } else {
        return None;
    };
    Some(LoadIssue::from_rejection(IssueReason::InvalidDirectoryName {
        name: directory.into(),
        error,
    }))
}
