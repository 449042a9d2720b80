//! Parsing steps that several targets have in common.

use std::borrow::Cow;

use super::load_issue::{FieldError, IssueReason, LengthUnit};
use crate::skill::fence::is_fence;
use crate::skill::yaml::Node;
use crate::skill::{Skill, yaml};
use crate::util::text::{Encoding, Span, iter_lines, utf16_len};

/// The frontmatter as most targets delimit it: from the first line to the next line of `---`.
pub fn find_frontmatter_span(skill: &Skill) -> Result<Span, IssueReason> {
    let mut lines = iter_lines(&skill.text, 0..skill.text.len());
    if let Some(opening) = lines.next()
        && is_fence(opening.text)
        && skill.text[..opening.next].ends_with('\n')
        && let Some(closing) = lines.find(|line| is_fence(line.text))
    {
        return Ok(opening.next..closing.start);
    }
    Err(IssueReason::from_unparsable_skill(skill))
}

/// The YAML map in `span`. Reuses the parsed frontmatter if `span` has the same text.
pub fn parse_map_in_span<'a>(skill: &'a Skill, span: &Span) -> Option<Cow<'a, Node>> {
    let frontmatter = &skill.frontmatter;
    let source = &skill.text[span.clone()];
    if let Some(block) = &frontmatter.block
        && skill.text[block.yaml.clone()].trim() == source.trim()
    {
        return frontmatter.is_yaml.then_some(Cow::Borrowed(&frontmatter.root));
    }
    parse_map(source).map(Cow::Owned)
}

/// The YAML map in `source`. An empty document counts as a map.
pub fn parse_map(source: &str) -> Option<Node> {
    yaml::parse(source, 0..source.len()).ok().filter(|root| root.is_map() || root.is_null())
}

/// The frontmatter of a target that requires exact fences, valid YAML and unique keys.
pub fn parse_strict_frontmatter(skill: &Skill) -> Result<Cow<'_, Node>, IssueReason> {
    let root = parse_map_in_span(skill, &find_frontmatter_span(skill)?)
        .ok_or_else(|| IssueReason::from_unparsable_skill(skill))?;
    check_unique_keys(&root)?;
    Ok(root)
}

/// `root` as a parser sees it that does not follow merge keys (`<<`).
pub fn remove_merge_keys(mut root: Cow<'_, Node>) -> Cow<'_, Node> {
    if root.as_pairs().iter().any(|pair| pair.key == "<<")
        && let yaml::Value::Map(pairs) = &mut root.to_mut().value
    {
        pairs.retain(|pair| pair.key != "<<");
    }
    root
}

/// Rejects UTF-16, and any of `rejected_encodings`.
pub fn check_encoding(skill: &Skill, rejected_encodings: &[Encoding]) -> Result<(), IssueReason> {
    let is_rejected = rejected_encodings.contains(&skill.encoding);
    match skill.encoding {
        Encoding::Utf16Le | Encoding::Utf16Be => Err(IssueReason::Utf16),
        Encoding::Utf8Bom if is_rejected => Err(IssueReason::ByteOrderMark),
        Encoding::Invalid if is_rejected => Err(IssueReason::InvalidUtf8),
        _ => Ok(()),
    }
}

pub fn check_unique_keys(root: &Node) -> Result<(), IssueReason> {
    match root.find_overridden_pairs().first() {
        Some(pair) => Err(IssueReason::DuplicateKey { key: pair.key.clone() }),
        None => Ok(()),
    }
}

/// Rejects the `value` of `key` if it is longer than `limit`.
pub fn check_length(
    key: &'static str,
    value: &str,
    limit: usize,
    unit: LengthUnit,
) -> Result<(), IssueReason> {
    let length = match unit {
        LengthUnit::Bytes => value.len(),
        LengthUnit::Characters => value.chars().count(),
        LengthUnit::Utf16 => utf16_len(value),
    };
    if length > limit {
        return Err(IssueReason::FieldTooLong { key, length, limit, unit });
    }
    Ok(())
}

/// The value of `key`, which must be a string if it is present.
pub fn get_optional_string<'a>(
    root: &'a Node,
    key: &'static str,
) -> Result<Option<&'a str>, IssueReason> {
    let Some(node) = root.get(key) else { return Ok(None) };
    node.as_str().map(Some).ok_or_else(|| IssueReason::InvalidField {
        key,
        error: FieldError::NotText { actual_type: node.get_type_name() },
    })
}
