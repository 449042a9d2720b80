//! Mosael's importer, modelled from its source code.

use super::spec::{check_description, check_metadata, check_name, is_ascii_name_letter};
use crate::agents::load_issue::{IssueReason, LengthUnit, LoadIssue};
use crate::agents::load_result::LoadResult;
use crate::agents::parsing::{check_encoding, check_length, check_unique_keys, parse_map_in_span};
use crate::agents::target::Target;
use crate::config::Limits;
use crate::skill::yaml::Node;
use crate::skill::{Skill, SkillFiles};
use crate::util::text::Encoding;

const MAX_PATH_SEGMENTS: usize = 8;
const MAX_LICENSE_CHARS: usize = 500;
const MAX_TITLE_CHARS: usize = 80;

pub struct Mosael;

impl Target for Mosael {
    fn id(&self) -> &'static str {
        "mosael"
    }

    fn display_name(&self) -> &'static str {
        "Mosael"
    }

    fn load_skill(&self, skill: &Skill) -> LoadResult {
        parse_skill(skill).unwrap_or_else(LoadResult::from_rejection)
    }

    fn check_files(&self, files: &SkillFiles) -> Vec<LoadIssue> {
        // The default limits equal Mosael's.
        let violations = files.find_limit_violations(&Limits::default());
        let mut reasons: Vec<_> = violations.into_iter().map(IssueReason::SizeLimit).collect();
        let is_too_deep = |path: &str| path.split('/').count() > MAX_PATH_SEGMENTS;
        if let Some(file) = files.files.iter().find(|file| is_too_deep(&file.path)) {
            reasons.push(IssueReason::PathTooDeep {
                path: file.path.clone(),
                limit: MAX_PATH_SEGMENTS,
            });
        }
        reasons.into_iter().map(LoadIssue::from_rejection).collect()
    }
}

fn parse_skill(skill: &Skill) -> Result<LoadResult, IssueReason> {
    check_encoding(skill, &[Encoding::Invalid])?;
    let block = skill.frontmatter.block.as_ref().filter(|block| {
        block.open.start == 0
            && block.opens_exactly
            && (block.closes_exactly || &skill.text[block.close.clone()] == "...")
    });
    let root = block
        .and_then(|block| parse_map_in_span(skill, &block.yaml))
        .ok_or_else(|| IssueReason::from_unparsable_skill(skill))?;
    check_unique_keys(&root)?;
    if root.any_node(|node| node.has_properties) {
        return Err(IssueReason::YamlProperties);
    }
    let title = root.get("metadata").and_then(|metadata| metadata.get("mosael-title"));
    let checks = [
        check_name(&root, is_ascii_name_letter),
        check_description(&root),
        check_metadata(&root),
        check_optional_length("license", root.get("license"), MAX_LICENSE_CHARS),
        check_optional_length("mosael-title", title, MAX_TITLE_CHARS),
    ];
    let get_field = |key| root.get(key).and_then(Node::as_scalar).map(String::from);
    Ok(LoadResult::from_skill(skill, get_field("name"), get_field("description"))
        .with_ignored_invocation_flag(skill)
        .with_rejections(checks.into_iter().filter_map(Result::err)))
}

fn check_optional_length(
    key: &'static str,
    node: Option<&Node>,
    limit: usize,
) -> Result<(), IssueReason> {
    let text = node.and_then(Node::as_scalar).unwrap_or_default();
    check_length(key, text, limit, LengthUnit::Characters)
}
