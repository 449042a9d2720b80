//! The text output of `skills usage`, and of the usage that `why` and `budget` show.

use std::fmt::Write;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use skills::agents::find_agent;
use skills::catalog::Status;
use skills::config::Environment;
use skills::ops::usage::{InvocationRow, SkillUsage, UsageCounts, UsageReport};
use skills::usage::Period;
use skills::util::text::{escape_invisible, format_count, format_thousands};

use crate::terminal::output::style::{BOLD, DIM, NOTE, PLAIN, WARNING};
use crate::terminal::output::{self, Cell, Table};

const TREND_WIDTH: usize = 12;
const TREND_LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const INFERRED_MARKER: &str = "~";
/// For `why` and `budget`, which read only the newest transcripts.
pub const PARTIAL_USAGE_NOTE: &str =
    "Older transcripts were not read; the `usage` command reads all.";

pub fn render_table(environment: &Environment, report: &UsageReport) -> String {
    if report.skills.is_empty() {
        return String::new();
    }
    let period = Period::merge(report.agents.values().map(|summary| summary.period));
    let trend_period = period.filter(|_| output::is_terminal());
    let header = ["SKILL", "USES", "MODEL", "USER", "TOKENS", "LAST USED"].into_iter();
    let mut table = Table::new(header.chain(trend_period.map(|_| "TREND")))
        .with_numeric_columns(1..5)
        .with_all_columns();
    let has_several_agents =
        report.agents.values().filter(|summary| summary.period.is_some()).count() > 1;
    for skill in &report.skills {
        let counts = &skill.counts;
        let format_part =
            |count| if counts.count == 0 { String::new() } else { format_thousands(count) };
        let last_used = match (counts.last_used, counts.period) {
            (Some(time), _) => Cell::from(format_date(time)),
            (None, _) if !can_load(skill) => Cell::new(skill.status.to_string(), DIM),
            (None, Some(_)) => Cell::new("unused", WARNING),
            (None, None) => Cell::new("no data", DIM),
        };
        let cells = [
            Cell::from(&skill.name),
            Cell::from(format_use_count(counts.period.map(|_| counts))),
            Cell::from(format_part(counts.by_model)),
            Cell::from(format_part(counts.by_user)),
            Cell::from(format_thousands(skill.tokens)),
            last_used,
        ];
        let trend = trend_period.map(|period| Cell::new(format_trend(&skill.times, period), NOTE));
        let has_note = counts.count > 0 && (has_several_agents || skill.copies.len() > 1);
        let note = has_note.then(|| Cell::new(format_breakdown(environment, skill), DIM));
        table.add_row(cells.into_iter().chain(trend), note);
    }
    table.render()
}

fn can_load(skill: &SkillUsage) -> bool {
    !skill.status.is_excluded() && skill.status != Status::Disabled
}

/// A table cell: the count, marked if any of it is inferred, or a dash without evidence.
pub fn format_use_count(counts: Option<&UsageCounts>) -> String {
    match counts {
        None => "-".into(),
        Some(counts) if counts.inferred > 0 => {
            format!("{INFERRED_MARKER}{}", format_thousands(counts.count))
        }
        Some(counts) => format_thousands(counts.count),
    }
}

/// The uses by agent, and by copy if there are several.
fn format_breakdown(environment: &Environment, skill: &SkillUsage) -> String {
    let mut parts = Vec::new();
    for copy in skill.copies.iter().filter(|copy| copy.count > 0) {
        let counts = copy.by_agent.iter().filter(|(_, count)| **count > 0);
        let counts = counts.map(|(agent, count)| format!("{agent} {}", format_thousands(count)));
        let mut part = Vec::from_iter(counts).join(", ");
        if skill.copies.len() > 1 {
            let _ = write!(part, " from {}", environment.format_path(&copy.path));
        }
        parts.push(part);
    }
    parts.join("; ")
}

/// One bar for each equal part of `period`, scaled to the part that has the most of `times`.
fn format_trend(times: &[Timestamp], period: Period) -> String {
    if times.is_empty() {
        return String::new();
    }
    let compute_offset =
        |time: Timestamp| (time.as_second() - period.start.as_second()).max(0) as u64;
    let mut counts = [0_usize; TREND_WIDTH];
    for &time in times {
        let index = compute_offset(time) * TREND_WIDTH as u64 / (compute_offset(period.end) + 1);
        counts[(index as usize).min(TREND_WIDTH - 1)] += 1;
    }
    let max_count = counts.into_iter().max().unwrap_or(1);
    let select_bar = |count: usize| match (count * TREND_LEVELS.len()).div_ceil(max_count) {
        0 => '·',
        level => TREND_LEVELS[level - 1],
    };
    counts.into_iter().map(select_bar).collect()
}

pub fn render_invocations(environment: &Environment, report: &UsageReport) -> String {
    let sections = report.skills.iter().map(|skill| render_skill(environment, skill));
    Vec::from_iter(sections).join("\n")
}

fn render_skill(environment: &Environment, skill: &SkillUsage) -> String {
    let summary = format!(
        "{} It always loads about {}.",
        describe_counts(&skill.counts),
        format_count(skill.tokens, "token")
    );
    let mut text = format!(
        "{BOLD}{}{BOLD:#}\n{}\n",
        escape_invisible(&skill.name),
        output::wrap_paragraph(&summary, 0, output::get_output_width())
    );
    for copy in &skill.copies {
        let path = environment.format_path(&copy.path);
        let _ =
            writeln!(text, "\n{}: {}", escape_invisible(&path), format_count(copy.count, "use"));
        if copy.count > 0 {
            let mut table = Table::new(["TIME", "AGENT", "BY", "DIRECTORY"]);
            for invocation in skill.invocations.iter().filter(|row| row.path == copy.path) {
                table.add_row(build_invocation_cells(environment, invocation), None);
            }
            text.push_str(&table.render());
        }
    }
    text
}

fn build_invocation_cells(environment: &Environment, invocation: &InvocationRow) -> [Cell; 4] {
    let trigger: &str = invocation.trigger.into();
    let directory = invocation.directory.as_deref().map(|path| environment.format_path(path));
    [
        Cell::from(
            invocation.time.to_zoned_datetime(TimeZone::system()).strftime("%F %R").to_string(),
        ),
        Cell::from(invocation.agent),
        Cell::from(if invocation.inferred {
            format!("{trigger} (inferred)")
        } else {
            trigger.into()
        }),
        Cell::new(directory.unwrap_or_default(), PLAIN),
    ]
}

/// One sentence, such as "Used 3 times on 2026-01-31 (2 by the model, 1 by you)."
pub fn describe_counts(counts: &UsageCounts) -> String {
    let Some(period) = counts.period else { return "No transcript could show a use.".into() };
    let is_single_day = format_date(period.start) == format_date(period.end);
    let period = format_period(period);
    let Some(last_used) = counts.last_used else { return format!("Not used {period}.") };
    let parts = [
        (counts.by_model, "by the model"),
        (counts.by_user, "by you"),
        (counts.inferred, "inferred"),
    ];
    let parts = parts.into_iter().filter(|(count, _)| *count > 0);
    let parts =
        Vec::from_iter(parts.map(|(count, label)| format!("{} {label}", format_thousands(count))));
    let details = if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) };
    let count = format_count(counts.count, "time");
    let last_use =
        if is_single_day { String::new() } else { format!(", last on {}", format_date(last_used)) };
    format!("Used {count} {period}{details}{last_use}.")
}

pub fn format_totals(report: &UsageReport) -> String {
    if report.skills.is_empty() {
        return "No skills of your own load from here.".into();
    }
    let used_count = report.skills.iter().filter(|skill| skill.counts.count > 0).count();
    let mut text = format!(
        "{}: {} used",
        format_count(report.skills.len(), "skill"),
        format_thousands(used_count)
    );
    let (loadable_skills, inactive_skills): (Vec<_>, Vec<_>) =
        report.skills[used_count..].iter().partition(|skill| can_load(skill));
    let (unused_skills, unknown_skills): (Vec<&SkillUsage>, Vec<_>) =
        loadable_skills.into_iter().partition(|skill| skill.counts.period.is_some());
    if !unused_skills.is_empty() {
        let tokens = format_count(unused_skills.iter().map(|skill| skill.tokens).sum(), "token");
        let _ = write!(
            text,
            ", {} unused (about {tokens} always loaded)",
            format_thousands(unused_skills.len())
        );
    }
    for (skills, label) in
        [(unknown_skills, "without data"), (inactive_skills, "disabled or not loaded")]
    {
        if !skills.is_empty() {
            let _ = write!(text, ", {} {label}", format_thousands(skills.len()));
        }
    }
    text.push('.');
    if report.skills.iter().any(|skill| skill.counts.inferred > 0) {
        let _ = write!(text, " A count with {INFERRED_MARKER} includes inferred uses.");
    }
    text
}

/// One sentence for each agent that has transcripts, and one for the rest.
pub fn describe_transcripts(report: &UsageReport) -> Vec<String> {
    let (mut sentences, mut other_names) = (Vec::new(), Vec::new());
    for (&id, summary) in &report.agents {
        let name = find_agent(id).map_or(id, |agent| agent.display_name());
        if summary.period.is_none() && summary.skipped_record_count == 0 {
            other_names.push(name);
            continue;
        }
        let mut sentence =
            format!("{name}: {}", format_count(summary.transcript_count, "transcript"));
        if let Some(period) = summary.period {
            let _ = write!(sentence, " {}", format_period(period));
        }
        if summary.skipped_record_count > 0 {
            let count = format_count(summary.skipped_record_count, "truncated or unknown record");
            let _ = write!(sentence, "; skipped {count}");
        }
        sentences.push(sentence + ".");
    }
    if !other_names.is_empty() {
        let since = report.since.map(|time| format!(" since {}", format_date(time)));
        sentences.push(format!(
            "No transcripts{}: {}.",
            since.unwrap_or_default(),
            other_names.join(", ")
        ));
    }
    sentences
}

pub fn format_period(period: Period) -> String {
    let [start, end] = [period.start, period.end].map(format_date);
    if start == end { format!("on {start}") } else { format!("from {start} to {end}") }
}

fn format_date(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).date().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trend_scales_bars_to_largest_count() {
        let build_time = |second| Timestamp::from_second(second).unwrap();
        let period = Period { start: build_time(0), end: build_time(119) };
        assert_eq!(
            format_trend(&[0, 55, 55, 119, 119, 119, 119].map(build_time), period),
            "▂····▄·····█"
        );
        assert_eq!(format_trend(&[build_time(0)], build_time(0).into()), "█···········");
    }
}
