//! The interface that agents and upload formats have in common.

use super::config::ScanOptions;
use super::load_issue::LoadIssue;
use super::load_result::LoadResult;
use crate::skill::{Skill, SkillFiles};

/// Anything that reads a `SKILL.md`.
pub trait Target: Sync {
    /// The value of `--agent` or `--target`.
    fn id(&self) -> &'static str;

    /// The name used in messages.
    fn display_name(&self) -> &'static str;

    /// Parses `skill` as the target does.
    fn load_skill(&self, skill: &Skill) -> LoadResult;

    /// The target's rejections among the files of a skill.
    fn check_files(&self, _files: &SkillFiles) -> Vec<LoadIssue> {
        Vec::new()
    }

    /// How the target scans a skills directory; `None` if skills are uploaded to it.
    fn scan_options(&self) -> Option<ScanOptions> {
        None
    }

    /// Whether the target loads skills through Claude Code plugin manifests.
    fn supports_plugins(&self) -> bool {
        false
    }
}
