//! The names and descriptions that a model sees, within a character budget.

use std::borrow::Cow;

use skills::ops::session::{Access, SessionView};
use skills::util::text::{collapse_whitespace, escape_invisible, format_count};

/// The specification's limit.
pub const MAX_DESCRIPTION_CHARS: usize = 1024;
/// A shorter description says less than the name does.
const MIN_DESCRIPTION_CHARS: usize = 40;
/// Reserved for the line that counts the omitted skills.
const FOOTER_CHARS: usize = 60;

struct ListingRow<'a> {
    name: Cow<'a, str>,
    description: String,
    name_length: usize,
    description_length: usize,
}

impl<'a> ListingRow<'a> {
    fn new(name: &'a str, description: &str) -> Self {
        let name = escape_invisible(name);
        let description = format_description(description);
        Self {
            name_length: name.chars().count(),
            description_length: description.chars().count(),
            name,
            description,
        }
    }

    fn measure_line(&self, description_limit: usize) -> usize {
        match self.description_length.min(description_limit) {
            0 => "- \n".len() + self.name_length,
            description_length => "- : \n".len() + self.name_length + description_length,
        }
    }

    fn format_line(&self, description_limit: usize) -> String {
        match &*truncate_chars(&self.description, description_limit) {
            "" => format!("- {}\n", self.name),
            description => format!("- {}: {description}\n", self.name),
        }
    }
}

/// One line for each skill that the model may invoke, in at most `budget` characters. The longest
/// descriptions are truncated first, then all are dropped, and then the last names.
pub fn format_listing(view: &SessionView, budget: usize) -> String {
    let rows: Vec<_> = view
        .iter_skills(Access::InvokeAsModel)
        .map(|entry| ListingRow::new(&entry.name, entry.get_served_description()))
        .collect();
    if rows.is_empty() {
        return "There are no skills yet.".into();
    }
    let (description_limit, mut remaining_chars) = match find_description_limit(&rows, budget) {
        Some(limit) => (limit, budget),
        None => (0, budget.saturating_sub(FOOTER_CHARS)),
    };
    let mut listing = String::new();
    for (index, row) in rows.iter().enumerate() {
        let line_length = row.measure_line(description_limit);
        if line_length > remaining_chars {
            let omitted = format_count(rows.len() - index, "skill");
            return format!("{listing}Not listed: {omitted}, which search_skills finds.\n");
        }
        remaining_chars -= line_length;
        listing += &row.format_line(description_limit);
    }
    listing
}

/// The greatest description length at which `rows` fit; `None` if even their names do not.
fn find_description_limit(rows: &[ListingRow], budget: usize) -> Option<usize> {
    let limits: Vec<_> =
        std::iter::once(0).chain(MIN_DESCRIPTION_CHARS..=MAX_DESCRIPTION_CHARS).collect();
    let fitting_count = limits.partition_point(|&limit| {
        rows.iter().map(|row| row.measure_line(limit)).sum::<usize>() <= budget
    });
    limits[..fitting_count].last().copied()
}

/// The listing line of one skill, with its whole description.
pub fn format_entry(name: &str, description: &str) -> String {
    ListingRow::new(name, description).format_line(MAX_DESCRIPTION_CHARS)
}

/// `description` as one escaped line.
pub fn format_description(description: &str) -> String {
    let line = collapse_whitespace(description);
    truncate_chars(&escape_invisible(&line), MAX_DESCRIPTION_CHARS).into()
}

fn truncate_chars(text: &str, max_chars: usize) -> Cow<'_, str> {
    if text.chars().count() <= max_chars {
        text.into()
    } else if max_chars == 0 {
        "".into()
    } else {
        text.chars().take(max_chars - 1).chain(['…']).collect()
    }
}
