//! The size of a skill, and files that cannot be distributed.

use std::io;

use super::safety::CHECK_INCOMPLETE;
use crate::agents::LoadIssueKind;
use crate::config::Limits;
use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::example::{Example, Sample};
use crate::lint::finding::Finding;
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::skill::files::{LimitViolation, UnsupportedEntry};
use crate::skill::{SKILL_FILE, is_skill_file, tokens};
use crate::util::text::format_thousands;

pub static CHECKS: &[Check] = &[
    Check {
        rules: &[
            &SKILL_MD_TOO_LARGE,
            &FILE_TOO_LARGE,
            &TOO_MANY_FILES,
            &SKILL_TOO_LARGE,
            &TOO_MANY_LINES,
            &TOO_MANY_TOKENS,
        ],
        function: CheckFunction::Skill(check_size),
    },
    Check {
        rules: &[&UNSHIPPABLE_FILE, &CHECK_INCOMPLETE],
        function: CheckFunction::Skill(check_unsupported_entries),
    },
];

const FRONTMATTER: &str = "---\nname: tea\ndescription: Brews tea.\n---\n";
const VALID_SKILL: (&str, Sample) = ("tea/SKILL.md", Sample::Skill(""));
const SPLIT_FILE_HELP: &str = "move details into linked files, which are loaded only when needed";

static SKILL_MD_TOO_LARGE: Rule = Rule {
    name: "skill-md-too-large",
    category: Category::Files,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::Convention,
    summary: "`SKILL.md` exceeds 65,536 bytes",
    rationale: "Upload services, `import` and `export` reject larger files. `[limits]` in `skills.toml` raises the limit, and `--allow-oversize` disables it for one run.",
    bad: Example::Files(&[("tea/SKILL.md", Sample::Repeated(FRONTMATTER, "tea ", 17_000, ""))]),
    good: Example::Fields(""),
    fix: None,
    explains: &[LoadIssueKind::Size],
};

static FILE_TOO_LARGE: Rule = Rule {
    name: "file-too-large",
    category: Category::Files,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::Convention,
    summary: "A file exceeds 2 MiB",
    rationale: "Upload services, `import` and `export` reject larger files. `[limits]` in `skills.toml` raises the limit, and `--allow-oversize` disables it for one run.",
    bad: Example::Files(&[
        VALID_SKILL,
        ("tea/assets", Sample::Filler { files: 1, bytes: (2 << 20) + 1 }),
    ]),
    good: Example::Files(&[
        VALID_SKILL,
        ("tea/assets", Sample::Filler { files: 1, bytes: 2 << 20 }),
    ]),
    fix: None,
    explains: &[LoadIssueKind::Size],
};

static TOO_MANY_FILES: Rule = Rule {
    name: "too-many-files",
    category: Category::Files,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::Convention,
    summary: "The skill has more than 200 files",
    rationale: "Upload services, `import` and `export` reject larger skills. `[limits]` in `skills.toml` raises the limit, and `--allow-oversize` disables it for one run.",
    bad: Example::Files(&[VALID_SKILL, ("tea/assets", Sample::Filler { files: 200, bytes: 1 })]),
    good: Example::Files(&[VALID_SKILL, ("tea/assets", Sample::Filler { files: 199, bytes: 1 })]),
    fix: None,
    explains: &[LoadIssueKind::Size],
};

static SKILL_TOO_LARGE: Rule = Rule {
    name: "skill-too-large",
    category: Category::Files,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::Convention,
    summary: "The skill exceeds 10 MiB in total",
    rationale: "Upload services, `import` and `export` reject larger skills. `[limits]` in `skills.toml` raises the limit, and `--allow-oversize` disables it for one run.",
    bad: Example::Files(&[
        VALID_SKILL,
        ("tea/assets", Sample::Filler { files: 5, bytes: 2 << 20 }),
    ]),
    good: Example::Fields(""),
    fix: None,
    explains: &[LoadIssueKind::Size],
};

static TOO_MANY_LINES: Rule = Rule {
    name: "too-many-lines",
    category: Category::Files,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "`SKILL.md` exceeds 500 lines",
    rationale: "The whole file is loaded on every invocation, and remains in the context window.",
    bad: Example::Files(&[("tea/SKILL.md", Sample::Repeated(FRONTMATTER, "Stir.\n", 497, ""))]),
    good: Example::Files(&[("tea/SKILL.md", Sample::Repeated(FRONTMATTER, "Stir.\n", 496, ""))]),
    fix: None,
    explains: &[],
};

static TOO_MANY_TOKENS: Rule = Rule {
    name: "too-many-tokens",
    category: Category::Files,
    severity: Severity::Note,
    tier: RuleTier::Pedantic,
    scope: RuleScope::AllTargets,
    summary: "The body exceeds about 5,000 tokens",
    rationale: "The whole body is loaded on every invocation. The count is an estimate, so it is reported only from 10% over the limit.",
    bad: Example::Files(&[(
        "tea/SKILL.md",
        Sample::Repeated(FRONTMATTER, "Stir the pot. ", 2_000, ""),
    )]),
    good: Example::Fields(""),
    fix: None,
    explains: &[],
};

pub static UNSHIPPABLE_FILE: Rule = Rule {
    name: "unshippable-file",
    category: Category::Files,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A file is unreadable, a broken or cyclic symlink, a special file, or has a non-UTF-8 name",
    rationale: "The model cannot read the file, and `export` cannot add it to an archive.",
    bad: Example::Files(&[VALID_SKILL, ("tea/water.md", Sample::Link("gone.md"))]),
    good: Example::Fields(""),
    fix: None,
    explains: &[],
};

fn check_size(context: &LintContext) {
    let limits = context.settings.get_limits(&context.skill.get_directory_name());
    let violations = context.files.find_limit_violations(&limits);
    context.report_all(violations.iter().map(|violation| create_limit_finding(context, violation)));
    if !violations.iter().any(|violation| matches!(violation, LimitViolation::SkillMd { .. })) {
        context.report_all(find_length_violation(&limits, context));
    }
}

fn check_unsupported_entries(context: &LintContext) {
    for (path, entry) in &context.files.unsupported {
        if !matches!(entry, UnsupportedEntry::Escapes(_)) && !is_skill_file(path) {
            context.report(create_unsupported_finding(context, path, entry));
        }
    }
}

pub fn report_unreadable_file(context: &LintContext, path: &str, kind: io::ErrorKind) {
    context.report(create_unsupported_finding(context, path, &UnsupportedEntry::Unreadable(kind)));
}

fn create_unsupported_finding(
    context: &LintContext,
    path: &str,
    entry: &UnsupportedEntry,
) -> Finding {
    if matches!(entry, UnsupportedEntry::TooDeep | UnsupportedEntry::TooMany) {
        let message = format!("`{path}` {entry}, so the skill is not fully checked");
        return Finding::for_file(&CHECK_INCOMPLETE, &context.get_file_path(path), message)
            .with_help("move files out of the skill");
    }
    Finding::for_file(&UNSHIPPABLE_FILE, &context.get_file_path(path), format!("`{path}` {entry}"))
        .with_help("replace the entry with a regular file, or delete it")
}

fn create_limit_finding(context: &LintContext, violation: &LimitViolation) -> Finding {
    let (rule, path, help) = match violation {
        LimitViolation::SkillMd { .. } => {
            (&SKILL_MD_TOO_LARGE, context.skill.path.clone(), SPLIT_FILE_HELP)
        }
        LimitViolation::File { path, .. } => (
            &FILE_TOO_LARGE,
            context.get_file_path(path),
            "reduce the file's size, or raise `limits.file-bytes` in `skills.toml`",
        ),
        LimitViolation::Count { .. } => (
            &TOO_MANY_FILES,
            context.skill.path.clone(),
            "merge or delete files, or raise `limits.files` in `skills.toml`",
        ),
        LimitViolation::Total { .. } => (
            &SKILL_TOO_LARGE,
            context.skill.path.clone(),
            "delete large files, or raise `limits.skill-bytes` in `skills.toml`",
        ),
    };
    Finding::for_file(rule, &path, violation.to_string()).with_help(help)
}

/// One finding for a long file, by lines or else by tokens.
fn find_length_violation(limits: &Limits, context: &LintContext) -> Option<Finding> {
    let skill = context.skill;
    // A subagent's definition is a system prompt, to which the limits do not apply.
    if context.location.escaping_symlinks.iter().any(|(path, target)| {
        path == SKILL_FILE
            && !target.ends_with(SKILL_FILE)
            && target.iter().any(|name| name == "agents")
    }) {
        return None;
    }
    let body = skill.get_body();
    let line_count = memchr::memchr_iter(b'\n', skill.text.as_bytes()).count()
        + usize::from(!skill.text.ends_with('\n'));
    if line_count > limits.lines {
        let message = format!(
            "the file has {} lines, and the limit is {}",
            format_thousands(line_count),
            format_thousands(limits.lines)
        );
        let finding = Finding::for_file(&TOO_MANY_LINES, &skill.path, message);
        let excess = line_count - limits.lines;
        return Some(Finding { excess, ..finding.with_help(SPLIT_FILE_HELP) });
    }
    let threshold = limits.tokens.saturating_add(limits.tokens / 10);
    // Even dense text has about three bytes per token, so most bodies need no counting.
    if body.len() * 2 / 5 <= threshold {
        return None;
    }
    let estimate = tokens::estimate_tokens(body);
    if estimate <= threshold {
        return None;
    }
    let message = format!(
        "the body is about {} tokens, and the recommended maximum is {}",
        format_thousands(estimate / 100 * 100),
        format_thousands(limits.tokens)
    );
    Some(Finding::for_file(&TOO_MANY_TOKENS, &skill.path, message).with_help(SPLIT_FILE_HELP))
}
