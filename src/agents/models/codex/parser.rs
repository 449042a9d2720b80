//! How Codex parses a skill.

use std::borrow::Cow;

use super::policy::read_policy;
use crate::agents::load_issue::{FieldError, IssueReason, LengthUnit};
use crate::agents::load_result::LoadResult;
use crate::agents::parsing::{
    check_encoding, check_length, find_frontmatter_span, parse_map, parse_map_in_span,
    remove_merge_keys,
};
use crate::skill::yaml::{Node, Pair};
use crate::skill::{Skill, yaml};
use crate::util::text::{Encoding, collapse_whitespace, iter_lines};

const MAX_NAME_CHARS: usize = 64;

struct Fields {
    name: Option<String>,
    description: Option<String>,
}

pub fn parse_skill(skill: &Skill) -> Result<LoadResult, IssueReason> {
    check_encoding(skill, &[Encoding::Utf8Bom, Encoding::Invalid])?;
    let span = find_frontmatter_span(skill)?;
    let root = parse_map_in_span(skill, &span)
        .map(remove_merge_keys)
        .filter(|root| deserialize_fields(root).is_ok())
        .or_else(|| {
            parse_map(&repair_yaml(&skill.text[span])).map(Cow::Owned).map(remove_merge_keys)
        })
        .ok_or_else(|| IssueReason::from_unparsable_skill(skill))?;
    let fields = deserialize_fields(&root)?;
    let name = fields.name.unwrap_or_else(|| skill.get_directory_name().into());
    check_length("name", &name, MAX_NAME_CHARS, LengthUnit::Characters)?;
    let description = fields.description.ok_or(IssueReason::MissingField { key: "description" })?;
    let result = LoadResult::from_skill(skill, Some(name), Some(description));
    let policy = read_policy(skill.get_directory()).unwrap_or_default();
    if policy.excludes_codex {
        return Err(IssueReason::OtherProducts);
    }
    if policy.forbids_implicit_invocation {
        return Ok(LoadResult { model_invocable: false, ..result });
    }
    Ok(result.with_ignored_invocation_flag(skill))
}

/// Codex deserializes into a struct with three fields, and ignores every other key.
fn deserialize_fields(root: &Node) -> Result<Fields, IssueReason> {
    check_unique_fields(root, &["name", "description", "metadata"])?;
    // A key that is a collection keeps its source text, without quotes.
    let is_collection =
        |pair: &Pair| pair.key.starts_with(['[', '{']) && pair.key.len() == pair.key_span.len();
    if root.as_pairs().iter().any(is_collection) {
        return Err(IssueReason::NotAMap);
    }
    if let Some(metadata) = root.get("metadata")
        && !metadata.is_map()
        && !metadata.span.is_empty()
    {
        let error = FieldError::NotAMap { actual_type: metadata.get_type_name() };
        return Err(IssueReason::InvalidField { key: "metadata", error });
    }
    if let Some(metadata) = root.get("metadata") {
        check_unique_fields(metadata, &["short-description"])?;
        deserialize_text(metadata, "short-description")?;
    }
    Ok(Fields {
        name: deserialize_text(root, "name")?,
        description: deserialize_text(root, "description")?,
    })
}

fn check_unique_fields(map: &Node, keys: &[&str]) -> Result<(), IssueReason> {
    for &key in keys {
        if map.as_pairs().iter().filter(|pair| pair.key == key).count() > 1 {
            return Err(IssueReason::DuplicateKey { key: key.into() });
        }
    }
    Ok(())
}

fn deserialize_text(root: &Node, key: &'static str) -> Result<Option<String>, IssueReason> {
    let Some(node) = root.get(key) else { return Ok(None) };
    if node.is_list() || node.is_map() {
        let error = FieldError::NotText { actual_type: node.get_type_name() };
        return Err(IssueReason::InvalidField { key, error });
    }
    let text = collapse_whitespace(node.as_scalar().unwrap_or_default());
    Ok((!text.is_empty()).then(|| text.into_owned()))
}

/// The input of Codex's one retry, in which single-line values are quoted.
fn repair_yaml(source: &str) -> String {
    let mut repaired = String::new();
    let mut block_indent = None;
    for line in iter_lines(source, 0..source.len()) {
        let is_in_block =
            block_indent.is_some_and(|indent| line.is_blank() || line.indent_len() > indent);
        if !is_in_block {
            let (key, rest) = line.text.split_once(": ").unwrap_or((line.text, ""));
            let value = rest.split(" #").next().unwrap_or(rest).trim();
            block_indent = value.starts_with(['|', '>']).then(|| line.indent_len());
            if needs_quotes(value) {
                repaired.push_str(&format!("{key}: '{}'\n", value.replace('\'', "''")));
                continue;
            }
        }
        repaired.push_str(line.text);
        repaired.push('\n');
    }
    repaired
}

fn needs_quotes(value: &str) -> bool {
    if value.starts_with(['"', '\'', '|', '>']) {
        return false;
    }
    value.contains(": ")
        || value.starts_with(['[', '{', '@', '`']) && yaml::parse(value, 0..value.len()).is_err()
}
