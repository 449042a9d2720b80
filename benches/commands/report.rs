//! The measurements of one run, as Markdown tables.

use std::fmt::Write;

use skills::util::text::format_thousands;

use crate::cases::Case;
use crate::measure::Measurement;

/// One input, and every case that ran on it. A case that failed has none.
pub struct Column {
    pub title: String,
    /// The number of skills, where they were generated and are all that there is.
    pub size: Option<u32>,
    pub results: Vec<(Case, Option<Measurement>)>,
}

impl Column {
    fn find_result(&self, name: &str) -> Option<Option<Measurement>> {
        self.results.iter().find(|(case, _)| case.name == name).map(|&(_, measurement)| measurement)
    }

    fn get_seconds(&self, name: &str) -> Option<f64> {
        Some(self.find_result(name)??.wall.as_secs_f64())
    }

    fn format_cell(&self, name: &str, format: impl Fn(Measurement) -> String) -> Option<String> {
        Some(self.find_result(name)?.map_or("failed".into(), format))
    }
}

pub fn render_markdown(columns: &[Column]) -> String {
    let cases = columns.first().map(|first| first.results.iter().map(|(case, _)| case).collect());
    let cases: Vec<_> = cases.unwrap_or_default();
    let inputs: Vec<_> = columns.iter().map(|column| (column.title.clone(), column)).collect();
    let sized = || columns.iter().filter_map(|column| Some((column.size?, column)));
    let tenfold = sized().filter_map(|(size, small)| {
        let (_, large) = sized().find(|&(larger, _)| size.checked_mul(10) == Some(larger))?;
        Some((format!("{} to {}", format_thousands(size), large.title), [small, large]))
    });
    let format_ratio = |ratio: f64| format!("{ratio:.1}×");
    [
        render_table(
            "Median wall time, in ms (* exit status 1)",
            &cases,
            &inputs,
            |case, column| {
                column.format_cell(case.name, |measurement| {
                    let (ms, marker) = (
                        measurement.wall.as_secs_f64() * 1e3,
                        if measurement.has_exit_status_1 { "*" } else { "" },
                    );
                    if ms < 100.0 {
                        format!("{ms:.1}{marker}")
                    } else {
                        format_thousands(ms.round()) + marker
                    }
                })
            },
        ),
        render_table("Peak memory, in MiB", &cases, &inputs, |case, column| {
            column.format_cell(case.name, |measurement| {
                format!("{:.1}", measurement.peak_bytes as f64 / f64::from(1 << 20))
            })
        }),
        render_table("Their time over ours, for the same job", &cases, &inputs, |case, column| {
            Some(format_ratio(
                column.get_seconds(case.name)? / column.get_seconds(case.compared_with?)?,
            ))
        }),
        render_table(
            "Growth in time at ten times the input",
            &cases,
            &tenfold.collect::<Vec<_>>(),
            |case, [small, large]| {
                Some(format_ratio(large.get_seconds(case.name)? / small.get_seconds(case.name)?))
            },
        ),
    ]
    .concat()
}

/// Omits rows without a value, and is empty if no row has one.
fn render_table<T>(
    title: &str,
    cases: &[&Case],
    columns: &[(String, T)],
    cell: impl Fn(&Case, &T) -> Option<String>,
) -> String {
    let mut rows = String::new();
    for case in cases {
        let cells: Vec<_> = columns.iter().map(|(_, column)| cell(case, column)).collect();
        if cells.iter().any(Option::is_some) {
            let cells: Vec<_> = cells.into_iter().map(Option::unwrap_or_default).collect();
            let marker = if case.compared_with.is_some() { '*' } else { '`' };
            let _ = writeln!(rows, "| {marker}{}{marker} | {} |", case.name, cells.join(" | "));
        }
    }
    if rows.is_empty() {
        return rows;
    }
    let titles: Vec<_> = columns.iter().map(|(title, _)| title.as_str()).collect();
    format!(
        "### {title}\n\n| Command | {} |\n|---|{}\n{rows}\n",
        titles.join(" | "),
        "--:|".repeat(titles.len())
    )
}
