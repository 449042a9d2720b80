//! `validate --target all`: one row for each skill, one column for each target.

use std::collections::HashMap;
use std::io;

use skills::agents::{LoadImpact, TargetId};
use skills::config::Environment;
use skills::ops::lint::Validation;
use skills::util::paths;
use skills::util::text::format_count;

use crate::terminal::output::{self, Cell, Table, style};

/// The width that is reserved for the names of skills.
const NAME_WIDTH: usize = 20;
const COLUMN_GAP: usize = 2;

/// Targets that have the same result for every skill.
struct Column {
    targets: Vec<TargetId>,
    impacts: Vec<Option<LoadImpact>>,
}

impl Column {
    fn format_header(&self) -> String {
        match self.targets.len() - 1 {
            0 => self.targets[0].to_string(),
            other_count => format!("{}+{other_count}", self.targets[0]),
        }
    }
}

fn build_columns(validation: &Validation) -> Vec<Column> {
    let mut columns = Vec::<Column>::new();
    for (index, &target) in validation.targets.iter().enumerate() {
        let rows = validation.results.target_results.iter();
        let impacts: Vec<_> =
            rows.map(|row| row.issues[index].as_ref().map(|issue| issue.impact)).collect();
        match columns.iter_mut().find(|column| column.impacts == impacts) {
            Some(column) => column.targets.push(target),
            None => columns.push(Column { targets: vec![target], impacts }),
        }
    }
    columns
}

fn build_cell(impact: Option<LoadImpact>) -> Cell {
    match impact {
        None => Cell::new("ok", style::SUCCESS),
        Some(LoadImpact::FieldIgnored) => Cell::new("ok*", style::WARNING),
        Some(LoadImpact::Misparsed) => Cell::new("bad", style::WARNING),
        Some(LoadImpact::Rejected) => Cell::new("no", style::ERROR),
    }
}

pub fn write_target_table(environment: &Environment, validation: &Validation) -> io::Result<()> {
    let rows = &validation.results.target_results;
    let columns = build_columns(validation);
    let mut headers: Vec<_> = columns.iter().map(Column::format_header).collect();
    let width: usize = headers.iter().map(|header| COLUMN_GAP + header.len()).sum();
    let is_numbered = NAME_WIDTH + width > output::get_output_width();
    if is_numbered {
        headers = (1..=columns.len()).map(|number| number.to_string()).collect();
    }
    let get_name = |file| paths::get_file_name(paths::get_parent(file));
    let mut name_counts = HashMap::<_, usize>::new();
    for row in rows {
        *name_counts.entry(get_name(&row.file)).or_default() += 1;
    }
    let all_headers = ["SKILL"].into_iter().chain(headers.iter().map(String::as_str));
    let mut table = Table::new(all_headers).with_all_columns();
    for (index, row) in rows.iter().enumerate() {
        let name = get_name(&row.file);
        let directory = (name_counts[&name] > 1)
            .then(|| Cell::new(environment.format_path(paths::get_parent(&row.file)), style::DIM));
        let cells = columns.iter().map(|column| build_cell(column.impacts[index]));
        table.add_row([Cell::from(name)].into_iter().chain(cells), directory);
    }
    output::write_stdout(&table.render())?;
    output::write_stderr("");
    for (header, column) in headers.iter().zip(&columns) {
        if is_numbered || column.targets.len() > 1 {
            let ids: Vec<_> = column.targets.iter().map(|target| target.as_str()).collect();
            output::write_paragraph(&format!("{header}: {}", ids.join(", ")));
        }
    }
    output::write_paragraph(
        "no: rejected. bad: loaded, but parsed incorrectly. ok*: loaded, but a restriction is ignored. `--target NAME` shows the reasons.",
    );
    let unreadable_count = validation.results.skill_files.len() - rows.len();
    if unreadable_count > 0 {
        let skill_count = format_count(unreadable_count, "skill");
        output::write_warning(format!(
            "{skill_count} cannot be opened; omit `--target all` to list them"
        ));
    }
    Ok(())
}
