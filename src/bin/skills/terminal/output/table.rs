//! A borderless table, one line per row, fitted to the width.

use std::fmt::Write;

use anstyle::Style;
use comfy_table::{CellAlignment, ColumnConstraint, Width, presets};
use skills::util::parallel;
use skills::util::text::{collapse_whitespace, escape_invisible, measure_width, truncate_to_width};

use super::style;

const COLUMN_GAP: usize = 2;
/// The last column is dropped rather than truncated below this.
const MIN_LAST_COLUMN_WIDTH: usize = 12;
const MIN_FIRST_COLUMN_WIDTH: usize = 12;
/// No terminal is wide enough to show more.
const MAX_CELL_BYTES: usize = 2000;
/// Blocks of this many rows are rendered in parallel.
const BLOCK_ROW_COUNT: usize = 128;

#[derive(Clone)]
pub struct Cell {
    text: String,
    width: usize,
    style: Style,
}

impl Cell {
    /// Collapses `text`, which may be untrusted, into one escaped line.
    pub fn new(text: impl AsRef<str>, style: Style) -> Self {
        let text = text.as_ref();
        let prefix = &text[..text.floor_char_boundary(MAX_CELL_BYTES)];
        let text = escape_invisible(&collapse_whitespace(prefix)).into_owned();
        Self { width: measure_width(&text), text, style }
    }
}

impl<T: AsRef<str>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::new(text, style::PLAIN)
    }
}

struct Row {
    cells: Vec<Cell>,
    /// Wrapped below the row, across the whole width.
    note: Option<Cell>,
}

pub struct Table {
    rows: Vec<Row>,
    numeric_columns: Vec<usize>,
    keeps_all_columns: bool,
}

impl Table {
    pub fn new<'a>(header: impl IntoIterator<Item = &'a str>) -> Self {
        let cells = header.into_iter().map(|title| Cell::new(title, style::BOLD)).collect();
        Self {
            rows: vec![Row { cells, note: None }],
            numeric_columns: Vec::new(),
            keeps_all_columns: false,
        }
    }

    /// Aligns these columns to the right.
    pub fn with_numeric_columns(self, columns: impl IntoIterator<Item = usize>) -> Self {
        Self { numeric_columns: columns.into_iter().collect(), ..self }
    }

    /// Keeps every column, even if that is too wide. Only the first is truncated.
    pub fn with_all_columns(self) -> Self {
        Self { keeps_all_columns: true, ..self }
    }

    pub fn add_row(&mut self, cells: impl IntoIterator<Item = Cell>, note: Option<Cell>) {
        self.rows.push(Row { cells: cells.into_iter().collect(), note });
    }

    pub fn render(mut self) -> String {
        let table_width = super::get_output_width();
        let layout = Layout {
            column_widths: self.compute_column_widths(table_width),
            numeric_columns: self.numeric_columns,
            table_width,
            has_color: super::has_color(),
        };
        let blocks = self.rows.chunks_mut(BLOCK_ROW_COUNT).collect();
        parallel::map(blocks, |rows| layout.render_block(rows)).concat()
    }

    /// The last column takes the remaining width, and then the first is truncated. comfy-table's own
    /// arrangement cannot drop columns, and would differ between blocks.
    fn compute_column_widths(&self, table_width: usize) -> Vec<usize> {
        let measure_column = |index: usize| {
            self.rows.iter().filter_map(|row| row.cells.get(index)).map(|cell| cell.width).max()
        };
        let mut widths: Vec<_> = (0..).map_while(measure_column).collect();
        let last_width = widths.pop().unwrap_or_default();
        if widths.is_empty() {
            return vec![table_width];
        }
        let required_width = sum_widths(&widths) + COLUMN_GAP + last_width.min(table_width / 3);
        let min_first_width = if self.keeps_all_columns {
            MIN_FIRST_COLUMN_WIDTH
        } else {
            MIN_FIRST_COLUMN_WIDTH.max(table_width / 3)
        };
        let excess_width = required_width.saturating_sub(table_width);
        widths[0] = widths[0].saturating_sub(excess_width).max(widths[0].min(min_first_width));
        if self.keeps_all_columns {
            widths.push(last_width);
            return widths;
        }
        let remaining_width = table_width.saturating_sub(sum_widths(&widths) + COLUMN_GAP);
        if remaining_width >= last_width.min(MIN_LAST_COLUMN_WIDTH) {
            widths.push(remaining_width.min(last_width));
        }
        while widths.len() > 1 && sum_widths(&widths) > table_width {
            widths.pop();
        }
        widths
    }
}

fn sum_widths(widths: &[usize]) -> usize {
    widths.iter().sum::<usize>() + COLUMN_GAP * widths.len().saturating_sub(1)
}

struct Layout {
    column_widths: Vec<usize>,
    numeric_columns: Vec<usize>,
    table_width: usize,
    has_color: bool,
}

impl Layout {
    fn render_block(&self, rows: &mut [Row]) -> String {
        // A left-aligned last column has the longest text and needs no padding, so it is appended.
        let last_index = self.column_widths.len() - 1;
        let is_last_padded = last_index == 0 || self.numeric_columns.contains(&last_index);
        let padded_count = last_index + usize::from(is_last_padded);
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING);
        for row in rows.iter_mut() {
            row.cells.truncate(self.column_widths.len());
            for (cell, &width) in row.cells.iter_mut().zip(&self.column_widths) {
                if cell.width > width {
                    cell.text = truncate_to_width(&cell.text, width).into();
                }
            }
            table.add_row(row.cells.iter().take(padded_count).map(|cell| &cell.text));
        }
        for (column, &width) in table.column_iter_mut().zip(&self.column_widths) {
            let padded_width = Width::Fixed((width + COLUMN_GAP) as u16);
            column.set_padding((0, COLUMN_GAP as u16));
            column.set_constraint(ColumnConstraint::Absolute(padded_width));
            if self.numeric_columns.contains(&column.index) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        let mut block = String::new();
        for (mut line, row) in table.lines().zip(rows) {
            line.extend(row.cells.get(padded_count).map(|cell| cell.text.as_str()));
            self.write_row(&mut block, line.trim_end(), row);
        }
        block
    }

    /// Appends `line`, the plain text of `row`, to `block` with the row's styles and note.
    fn write_row(&self, block: &mut String, mut line: &str, row: &Row) {
        // Styles are added after the layout, which would count them as text.
        if self.has_color {
            for Cell { text, style, .. } in &row.cells {
                let Some((padding, rest)) = line.split_once(text.as_str()) else { continue };
                let _ = write!(block, "{padding}{style}{text}{style:#}");
                line = rest;
            }
        }
        let _ = writeln!(block, "{line}");
        if let Some(note) = &row.note {
            let style = if self.has_color { note.style } else { style::PLAIN };
            let text = super::wrap_paragraph(&note.text, 4, self.table_width);
            let _ = writeln!(block, "  {style}└ {text}{style:#}");
        }
    }
}
