//! The text output of `skills budget`.

use std::fmt::Write;

use anstyle::Style;
use skills::catalog::{Catalog, TokenCost};
use skills::ops::budget::{BudgetReport, ListingSummary};
use skills::usage::Period;
use skills::util::text::{escape_invisible, format_count, format_thousands};

use crate::cli::commands::usage::render::{PARTIAL_USAGE_NOTE, format_period, format_use_count};
use crate::terminal::output;
use crate::terminal::output::style::{BOLD, NOTE, PLAIN, SUCCESS, WARNING};
use crate::terminal::output::{Cell, Table};

const MAX_BAR_WIDTH: usize = 20;

pub fn render_report(catalog: &Catalog, report: &BudgetReport) -> String {
    let mut text = String::new();
    if report.skills.is_empty() {
        text.push_str("No skills of your own load from here.\n");
    } else {
        append_costs(&mut text, catalog, report);
    }
    let _ = writeln!(text, "\n{BOLD}{}'s listing{BOLD:#}", catalog.agent.display_name());
    append_listing(&mut text, catalog, &report.listing);
    text
}

fn append_costs(text: &mut String, catalog: &Catalog, report: &BudgetReport) {
    let _ = writeln!(text, "{BOLD}Estimated tokens{BOLD:#}");
    let mut use_counts = Vec::new();
    if report.skills.iter().any(|skill| skill.usage.is_some()) {
        use_counts.extend(report.skills.iter().map(|skill| format_use_count(skill.usage.as_ref())));
    }
    append_table(
        text,
        "SKILL",
        report.skills.iter().map(|skill| (&skill.name, &skill.tokens)),
        &use_counts,
    );
    append_table(text, "SCOPE", report.by_scope.iter(), &[]);
    if report.skills.iter().any(|skill| skill.category.is_some()) {
        append_table(text, "CATEGORY", report.by_category.iter(), &[]);
    }
    let verb = if catalog.agent.is_directory_only() { "would be" } else { "are" };
    let summary = format!(
        "About {} tokens {verb} always loaded, for {}. Loading everything would take about {}, so {}% is saved.",
        format_thousands(report.total.listing),
        format_count(report.skills.len(), "skill"),
        format_thousands(report.total.compute_total()),
        report.saving_percent,
    );
    append_paragraph(text, PLAIN, &summary);
    append_usage(text, report);
}

fn append_usage(text: &mut String, report: &BudgetReport) {
    let skills = report.skills.iter().filter_map(|skill| Some((skill, skill.usage.as_ref()?)));
    let Some(period) = Period::merge(skills.clone().map(|(_, counts)| counts.period)) else {
        return;
    };
    let unused_skills = skills.clone().filter(|(_, counts)| counts.count == 0);
    let costs: Vec<_> = unused_skills.map(|(skill, _)| skill.tokens.listing).collect();
    let mut paragraph = format!("Uses are counted {}.", format_period(period));
    if !costs.is_empty() {
        let verb = if costs.len() == 1 { "was" } else { "were" };
        let (count, tokens) =
            (format_count(costs.len(), "skill"), format_thousands(costs.iter().sum::<usize>()));
        let _ =
            write!(paragraph, " {count} {verb} not used, at about {tokens} always-loaded tokens.");
    }
    if skills.clone().any(|(_, counts)| counts.is_partial) {
        let _ = write!(paragraph, " {PARTIAL_USAGE_NOTE}");
    }
    append_paragraph(text, PLAIN, &paragraph);
}

/// Appends the three levels of each row, with a bar for the always-loaded one, and a blank line.
/// `use_counts` is empty, or has one cell for each row.
fn append_table<'a>(
    text: &mut String,
    title: &str,
    rows: impl Iterator<Item = (&'a &'a str, &'a TokenCost)> + Clone,
    use_counts: &[String],
) {
    let max_cost = rows.clone().map(|(_, cost)| cost.listing).max().unwrap_or(0).max(1);
    let bar_width = MAX_BAR_WIDTH.min(output::get_output_width() / 5);
    let mut header = vec![title, "ALWAYS", "ON USE", "ON DEMAND"];
    header.extend(use_counts.first().map(|_| "USES"));
    let numeric_columns = 1..header.len();
    let mut table =
        Table::new(header.into_iter().chain([""])).with_numeric_columns(numeric_columns);
    for (index, (name, cost)) in rows.enumerate() {
        let mut cells = vec![
            Cell::from(name),
            Cell::from(format_thousands(cost.listing)),
            Cell::from(format_thousands(cost.body)),
            Cell::from(format_thousands(cost.files)),
        ];
        cells.extend(use_counts.get(index).map(Cell::from));
        cells.push(Cell::new("█".repeat((cost.listing * bar_width).div_ceil(max_cost)), NOTE));
        table.add_row(cells, None);
    }
    let _ = writeln!(text, "{}", table.render());
}

fn append_listing(text: &mut String, catalog: &Catalog, listing: &ListingSummary) {
    let qualifier = if listing.is_exact { "" } else { "about " };
    let size =
        format!("It needs {qualifier}{} {}", format_thousands(listing.required_size), listing.unit);
    if let Some(budget) = listing.budget {
        let source = &catalog.listing.budget_source;
        let budget = format!("the budget of {} ({source})", format_thousands(budget));
        if listing.excess_size == 0 {
            append_paragraph(text, SUCCESS, &format!("{size}, within {budget}."));
        } else {
            let excess = format_thousands(listing.excess_size);
            append_paragraph(text, WARNING, &format!("{size}, which is {excess} over {budget}."));
        }
    } else if catalog.agent.get_verified_version().is_none() {
        append_paragraph(
            text,
            PLAIN,
            &format!("{size}. This agent's listing format and budget are unknown."),
        );
    } else {
        append_paragraph(text, PLAIN, &format!("{size}, and this agent sets no budget."));
    }
    if listing.bundled_size > 0 {
        let size = format_thousands(listing.bundled_size);
        let sentence = format!("Bundled skills take {size} of that.");
        append_paragraph(text, PLAIN, &sentence);
    }
    if catalog.config.budget.names_only {
        let sentence = "It has names and paths only, unless `omit_skill_descriptions` is false.";
        append_paragraph(text, PLAIN, sentence);
    }
    for (effect, names) in
        [("truncated", &listing.truncated_names), ("dropped", &listing.dropped_names)]
    {
        if !names.is_empty() {
            let count = format_count(names.len(), "description");
            append_paragraph(text, WARNING, &format!("{count} {effect}: {}", names.join(", ")));
        }
    }
}

fn append_paragraph(text: &mut String, style: Style, paragraph: &str) {
    let wrapped =
        output::wrap_paragraph(&escape_invisible(paragraph), 0, output::get_output_width());
    let _ = writeln!(text, "{style}{wrapped}{style:#}");
}
