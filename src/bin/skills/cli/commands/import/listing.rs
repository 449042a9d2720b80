//! Renders the skills and packs of a source.

use std::fmt::Write;

use skills::ops::import::ImportListReport;
use skills::util::text::{
    collapse_whitespace, escape_invisible, format_byte_size, measure_width, truncate_to_width,
};

use crate::terminal::output;
use crate::terminal::output::style::WARNING;
use crate::terminal::output::{Cell, Table};

/// The width that the numeric columns and a truncated last column need.
const MIN_DETAIL_WIDTH: usize = 34;

struct Row {
    name: String,
    numbers: Vec<String>,
    summary: String,
    warning: Option<String>,
}

pub fn format_listing(report: &ImportListReport) -> String {
    let mut tables = Vec::new();
    if !report.skills.is_empty() {
        let rows = report.skills.iter().map(|skill| Row {
            name: skill.name.clone(),
            numbers: vec![skill.file_count.to_string(), format_byte_size(skill.bytes)],
            summary: skill.description.clone().unwrap_or_default(),
            warning: skill.rejection.clone(),
        });
        tables.push(format_rows(&["NAME", "FILES", "SIZE", "DESCRIPTION"], rows.collect()));
    }
    if !report.packs.is_empty() {
        let rows = report.packs.iter().map(|pack| {
            let source = pack.source.as_ref().map(|source| format!(" (in {source})"));
            let summary = pack.skills.join(", ") + &source.unwrap_or_default();
            Row {
                name: pack.name.clone(),
                numbers: vec![if pack.is_fetched {
                    pack.skills.len().to_string()
                } else {
                    "?".into()
                }],
                summary: summary.trim_start().into(),
                warning: pack.error.clone(),
            }
        });
        tables.push(format_rows(&["PACK", "SKILLS", "MEMBERS"], rows.collect()));
    }
    tables.join("\n")
}

/// The user must type a name, so if a table would truncate one, each gets its own line.
fn format_rows(header: &[&str], rows: Vec<Row>) -> String {
    let width = output::get_output_width();
    if rows.iter().all(|row| measure_width(&row.name) + MIN_DETAIL_WIDTH <= width) {
        let mut table =
            Table::new(header.iter().copied()).with_numeric_columns(1..header.len() - 1);
        for row in &rows {
            let cells = [&row.name].into_iter().chain(&row.numbers).chain([&row.summary]);
            let warning = row.warning.as_ref().map(|warning| Cell::new(warning, WARNING));
            table.add_row(cells.map(Cell::from), warning);
        }
        return table.render();
    }
    let mut text = String::new();
    for row in &rows {
        let summary = escape_invisible(&collapse_whitespace(&row.summary)).into_owned();
        let summary = truncate_to_width(&summary, width.saturating_sub(2));
        let _ = writeln!(text, "{}\n  {summary}", escape_invisible(&row.name));
        if let Some(warning) = &row.warning {
            let warning = output::wrap_paragraph(&escape_invisible(warning), 4, width);
            let _ = writeln!(text, "  {WARNING}└ {warning}{WARNING:#}");
        }
    }
    text
}
