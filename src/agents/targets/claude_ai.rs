//! Uploads to claude.ai and the Claude API, modelled from their documentation.

use super::spec::{check_common_fields, is_ascii_name_letter, load_skill_strictly};
use crate::agents::claude::plugins::MANIFEST;
use crate::agents::load_issue::{IssueReason, LoadIssue};
use crate::agents::load_result::LoadResult;
use crate::agents::target::Target;
use crate::skill::yaml::Node;
use crate::skill::{Skill, SkillFiles, is_skill_file};

const MAX_FILE_COUNT: usize = 200;
const MAX_SKILL_BYTES: u64 = 30_000_000;
const RESERVED_WORDS: [&str; 2] = ["claude", "anthropic"];

pub struct ClaudeAi;

impl Target for ClaudeAi {
    fn id(&self) -> &'static str {
        "claude-ai"
    }

    fn display_name(&self) -> &'static str {
        "claude.ai"
    }

    fn load_skill(&self, skill: &Skill) -> LoadResult {
        load_skill_strictly(skill, check_fields).unwrap_or_else(LoadResult::from_rejection)
    }

    fn check_files(&self, files: &SkillFiles) -> Vec<LoadIssue> {
        let mut reasons = Vec::new();
        let count = files.files.len();
        if count > MAX_FILE_COUNT {
            reasons.push(IssueReason::TooManyFiles { count, limit: MAX_FILE_COUNT });
        }
        if files.compute_size() >= MAX_SKILL_BYTES {
            reasons.push(IssueReason::SkillTooLarge { limit: MAX_SKILL_BYTES });
        }
        if let Some(file) = files.files.iter().find(|file| is_nested_skill_file(&file.path)) {
            reasons.push(IssueReason::SecondSkillFile { path: file.path.clone() });
        }
        if let Some(file) = files.files.iter().find(|file| is_nested_package(&file.path)) {
            reasons.push(IssueReason::NestedPackage { path: file.path.clone() });
        }
        if let Some(file) = files.files.iter().find(|file| !is_supported_path(&file.path)) {
            reasons.push(IssueReason::UnsupportedFileName { path: file.path.clone() });
        }
        reasons.into_iter().map(LoadIssue::from_rejection).collect()
    }
}

fn check_fields(root: &Node) -> Vec<IssueReason> {
    let mut reasons = check_common_fields(root, is_ascii_name_letter);
    let get_field = |key| root.get(key).and_then(Node::as_scalar).unwrap_or_default();
    if let Some(word) = RESERVED_WORDS.into_iter().find(|word| get_field("name").contains(word)) {
        reasons.push(IssueReason::ReservedWord { word });
    }
    if let Some(tag) = find_xml_tag(get_field("description")) {
        reasons.push(IssueReason::TagInDescription { tag: tag.into() });
    }
    reasons
}

fn is_nested_skill_file(path: &str) -> bool {
    path.rsplit_once('/').is_some_and(|(_, file_name)| is_skill_file(file_name))
}

fn is_nested_package(path: &str) -> bool {
    path.ends_with(MANIFEST) || path.to_ascii_lowercase().ends_with(".zip")
}

fn is_supported_path(path: &str) -> bool {
    path.is_ascii() && !path.contains([' ', '+', '\\'])
}

/// The first tag such as `<example>`. A lone `<` or `->` is not a tag.
pub fn find_xml_tag(text: &str) -> Option<&str> {
    for (start, _) in text.match_indices('<') {
        let rest = &text[start..];
        if rest[1..].starts_with(|character: char| character.is_alphabetic() || character == '/') {
            return Some(&rest[..=rest.find('>')?]);
        }
    }
    None
}
