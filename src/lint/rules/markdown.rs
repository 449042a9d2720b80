//! Damaged structure in `SKILL.md` and bundled files.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::links::is_read_by_model;
use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::document::{Document, MAX_FILE_BYTES, MAX_FINDINGS};
use crate::lint::example::Example;
use crate::lint::finding::{Finding, group_repeats};
use crate::lint::headings::parse_heading;
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::skill::capabilities::is_script;
use crate::skill::markdown::LiteralKind;
use crate::util::text::{self, Line};

pub static CHECKS: &[Check] = &[
    Check { rules: &[&UNCLOSED_CODE_BLOCK], function: CheckFunction::Document(check_code_blocks) },
    Check { rules: &[&CONFLICT_MARKER], function: CheckFunction::Document(check_conflicts) },
];

/// Unlike a nested fence, a block that is never closed does not follow from a convention.
pub const NEVER_CLOSED_MESSAGE: &str =
    "this code block is never closed, so the rest of the file is parsed as code";

static FENCES: LazyLock<Option<AhoCorasick>> =
    LazyLock::new(|| text::build_multi_matcher(["```", "~~~"]));

static UNCLOSED_CODE_BLOCK: Rule = Rule {
    name: "unclosed-code-block",
    category: Category::Markdown,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A code block is never closed, or is closed by the fence of a block inside it",
    rationale: "Instructions are parsed as code, and the rest of an example as instructions. A block that contains other blocks needs a longer fence than theirs. A nested fence in a Markdown sample is reported only if it hides a later heading or link.",
    bad: Example::Body("```sh\nmake tea\n\n## Serving"),
    good: Example::Body("```sh\nmake tea\n```\n\n## Serving"),
    fix: None,
    explains: &[],
};

static CONFLICT_MARKER: Rule = Rule {
    name: "conflict-marker",
    category: Category::Markdown,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A file has an unresolved merge conflict",
    rationale: "The model reads both versions as instructions, and a script fails to parse. Markers in a code block are not reported.",
    bad: Example::Body("<<<<<<< HEAD\nBoil.\n=======\nSteep.\n>>>>>>> topic"),
    good: Example::Body("Boil, then steep."),
    fix: None,
    explains: &[],
};

fn check_conflicts(context: &LintContext, document: &Document) {
    let source = document.text;
    if !document.is_markdown() && !is_script(document.relative_path) {
        return;
    }
    let offsets = memchr::memmem::find_iter(source.as_bytes(), b"<<<<<<< ");
    let last_end_marker = std::cell::LazyCell::new(|| source.rfind("\n>>>>>>> "));
    let keyed_findings = offsets.filter_map(|offset| {
        let line = document.get_line(offset);
        if line.start != offset
            || last_end_marker.is_none_or(|end| end < offset)
            || !is_read_by_model(context, document)
            || document.is_markdown() && document.outline().find_literal_at(offset).is_some()
        {
            return None;
        }
        let message = "this merge conflict is not resolved";
        let finding = document.create_finding(&CONFLICT_MARKER, line.span(), message);
        Some(((), finding.with_help("keep the intended text, and remove the markers")))
    });
    context.report_all(group_repeats(keyed_findings.take(MAX_FINDINGS + 1)));
}

/// A line that starts with three or more backticks or tildes.
struct Fence<'a> {
    line: Line<'a>,
    marker: &'a str,
    /// The text after `marker`.
    info: &'a str,
}

impl<'a> Fence<'a> {
    fn parse(line: Line<'a>) -> Option<Self> {
        let text = line.text.trim_start_matches([' ', '\t', '>']);
        let delimiter = text.chars().next().filter(|character| matches!(character, '`' | '~'))?;
        let rest = text.trim_start_matches(delimiter);
        let marker = &text[..text.len() - rest.len()];
        (marker.len() >= 3 && !rest.contains('`')).then(|| Self { line, marker, info: rest.trim() })
    }

    /// Whether this fence has the delimiter, the length and the indentation to close `opener`.
    fn matches(&self, opener: &Self) -> bool {
        self.marker.starts_with(opener.marker)
            && self.line.indent_len() < opener.line.indent_len() + 4
    }
}

fn check_code_blocks(context: &LintContext, document: &Document) {
    let Some(matcher) = &*FENCES else { return };
    let is_complete = context.skill.is_complete && (document.text.len() as u64) < MAX_FILE_BYTES;
    if !document.is_markdown() || !is_complete || !is_read_by_model(context, document) {
        return;
    }
    let mut opener = None::<Fence>;
    let mut search_start = document.body_start;
    while let Some(found) = matcher.find(&document.text[search_start..]) {
        let line = text::find_line_at(document.text, search_start + found.start());
        search_start = line.next;
        let Some(fence) = Fence::parse(line) else { continue };
        match &opener {
            None => opener = Some(fence),
            Some(outer) if !fence.matches(outer) => {}
            Some(outer)
                if fence.info.is_empty() && !is_opener_after_heading(document, outer, &fence) =>
            {
                opener = None
            }
            Some(outer) => {
                if let Some(end) = find_sample_end(document, outer, &fence)
                    && !hides_heading_or_link(document, end)
                {
                    (opener, search_start) = (None, end.next);
                    continue;
                }
                // After the first, it is unknown which fences are meant to open a block.
                if let Some(finding) = find_nested_block(document, outer, &fence) {
                    return context.report(finding);
                }
                opener.take_if(|_| fence.info.is_empty());
            }
        }
    }
    if opener.is_some() {
        context.report_all(find_unclosed_block(document));
    }
}

/// Whether `fence` directly follows a heading in a Markdown sample, and so starts that section's block.
fn is_opener_after_heading(document: &Document, outer: &Fence, fence: &Fence) -> bool {
    if !matches!(outer.info, "markdown" | "md") {
        return false;
    }
    let content = document.text[outer.line.next..fence.line.start].trim_end();
    let next_line = document.text[fence.line.next..].trim_start();
    // An outline of headings also ends with one, but its fence is followed by prose.
    let is_diagram = next_line.starts_with(|character: char| "[┌+".contains(character));
    text::find_line_at(content, content.len()).text.starts_with("##")
        && (is_diagram || !document.get_line(fence.line.next.min(document.text.len())).is_blank())
        && !next_line.is_empty()
}

/// The fence that is intended to close `outer`, if that is a Markdown sample that contains `inner`.
fn find_sample_end<'a>(document: &Document<'a>, outer: &Fence, inner: &Fence) -> Option<Line<'a>> {
    if !matches!(outer.info, "markdown" | "md") {
        return None;
    }
    let lines = text::iter_lines(document.text, inner.line.next..document.text.len());
    let mut depth = 2;
    for fence in lines.filter_map(Fence::parse).filter(|fence| fence.matches(outer)) {
        // Blocks in a sample do not nest, so this one follows a missing fence.
        if depth == 2 && !fence.info.is_empty() {
            return None;
        }
        depth += if fence.info.is_empty() { -1 } else { 1 };
        if depth == 0 {
            return Some(fence.line);
        }
    }
    None
}

/// Whether a heading or a link is in the blocks that `closer` and later closing fences open.
fn hides_heading_or_link(document: &Document, closer: Line) -> bool {
    let literals = &document.outline().literals;
    let index = literals.partition_point(|literal| literal.span.end <= closer.start);
    let blocks = literals[index..].iter().filter_map(|literal| match &literal.kind {
        LiteralKind::Fenced(language) => Some((language, &document.text[literal.span.clone()])),
        _ => None,
    });
    let mut lines =
        blocks.take_while(|(language, _)| language.is_empty()).flat_map(|(_, block)| block.lines());
    lines.any(|line| parse_heading(line).is_some() || line.contains("]("))
}

/// If `opener` has the layout of a closing fence, a finding at the text that it turns into code.
fn find_inverted_block(document: &Document, opener: &Fence) -> Option<Finding> {
    let mut lines = text::iter_lines(document.text, opener.line.next..document.text.len());
    if !opener.info.is_empty() || !lines.next()?.is_blank() {
        return None;
    }
    let line = lines.find(|line| !line.is_blank())?;
    let line_number = document.line_table().get_line_number(opener.line.start);
    let message = format!(
        "this text is parsed as code, because the fence at line {line_number} opens a block"
    );
    let help = "if that fence should close a block, add the block's opening fence, or use four backticks for a block that contains other blocks";
    Some(document.create_finding(&UNCLOSED_CODE_BLOCK, line.span(), message).with_help(help))
}

fn find_nested_block(document: &Document, outer: &Fence, inner: &Fence) -> Option<Finding> {
    let block = document.outline().find_literal_at(inner.line.end() - 1)?;
    if inner.info.starts_with(|character: char| !character.is_alphabetic() && character != '{')
        || !outer.line.span().contains(&block.span.start)
    {
        return None;
    }
    if let Some(finding) = find_inverted_block(document, outer) {
        return Some(finding);
    }
    let line_number = document.line_table().get_line_number(inner.line.start);
    let message = format!(
        "this code block is still open at line {line_number}, so it ends with the block that starts there"
    );
    let help = "add a closing fence before that line; if this block should contain other blocks, use four backticks for it";
    Some(document.create_finding(&UNCLOSED_CODE_BLOCK, outer.line.span(), message).with_help(help))
}

fn find_unclosed_block(document: &Document) -> Option<Finding> {
    let block = document.outline().literals.last()?;
    if !matches!(block.kind, LiteralKind::Fenced(_)) {
        return None;
    }
    let mut lines =
        text::iter_lines(document.text, block.span.clone()).filter(|line| !line.is_blank());
    let opener = Fence::parse(lines.next()?)?;
    // An unmatched fence on the last line has no content.
    let is_closed = Fence::parse(lines.last()?)
        .is_some_and(|fence| fence.marker.starts_with(opener.marker) && fence.info.is_empty());
    if is_closed || !document.text[block.span.end..].trim().is_empty() {
        return None;
    }
    let help = "add a closing fence; if this fence should close a block that contains other blocks, use four backticks for that block";
    let finding =
        document.create_finding(&UNCLOSED_CODE_BLOCK, opener.line.span(), NEVER_CLOSED_MESSAGE);
    find_inverted_block(document, &opener).or(Some(finding.with_help(help)))
}
