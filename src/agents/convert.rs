//! Converts a copy of a skill to a target's rules.

use std::fmt;
use std::fmt::Write;
use std::path::Path;

use super::claude::fields;
use super::{LoadImpact, LoadIssue, spec};
use crate::agents;
use crate::agents::TargetId;
use crate::skill::edit::EditError;
use crate::skill::yaml::{Node, ScalarKind, Value};
use crate::skill::{SKILL_FILE, Skill, SkillFiles, edit, yaml};
use crate::util::text;
use crate::util::text::Encoding;

const TOOLS: &str = "allowed-tools";

pub struct ConvertedSkill {
    pub files: SkillFiles,
    pub adjustments: Vec<Adjustment>,
}

/// One way in which the copy differs from the original.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Adjustment {
    FileName,
    Encoding,
    Name(String),
    Tools,
    /// A field of `metadata` that was a list or map, and is now JSON text.
    Flattened(String),
    Moved {
        key: String,
        new_key: String,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum ConversionError {
    #[error(transparent)]
    Rewrite(#[from] EditError),
    #[error("{}", format_issues(*target, issues))]
    Rejected { target: TargetId, issues: Vec<LoadIssue> },
}

fn format_issues(target: TargetId, issues: &[LoadIssue]) -> String {
    let target_name = agents::get_target(target).display_name();
    issues.iter().map(|issue| issue.format_message(target_name)).collect::<Vec<_>>().join("; ")
}

/// `files` as `target` accepts them in a directory called `name`, changed only where required.
pub fn convert_for_target(
    files: &SkillFiles,
    name: &str,
    target: TargetId,
) -> Result<ConvertedSkill, ConversionError> {
    let mut adjustments =
        Vec::from_iter(files.get(SKILL_FILE).is_none().then_some(Adjustment::FileName));
    let mut files = edit::with_standard_file_name(files.clone());
    let skill = edit::read_editable_skill(&files)?;
    let follows_spec = matches!(target, TargetId::Spec | TargetId::ClaudeAi);
    // Only the author can confirm a value that was recovered from invalid YAML.
    let is_parsed =
        skill.frontmatter.is_yaml && skill.is_complete && skill.encoding != Encoding::Invalid;
    if follows_spec && is_parsed {
        let mut changes = Vec::new();
        let text = format_for_spec(&skill, name, &mut changes);
        if !changes.is_empty() {
            files = edit::with_skill_md(&files, text.as_bytes());
            adjustments.extend(changes);
        }
    }

    let target_model = agents::get_target(target);
    let skill =
        Skill { path: Path::new(name).join(SKILL_FILE), ..edit::read_editable_skill(&files)? };
    let mut issues = target_model.load_skill(&skill).issues;
    issues.extend(target_model.check_files(&files));
    issues.retain(|issue| issue.impact != LoadImpact::FieldIgnored);
    if issues.is_empty() {
        Ok(ConvertedSkill { files, adjustments })
    } else {
        Err(ConversionError::Rejected { target, issues })
    }
}

/// The whole file with only the spec's six keys, each of them text, and the body as it was.
fn format_for_spec(skill: &Skill, name: &str, changes: &mut Vec<Adjustment>) -> String {
    if skill.encoding != Encoding::Utf8 {
        changes.push(Adjustment::Encoding);
    }
    if skill.get_name().as_deref() != Some(name) {
        changes.push(Adjustment::Name(name.into()));
    }
    let tools = skill.get_tools(TOOLS).join(" ");
    if let Some(node) = skill.get(TOOLS)
        && !node.is_null()
        && node.as_scalar().map(str::trim) != Some(&tools)
    {
        changes.push(Adjustment::Tools);
    }

    let newline = text::detect_newline(&skill.text);
    let mut file = format!("---{newline}name: {}{newline}", yaml::format_scalar(name));
    let fields =
        ["description", "license", "compatibility"].map(|key| (key, get_field_text(skill, key)));
    for (key, value) in fields.into_iter().chain([(TOOLS, Some(tools))]) {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            let _ = write!(file, "{key}: {}{newline}", yaml::format_scalar(&value));
        }
    }
    for (index, (key, value)) in collect_metadata(skill, changes).iter().enumerate() {
        if index == 0 {
            let _ = write!(file, "metadata:{newline}");
        }
        let _ =
            write!(file, "  {}: {}{newline}", yaml::format_scalar(key), yaml::format_scalar(value));
    }
    format!("{file}---{newline}{}", skill.get_body())
}

fn get_field_text(skill: &Skill, key: &str) -> Option<String> {
    skill.get_text(key).map(String::from).or_else(|| skill.get(key).map(format_node))
}

/// The skill's own `metadata`, then every key that the spec does not define.
fn collect_metadata(skill: &Skill, changes: &mut Vec<Adjustment>) -> Vec<(String, String)> {
    let mut entries = Vec::<(String, String)>::new();
    for pair in skill.get("metadata").map(Node::as_pairs).unwrap_or_default() {
        if pair.value.is_list() || pair.value.is_map() {
            changes.push(Adjustment::Flattened(pair.key.clone()));
        }
        entries.retain(|(key, _)| *key != pair.key);
        entries.push((pair.key.clone(), format_node(&pair.value)));
    }
    for pair in skill.frontmatter.root.as_pairs() {
        let is_invalid_metadata =
            pair.key == "metadata" && !pair.value.is_map() && !pair.value.is_null();
        if spec::KEYS.contains(&pair.key.as_str()) && !is_invalid_metadata {
            continue;
        }
        let value = format_node(&pair.value);
        let mut new_key = pair.key.clone();
        while entries.iter().any(|(key, other)| *key == new_key && *other != value) {
            new_key.insert_str(0, "x-");
        }
        if entries.iter().all(|(key, _)| *key != new_key) {
            entries.push((new_key.clone(), value));
        }
        changes.push(Adjustment::Moved { key: pair.key.clone(), new_key });
    }
    entries
}

/// A scalar as it was written, and a list or map as JSON, which is lossless.
fn format_node(node: &Node) -> String {
    match &node.value {
        Value::Null => String::new(),
        Value::Scalar(text, _) => text.clone(),
        _ => convert_to_json(node).to_string(),
    }
}

fn convert_to_json(node: &Node) -> serde_json::Value {
    match &node.value {
        Value::Null => serde_json::Value::Null,
        Value::Scalar(_, ScalarKind::Bool(value)) => (*value).into(),
        Value::Scalar(text, _) => text.as_str().into(),
        Value::List(items) => items.iter().map(convert_to_json).collect(),
        Value::Map(pairs) => {
            pairs.iter().map(|pair| (&pair.key, convert_to_json(&pair.value))).collect()
        }
    }
}

impl Adjustment {
    /// Whether a field that Claude Code acts on no longer has an effect.
    pub fn loses_effect(&self) -> bool {
        matches!(self, Self::Moved { key, .. } if key != "metadata" && fields::get_field_type(key).is_some())
    }
}

impl serde::Serialize for Adjustment {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Display for Adjustment {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::FileName => write!(formatter, "the Markdown file is named `{SKILL_FILE}`"),
            Self::Encoding => write!(formatter, "`{SKILL_FILE}` is plain UTF-8"),
            Self::Name(name) => write!(formatter, "`name` is `{name}`, like the directory"),
            Self::Tools => write!(formatter, "`{TOOLS}` is one space-separated string"),
            Self::Flattened(key) => write!(formatter, "`metadata.{key}` is JSON text"),
            Self::Moved { key, new_key } if self.loses_effect() => {
                write!(
                    formatter,
                    "`{key}` moved to `metadata.{new_key}`, and will no longer take effect"
                )
            }
            Self::Moved { key, new_key } => {
                write!(formatter, "`{key}` moved to `metadata.{new_key}`")
            }
        }
    }
}
