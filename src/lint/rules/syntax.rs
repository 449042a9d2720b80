//! The presence, encoding and YAML syntax of the frontmatter.

use crate::agents::LoadIssueKind;
use crate::agents::claude::fields::{FieldType, get_field_type};
use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::example::Example;
use crate::lint::finding::Finding;
use crate::lint::fix::{Applicability, FixAction};
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::skill::fence::FrontmatterBlock;
use crate::skill::recover::{SyntaxError, SyntaxErrorKind};
use crate::skill::yaml;
use crate::util::text;
use crate::util::text::Encoding;

pub static CHECKS: &[Check] = &[
    Check {
        rules: &[&FILE_ENCODING, &BYTE_ORDER_MARK],
        function: CheckFunction::Skill(check_encoding),
    },
    Check {
        rules: &[
            &FRONTMATTER_MISSING,
            &FRONTMATTER_NOT_FIRST,
            &FRONTMATTER_FENCE,
            &UNQUOTED_COLON,
            &INVALID_YAML,
        ],
        function: CheckFunction::Skill(check_frontmatter),
    },
];

static FRONTMATTER_MISSING: Rule = Rule {
    name: "frontmatter-missing",
    category: Category::Syntax,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "The file has no frontmatter",
    rationale: "Claude Code lists the first line of the body instead of a description, so the model rarely selects the skill. Other agents skip it.",
    bad: Example::Whole("# Tea\n\nBoil water.\n"),
    good: Example::Fields(""),
    fix: None,
    explains: &[LoadIssueKind::Fence],
};

static FRONTMATTER_NOT_FIRST: Rule = Rule {
    name: "frontmatter-not-first",
    category: Category::Syntax,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "There is text before the opening `---`",
    rationale: "Frontmatter is recognized only at the start of the file. With even a blank line before it, every field is ignored.",
    bad: Example::Whole("<!-- built -->\n---\nname: tea\ndescription: Brews tea.\n---\n"),
    good: Example::Whole("---\nname: tea\ndescription: Brews tea.\n---\n<!-- built -->\n"),
    fix: Some(Applicability::Safe),
    explains: &[LoadIssueKind::Fence],
};

static FRONTMATTER_FENCE: Rule = Rule {
    name: "frontmatter-fence",
    category: Category::Syntax,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A frontmatter fence is missing, or is not a line of exactly three dashes",
    rationale: "Agents parse `----`, `...` and indented fences differently, and most find no frontmatter.",
    bad: Example::Whole("---\nname: tea\ndescription: Brews tea.\n...\n# Tea\n"),
    good: Example::Fields(""),
    fix: Some(Applicability::Safe),
    explains: &[LoadIssueKind::Fence],
};

static UNQUOTED_COLON: Rule = Rule {
    name: "unquoted-colon",
    category: Category::Syntax,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "An unquoted value contains `: `",
    rationale: "The YAML is invalid. Lenient agents repair the simplest case, and strict agents skip the skill. Claude Code's repair also corrupts a nearby `>` or `|` block, and then every field is ignored.",
    bad: Example::Fields("description: Brews tea. Steps: boil, steep."),
    good: Example::Fields("description: \"Brews tea. Steps: boil, steep.\""),
    fix: Some(Applicability::Safe),
    explains: &[LoadIssueKind::Syntax],
};

static INVALID_YAML: Rule = Rule {
    name: "invalid-yaml",
    category: Category::Syntax,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "The frontmatter is not valid YAML",
    rationale: "Unless its repair succeeds, Claude Code loads the skill without any field, including `disable-model-invocation`. Other agents skip the skill.",
    bad: Example::Fields("argument-hint: [blend] [cups]"),
    good: Example::Fields("argument-hint: \"[blend] [cups]\""),
    fix: Some(Applicability::Safe),
    explains: &[LoadIssueKind::Syntax, LoadIssueKind::Size],
};

static FILE_ENCODING: Rule = Rule {
    name: "file-encoding",
    category: Category::Syntax,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "The file is UTF-16, is not valid UTF-8, or has CR line endings",
    rationale: "Agents read UTF-8 with LF or CRLF line endings, and decode anything else incorrectly.",
    bad: Example::Whole("---\rname: tea\rdescription: Brews tea.\r---\r"),
    good: Example::Fields(""),
    fix: Some(Applicability::Safe),
    explains: &[LoadIssueKind::Encoding],
};

static BYTE_ORDER_MARK: Rule = Rule {
    name: "byte-order-mark",
    category: Category::Syntax,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "The file starts with a byte-order mark",
    rationale: "Some Windows editors add one. Claude Code strips it, but Codex and the specification's validator find no frontmatter.",
    bad: Example::Whole("\u{feff}---\nname: tea\ndescription: Brews tea.\n---\n"),
    good: Example::Fields(""),
    fix: Some(Applicability::Safe),
    explains: &[LoadIssueKind::Encoding],
};

fn check_encoding(context: &LintContext) {
    context.report_all(find_encoding_error(context));
}

fn check_frontmatter(context: &LintContext) {
    let frontmatter = &context.skill.frontmatter;
    let Some(block) = &frontmatter.block else {
        let help = "start the file with `---`, a `name:` line, a `description:` line, and `---`";
        let message = if context.skill.size == 0 {
            "the file is empty"
        } else {
            "the file has no frontmatter"
        };
        return context
            .report(context.create_file_finding(&FRONTMATTER_MISSING, message).with_help(help));
    };
    context.report_all(find_fence_errors(context, block));
    context.report_all(
        frontmatter.syntax_errors.iter().map(|error| create_syntax_finding(context, error)),
    );
}

fn find_encoding_error(context: &LintContext) -> Option<Finding> {
    let source = &context.skill.text;
    let add_reencode_fix = |finding: Finding| {
        finding.with_help("save the file as UTF-8 without a byte-order mark").with_fix(
            "Convert to UTF-8 without a byte-order mark",
            Applicability::Safe,
            FixAction::Reencode,
        )
    };
    Some(match context.skill.encoding {
        Encoding::Utf8Bom => add_reencode_fix(context.create_file_finding(
            &BYTE_ORDER_MARK,
            "the file starts with a byte-order mark, so Codex and other agents find no frontmatter",
        )),
        Encoding::Utf16Le | Encoding::Utf16Be => add_reencode_fix(
            context.create_file_finding(&FILE_ENCODING, "the file is encoded as UTF-16"),
        ),
        Encoding::Invalid => {
            let offset = source.find('\u{fffd}').unwrap_or(0);
            let message = "the file is not valid UTF-8, so the model sees this byte as `\u{fffd}` and Codex skips the skill";
            context.create_finding(&FILE_ENCODING, offset..offset + 3, message).with_help(
                "convert the file from its current encoding, often Windows-1252, to UTF-8",
            )
        }
        Encoding::Utf8 if source.starts_with("---\r") && !source.contains('\n') => context
            .create_file_finding(&FILE_ENCODING, "the file has CR line endings")
            .with_help("save the file with LF or CRLF line endings")
            .with_replacement(
                "Convert line endings to LF",
                Applicability::Safe,
                0..source.len(),
                source.replace('\r', "\n"),
            ),
        Encoding::Utf8 => return None,
    })
}

fn find_fence_errors(context: &LintContext, block: &FrontmatterBlock) -> Vec<Finding> {
    let source = &context.skill.text;
    let newline = text::detect_newline(source);
    let create_fence_finding = |span: &text::Span| {
        let finding = context.create_finding(
            &FRONTMATTER_FENCE,
            span.clone(),
            "this fence is not a line of exactly three dashes",
        );
        finding.with_help("write `---` at the start of the line").with_replacement(
            "Replace the fence with `---`",
            Applicability::Safe,
            span.clone(),
            "---",
        )
    };
    let mut findings =
        Vec::from_iter((!block.opens_exactly).then(|| create_fence_finding(&block.open)));
    if block.close.is_empty() {
        let prefix = if source[..block.close.start].ends_with('\n') { "" } else { newline };
        let finding = context
            .create_file_finding(&FRONTMATTER_FENCE, "the frontmatter is never closed")
            .with_help("add a line of `---` after the last field");
        findings.push(finding.with_replacement(
            "Insert the closing `---`",
            Applicability::Unsafe,
            block.close.clone(),
            format!("{prefix}---{newline}"),
        ));
    } else if !block.closes_exactly {
        findings.push(create_fence_finding(&block.close));
    }
    if block.open.start > 0 {
        let preceding_text = &source[..block.open.start];
        let finding = context.create_file_finding(
            &FRONTMATTER_NOT_FIRST,
            "the frontmatter is not at the start of the file",
        );
        let removal = (0..block.open.start, String::new());
        findings.push(if preceding_text.trim().is_empty() {
            finding.with_help("remove the whitespace before the opening `---`").with_fix(
                "Remove the leading whitespace",
                Applicability::Safe,
                FixAction::Splice(vec![removal]),
            )
        } else if block.close.is_empty() {
            finding.with_help("close the frontmatter, and move the preceding text below it")
        } else {
            let prefix = if block.body == block.close.end { newline } else { "" };
            let insertion = (block.body..block.body, format!("{prefix}{preceding_text}"));
            finding.with_help("move the preceding text below the closing `---`").with_fix(
                "Move the text below the frontmatter",
                Applicability::Safe,
                FixAction::Splice(vec![removal, insertion]),
            )
        });
    }
    findings
}

fn create_syntax_finding(context: &LintContext, error: &SyntaxError) -> Finding {
    let source_text = &context.skill.text[error.span.clone()];
    let rule = if error.kind == SyntaxErrorKind::Colon { &UNQUOTED_COLON } else { &INVALID_YAML };
    let span = error.get_primary_span(&context.skill.text);
    let mut finding = context.create_finding(
        rule,
        span,
        format!("{}, so strict agents skip the skill", error.format_cause()),
    );
    finding.key.clone_from(&error.key);
    let finding = finding.with_help(match error.kind {
        SyntaxErrorKind::IndentedKey => "remove the indentation, to align the key with the others",
        SyntaxErrorKind::Colon | SyntaxErrorKind::Comment | SyntaxErrorKind::Indicator(_) => {
            "put the whole value in double quotes"
        }
        SyntaxErrorKind::Quote => {
            "put one pair of quotes around the whole value, and write `\\\"` for a quote inside it"
        }
        SyntaxErrorKind::Unindented => {
            "join the lines, or indent those after the first by two spaces"
        }
        SyntaxErrorKind::Tab => "indent with spaces",
        SyntaxErrorKind::MissingSpace => "write a space after the colon",
        SyntaxErrorKind::TooComplex => {
            "keep the frontmatter to a few plain fields, and move the rest into files"
        }
        SyntaxErrorKind::Other => {
            "each line must be `key: value`, an indented continuation line, or a `#` comment"
        }
    });
    match (error.kind, &error.recovered_value) {
        (SyntaxErrorKind::Tab, _) => {
            let indents = text::iter_lines(&context.skill.text, error.span.clone()).map(|line| {
                (line.start..line.start + line.indent_len(), &line.text[..line.indent_len()])
            });
            finding.with_fix(
                "Replace tabs with spaces",
                Applicability::Safe,
                FixAction::Splice(
                    indents.map(|(span, indent)| (span, indent.replace('\t', "  "))).collect(),
                ),
            )
        }
        (SyntaxErrorKind::MissingSpace, _) => {
            let whitespace_length = source_text.len() - source_text.trim_start().len();
            finding.with_replacement(
                "Insert a space after the colon",
                Applicability::Safe,
                error.span.start..error.span.start + whitespace_length,
                " ",
            )
        }
        (SyntaxErrorKind::IndentedKey, _) => {
            let lines = text::iter_lines(&context.skill.text, error.span.clone());
            let indent_length = lines.clone().next().map_or(0, |line| line.indent_len());
            finding.with_fix(
                "Remove the indentation",
                Applicability::Safe,
                FixAction::Splice(
                    lines
                        .map(|line| {
                            (
                                line.start..line.start + line.indent_len().min(indent_length),
                                String::new(),
                            )
                        })
                        .collect(),
                ),
            )
        }
        (_, Some(recovered_value)) => match get_quoting_applicability(error, source_text) {
            Some(applicability) => {
                // An unindented value on the line after its key also needs indentation.
                let is_unindented = context.skill.text[..error.span.start].ends_with(['\n', '\r']);
                let indent = if is_unindented { "  " } else { "" };
                finding.with_replacement(
                    "Quote the value",
                    applicability,
                    error.span.clone(),
                    format!("{indent}{}", yaml::format_scalar(recovered_value)),
                )
            }
            None => finding,
        },
        _ => finding,
    }
}

/// Quoting is correct for text, but not for a list that has a typo.
fn get_quoting_applicability(error: &SyntaxError, source_text: &str) -> Option<Applicability> {
    let key = error.key.as_deref().unwrap_or_default();
    let is_text_field = get_field_type(key) == Some(FieldType::Text) || key == "when_to_use";
    let is_one_line = !source_text.contains('\n');
    match error.kind {
        SyntaxErrorKind::Indicator('[' | '{') | SyntaxErrorKind::Quote if !is_text_field => None,
        _ if key == "name" && !is_one_line => None,
        // Agents disagree on whether that is a comment.
        _ if is_one_line && source_text.contains(" # ") => Some(Applicability::Unsafe),
        _ if is_text_field || is_one_line => Some(Applicability::Safe),
        _ => Some(Applicability::Unsafe),
    }
}
