//! `skills list` for several agents: one row for each skill, one column for each agent.

use std::io;

use anstyle::Style;
use skills::agents::{AgentSpec, LoadScope};
use skills::catalog::{CatalogEntry, Status};
use skills::ops::list::{ListOptions, SkillList};
use skills::ops::{Hint, OpsContext};

use super::get_status_style;
use crate::terminal::output;
use crate::terminal::output::{Cell, Table, style};

/// Below this output width, statuses and agent ids are abbreviated.
const MIN_FULL_WIDTH: usize = 80;
/// The width that is reserved for longer names, which may be truncated.
const MAX_RESERVED_NAME_WIDTH: usize = 20;
const COLUMN_GAP: usize = 2;
const NAME_HEADER: &str = "NAME";

#[derive(Clone, Copy, PartialEq, Eq)]
enum LabelForm {
    Full,
    Short,
}

struct Column {
    /// Several if they have the same cells and the columns had to be merged.
    agents: Vec<&'static AgentSpec>,
    cells: Vec<(String, Style)>,
    form: LabelForm,
}

impl Column {
    fn format_header(&self) -> String {
        let id = match self.form {
            LabelForm::Full => self.agents[0].id(),
            LabelForm::Short => self.agents[0].id().trim_end_matches("-code"),
        };
        match self.agents.len() - 1 {
            0 => id.into(),
            other_count => format!("{id}+{other_count}"),
        }
    }

    /// Includes the gap before it. Ids and labels are ASCII.
    fn measure_width(&self) -> usize {
        let label_widths = self.cells.iter().map(|(label, _)| label.len());
        COLUMN_GAP + label_widths.fold(self.format_header().len(), usize::max)
    }
}

pub fn write_matrix(
    context: &OpsContext,
    list: &SkillList,
    options: &ListOptions,
) -> io::Result<()> {
    let output_width = output::get_output_width();
    let form = if output_width < MIN_FULL_WIDTH { LabelForm::Short } else { LabelForm::Full };
    let matrix = list.build_matrix();
    let mut columns = Vec::new();
    for (index, catalog) in list.catalogs.iter().enumerate() {
        let cells = matrix.values().map(|entries| format_cell(catalog.agent, entries[index], form));
        columns.push(Column { agents: vec![catalog.agent], cells: cells.collect(), form });
    }
    let name_width = matrix.keys().map(|name| name.len()).fold(NAME_HEADER.len(), usize::max);
    let available_width = output_width.saturating_sub(name_width.min(MAX_RESERVED_NAME_WIDTH));
    if columns.iter().map(Column::measure_width).sum::<usize>() > available_width {
        columns = merge_equal_columns(columns);
    }
    let names: Vec<_> = matrix.into_keys().collect();
    let chunks = split_columns(&columns, available_width);
    let tables: Vec<_> = chunks.into_iter().map(|chunk| render_table(&names, chunk)).collect();
    output::write_stdout(&tables.join("\n"))?;
    write_legend(&columns);
    let command = options.build_why_command(context, &context.agents);
    output::write_hints(&[Hint::from_command(command, "explain a status")]);
    Ok(())
}

fn merge_equal_columns(columns: Vec<Column>) -> Vec<Column> {
    let mut merged = Vec::<Column>::new();
    for column in columns {
        match merged.iter_mut().find(|other| other.cells == column.cells) {
            Some(other) => other.agents.extend(column.agents),
            None => merged.push(column),
        }
    }
    merged
}

/// Consecutive chunks that fit `available_width`, each with at least one column.
fn split_columns(columns: &[Column], available_width: usize) -> Vec<&[Column]> {
    let mut chunks = Vec::new();
    let (mut start, mut width) = (0, 0);
    for (index, column) in columns.iter().enumerate() {
        let column_width = column.measure_width();
        if index > start && width + column_width > available_width {
            chunks.push(&columns[start..index]);
            (start, width) = (index, 0);
        }
        width += column_width;
    }
    chunks.push(&columns[start..]);
    chunks
}

fn render_table(names: &[&str], columns: &[Column]) -> String {
    let headers: Vec<_> = columns.iter().map(Column::format_header).collect();
    let headers = [NAME_HEADER].into_iter().chain(headers.iter().map(String::as_str));
    let mut table = Table::new(headers).with_all_columns();
    for (index, name) in names.iter().enumerate() {
        let cells = columns.iter().map(|column| &column.cells[index]);
        let cells = cells.map(|(label, style)| Cell::new(label, *style));
        table.add_row([Cell::from(name)].into_iter().chain(cells), None);
    }
    table.render()
}

fn write_legend(columns: &[Column]) {
    output::write_stderr("");
    for column in columns.iter().filter(|column| column.agents.len() > 1) {
        let ids: Vec<_> = column.agents.iter().map(|agent| agent.id()).collect();
        output::write_paragraph(&format!("{}: {}", column.format_header(), ids.join(", ")));
    }
    output::write_paragraph(
        "- marks a skill in no directory that the agent reads, and ! one that loads with a problem. Project directories are assumed to be trusted.",
    );
    if columns.iter().flat_map(|column| &column.agents).any(|agent| agent.is_directory_only()) {
        output::write_paragraph(
            "`present` marks a skill in a directory of an agent whose loading rules are unknown.",
        );
    }
}

fn format_cell(
    agent: &AgentSpec,
    entry: Option<&CatalogEntry>,
    form: LabelForm,
) -> (String, Style) {
    let Some(entry) = entry.filter(|entry| entry.scope != LoadScope::Elsewhere) else {
        return ("-".into(), style::DIM);
    };
    let label = match (form, entry.status) {
        (_, Status::Active) if agent.is_directory_only() => "present",
        (LabelForm::Short, Status::Conditional) => "cond.",
        (LabelForm::Short, Status::Shadowed) => "shad.",
        (LabelForm::Short, Status::Disabled) => "off",
        (LabelForm::Short, Status::NotLoaded) => "no",
        (_, status) => status.into(),
    };
    if entry.status != Status::NotLoaded && (entry.has_warning() || entry.is_over_budget()) {
        (format!("{label}!"), style::WARNING)
    } else {
        (label.into(), get_status_style(entry.status))
    }
}
