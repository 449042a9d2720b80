//! The type and value of each field that Claude Code reads.

use globset::Glob;
use rustc_hash::FxHashSet;

use crate::agents::LoadIssueKind;
use crate::agents::claude::fields::{FieldType, MODEL_ALIASES, get_field_type};
use crate::agents::claude::{is_true, parse_path_patterns};
use crate::agents::spec::MAX_COMPATIBILITY_CHARS;
use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::example::Example;
use crate::lint::finding::Finding;
use crate::lint::fix::Applicability;
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::skill::yaml;
use crate::skill::yaml::{Pair, Style};
use crate::util::text;
use crate::util::text::{Span, format_excerpt};

pub static CHECKS: &[Check] = &[
    Check {
        rules: &[&FIELD_TYPE, &INVALID_BOOLEAN, &FIELD_VALUE],
        function: CheckFunction::Skill(check_field_values),
    },
    Check { rules: &[&PATHS_NEVER_MATCH], function: CheckFunction::Skill(check_path_patterns) },
];

static FIELD_TYPE: Rule = Rule {
    name: "field-type",
    category: Category::Values,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A field has a different YAML type than agents expect",
    rationale: "Brackets create a list, and an indented `a: b` creates a map. Claude Code discards such a description, and Copilot CLI skips a skill whose `argument-hint` is a list.",
    bad: Example::Fields("argument-hint: [blend]"),
    good: Example::Fields("argument-hint: \"[blend]\""),
    fix: Some(Applicability::Safe),
    explains: &[LoadIssueKind::Field, LoadIssueKind::Description, LoadIssueKind::Name],
};

static INVALID_BOOLEAN: Rule = Rule {
    name: "invalid-boolean",
    category: Category::Values,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A boolean field is not an unquoted `true` or `false`",
    rationale: "Claude Code parses any unknown word as false, so a typo removes a restriction or hides a skill. Copilot CLI skips the skill even for `no` or `\"false\"`.",
    bad: Example::Fields("disable-model-invocation: yes"),
    good: Example::Fields("disable-model-invocation: true"),
    fix: Some(Applicability::Safe),
    explains: &[LoadIssueKind::Field],
};

static FIELD_VALUE: Rule = Rule {
    name: "field-value",
    category: Category::Values,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "A field has a value that Claude Code does not recognize",
    rationale: "An invalid `context`, `effort` or `shell` is ignored, as is `agent` without `context: fork`. An invalid `model` is sent to the API unchanged.",
    bad: Example::Fields("context: Fork"),
    good: Example::Fields("context: fork"),
    fix: Some(Applicability::Safe),
    explains: &[LoadIssueKind::Field],
};

static PATHS_NEVER_MATCH: Rule = Rule {
    name: "paths-never-match",
    category: Category::Values,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "A pattern in `paths` can never match",
    rationale: "A skill with `paths` is not loaded, and cannot be invoked, until a matching file is opened. Patterns use `.gitignore` syntax.",
    bad: Example::Fields("paths: ./src/**"),
    good: Example::Fields("paths: src/**"),
    fix: Some(Applicability::Safe),
    explains: &[],
};

fn check_field_values(context: &LintContext) {
    let frontmatter = &context.skill.frontmatter;
    let invalid_spans: FxHashSet<_> =
        frontmatter.syntax_errors.iter().map(|error| &error.span).collect();
    for pair in frontmatter.root.as_pairs() {
        if invalid_spans.contains(&pair.value.span) {
            continue;
        }
        context.report_all(match get_field_type(&pair.key) {
            None => None,
            Some(FieldType::Boolean) => find_boolean_error(context, pair),
            Some(FieldType::OneOf(choices)) => find_choice_error(context, pair, choices),
            Some(field_type) => find_type_error(context, pair, field_type)
                .or_else(|| find_value_error(context, pair)),
        });
    }
}

fn check_path_patterns(context: &LintContext) {
    let Some(pair) = context.get_pair("paths") else { return };
    // Each search continues after the previous pattern, so equal patterns get their own spans.
    let mut offset = pair.value.span.start;
    for pattern in &parse_path_patterns(&pair.value) {
        let rest = &context.skill.text[offset..pair.value.span.end];
        let span = rest.find(pattern).map(|index| offset + index..offset + index + pattern.len());
        offset = span.as_ref().map_or(offset, |span| span.end);
        context.report_all(find_pattern_error(context, pair, pattern, span));
    }
}

fn find_type_error(context: &LintContext, pair: &Pair, field_type: FieldType) -> Option<Finding> {
    let node = &pair.value;
    let key = pair.key.as_str();
    let is_text = |node: &yaml::Node| node.as_str().is_some();
    let (has_expected_type, expected) = match field_type {
        FieldType::Map => (node.is_map(), "a map"),
        FieldType::TextOrList => (
            is_text(node) || node.is_list() && node.as_items().iter().all(is_text),
            "a string or a list of strings",
        ),
        // Agents convert a number to a string, which is harmless in these fields.
        _ => (
            is_text(node)
                || node.as_scalar().is_some() && matches!(key, "license" | "compatibility"),
            "a string",
        ),
    };
    if has_expected_type || node.is_null() {
        return None;
    }
    let is_harmless =
        matches!(key, "argument-hint" | "license" | "compatibility" | "metadata" | "name")
            || key == "description" && node.as_scalar().is_some();
    let effect = if key == "argument-hint" { ", so Copilot CLI skips the skill" } else { "" };
    let finding = context.create_value_finding(
        &FIELD_TYPE,
        pair,
        format!("`{key}` is parsed as {}, not as {expected}{effect}", node.get_type_name()),
    );
    let finding =
        finding.with_severity(if is_harmless { Severity::Warning } else { Severity::Error });
    let is_text_field = field_type == FieldType::Text || key == "when_to_use";
    let is_effective = context.get_pair(key).is_some_and(|last| last.key_span == pair.key_span);
    let is_quotable = is_text_field && is_effective && !node.has_properties;
    let recovered_text = if is_quotable { context.skill.get_text(key) } else { None };
    Some(match recovered_text {
        Some(recovered_text) => {
            let applicability = if node.is_map() && !matches!(key, "description" | "when_to_use") {
                Applicability::Unsafe
            } else {
                Applicability::Safe
            };
            finding.with_help("put the whole value in double quotes").with_replacement(
                "Quote the value",
                applicability,
                node.span.clone(),
                yaml::format_scalar(&recovered_text),
            )
        }
        None => finding.with_help(format!("write the value as {expected}")),
    })
}

fn find_boolean_error(context: &LintContext, pair: &Pair) -> Option<Finding> {
    let Pair { key, value: node, .. } = pair;
    if node.as_bool().is_some() {
        return None;
    }
    let spelling = node.as_scalar().unwrap_or_default().trim().to_lowercase();
    let is_recognized = is_true(node) || ["false", "no", "off", "0"].contains(&spelling.as_str());
    if is_recognized {
        let finding = context.create_value_finding(
            &INVALID_BOOLEAN,
            pair,
            format!("`{key}` is not an unquoted `true` or `false`, so Copilot CLI skips the skill"),
        );
        let canonical_text = is_true(node).to_string();
        return Some(
            finding
                .with_severity(Severity::Warning)
                .with_help(format!("write `{canonical_text}`"))
                .with_replacement(
                    format!("Replace with `{canonical_text}`"),
                    Applicability::Safe,
                    node.span.clone(),
                    canonical_text,
                ),
        );
    }
    let effect = match key.as_str() {
        "disable-model-invocation" => ", so the model can invoke the skill",
        "user-invocable" => ", which hides the skill from the menu",
        _ => "",
    };
    let excerpt = if node.is_null() {
        "an empty value".into()
    } else {
        format_excerpt(&context.skill.text[node.span.clone()])
    };
    Some(
        context
            .create_value_finding(
                &INVALID_BOOLEAN,
                pair,
                format!("Claude Code parses {excerpt} as false{effect}"),
            )
            .with_help("write `true` or `false`"),
    )
}

fn find_choice_error(context: &LintContext, pair: &Pair, choices: &[&str]) -> Option<Finding> {
    let value = pair.value.as_scalar().unwrap_or_default();
    let is_budget = pair.key == "effort" && value.parse::<u32>().is_ok();
    if choices.contains(&value) || is_budget || pair.value.is_null() {
        return None;
    }
    let excerpt = format_excerpt(&context.skill.text[pair.value.span.clone()]);
    let finding = context.create_value_finding(
        &FIELD_VALUE,
        pair,
        format!("Claude Code ignores {excerpt} as a value of `{}`", pair.key),
    );
    let finding = finding.with_help(format!("write one of {}", choices.join(", ")));
    Some(match choices.iter().find(|choice| choice.eq_ignore_ascii_case(value)) {
        Some(choice) => finding.with_replacement(
            format!("Replace with `{choice}`"),
            Applicability::Safe,
            pair.value.span.clone(),
            *choice,
        ),
        None => finding,
    })
}

fn find_value_error(context: &LintContext, pair: &Pair) -> Option<Finding> {
    let value = pair.value.as_scalar()?;
    let (message, help) = match pair.key.as_str() {
        "model"
            if !value.contains(|character: char| character.is_ascii_digit())
                && !MODEL_ALIASES.contains(&value.to_lowercase().as_str()) =>
        {
            let help = text::find_closest(value, MODEL_ALIASES).map_or(
                "write an alias such as `sonnet`, a model ID, or `inherit`".into(),
                |choice| format!("did you mean `{choice}`?"),
            );
            (
                format!(
                    "{} is neither an alias nor a model ID, and is sent to the API unchanged",
                    format_excerpt(value)
                ),
                help,
            )
        }
        "agent"
            if context
                .get_pair("context")
                .and_then(|pair| pair.value.as_scalar())
                .is_none_or(|context| !context.eq_ignore_ascii_case("fork")) =>
        {
            (
                "`agent` has no effect without `context: fork`".into(),
                "add `context: fork`, or remove `agent`".into(),
            )
        }
        "compatibility" if value.chars().count() > MAX_COMPATIBILITY_CHARS => (
            format!(
                "`compatibility` exceeds {MAX_COMPATIBILITY_CHARS} characters, so uploads are rejected"
            ),
            "shorten the value".into(),
        ),
        _ => return None,
    };
    Some(
        context
            .create_value_finding(&FIELD_VALUE, pair, message)
            .with_severity(Severity::Warning)
            .with_help(help),
    )
}

fn find_pattern_error(
    context: &LintContext,
    pair: &Pair,
    pattern: &str,
    span: Option<Span>,
) -> Option<Finding> {
    let has_wildcard = |part: &str| part.contains('*');
    let corrected = pattern.starts_with("./").then(|| pattern.trim_start_matches("./"));
    let (cause, help) = if corrected.is_some() {
        ("starts with `./`", "remove the leading `./`")
    } else if pattern.starts_with("../") || pattern.starts_with("~/") {
        ("points outside the project", "make the pattern relative to the agent's working directory")
    } else if pattern.split(' ').filter(|part| has_wildcard(part)).count() > 1 {
        ("has a space, which does not separate patterns", "separate the patterns with commas")
    } else if pattern.contains("\\*") && !pattern.contains('/') && !pattern.starts_with('\\') {
        ("has backslashes", "use forward slashes")
    } else if Glob::new(pattern).is_err() {
        ("has an unclosed bracket or brace", "add the closing bracket or brace")
    } else {
        return None;
    };
    let finding = context.create_finding(
        &PATHS_NEVER_MATCH,
        span.clone().unwrap_or(pair.value.span.clone()),
        format!("`{pattern}` {cause}, so it never matches"),
    );
    let finding = finding.with_key("paths").with_help(help);
    // Unquoted, a pattern that starts with `*` would be an alias.
    let stays_valid = |corrected: &&str| {
        pair.value.style == Style::Quoted || corrected.starts_with(char::is_alphanumeric)
    };
    Some(match span.zip(corrected.filter(stays_valid)) {
        Some((span, corrected)) => finding.with_replacement(
            "Remove the leading `./`",
            Applicability::Safe,
            span,
            corrected,
        ),
        None => finding,
    })
}
