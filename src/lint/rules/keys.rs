//! Keys that are duplicated, misspelled or ignored.

use rustc_hash::FxHashMap;

use super::tools::is_known_tool;
use crate::agents::LoadIssueKind;
use crate::agents::claude::fields::{FIELDS, FieldType, get_field_type};
use crate::agents::claude::is_true;
use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::example::Example;
use crate::lint::finding::Finding;
use crate::lint::fix::Applicability;
use crate::lint::fix_safety::GRANTING_KEYS;
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::skill::tools;
use crate::skill::yaml::{Node, Pair, Style};
use crate::util::text;
use crate::util::text::Span;

pub static CHECKS: &[Check] = &[
    Check { rules: &[&DUPLICATE_KEY], function: CheckFunction::Skill(check_duplicate_keys) },
    Check {
        rules: &[&MISSPELT_KEY, &IGNORED_KEY, &PROSE_READ_AS_KEY],
        function: CheckFunction::Skill(check_unknown_keys),
    },
];

/// Words that are one edit from a known key, but are not misspellings of it.
const SIMILAR_WORDS: [&str; 7] =
    ["agents", "models", "mode", "path", "names", "content", "contexts"];

/// From this length, a key that is similar to a known key is certainly a misspelling.
const MIN_UNAMBIGUOUS_LENGTH: usize = 9;

/// Bytes before a key that are searched for a heading.
const MAX_HEADING_BYTES: usize = 512;

static DUPLICATE_KEY: Rule = Rule {
    name: "duplicate-key",
    category: Category::Keys,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A key is defined twice",
    rationale: "Claude Code uses the last value. Most other agents skip the skill.",
    bad: Example::Fields("license: MIT\nlicense: MIT"),
    good: Example::Fields("license: MIT"),
    fix: Some(Applicability::Safe),
    explains: &[LoadIssueKind::DuplicateKey],
};

static MISSPELT_KEY: Rule = Rule {
    name: "misspelt-key",
    category: Category::Keys,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A key is a misspelling of a known key",
    rationale: "Agents silently ignore unknown keys, so a misspelled restriction has no effect.",
    bad: Example::Fields("user-invokable: false"),
    good: Example::Fields("user-invocable: false"),
    fix: Some(Applicability::Safe),
    explains: &[LoadIssueKind::Name, LoadIssueKind::Description, LoadIssueKind::UnknownKey],
};

static IGNORED_KEY: Rule = Rule {
    name: "ignored-key",
    category: Category::Keys,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "A key that looks like a setting or a tool list has no effect in a skill",
    rationale: "`tools` applies only to subagents, a setting under `metadata` is only data, and no agent reads `enabled`, `disabled` or `hidden`.",
    bad: Example::Fields("enabled: false"),
    good: Example::Fields("disable-model-invocation: true"),
    fix: None,
    explains: &[LoadIssueKind::UnknownKey],
};

static PROSE_READ_AS_KEY: Rule = Rule {
    name: "prose-read-as-key",
    category: Category::Keys,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A sentence that contains a colon is parsed as a key",
    rationale: "The YAML is valid, so no agent reports an error, but the model never sees the sentence. The cause is an unindented continuation line or a missing closing `---`.",
    bad: Example::Fields("description: Brews tea.\nUse when: the user is thirsty."),
    good: Example::Fields("description: >\n  Brews tea.\n  Use when: the user is thirsty."),
    fix: None,
    explains: &[LoadIssueKind::UnknownKey],
};

fn check_duplicate_keys(context: &LintContext) {
    let root = &context.skill.frontmatter.root;
    for pair in root.find_overridden_pairs() {
        let message = format!("`{}` is defined again below, so this value is ignored", pair.key);
        let mut finding = context
            .create_key_finding(&DUPLICATE_KEY, pair, message)
            .with_help("remove one of the definitions");
        if let Some(span) = find_redundant_lines(context, pair) {
            finding =
                finding.with_replacement("Remove the duplicate key", Applicability::Safe, span, "");
        }
        context.report(finding);
    }
}

/// The lines of the overridden `pair`, if removing them loses nothing.
fn find_redundant_lines(context: &LintContext, pair: &Pair) -> Option<Span> {
    let source = &context.skill.text;
    let root = &context.skill.frontmatter.root;
    let top_level_index =
        root.as_pairs().binary_search_by_key(&pair.key_span.start, |other| other.key_span.start);
    if root.style != Style::Block || top_level_index.is_err() {
        return None;
    }
    let value_span = &pair.value.span;
    let is_equal =
        source[context.get_pair(&pair.key)?.value.span.clone()] == source[value_span.clone()];
    let first_line = context.skill_document.get_line(pair.key_span.start);
    let last_line = context.skill_document.get_line(value_span.end);
    let ends_line =
        source.get(value_span.end..last_line.end()).is_none_or(|rest| rest.trim().is_empty());
    (is_equal && ends_line).then_some(first_line.start..last_line.next)
}

fn check_unknown_keys(context: &LintContext) {
    let mut misspellings = Vec::new();
    let mut misspelling_counts = FxHashMap::<&str, usize>::default();
    for pair in context.skill.frontmatter.root.as_pairs() {
        if let Some(intended_key) = find_intended_key(pair) {
            misspellings.push((pair, intended_key));
            *misspelling_counts.entry(intended_key).or_default() += 1;
        } else if get_field_type(&pair.key).is_none() {
            context.report_all(
                find_ignored_key(context, pair).or_else(|| find_prose_key(context, pair)),
            );
        }
    }
    let nested_pairs = context.skill.get("metadata").map_or(&[][..], Node::as_pairs);
    context.report_all(nested_pairs.iter().filter_map(|pair| find_nested_setting(context, pair)));
    for (pair, intended_key) in misspellings {
        context.report(create_misspelling_finding(
            context,
            pair,
            intended_key,
            misspelling_counts[intended_key],
        ));
    }
}

/// Whether a top-level key is a misspelling of `key`.
pub(super) fn has_misspelling(context: &LintContext, key: &str) -> bool {
    context
        .skill
        .frontmatter
        .root
        .as_pairs()
        .iter()
        .any(|pair| find_intended_key(pair) == Some(key))
}

/// The known key of which `pair` has a misspelling, unless its value is that key's default.
pub(super) fn find_intended_key(pair: &Pair) -> Option<&'static str> {
    let key = pair.key.as_str();
    if get_field_type(key).is_some() || SIMILAR_WORDS.contains(&key) || key.len() > 32 {
        return None;
    }
    let normalized = normalize_key(key);
    let max_distance = match normalized.len() {
        ..4 => 0,
        4..11 => 1,
        _ => 2,
    };
    let (intended_key, _) = FIELDS.iter().find(|(known_key, field_type)| {
        if known_key.len().abs_diff(key.len()) > 2 + max_distance
            || known_key.bytes().next() != normalized.bytes().next()
        {
            return false;
        }
        let distance = strsim::osa_distance(&normalized, &normalize_key(known_key));
        // `modal: true` is not a misspelling of `model`, because its value is not a model.
        distance == 0
            || distance <= max_distance
                && (normalized.len() >= MIN_UNAMBIGUOUS_LENGTH
                    || matches_type(*field_type, &pair.value))
    })?;
    let is_default_value = matches!(
        (*intended_key, pair.value.as_bool()),
        ("user-invocable", Some(true)) | ("disable-model-invocation", Some(false))
    );
    (!is_default_value).then_some(intended_key)
}

fn normalize_key(key: &str) -> String {
    key.to_lowercase().replace(['-', '_', ' '], "")
}

fn matches_type(field_type: FieldType, value: &Node) -> bool {
    match field_type {
        FieldType::Text => value.as_str().is_some(),
        FieldType::TextOrList => value.as_str().is_some() || value.is_list(),
        FieldType::Boolean => value.as_bool().is_some(),
        FieldType::Map => value.is_map(),
        FieldType::OneOf(choices) => value.as_str().is_some_and(|text| choices.contains(&text)),
    }
}

/// `misspelling_count` is the number of keys that are misspellings of `intended_key`.
fn create_misspelling_finding(
    context: &LintContext,
    pair: &Pair,
    intended_key: &str,
    misspelling_count: usize,
) -> Finding {
    let message = format!("`{}` is not a key that agents read, so it has no effect", pair.key);
    let mut finding = context.create_key_finding(&MISSPELT_KEY, pair, message);
    if context.get_pair(intended_key).is_some() {
        return finding
            .with_severity(Severity::Warning)
            .with_help(format!("merge the value into `{intended_key}`"));
    }
    // A target's load issue names the missing field, not the misspelled key.
    if matches!(intended_key, "name" | "description") {
        finding = finding.with_key(intended_key);
    }
    let is_guess = intended_key.len() < MIN_UNAMBIGUOUS_LENGTH
        && normalize_key(&pair.key) != normalize_key(intended_key)
        && !matches!(intended_key, "name" | "license");
    if is_guess {
        finding = finding.with_severity(Severity::Warning);
    }
    let is_unsafe = is_guess || misspelling_count > 1 || GRANTING_KEYS.contains(&intended_key);
    finding.with_help(format!("write `{intended_key}`")).with_replacement(
        format!("Rename the key to `{intended_key}`"),
        if is_unsafe { Applicability::Unsafe } else { Applicability::Safe },
        pair.key_span.clone(),
        intended_key,
    )
}

fn find_prose_key(context: &LintContext, pair: &Pair) -> Option<Finding> {
    let help = if pair.key.starts_with(char::is_uppercase) && follows_heading(context, pair) {
        "if this is the body, close the frontmatter with `---` above its heading"
    } else if pair.key.contains(' ') && follows_text_field(context, pair) {
        "join this line to the previous one, and put the whole value in double quotes"
    } else {
        return None;
    };
    let message = format!(
        "{} is parsed as a key, so the model never sees this line",
        text::format_excerpt(&pair.key)
    );
    Some(context.create_key_finding(&PROSE_READ_AS_KEY, pair, message).with_help(help))
}

/// Whether the lines before `pair` are a Markdown heading between two blank lines.
fn follows_heading(context: &LintContext, pair: &Pair) -> bool {
    let Some(block) = &context.skill.frontmatter.block else { return false };
    let source = &context.skill.text;
    let start = source.floor_char_boundary(pair.key_span.start.saturating_sub(MAX_HEADING_BYTES));
    let preceding_text =
        source.get(start.max(block.yaml.start)..pair.key_span.start).unwrap_or_default();
    let mut lines = preceding_text.lines().rev().map(str::trim);
    lines.next() == Some("")
        && lines.next().is_some_and(|line| line.starts_with('#'))
        && lines.next() == Some("")
}

fn follows_text_field(context: &LintContext, pair: &Pair) -> bool {
    ["description", "when_to_use"].into_iter().filter_map(|key| context.get_pair(key)).any(
        |field| {
            let gap = context.skill.text.get(field.value.span.end..pair.key_span.start);
            gap.is_some_and(|gap| gap.len() < 8 && gap.trim().is_empty())
        },
    )
}

/// The finding for a `pair` under `metadata` that would change the skill at the top level.
fn find_nested_setting(context: &LintContext, pair: &Pair) -> Option<Finding> {
    let has_effect = match pair.key.as_str() {
        "user-invocable" => !is_true(&pair.value),
        "disable-model-invocation" => is_true(&pair.value),
        "allowed-tools" | "disallowed-tools" | "hooks" => true,
        "context" => pair.value.as_str() == Some("fork"),
        _ => false,
    };
    if !has_effect || context.get_pair(&pair.key).is_some() {
        return None;
    }
    let message = format!("`{}` has no effect under `metadata`", pair.key);
    let finding = context.create_finding(&IGNORED_KEY, pair.key_span.clone(), message);
    Some(finding.with_help("move the key to the top level of the frontmatter"))
}

fn find_ignored_key(context: &LintContext, pair: &Pair) -> Option<Finding> {
    const DISABLE_HELP: &str =
        "set `disable-model-invocation: true`, or disable the skill in the agent's settings";
    let names_known_tool = || {
        tools::parse_tools(&pair.value)
            .iter()
            .any(|entry| is_known_tool(tools::get_tool_name(entry)))
    };
    let help = match pair.key.as_str() {
        "enabled" if pair.value.as_bool() == Some(false) => DISABLE_HELP,
        "disabled" if is_true(&pair.value) => DISABLE_HELP,
        "hidden" if is_true(&pair.value) => {
            "set `user-invocable: false` to hide the skill from the menu"
        }
        "tools" if is_linked_subagent(context) => return None,
        "tools" if context.get_pair("allowed-tools").is_none() && names_known_tool() => {
            "use `allowed-tools` to pre-approve tools, or `disallowed-tools` to deny them"
        }
        _ => return None,
    };
    let message = format!("`{}` has no effect in a skill", pair.key);
    Some(context.create_key_finding(&IGNORED_KEY, pair, message).with_help(help))
}

/// Whether `SKILL.md` is a symlink to the definition of a subagent.
fn is_linked_subagent(context: &LintContext) -> bool {
    context.location.escaping_symlinks.iter().any(|(path, target)| {
        path == crate::skill::SKILL_FILE && target.iter().any(|name| name == "agents")
    })
}
