//! The name and the description.

use super::keys::has_misspelling;
use crate::agents::find_xml_tag;
use crate::agents::spec::MAX_DESCRIPTION_CHARS;
use crate::agents::{CLAUDE_CODE, LoadIssueKind, claude};
use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::example::{Example, Sample};
use crate::lint::finding::Finding;
use crate::lint::fix::Applicability;
use crate::lint::nesting;
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::skill::yaml::Style;
use crate::skill::{is_skill_file, name, yaml};
use crate::util::text::format_thousands;
use crate::util::{paths, text};

pub static CHECKS: &[Check] = &[
    Check {
        rules: &[
            &NAME_MISSING,
            &NAME_INVALID,
            &NAME_MISMATCH,
            &DESCRIPTION_MISSING,
            &DESCRIPTION_TOO_LONG,
        ],
        function: CheckFunction::Skill(check_required_fields),
    },
    Check { rules: &[&NAME_RESERVED], function: CheckFunction::Skill(check_directory_name) },
    Check { rules: &[&DESCRIPTION_TAG], function: CheckFunction::Skill(check_description_tags) },
];

static NAME_MISSING: Rule = Rule {
    name: "name-missing",
    category: Category::Identity,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::Convention,
    summary: "The frontmatter has no `name`",
    rationale: "Claude Code and Codex fall back to the directory name. Gemini CLI, OpenCode and the upload services reject the skill.",
    bad: Example::Whole("---\ndescription: Brews tea.\n---\n"),
    good: Example::Fields(""),
    fix: Some(Applicability::Safe),
    explains: &[LoadIssueKind::Name],
};

static NAME_INVALID: Rule = Rule {
    name: "name-invalid",
    category: Category::Identity,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::Convention,
    summary: "The name is not 1 to 64 lowercase letters, digits and single inner hyphens",
    rationale: "Each agent normalizes or rejects other names differently, so the skill has different names or does not load.",
    bad: Example::Fields("name: Tea Maker"),
    good: Example::Fields(""),
    fix: Some(Applicability::Unsafe),
    explains: &[LoadIssueKind::Name],
};

static NAME_MISMATCH: Rule = Rule {
    name: "name-mismatch",
    category: Category::Identity,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::Convention,
    summary: "The name differs from the directory name",
    rationale: "Claude Code identifies a skill by its directory and other agents by its `name`, so settings and references work in only some agents.",
    bad: Example::Fields("name: acme-tea"),
    good: Example::Fields(""),
    fix: Some(Applicability::Unsafe),
    explains: &[LoadIssueKind::Name],
};

static NAME_RESERVED: Rule = Rule {
    name: "name-reserved",
    category: Category::Identity,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "Claude Code skips a directory with this name",
    rationale: "Claude Code reserves `synced` and `anthropic-skills`, and skips names with angle brackets or invisible characters.",
    bad: Example::Files(&[(".claude/skills/synced/SKILL.md", Sample::Skill(""))]),
    good: Example::Fields(""),
    fix: None,
    explains: &[],
};

static DESCRIPTION_MISSING: Rule = Rule {
    name: "description-missing",
    category: Category::Identity,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "The frontmatter has no description",
    rationale: "The model selects a skill by its description. Without one, it sees the first line of the body, or nothing.",
    bad: Example::Whole("---\nname: tea\n---\n# Tea\n"),
    good: Example::Fields(""),
    fix: None,
    explains: &[LoadIssueKind::Description],
};

static DESCRIPTION_TOO_LONG: Rule = Rule {
    name: "description-too-long",
    category: Category::Identity,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::Convention,
    summary: "The description exceeds 1,024 characters",
    rationale: "Copilot CLI skips the skill, claude.ai rejects the upload, and Codex truncates the text.",
    bad: Example::Files(&[(
        "tea/SKILL.md",
        Sample::Repeated("---\nname: tea\ndescription: ", "t", 1025, "\n---\n"),
    )]),
    good: Example::Files(&[(
        "tea/SKILL.md",
        Sample::Repeated("---\nname: tea\ndescription: ", "ж", 1024, "\n---\n"),
    )]),
    fix: None,
    explains: &[LoadIssueKind::Description],
};

static DESCRIPTION_TAG: Rule = Rule {
    name: "description-tag",
    category: Category::Identity,
    severity: Severity::Note,
    tier: RuleTier::Default,
    scope: RuleScope::Convention,
    summary: "The description contains an XML tag",
    rationale: "claude.ai rejects the upload, and Claude Code shows the model `&lt;` and `&gt;`. A placeholder such as `<url>`, or a generic such as `List<T>`, is reported only with `--target claude-ai`.",
    bad: Example::Fields("description: Brews <b>green</b> tea."),
    good: Example::Fields("description: Brews any kind of tea in < 5 minutes."),
    fix: None,
    explains: &[],
};

fn check_description_tags(context: &LintContext) {
    let Some(pair) = context.get_pair("description") else { return };
    let value = &context.skill.text[pair.value.span.clone()];
    let Some(tag) = find_xml_tag(value) else { return };
    let start = pair.value.span.start + value.find(tag).unwrap_or(0);
    let suffix = &context.skill.text[start + tag.len()..];
    // A placeholder or a generic has neither a closing tag nor an attribute.
    let is_markup = value.contains("</") || tag.ends_with("/>") || tag.contains("=\"");
    if !is_markup || [" element", " component", " tag"].iter().any(|noun| suffix.starts_with(noun))
    {
        return;
    }
    let message = format!("the description contains the tag {}", text::format_excerpt(tag));
    let finding = context.create_finding(&DESCRIPTION_TAG, start..start + tag.len(), message);
    context.report(finding.with_help("remove the angle brackets, which claude.ai rejects"));
}

fn check_directory_name(context: &LintContext) {
    if context.location.has_authored_name
        && let Some(issue) = claude::check_directory_name(&context.skill.get_directory_name())
    {
        let message = issue.format_message(CLAUDE_CODE.display_name());
        context.report(
            context.create_file_finding(&NAME_RESERVED, message).with_help("rename the directory"),
        );
    }
}

fn check_required_fields(context: &LintContext) {
    let frontmatter = &context.skill.frontmatter;
    // If no field was parsed, the finding about the frontmatter is sufficient.
    if frontmatter.block.is_some()
        && (frontmatter.is_yaml || !frontmatter.root.as_pairs().is_empty())
    {
        context.report_all(find_name_error(context));
        context.report_all(find_description_error(context));
    }
}

fn find_name_error(context: &LintContext) -> Option<Finding> {
    let skill = context.skill;
    let directory = skill.get_directory_name();
    let has_own_directory =
        context.location.has_authored_name && is_skill_file(&paths::get_file_name(&skill.path));
    let directory_scalar = (has_own_directory && name::validate_name(&directory).is_ok())
        .then(|| yaml::format_scalar(&directory));
    let Some((pair, declared_name)) = context.get_pair("name").zip(skill.get_name()) else {
        let finding = context
            .create_file_finding(&NAME_MISSING, "the frontmatter has no `name`")
            .with_key("name");
        let finding = finding
            .with_help(format!("add `name: {}`", directory_scalar.as_deref().unwrap_or("…")));
        let root = &skill.frontmatter.root;
        let yaml_start = skill.frontmatter.block.as_ref()?.yaml.start;
        let is_unindented = root.style != Style::Flow
            && root.as_pairs().first().is_none_or(|first| {
                text::find_line_at(&skill.text, first.key_span.start).indent_len() == 0
            });
        return match (directory_scalar, context.get_pair("name")) {
            _ if has_misspelling(context, "name") => None,
            // Text inserted before an anchor or a tag would make that part of the name.
            (Some(name), Some(empty_pair))
                if empty_pair.value.span.is_empty() && !empty_pair.value.has_properties =>
            {
                Some(finding.with_replacement(
                    format!("Set the name to `{name}`"),
                    Applicability::Safe,
                    empty_pair.value.span.clone(),
                    format!(" {name}"),
                ))
            }
            (Some(name), None) if is_unindented => Some(finding.with_replacement(
                format!("Add `name: {name}`"),
                Applicability::Safe,
                yaml_start..yaml_start,
                format!("name: {name}{}", text::detect_newline(&skill.text)),
            )),
            _ => Some(finding),
        };
    };
    let finding = match name::validate_name(&declared_name) {
        Err(error) => {
            let example = directory_scalar.clone().or_else(|| name::derive_name(&declared_name));
            let help = example.map_or("use lowercase letters, digits and hyphens".into(), |name| {
                format!("use `{name}` as both the name and the directory name")
            });
            context
                .create_value_finding(
                    &NAME_INVALID,
                    pair,
                    format!("the name `{}` {error}", text::truncate_to_width(&declared_name, 80)),
                )
                .with_help(help)
        }
        Ok(()) if has_own_directory && declared_name != directory && !is_subskill(context) => {
            context
                .create_value_finding(
                    &NAME_MISMATCH,
                    pair,
                    format!("the name is `{declared_name}`, but the directory is `{directory}`"),
                )
                .with_help(format!(
                    "rename the directory to `{declared_name}`, or change the name to match it"
                ))
        }
        Ok(()) => return None,
    };
    Some(match directory_scalar {
        Some(name) => finding.with_replacement(
            format!("Change the name to `{name}`"),
            Applicability::Unsafe,
            pair.value.span.clone(),
            name,
        ),
        None => finding,
    })
}

/// Whether the skill is inside another, where its name usually has the outer name as a qualifier.
fn is_subskill(context: &LintContext) -> bool {
    let LintContext { file_system, skill, location, .. } = context;
    nesting::find_outer_skill(*file_system, skill, location)
        .is_some_and(|outer| Some(outer.get_directory()) != location.root.as_deref())
}

fn find_description_error(context: &LintContext) -> Option<Finding> {
    let pair = context.get_pair("description");
    let Some((pair, description)) = pair.zip(context.skill.get_description()) else {
        let finding = match pair {
            // `field-type` and `misspelt-key` report these cases.
            Some(pair) if pair.value.is_list() => return None,
            None if has_misspelling(context, "description") => return None,
            Some(pair) => {
                context.create_key_finding(&DESCRIPTION_MISSING, pair, "the description is empty")
            }
            None => context
                .create_file_finding(&DESCRIPTION_MISSING, "the frontmatter has no `description`")
                .with_key("description"),
        };
        return Some(finding.with_help("say what the skill does, and when to use it"));
    };
    let length = description.chars().count();
    if length <= MAX_DESCRIPTION_CHARS {
        return None;
    }
    let message = format!(
        "the description is {} characters, and the limit is {}; Copilot CLI and claude.ai reject the skill",
        format_thousands(length),
        format_thousands(MAX_DESCRIPTION_CHARS)
    );
    Some(
        context
            .create_key_finding(&DESCRIPTION_TOO_LONG, pair, message)
            .with_help("shorten the description, and move details into the body"),
    )
}
