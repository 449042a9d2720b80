//! The text report of `doctor`: every finding if they fit on one screen, or else groups.

use std::fmt::Write;
use std::io;

use skills::agents::find_agent;
use skills::ops::doctor::{DoctorFinding, DoctorReport, FindingKind, FindingSeverity};
use skills::ops::{Hint, OpsContext};
use skills::util::text::{escape_invisible, format_count, measure_width, truncate_to_width};

use crate::terminal::output::style::{BOLD, NOTE, WARNING};
use crate::terminal::output::{self, wrap_paragraph};

/// With the summary and the prompt, a screen of 24 rows.
const MAX_ROW_COUNT: usize = 19;
const INDENT: usize = 2;

pub fn write_report(
    context: &OpsContext,
    report: &DoctorReport,
    shows_all: bool,
) -> io::Result<()> {
    let width = output::get_output_width().min(80);
    let groups: Vec<_> = report.findings.chunk_by(|left, right| left.kind == right.kind).collect();
    let mut text: String = groups.iter().map(|group| format_findings(group, width)).collect();
    let is_abridged = !shows_all && text.lines().count() > MAX_ROW_COUNT;
    if is_abridged {
        text = format_overview(&groups, width);
    }
    output::write_stdout(&text)?;
    write_summary(report);
    if is_abridged {
        let command = context.build_repeated_command("doctor").with_flag("--all");
        output::write_hints(&[Hint::from_command(command, "list every finding")]);
    }
    Ok(())
}

/// The heading of `group`, and each finding with its action. Neighbors share an equal action.
fn format_findings(group: &[DoctorFinding], width: usize) -> String {
    let mut text = format_heading(group) + "\n";
    let format_action = |finding: &DoctorFinding| finding.action.as_ref().map(ToString::to_string);
    for findings in group.chunk_by(|left, right| format_action(left) == format_action(right)) {
        for finding in findings {
            let message = wrap_paragraph(&format_message(finding), 2 * INDENT, width);
            let _ = writeln!(text, "  {message}");
        }
        text.extend(format_action_row(&findings[0]));
    }
    text
}

/// Two rows for each group, and examples in the remaining rows, the worst kinds first.
fn format_overview(groups: &[&[DoctorFinding]], width: usize) -> String {
    let mut spare_row_count = MAX_ROW_COUNT.saturating_sub(2 * groups.len());
    let mut text = String::new();
    for (index, group) in groups.iter().enumerate() {
        let _ = writeln!(text, "{}", format_heading(group));
        let max_row_count = spare_row_count.div_ceil(groups.len() - index);
        let example = wrap_paragraph(&format_message(&group[0]), 2 * INDENT, width);
        let mut rows = Vec::new();
        if example.lines().count() <= max_row_count {
            rows.extend(example.lines().map(String::from));
        } else if max_row_count > 0 {
            rows.push(truncate_to_width(&format_message(&group[0]), width - INDENT).into());
        }
        if rows.len() < max_row_count && group.len() > 1 {
            let names: Vec<_> = group[1..].iter().map(|finding| &*finding.skill).collect();
            rows.push(format!("also {}", join_names(&names, width - INDENT - "also ".len())));
        }
        spare_row_count -= rows.len();
        for row in rows {
            let _ = writeln!(text, "{}{row}", if row.starts_with(' ') { "" } else { "  " });
        }
        text.extend(format_action_row(&group[0]));
    }
    text
}

fn format_heading(group: &[DoctorFinding]) -> String {
    let DoctorFinding { kind, severity, .. } = group[0];
    let mut names: Vec<_> = group.iter().map(|finding| &finding.skill).collect();
    names.sort_unstable();
    names.dedup();
    let condition = match kind {
        FindingKind::NotLoaded => "that an agent skips",
        FindingKind::Misparsed => "that an agent parses incorrectly",
        FindingKind::Shadowed => "hidden by another of the same name",
        FindingKind::Diverged => "with copies that differ",
        FindingKind::OverBudget => "cut from an agent's listing, in part or whole",
        FindingKind::Unused => "without a use in your transcripts",
        FindingKind::Duplicate => "with identical copies",
        FindingKind::Competing => "described much like another",
        FindingKind::Unmanaged => "from another installer",
    };
    let style = if severity == FindingSeverity::Warning { WARNING } else { NOTE }.bold();
    let (label, count): (&str, _) = (kind.into(), format_count(names.len(), "skill"));
    format!("{style}{label}:{style:#} {BOLD}{count} {condition}{BOLD:#}")
}

fn format_message(finding: &DoctorFinding) -> String {
    escape_invisible(&format!("{}: {}", finding.skill, finding.message)).into()
}

fn format_action_row(finding: &DoctorFinding) -> Option<String> {
    let command = finding.action.as_ref()?.to_string();
    Some(format!("  {NOTE}→{NOTE:#} {}\n", escape_invisible(&command)))
}

/// As many of `names` as fit in `width` columns, and the count of the others.
fn join_names(names: &[&str], width: usize) -> String {
    let mut text = format_count(names.len(), "skill");
    for count in 1..=names.len() {
        let mut candidate = escape_invisible(&names[..count].join(", ")).into_owned();
        if count < names.len() {
            let _ = write!(candidate, " and {} more", names.len() - count);
        }
        if measure_width(&candidate) > width {
            break;
        }
        text = candidate;
    }
    text
}

pub fn get_agent_name(id: &str) -> &str {
    find_agent(id).map_or(id, |agent| agent.display_name())
}

fn write_summary(report: &DoctorReport) {
    let agents = match report.agents[..] {
        [_] | [_, _] => {
            report.agents.iter().map(|id| get_agent_name(id)).collect::<Vec<_>>().join(" and ")
        }
        _ => format_count(report.agents.len(), "agent"),
    };
    let result = match report.findings.len() {
        0 => "no findings".into(),
        count => format_count(count, "finding"),
    };
    let skills = format_count(report.skill_count, "skill");
    output::write_status("Checked", format_args!("{skills} for {agents}: {result}"));
    let start = report.evidence.iter().map(|evidence| &evidence.start).min();
    let end = report.evidence.iter().map(|evidence| &evidence.end).max();
    if let Some((start, end)) = start.zip(end) {
        let count = report.evidence.iter().map(|evidence| evidence.transcript_count).sum();
        let transcripts = format_count(count, "transcript");
        output::write_note(format!("usage is from {transcripts}, {start} to {end}"));
    } else if report.skill_count > 0 {
        output::write_note("there are no transcripts, so no skill counts as unused");
    }
}
