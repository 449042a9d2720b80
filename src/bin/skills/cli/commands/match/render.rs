//! The text output of `skills match`.

use std::fmt::Write;
use std::path::Path;

use skills::config::Environment;
use skills::ops::overlaps::OverlapsReport;
use skills::ops::rank::MatchReport;
use skills::ops::trigger_check::{TriggerCheckReport, TriggerMiss};
use skills::ranking::format_reasons;
use skills::util::text::{
    collapse_whitespace, escape_invisible, format_count, truncate_to_width, wrap_paragraph,
};

use crate::terminal::output::style::{DIM, ERROR, SUCCESS};
use crate::terminal::output::{self, Cell, Table};

const MISS_INDENT: usize = "  miss ".len();

pub fn render_matches(report: &MatchReport) -> String {
    let mut table =
        Table::new(["SKILL", "SCORE", "HOOK"]).with_numeric_columns([1]).with_all_columns();
    for skill in &report.matches {
        let hook = if skill.is_suggested { Cell::new("suggests", SUCCESS) } else { "-".into() };
        let cells = [Cell::from(&skill.name), format!("{:.2}", skill.score.0).into(), hook];
        table.add_row(cells, Some(Cell::new(format_reasons(&skill.reasons), DIM)));
    }
    table.render()
}

pub fn render_overlaps(report: &OverlapsReport) -> String {
    let mut table =
        Table::new(["SKILLS", "SIMILARITY"]).with_numeric_columns([1]).with_all_columns();
    for pair in &report.overlaps {
        let percentage = format!("{:.0}%", pair.similarity.to_rounded() * 100.0);
        let cells = [pair.skills.join(" and "), percentage].map(Cell::from);
        table.add_row(cells, Some(Cell::new(pair.shared_words.join(", "), DIM)));
    }
    table.render()
}

pub fn render_trigger_check(environment: &Environment, report: &TriggerCheckReport) -> String {
    let width = output::get_output_width();
    let mut text = String::new();
    for file_misses in report.misses.chunk_by(|left, right| left.path == right.path) {
        let path = environment.format_path(Path::new(&file_misses[0].path));
        let _ = writeln!(text, "{}", escape_invisible(&path));
        for miss in file_misses {
            let query = escape_invisible(&collapse_whitespace(&miss.query)).into_owned();
            let query = truncate_to_width(&query, width - MISS_INDENT);
            let cause = wrap_paragraph(&escape_invisible(&format_cause(miss)), MISS_INDENT, width);
            let _ = writeln!(text, "  {ERROR}miss{ERROR:#} {query}");
            let _ = writeln!(text, "{:MISS_INDENT$}{DIM}{cause}{DIM:#}", "");
        }
        text.push('\n');
    }
    let passed_count = report.case_count - report.misses.len();
    let _ = writeln!(text, "{passed_count} of {} passed.", format_count(report.case_count, "case"));
    text
}

fn format_cause(miss: &TriggerMiss) -> String {
    let (Some(best_skill), Some(best_score)) = (&miss.best_skill, miss.best_score) else {
        return "should trigger, but no skill matches".into();
    };
    let cause = if !miss.should_trigger {
        "should not trigger, but does".into()
    } else if miss.is_ranked_first {
        "should trigger, but the match is too weak".into()
    } else {
        format!("should trigger, but `{best_skill}` ranks first")
    };
    format!("{cause} ({:.2}; {})", best_score.0, format_reasons(&miss.best_reasons))
}
