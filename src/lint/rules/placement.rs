//! Skills in a location where an agent does not find them.

use std::path::Path;

use super::safety::CHECK_INCOMPLETE;
use crate::agents;
use crate::agents::{CLAUDE_CODE, LoadIssue, LoadIssueKind, Target};
use crate::catalog::LayoutError;
use crate::catalog::scan::SkillCandidate;
use crate::config::hard_limits;
use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::example::{Example, Sample};
use crate::lint::file_system::FileSystem;
use crate::lint::finding::Finding;
use crate::lint::fix::{Applicability, FixAction};
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::samples;
use crate::lint::severity::Severity;
use crate::skill::{SKILL_FILE, markdown};
use crate::util::paths;
use crate::util::text::{format_count, format_thousands};

pub static CHECKS: &[Check] = &[
    Check { rules: &[&SKILL_FILE_NAME], function: CheckFunction::Skill(check_file_name) },
    Check {
        rules: &[&GROUPED_SKILL, &WRONG_DIRECTORY],
        function: CheckFunction::Skill(check_directory),
    },
    Check {
        rules: &[&LOOSE_FILE, &DANGLING_LINK, &UNREADABLE_SKILL],
        function: CheckFunction::BuiltIn,
    },
];

const VALID_LAYOUT: Example = Example::Files(&[(".claude/skills/tea/SKILL.md", Sample::Skill(""))]);

static SKILL_FILE_NAME: Rule = Rule {
    name: "skill-file-name",
    category: Category::Placement,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "The file name differs from `SKILL.md` in letter case",
    rationale: "The skill loads on the case-insensitive file systems of macOS and Windows, but not on Linux or in CI.",
    bad: Example::Files(&[(".claude/skills/tea/skill.md", Sample::Skill(""))]),
    good: VALID_LAYOUT,
    fix: Some(Applicability::Safe),
    explains: &[LoadIssueKind::Placement],
};

static GROUPED_SKILL: Rule = Rule {
    name: "grouped-skill",
    category: Category::Placement,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "The skill is in a grouping directory, such as `my-skills/`",
    rationale: "Claude Code and Gemini CLI search only one level. A symlink in the skills directory loads the skill and preserves the grouping. Skills in a directory such as `archive/` or `disabled/` are not reported.",
    bad: Example::Files(&[(".claude/skills/drinks/tea/SKILL.md", Sample::Skill(""))]),
    good: Example::Files(&[
        (".claude/skills/drinks/tea/SKILL.md", Sample::Skill("")),
        (".claude/skills/tea", Sample::Link("drinks/tea")),
    ]),
    fix: Some(Applicability::Unsafe),
    explains: &[LoadIssueKind::Placement],
};

static LOOSE_FILE: Rule = Rule {
    name: "loose-file",
    category: Category::Placement,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::Always,
    summary: "A file that looks like a skill is not a directory's `SKILL.md`",
    rationale: "Agents load only `<name>/SKILL.md` from a skills directory.",
    bad: Example::Files(&[(
        ".claude/skills/tea.md",
        Sample::Text("---\nname: tea\ndescription: Brews tea.\n---\n"),
    )]),
    good: VALID_LAYOUT,
    fix: None,
    explains: &[],
};

static WRONG_DIRECTORY: Rule = Rule {
    name: "wrong-directory",
    category: Category::Placement,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "The skill is in `skill/` instead of `skills/`",
    rationale: "Only OpenCode reads `skill/`, and only under `.opencode`.",
    bad: Example::Files(&[(".claude/skill/tea/SKILL.md", Sample::Skill(""))]),
    good: VALID_LAYOUT,
    fix: None,
    explains: &[LoadIssueKind::Placement],
};

static DANGLING_LINK: Rule = Rule {
    name: "dangling-link",
    category: Category::Placement,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::Always,
    summary: "A skill is a broken symlink, or a symlink that git checked out as a text file",
    rationale: "Agents silently skip it. Git writes symlinks as text files when `core.symlinks` is false, its default on Windows.",
    bad: Example::Files(&[(".claude/skills/tea", Sample::Link("../../src/tea"))]),
    good: Example::Files(&[
        (".claude/skills/tea", Sample::Link("../../src/tea")),
        ("src/tea/SKILL.md", Sample::Skill("")),
    ]),
    fix: None,
    explains: &[],
};

static UNREADABLE_SKILL: Rule = Rule {
    name: "unreadable-skill",
    category: Category::Placement,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::Always,
    summary: "A skill cannot be opened, or its `SKILL.md` is not a regular file",
    rationale: "No agent loads the skill, and it cannot be checked.",
    bad: Example::Files(&[(".claude/skills/tea/SKILL.md/notes.txt", Sample::Text(""))]),
    good: VALID_LAYOUT,
    fix: None,
    explains: &[],
};

/// The finding for a `candidate` that cannot be read as a skill.
pub fn create_unloadable_finding(
    file_system: &dyn FileSystem,
    candidate: &SkillCandidate,
    error: &LayoutError,
) -> Finding {
    let rule = match error {
        LayoutError::StandaloneFile | LayoutError::MissingSkillFile(_) => &LOOSE_FILE,
        LayoutError::BrokenSymlink(_) | LayoutError::TextSymlink(_) => &DANGLING_LINK,
        LayoutError::SearchLimit => &CHECK_INCOMPLETE,
        _ => &UNREADABLE_SKILL,
    };
    let file = &candidate.file;
    let path = if file_system.has_entry(file) { file } else { paths::get_parent(file) };
    let message = format_layout_error(error, &format!("`{}`", candidate.name), "an agent");
    Finding::for_file(rule, path, message).with_help(error.format_help(&candidate.name))
}

fn create_layout_finding(
    context: &LintContext,
    rule: &'static Rule,
    error: &LayoutError,
    agent_name: &str,
) -> Finding {
    let name = context.skill.get_directory_name();
    let message = format_layout_error(error, &format!("`{name}`"), agent_name);
    Finding::for_file(rule, &context.skill.path, message).with_help(error.format_help(&name))
}

/// Why `agent` does not load `skill`. Both are noun phrases.
fn format_layout_error(error: &LayoutError, skill: &str, agent: &str) -> String {
    match error {
        LayoutError::WrongCase(name) => {
            format!("the file is named `{name}`, and {agent} on Linux loads only `SKILL.md`")
        }
        LayoutError::TooDeep(1) => format!(
            "{skill} is in a grouping directory, and {agent} loads only skills one level down"
        ),
        LayoutError::TooDeep(depth) => format!(
            "{skill} is nested too deeply, and {agent} searches only {}",
            format_count(*depth, "level")
        ),
        LayoutError::InsideSkill => {
            format!("{skill} is inside another skill, which {agent} does not search")
        }
        LayoutError::HiddenDirectory => {
            format!("{skill} is in a hidden directory, which {agent} skips")
        }
        LayoutError::ExternalSymlink => {
            format!(
                "{skill} is a symlink out of the skills directory, which {agent} does not follow"
            )
        }
        LayoutError::SymlinkedFile => format!(
            "the `SKILL.md` of {skill} is a symlink, and {agent} follows only symlinks to directories"
        ),
        LayoutError::StandaloneFile => format!(
            "{skill} is a standalone Markdown file, and {agent} loads only `<name>/SKILL.md`"
        ),
        LayoutError::SingularDirectory => {
            format!("{skill} is in `skill/`, and {agent} reads `skills/`")
        }
        LayoutError::BrokenSymlink(target) => {
            format!("{skill} is a broken symlink to `{}`", target.display())
        }
        LayoutError::TextSymlink(target) => format!(
            "{skill} is a symlink to `{}` that git checked out as a text file",
            target.display()
        ),
        LayoutError::MissingSkillFile(name) => {
            format!("{skill} has `{name}` but no `SKILL.md`, which {agent} requires")
        }
        LayoutError::NotAFile => format!("the `SKILL.md` of {skill} is not a regular file"),
        LayoutError::Unreadable(kind) => format!("{skill} cannot be read ({kind})"),
        LayoutError::SearchLimit => format!(
            "{skill} is at the search limit of {} levels or {} directories, so skills below it are not found",
            hard_limits::MAX_PATH_DEPTH,
            format_thousands(hard_limits::MAX_SKILL_ENTRIES)
        ),
    }
}

fn check_file_name(context: &LintContext) {
    let Some(error) = find_case_error(context) else { return };
    let skill = context.skill;
    let mut finding =
        create_layout_finding(context, &SKILL_FILE_NAME, &error, CLAUDE_CODE.display_name());
    if context.files.get(SKILL_FILE).is_none() {
        // Once the skill loads, its inline commands run.
        let runs_commands = !markdown::find_inline_commands(skill.get_body()).is_empty();
        finding = finding.with_fix(
            "Rename the file to `SKILL.md`",
            if runs_commands { Applicability::Unsafe } else { Applicability::Safe },
            FixAction::Rename {
                from: skill.path.clone(),
                to: skill.path.with_file_name(SKILL_FILE),
            },
        );
    }
    context.report(finding);
}

fn check_directory(context: &LintContext) {
    let Some(skills_directory) = &context.location.skills_directory else { return };
    let agent = context.location.agent_id.and_then(agents::find_agent);
    let agent = agent.unwrap_or_else(|| agents::find_directory_reader(skills_directory));
    let directory = context.skill.get_directory();
    match find_scan_error(context, agent) {
        Some(error @ LayoutError::SingularDirectory) => {
            context.report(create_layout_finding(
                context,
                &WRONG_DIRECTORY,
                &error,
                agent.display_name(),
            ));
        }
        Some(error @ LayoutError::TooDeep(_)) if !is_archived(directory, skills_directory) => {
            let mut finding =
                create_layout_finding(context, &GROUPED_SKILL, &error, agent.display_name());
            let path = skills_directory.join(&*context.skill.get_directory_name());
            if !context.file_system.has_entry(&path) {
                let target = paths::make_relative(directory, skills_directory);
                let action = FixAction::Symlink { path, target };
                finding = finding.with_fix(
                    "Create a symlink in the skills directory",
                    Applicability::Unsafe,
                    action,
                );
            }
            context.report(finding);
        }
        _ => {}
    }
}

/// The issue that `target` has with the skill's location.
pub(super) fn find_placement_issue(
    context: &LintContext,
    target: &dyn Target,
) -> Option<LoadIssue> {
    let error = find_scan_error(context, target).or_else(|| find_case_error(context))?;
    Some(LoadIssue::from_placement(format_layout_error(&error, "the skill", target.display_name())))
}

/// Users disable a skill by moving it to a directory such as `archive/`.
fn is_archived(directory: &Path, skills_directory: &Path) -> bool {
    let mut groups = directory.ancestors().skip(1).take_while(|group| *group != skills_directory);
    groups.any(samples::is_inactive_directory)
}

fn find_case_error(context: &LintContext) -> Option<LayoutError> {
    let name = paths::get_file_name(&context.skill.path);
    (name != SKILL_FILE).then(|| LayoutError::WrongCase(name.into()))
}

/// Why the directory scan of `target` does not reach the skill.
fn find_scan_error(context: &LintContext, target: &dyn Target) -> Option<LayoutError> {
    let location = context.location;
    let skills_directory = location.skills_directory.as_ref()?;
    let scan_options = target.scan_options()?;
    if skills_directory.ends_with("skill")
        && !skills_directory.ends_with(".opencode/skill")
        && location.agent_id.is_none()
    {
        return Some(LayoutError::SingularDirectory);
    }
    // A plugin's skills are loaded through its manifest.
    if target.supports_plugins()
        && location.plugin.as_ref().is_some_and(|plugin| plugin.starts_with(skills_directory))
    {
        return None;
    }
    let ancestors = context.skill.get_directory().ancestors();
    let directories: Vec<_> =
        ancestors.take_while(|directory| directory != skills_directory).collect();
    for (depth, directory) in (1..).zip(directories.into_iter().rev()) {
        let is_in_skill = depth > 1
            && context.file_system.is_file(&paths::get_parent(directory).join(SKILL_FILE));
        let name = paths::get_file_name(directory);
        if let Some(error) = LayoutError::check_directory(scan_options, &name, depth, is_in_skill) {
            return Some(error);
        }
    }
    let is_symlink = location.escaping_symlinks.iter().any(|(path, _)| path == SKILL_FILE);
    (is_symlink && !scan_options.follows_file_symlinks).then_some(LayoutError::SymlinkedFile)
}
