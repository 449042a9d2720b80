//! Renders an audit for a terminal or a pull request.

use std::fmt::Write;

use skills::audit::{Fact, FactKind};
use skills::ops::audit::{AuditReport, AuditRow};
use skills::util::text::{collapse_whitespace, escape_invisible, format_count};
use unicode_width::UnicodeWidthStr;

use crate::terminal::output;
use crate::terminal::output::style::{BOLD, DIM};

const LABEL_WIDTH: usize = 15;
/// Values up to this width align their locations in one column.
const MAX_ALIGNED_WIDTH: usize = 28;
const SHORT_COMMIT_LENGTH: usize = 7;

fn get_label(kind: FactKind) -> &'static str {
    match kind {
        FactKind::Tool => "Tools granted",
        FactKind::Hook => "Hooks",
        FactKind::InlineCommand => "Shell commands",
        FactKind::Program => "Programs",
        FactKind::Host => "Hosts",
        FactKind::Variable => "Variables",
        FactKind::Script => "Scripts",
        FactKind::Unreadable => "Not read",
        FactKind::Link => "Links in prose",
    }
}

/// The first location, or the reason. Empty if the value is the file itself.
fn format_detail(fact: &Fact) -> String {
    match (&fact.reason, &fact.locations[..]) {
        (Some(reason), _) => reason.clone(),
        (None, [first, others @ ..]) if fact.kind != FactKind::Script => {
            let more =
                if others.is_empty() { String::new() } else { format!(" (+{})", others.len()) };
            format!("{}:{}{more}", first.file, first.line)
        }
        _ => String::new(),
    }
}

fn format_line(text: &str) -> String {
    escape_invisible(&collapse_whitespace(text)).into_owned()
}

pub fn format_summary(report: &AuditReport) -> String {
    let skill_count = format_count(report.checked_count, "skill");
    let Some(commit) = &report.since else { return skill_count };
    let commit = commit.get(..SHORT_COMMIT_LENGTH).unwrap_or(commit);
    match report.skills.iter().map(|skill| skill.facts.len()).sum() {
        0 => format!("{skill_count}: nothing was added since {commit}"),
        count => format!("{skill_count}: {} since {commit}", format_count(count, "addition")),
    }
}

pub fn format_text(report: &AuditReport) -> String {
    let blocks: Vec<_> = report.skills.iter().map(format_skill_text).collect();
    blocks.join("\n")
}

fn format_skill_text(skill: &AuditRow) -> String {
    let new_marker = if skill.is_new { " (new)" } else { "" };
    let (name, path) = (format_line(&skill.name), format_line(&skill.path));
    let mut text = format!("{BOLD}{name}{BOLD:#}{new_marker}  {DIM}{path}{DIM:#}\n");
    if skill.facts.is_empty() {
        let _ = writeln!(text, "  {DIM}no facts were found{DIM:#}");
    }
    let indent = LABEL_WIDTH + 3;
    let available_width = output::get_output_width().saturating_sub(indent);
    for facts in skill.facts.chunk_by(|left, right| left.kind == right.kind) {
        let values: Vec<_> = facts.iter().map(|fact| format_line(&fact.value)).collect();
        let widths = values.iter().map(|value| value.width());
        let column_width = widths.filter(|&width| width <= MAX_ALIGNED_WIDTH).max().unwrap_or(0);
        for (index, (fact, value)) in facts.iter().zip(&values).enumerate() {
            let label = if index == 0 { get_label(fact.kind) } else { "" };
            let _ = write!(text, "  {DIM}{label:LABEL_WIDTH$}{DIM:#} {value}");
            let detail = format_line(&format_detail(fact));
            let padding = column_width.saturating_sub(value.width()) + 2;
            if detail.is_empty() {
                text.push('\n');
            } else if value.width() + padding + detail.width() <= available_width {
                let _ = writeln!(text, "{:padding$}{DIM}{detail}{DIM:#}", "");
            } else {
                let _ = writeln!(text, "\n{:indent$}  {DIM}{detail}{DIM:#}", "");
            }
        }
    }
    text
}

pub fn format_markdown(report: &AuditReport) -> String {
    let mut text = format!("## Skill audit\n\nAudited {}.\n", format_summary(report));
    for skill in report.skills.iter().filter(|skill| !skill.facts.is_empty()) {
        let new_marker = if skill.is_new { " (new)" } else { "" };
        let (name, path) = (format_code_span(&skill.name), format_code_span(&skill.path));
        let _ = writeln!(text, "\n### {name}{new_marker}\n\nIn {path}:\n");
        for facts in skill.facts.chunk_by(|left, right| left.kind == right.kind) {
            let _ = writeln!(text, "- **{}**", get_label(facts[0].kind));
            for fact in facts {
                let _ = write!(text, "  - {}", format_code_span(&fact.value));
                let detail = format_detail(fact);
                if !detail.is_empty() {
                    let _ = write!(text, " ({})", format_code_span(&detail));
                }
                text.push('\n');
            }
        }
    }
    text
}

/// In a code span, a skill's text cannot become a link, a mention, an image or HTML.
fn format_code_span(text: &str) -> String {
    let text = format_line(text);
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}
