//! Text in the body that an agent interprets differently than its author intended.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::document::{Document, MAX_FINDINGS};
use crate::lint::example::Example;
use crate::lint::finding::Finding;
use crate::lint::fix::{Applicability, FixAction};
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::skill::markdown::LiteralKind;
use crate::skill::{markdown, scaffold};
use crate::util::text;
use crate::util::text::format_excerpt;

pub static CHECKS: &[Check] = &[
    Check { rules: &[&ACCIDENTAL_ARGUMENT], function: CheckFunction::Skill(check_arguments) },
    Check {
        rules: &[&INLINE_SHELL_IN_EXAMPLE],
        function: CheckFunction::Skill(check_inline_commands),
    },
    Check { rules: &[&PLACEHOLDER_LEFT], function: CheckFunction::Document(check_placeholders) },
    Check {
        rules: &[&PLUGIN_ROOT_OUTSIDE_PLUGIN],
        function: CheckFunction::Skill(check_plugin_root),
    },
];

/// The highest `$N` that is reported. Few invocations have more than six words.
const MAX_ARGUMENT_INDEX: usize = 5;

/// What `skills new`, and other scaffolds, leave for the author to replace.
static PLACEHOLDERS: LazyLock<[Finder; 3]> =
    LazyLock::new(|| [scaffold::PLACEHOLDER, "[TODO:", "[fill in"].map(Finder::new));

static ACCIDENTAL_ARGUMENT: Rule = Rule {
    name: "accidental-argument",
    category: Category::Body,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "A `$1` in code is replaced by an argument in a skill that declares none",
    rationale: "Claude Code substitutes `$0` to `$9` everywhere, including code blocks, when the skill is invoked with enough arguments. Prices are not reported.",
    bad: Example::Body("```sql\nSELECT * FROM tea WHERE id = $1;\n```"),
    good: Example::Body("```sql\nSELECT * FROM tea WHERE id = \\$1;\n```"),
    fix: Some(Applicability::Unsafe),
    explains: &[],
};

static INLINE_SHELL_IN_EXAMPLE: Rule = Rule {
    name: "inline-shell-in-example",
    category: Category::Body,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "An inline shell command in an example or a comment still runs",
    rationale: "Claude Code runs an exclamation mark followed by a command in backticks in any position. If the command fails or needs approval, the skill does not load.",
    bad: Example::Body("```markdown\nToday is !`date`.\n```"),
    good: Example::Body("Today is !`date`."),
    fix: None,
    explains: &[],
};

static PLACEHOLDER_LEFT: Rule = Rule {
    name: "placeholder-left",
    category: Category::Body,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A template placeholder has not been replaced",
    rationale: "The model reads the placeholder as part of the instructions.",
    bad: Example::Body("TODO(skill): list the steps."),
    good: Example::Body("Name the ticket SPEC-XXX."),
    fix: None,
    explains: &[],
};

static PLUGIN_ROOT_OUTSIDE_PLUGIN: Rule = Rule {
    name: "plugin-root-outside-plugin",
    category: Category::Body,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "`${CLAUDE_PLUGIN_ROOT}` is used in a skill that is not in a plugin",
    rationale: "The variable is expanded only in plugin skills. Elsewhere it remains literal text, and the path does not exist.",
    bad: Example::Body("Run `sh ${CLAUDE_PLUGIN_ROOT}/pour.sh`."),
    good: Example::Body("Run `ls ${CLAUDE_SKILL_DIR}`."),
    fix: None,
    explains: &[],
};

fn check_arguments(context: &LintContext) {
    context.report_all(find_accidental_arguments(context, &context.skill_document));
}

fn check_inline_commands(context: &LintContext) {
    context.report_all(find_example_commands(&context.skill_document));
}

fn check_plugin_root(context: &LintContext) {
    context.report_all(find_plugin_root_uses(context, &context.skill_document));
}

fn check_placeholders(context: &LintContext, document: &Document) {
    if !document.is_markdown() {
        return;
    }
    let is_skill_document = crate::skill::is_skill_file(document.relative_path);
    // In a bundled template, other tools' placeholders are intentional.
    let finders = &PLACEHOLDERS[..if is_skill_document { PLACEHOLDERS.len() } else { 1 }];
    let mut placeholder_offsets = Vec::new();
    for finder in finders {
        for offset in finder.find_iter(document.text.as_bytes()) {
            if offset < document.body_start
                || !is_in_code(document, offset)
                || document.text[offset..].starts_with("TODO(skill):")
            {
                placeholder_offsets.push(offset);
            }
        }
    }
    placeholder_offsets.sort_unstable();
    let Some((&first, others)) = placeholder_offsets.split_first() else { return };
    let create_finding = |offset: usize, count: usize| {
        let verb = if count == 1 { "is" } else { "are" };
        let message =
            format!("{} {verb} not yet replaced", text::format_count(count, "placeholder"));
        document
            .create_finding(&PLACEHOLDER_LEFT, offset..document.get_line(offset).end(), message)
            .with_help("replace or remove each placeholder")
    };
    let repeats =
        others.iter().take(MAX_FINDINGS).map(|&offset| create_finding(offset, 1)).collect();
    context.report(Finding { repeats, ..create_finding(first, placeholder_offsets.len()) });
}

/// Whether `offset` is in a code span or a code block.
fn is_in_code(document: &Document, offset: usize) -> bool {
    let literal = document.outline().find_literal_at(offset);
    literal.is_some_and(|literal| literal.kind != LiteralKind::Comment)
}

fn find_accidental_arguments(context: &LintContext, document: &Document) -> Option<Finding> {
    let dollar_offsets = memchr::memchr_iter(b'$', document.get_body().as_bytes())
        .map(|offset| document.body_start + offset);
    let substituted: Vec<_> =
        dollar_offsets.filter(|&offset| is_substituted(document.text, offset)).collect();
    let takes_arguments = || {
        context.get_pair("argument-hint").is_some()
            || context.get_pair("arguments").is_some()
            || document.get_body().contains("$ARGUMENTS")
    };
    if substituted.is_empty() || takes_arguments() {
        return None;
    }
    // In prose, `$1` is an intended argument, or a price.
    let is_literal =
        |offset: usize| !is_price(document.text, offset) && is_in_source_code(document, offset);
    let get_argument_index =
        |offset: usize| usize::from(document.text.as_bytes()[offset + 1] - b'0');
    let mut literal_offsets = substituted
        .iter()
        .filter(|&&offset| get_argument_index(offset) <= MAX_ARGUMENT_INDEX && is_literal(offset));
    let create_finding = |offset: usize, other_count| {
        let token = &document.text[offset..offset + 2];
        let word_count = get_argument_index(offset) + 1;
        let message = format!(
            "`{token}`{} is replaced by an argument whenever the skill is invoked with {} or more",
            format_other_count(other_count),
            text::format_count(word_count, "word")
        );
        document
            .create_finding(&ACCIDENTAL_ARGUMENT, offset..offset + 2, message)
            .with_help(format!("write `\\{token}` to keep the literal text"))
    };
    let first = create_finding(*literal_offsets.next()?, substituted.len() - 1);
    let repeats =
        literal_offsets.take(MAX_FINDINGS).map(|&offset| create_finding(offset, 0)).collect();
    let escapes = substituted.iter().map(|&offset| (offset..offset, "\\".into())).collect();
    Some(Finding { repeats, ..first }.with_fix(
        "Escape each `$` with a backslash",
        Applicability::Unsafe,
        FixAction::Splice(escapes),
    ))
}

/// Claude Code does not substitute `\$1`, `$1.50`, `$1,000`, `$1k`, `US$1` and awk's `print $1`.
fn is_substituted(source: &str, offset: usize) -> bool {
    let before = &source[..offset];
    let after = &source.as_bytes()[offset + 1..];
    let continues_token = match after {
        [digit, ..] if !digit.is_ascii_digit() => return false,
        [] => return false,
        [_, b'.' | b',', next, ..] if next.is_ascii_digit() => true,
        [_, next, ..] => next.is_ascii_alphanumeric() || *next == b'_',
        [_] => false,
    };
    let prefix = &before[before.floor_char_boundary(offset.saturating_sub(80))..];
    let in_awk_print = prefix
        .rsplit_once("print")
        .is_some_and(|(_, suffix)| !suffix.contains(['}', '\n']) && prefix.contains("awk"));
    !continues_token
        && !before.ends_with(|character: char| character == '\\' || character.is_ascii_uppercase())
        && !in_awk_print
}

/// Whether the `$` at `offset` starts an amount such as `$5/month` or `$5-15M`.
fn is_price(source: &str, offset: usize) -> bool {
    let suffix = source[offset + 2..].strip_prefix(['/', '-', '–']);
    suffix.is_some_and(|rest| {
        rest.starts_with(|character: char| character.is_ascii_digit() || character == '$')
            || ["mo", "day", "year", "yr", "hour", "user", "seat"]
                .iter()
                .any(|unit| rest.starts_with(unit))
    })
}

/// Whether `offset` is in a code block with a programming language, or an operand in other code.
fn is_in_source_code(document: &Document, offset: usize) -> bool {
    document.outline().find_literal_at(offset).is_some_and(|literal| match &literal.kind {
        LiteralKind::CodeSpan => {
            is_operand(document.text, offset) || document.text[offset + 2..].starts_with('`')
        }
        LiteralKind::Fenced(language) => {
            !["markdown", "md", "text", "txt"].contains(&language.as_str())
                && (!language.is_empty() || is_operand(document.text, offset))
        }
        LiteralKind::Indented | LiteralKind::Comment => false,
    })
}

/// Whether the `$` at `offset` follows an assignment or a quote, as no price does.
fn is_operand(source: &str, offset: usize) -> bool {
    source[..offset].trim_end_matches(' ').ends_with(['=', '"', '\'', '{'])
}

/// One finding for all inline commands in code or comments, since a skill that documents
/// the syntax has dozens.
fn find_example_commands(document: &Document) -> Option<Finding> {
    let mut is_wrapper_by_offset = FxHashMap::default();
    let mut examples = Vec::new();
    for inline_command in markdown::find_inline_commands(document.get_body()) {
        if inline_command.is_block {
            continue;
        }
        let start = document.body_start + inline_command.span.start;
        let end = document.body_start + inline_command.span.end;
        let Some(literal) = document.outline().find_literal_at(start) else { continue };
        let container = match literal.kind {
            LiteralKind::Comment => "a comment",
            LiteralKind::CodeSpan => "a code span",
            LiteralKind::Fenced(_) | LiteralKind::Indented => {
                let is_wrapper = is_wrapper_by_offset
                    .entry(literal.span.start)
                    .or_insert_with(|| is_output_wrapper(&document.text[literal.span.clone()]));
                if *is_wrapper {
                    continue;
                }
                "a code block"
            }
        };
        examples.push(ExampleCommand {
            command: inline_command.command,
            span: start..end,
            container,
        });
        if examples.len() > MAX_FINDINGS {
            break;
        }
    }

    let create_finding = |example: &ExampleCommand, other_count| {
        let message = format!(
            "Claude Code runs {}{} when the skill is invoked, although it is in {}",
            format_excerpt(example.command),
            format_other_count(other_count),
            example.container
        );
        document
            .create_finding(&INLINE_SHELL_IN_EXAMPLE, example.span.clone(), message)
            .with_help("put a space after the `!`, or move the example into a bundled file")
    };
    let (first, others) = examples.split_first()?;
    let repeats = others.iter().map(|example| create_finding(example, 0)).collect();
    Some(Finding { repeats, ..create_finding(first, others.len()) })
}

struct ExampleCommand<'a> {
    command: &'a str,
    span: text::Span,
    /// The enclosing Markdown element, as a noun phrase.
    container: &'static str,
}

/// Whether `block` contains only inline commands, and so only formats their output.
fn is_output_wrapper(block: &str) -> bool {
    let mut lines = block.lines().map(str::trim);
    lines.all(|line| line.is_empty() || line.starts_with("```") || line.starts_with("!`"))
}

fn format_other_count(other_count: usize) -> String {
    if other_count == 0 { String::new() } else { format!(" (and {other_count} more)") }
}

fn find_plugin_root_uses(context: &LintContext, document: &Document) -> Option<Finding> {
    const VARIABLE: &str = "${CLAUDE_PLUGIN_ROOT}";
    let location = &context.location;
    let is_plain_skill = location.plugin.is_none()
        && location
            .skills_directory
            .as_ref()
            .is_some_and(|directory| directory.ends_with(".claude/skills"));
    let is_only_explained = || document.get_body().contains(&format!("`{VARIABLE}`"));
    if !is_plain_skill || !document.get_body().contains(VARIABLE) || is_only_explained() {
        return None;
    }
    let mut findings = document.get_body().match_indices(VARIABLE).map(|(offset, _)| {
        let start = document.body_start + offset;
        let message =
            format!("`{VARIABLE}` is not expanded, because this skill is not in a plugin");
        document
            .create_finding(&PLUGIN_ROOT_OUTSIDE_PLUGIN, start..start + VARIABLE.len(), message)
            .with_help("use `${CLAUDE_SKILL_DIR}` for the skill's own directory")
    });
    let first = findings.next()?;
    Some(Finding { repeats: findings.collect(), ..first })
}
