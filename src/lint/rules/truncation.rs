//! Valid YAML of which the model sees only a part.

use super::suppressions::is_suppression;
use crate::agents::{CLAUDE_CODE, LoadIssueKind, claude};
use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::example::{Example, Sample};
use crate::lint::finding::Finding;
use crate::lint::fix::Applicability;
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::skill::frontmatter::{find_recovered_span, find_trailing_comment};
use crate::skill::yaml;
use crate::skill::yaml::{Pair, Style};
use crate::util::text;
use crate::util::text::{collapse_whitespace, format_excerpt, format_thousands, utf16_len};

pub static CHECKS: &[Check] = &[
    Check {
        rules: &[&DESCRIPTION_TRUNCATED, &FRONTMATTER_TRUNCATED],
        function: CheckFunction::Skill(check_yaml_truncation),
    },
    Check { rules: &[&LISTING_TRUNCATED], function: CheckFunction::Skill(check_listing_length) },
];

const TEXT_KEYS: [&str; 4] = ["description", "when_to_use", "argument-hint", "compatibility"];

static DESCRIPTION_TRUNCATED: Rule = Rule {
    name: "description-truncated",
    category: Category::Truncation,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A description or another text field is truncated at ` #` or `---`",
    rationale: "YAML parses ` #` as the start of a comment, and a leading `&` or `!` as an anchor or tag. Claude Code ends the frontmatter at any `---`, even in quotes. No agent reports the lost text.",
    bad: Example::Fields("description: Orders blend #7 when stock is low."),
    good: Example::Fields("description: \"Orders blend #7 when stock is low.\""),
    fix: Some(Applicability::Safe),
    explains: &[LoadIssueKind::Description, LoadIssueKind::Syntax],
};

static FRONTMATTER_TRUNCATED: Rule = Rule {
    name: "frontmatter-truncated",
    category: Category::Truncation,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "`---` in a comment or a value ends the frontmatter early",
    rationale: "Claude Code ends the frontmatter at the first `---` in any position, and ignores the fields after it.",
    bad: Example::Fields("# --- options ---\nuser-invocable: false"),
    good: Example::Fields("# options\nuser-invocable: false"),
    fix: Some(Applicability::Safe),
    explains: &[LoadIssueKind::Description, LoadIssueKind::Syntax, LoadIssueKind::Field],
};

static LISTING_TRUNCATED: Rule = Rule {
    name: "listing-truncated",
    category: Category::Truncation,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "`description` and `when_to_use` together exceed Claude Code's limit of 1,536 characters",
    rationale: "The model sees only the start, and trigger phrases are usually at the end.",
    bad: Example::Files(&[(
        "tea/SKILL.md",
        Sample::Repeated(
            "---\nname: tea\ndescription: Brews tea.\nwhen_to_use: ",
            "for tea ",
            200,
            "\n---\n",
        ),
    )]),
    good: Example::Fields("when_to_use: For tea."),
    fix: None,
    explains: &[],
};

fn check_yaml_truncation(context: &LintContext) {
    for pair in TEXT_KEYS.into_iter().filter_map(|key| context.get_pair(key)) {
        context.report_all(find_comment_truncation(context, pair));
    }
    context.report_all(find_fence_truncation(context));
}

fn find_comment_truncation(context: &LintContext, pair: &Pair) -> Option<Finding> {
    let source = &context.skill.text;
    let Pair { key, value: node, .. } = pair;
    if node.style != Style::Plain {
        return None;
    }
    let add_quoting_fix = |finding: Finding, applicability, span: text::Span| {
        let finding = finding.with_key(key).with_help("put the whole value in double quotes");
        finding.with_replacement(
            "Quote the value",
            applicability,
            span.clone(),
            yaml::format_scalar(&collapse_whitespace(&source[span])),
        )
    };
    let comment = find_trailing_comment(node, source)
        .filter(|comment| !is_suppression(&source[comment.clone()]));
    let create_comment_finding = |comment: &text::Span| {
        let lost_text = format_excerpt(&source[comment.clone()]);
        context.create_finding(
            &DESCRIPTION_TRUNCATED,
            comment.clone(),
            format!("YAML parses ` #` as a comment, so `{key}` loses {lost_text}"),
        )
    };
    match (find_recovered_span(node, source), comment) {
        (Some(recovered_span), Some(comment)) if recovered_span.end == comment.end => Some(
            add_quoting_fix(create_comment_finding(&comment), Applicability::Safe, recovered_span),
        ),
        (Some(recovered_span), _) => {
            let word = source[recovered_span.clone()].split_whitespace().next()?;
            let message = format!("YAML parses `{word}` as an anchor or tag, so `{key}` loses it");
            Some(add_quoting_fix(
                context.create_finding(
                    &DESCRIPTION_TRUNCATED,
                    recovered_span.start..recovered_span.start + word.len(),
                    message,
                ),
                Applicability::Safe,
                recovered_span,
            ))
        }
        // `# note` may be a real comment, unless it interrupts a sentence.
        (None, Some(comment))
            if interrupts_sentence(node.as_scalar()?, &source[comment.clone()]) =>
        {
            Some(add_quoting_fix(
                create_comment_finding(&comment).with_severity(Severity::Warning),
                Applicability::Unsafe,
                node.span.start..comment.end,
            ))
        }
        (None, _) => None,
    }
}

fn interrupts_sentence(before: &str, comment: &str) -> bool {
    let continues_sentence =
        comment[1..].trim_start().starts_with(|character: char| !character.is_uppercase());
    continues_sentence
        && before.contains(' ')
        && !before.ends_with(['.', '!', '?', '。', ')', ']', '>'])
}

fn find_fence_truncation(context: &LintContext) -> Option<Finding> {
    let source = &context.skill.text;
    let frontmatter = &context.skill.frontmatter;
    let yaml = &frontmatter.block.as_ref()?.yaml;
    let offset = yaml.start + source[yaml.clone()].find("---")?;
    let enclosing_pair =
        frontmatter.root.as_pairs().iter().find(|pair| pair.value.span.contains(&offset));
    let Some((pair, text)) = enclosing_pair.and_then(|pair| Some((pair, pair.value.as_str()?)))
    else {
        let line = text::find_line_at(source, offset);
        let finding = context
            .create_finding(
                &FRONTMATTER_TRUNCATED,
                offset..offset + 3,
                "Claude Code ends the frontmatter at this `---`",
            )
            .with_help("use fewer dashes, or other characters");
        let is_comment = enclosing_pair.is_none() && line.text.trim_start().starts_with('#');
        return Some(if is_comment {
            finding.with_replacement(
                "Replace `---` with `===`",
                Applicability::Safe,
                line.span(),
                line.text.replace("---", "==="),
            )
        } else {
            finding
        });
    };
    let rule = if TEXT_KEYS.contains(&pair.key.as_str()) {
        &DESCRIPTION_TRUNCATED
    } else {
        &FRONTMATTER_TRUNCATED
    };
    let message = format!(
        "Claude Code ends the frontmatter at this `---`, so `{}` loses {}",
        pair.key,
        format_excerpt(&source[offset..pair.value.span.end])
    );
    let finding = context
        .create_finding(rule, offset..offset + 3, message)
        .with_help("use an em dash (—), or write `--\\x2d` inside double quotes");
    let is_fully_parsed =
        find_recovered_span(&pair.value, source).is_none() && !pair.value.has_properties;
    Some(if is_fully_parsed {
        finding.with_replacement(
            "Quote the value and escape the dashes",
            Applicability::Safe,
            pair.value.span.clone(),
            yaml::format_scalar(text),
        )
    } else {
        finding
    })
}

fn check_listing_length(context: &LintContext) {
    let Some(pair) = context.get_pair("when_to_use") else { return };
    let description_length =
        context.get_pair("description").map_or(0, |pair| pair.value.span.len());
    // Loading is expensive, and short source text cannot expand to the limit.
    if (pair.value.span.len() + description_length) * 2 <= claude::MAX_ENTRY_LENGTH {
        return;
    }
    let Some(listing) = CLAUDE_CODE.load_skill(context.skill).listing_text else { return };
    let length = utf16_len(&listing);
    if length <= claude::MAX_ENTRY_LENGTH {
        return;
    }
    let visible = text::truncate_utf16(&listing, claude::MAX_ENTRY_LENGTH - 1);
    let message = format!(
        "`description` and `when_to_use` total {} characters, and Claude Code shows {}; it loses {}",
        format_thousands(length),
        format_thousands(claude::MAX_ENTRY_LENGTH),
        format_excerpt(&listing[visible.len()..])
    );
    let finding = context.create_key_finding(&LISTING_TRUNCATED, pair, message);
    context.report(finding.with_help("shorten the fields, and put the trigger phrases first"));
}
