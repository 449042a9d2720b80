//! A filterable multi-select.

use inquire::MultiSelect;
use skills::util::text::{collapse_whitespace, escape_invisible, measure_width, truncate_to_width};

use super::{output, prompt};

const HELP: &str = "type to filter, space selects, → all, ← none, enter confirms, esc cancels";
/// The cursor and the checkbox before each line, and one column that prevents wrapping.
const RESERVED_COLUMNS: usize = 7;
/// The question, the help, and the line that the cursor may move to.
const RESERVED_ROWS: usize = 4;
const MAX_PAGE_SIZE: usize = 15;

/// One line of the prompt. The texts may be untrusted.
#[derive(Default)]
pub struct Choice {
    pub label: String,
    /// A right-aligned column, such as a token count.
    pub quantity: String,
    pub description: String,
    pub is_preselected: bool,
}

/// The indices of the selected `choices`; empty if the user cancels. Requires a terminal.
pub fn ask_selection(question: &str, choices: &[Choice]) -> anyhow::Result<Vec<usize>> {
    if choices.is_empty() {
        return Ok(Vec::new());
    }
    let lines =
        format_choices(choices, output::get_terminal_width().saturating_sub(RESERVED_COLUMNS));
    let preselected: Vec<_> =
        (0..choices.len()).filter(|&index| choices[index].is_preselected).collect();
    let row_count = terminal_size::terminal_size().map_or(usize::MAX, |(_, rows)| rows.0.into());
    // The filter searches the whole description. Label matches come first, in their given order.
    let score_choice = |filter: &str, _: &String, _: &str, index: usize| {
        let Choice { label, description, .. } = &choices[index];
        let filter = filter.to_lowercase();
        let rank =
            [label, description].iter().position(|text| text.to_lowercase().contains(&filter));
        i64::try_from(rank? * choices.len() + index).ok().map(|order| -order)
    };
    let selection = prompt::run_prompt(|| {
        MultiSelect::new(question, lines)
            .with_default(&preselected)
            .with_page_size(row_count.saturating_sub(RESERVED_ROWS).clamp(1, MAX_PAGE_SIZE))
            .with_help_message(HELP)
            .with_scorer(&score_choice)
            .with_formatter(&|selected| format!("{} of {}", selected.len(), choices.len()))
            .raw_prompt()
    })?;
    Ok(selection.into_iter().flatten().map(|option| option.index).collect())
}

fn format_choices(choices: &[Choice], width: usize) -> Vec<String> {
    let sanitize_text = |text: &str| escape_invisible(&collapse_whitespace(text)).into_owned();
    let labels: Vec<_> = choices.iter().map(|choice| sanitize_text(&choice.label)).collect();
    // One very long label must not push every description off the screen.
    let label_widths = labels.iter().map(|label| measure_width(label));
    let label_width = label_widths.filter(|&columns| columns <= width / 2).max().unwrap_or(0);
    let quantity_width = choices.iter().map(|choice| choice.quantity.len()).max().unwrap_or(0);
    let mut lines = Vec::new();
    for (Choice { quantity, description, .. }, label) in choices.iter().zip(labels) {
        let padding = " ".repeat(label_width.saturating_sub(measure_width(&label)));
        let mut line = format!("{label}{padding}  ");
        if quantity_width > 0 {
            line += &format!("{quantity:>quantity_width$}  ");
        }
        line += &sanitize_text(description);
        lines.push(truncate_to_width(line.trim_end(), width).into_owned());
    }
    lines
}
