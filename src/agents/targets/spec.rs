//! The Agent Skills specification.

use unicode_normalization::UnicodeNormalization;

use crate::agents::load_issue::{FieldError, IssueReason, LengthUnit};
use crate::agents::load_result::LoadResult;
use crate::agents::parsing::{check_encoding, check_length, parse_strict_frontmatter};
use crate::agents::target::Target;
use crate::skill::Skill;
use crate::skill::name::validate_name_with;
use crate::skill::yaml::Node;
use crate::util::text::Encoding;

/// The only keys that the specification defines.
pub const KEYS: [&str; 6] =
    ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];
pub const MAX_DESCRIPTION_CHARS: usize = 1024;
pub const MAX_COMPATIBILITY_CHARS: usize = 500;

pub(in crate::agents) struct Spec;

impl Target for Spec {
    fn id(&self) -> &'static str {
        "spec"
    }

    fn display_name(&self) -> &'static str {
        "the spec"
    }

    fn load_skill(&self, skill: &Skill) -> LoadResult {
        load_skill_strictly(skill, |root| check_fields(root, &skill.get_directory_name()))
            .unwrap_or_else(LoadResult::from_rejection)
    }
}

fn check_fields(root: &Node, directory_name: &str) -> Vec<IssueReason> {
    let mut reasons = check_common_fields(root, |character| {
        character.is_alphanumeric() && !character.is_uppercase()
    });
    if let Some(name) = root.get("name").and_then(Node::as_scalar)
        && name.trim().nfkc().ne(directory_name.trim().nfkc())
    {
        reasons.push(IssueReason::NameMismatch);
    }
    reasons.extend(check_metadata(root).err());
    if let Some(tools) = root.get("allowed-tools")
        && (tools.is_list() || tools.is_map())
    {
        let error = FieldError::NotOneString { actual_type: tools.get_type_name() };
        reasons.push(IssueReason::InvalidField { key: "allowed-tools", error });
    }
    reasons
}

/// Requires plain UTF-8, exact fences and valid YAML, then applies `check_root` to the fields.
pub(super) fn load_skill_strictly(
    skill: &Skill,
    check_root: impl Fn(&Node) -> Vec<IssueReason>,
) -> Result<LoadResult, IssueReason> {
    check_encoding(skill, &[Encoding::Utf8Bom, Encoding::Invalid])?;
    let root = parse_strict_frontmatter(skill)?;
    let get_field = |key| root.get(key).and_then(Node::as_scalar).map(String::from);
    let result = LoadResult::from_skill(skill, get_field("name"), get_field("description"));
    Ok(result.with_rejections(check_root(&root)))
}

/// The rules that upload formats share with the specification: keys, name and lengths.
pub(super) fn check_common_fields(
    root: &Node,
    is_name_letter: fn(char) -> bool,
) -> Vec<IssueReason> {
    let mut reasons = Vec::new();
    for pair in root.as_pairs() {
        if !KEYS.contains(&pair.key.as_str()) {
            reasons.push(IssueReason::UnknownKey { key: pair.key.clone() });
        }
    }
    reasons.extend(check_name(root, is_name_letter).err());
    reasons.extend(check_description(root).err());
    reasons.extend(check_compatibility(root).err());
    reasons
}

pub(super) fn is_ascii_name_letter(character: char) -> bool {
    character.is_ascii_lowercase() || character.is_ascii_digit()
}

pub(super) fn check_name(root: &Node, is_name_letter: fn(char) -> bool) -> Result<(), IssueReason> {
    let name: String = get_required_text(root, "name")?.nfkc().collect();
    validate_name_with(&name, is_name_letter).map_err(IssueReason::InvalidName)
}

pub(super) fn check_description(root: &Node) -> Result<(), IssueReason> {
    let description = get_required_text(root, "description")?;
    check_length("description", description, MAX_DESCRIPTION_CHARS, LengthUnit::Characters)
}

fn check_compatibility(root: &Node) -> Result<(), IssueReason> {
    let key = "compatibility";
    let Some(node) = root.get(key) else { return Ok(()) };
    match node.as_scalar() {
        None | Some("") => Err(IssueReason::InvalidField { key, error: FieldError::Empty }),
        Some(text) => check_length(key, text, MAX_COMPATIBILITY_CHARS, LengthUnit::Characters),
    }
}

/// `metadata` maps strings to strings. A number passes, because strict parsers keep its spelling.
pub(super) fn check_metadata(root: &Node) -> Result<(), IssueReason> {
    let key = "metadata";
    let Some(metadata) = root.get(key) else { return Ok(()) };
    if !metadata.is_map() && !metadata.is_null() {
        let error = FieldError::NotAMap { actual_type: metadata.get_type_name() };
        return Err(IssueReason::InvalidField { key, error });
    }
    for pair in metadata.as_pairs() {
        if pair.value.is_list() || pair.value.is_map() {
            let actual_type = pair.value.get_type_name();
            let error = FieldError::NestedValue { key: pair.key.clone(), actual_type };
            return Err(IssueReason::InvalidField { key, error });
        }
    }
    Ok(())
}

fn get_required_text<'a>(root: &'a Node, key: &'static str) -> Result<&'a str, IssueReason> {
    match root.get(key).and_then(Node::as_scalar).map(str::trim) {
        None | Some("") => Err(IssueReason::MissingField { key }),
        Some(text) => Ok(text),
    }
}
