//! Slash commands, which have a skill's syntax but no name, description or directory of their own.

use std::path::Path;

use super::finding::Finding;
use super::rule::Category;
use crate::agents::RootLayout;
use crate::catalog::scan::{SkillCandidate, scan_directory};

const COMMANDS_DIRECTORY: &str = "commands";
/// Conventions of skills, and rules that need a skill's directory.
const SKILL_ONLY_RULES: [&str; 7] = [
    "accidental-argument",
    "allowed-tools-style",
    "field-type",
    "frontmatter-missing",
    "ignored-key",
    "outside-reference",
    "placeholder-left",
];

/// The readable command files of `directory`, which is a `.claude` directory or a plugin.
pub fn list_commands(directory: &Path) -> impl Iterator<Item = SkillCandidate> + use<> {
    let commands = scan_directory(&directory.join(COMMANDS_DIRECTORY), RootLayout::Commands, false);
    commands.into_iter().filter(is_command)
}

pub fn is_command(candidate: &SkillCandidate) -> bool {
    candidate.is_standalone_file
        && candidate.layout_error.is_none()
        && candidate.file.ancestors().any(|directory| directory.ends_with(COMMANDS_DIRECTORY))
}

/// Whether `finding` is also a defect in a command, which only Claude Code reads.
pub fn applies_to_command(finding: &Finding) -> bool {
    let applies = match finding.rule.category {
        // Claude Code repairs most syntax errors.
        Category::Syntax | Category::Truncation => !finding.effects.is_empty(),
        Category::Identity
        | Category::Placement
        | Category::Files
        | Category::Ownership
        | Category::Targets
        | Category::Style => false,
        _ => true,
    };
    applies && !SKILL_ONLY_RULES.contains(&finding.rule.name)
}
