//! Codex's listing and its budget.

use std::borrow::Cow;

use crate::agents::config::BudgetSettings;
use crate::agents::listing::{BudgetSource, ListedText, Listing, ListingItem};
use crate::util::paths;

const MAX_DESCRIPTION_CHARS: usize = 1024;
const MAX_BUDGET_TOKENS: u64 = 10_000;
const DEFAULT_CONTEXT_WINDOW: u64 = 272_000;
const BYTES_PER_TOKEN: u64 = 4;

pub fn format_entry(item: &ListingItem, text: &str) -> String {
    let directory_name =
        item.path.map(|file| paths::get_file_name(paths::get_parent(file))).unwrap_or_default();
    let separator = if text.is_empty() { "" } else { " " };
    format!("- {}: {text}{separator}(file: r0/{directory_name}/SKILL.md)", item.name)
}

/// Over budget, all descriptions are truncated to one length; then the last skills are dropped.
pub fn build_listing(
    settings: &BudgetSettings,
    items: &[ListingItem],
    context_window: Option<u64>,
) -> Listing {
    let (budget_tokens, budget_source) = compute_budget(settings, context_window);
    let budget = (budget_tokens * BYTES_PER_TOKEN) as usize;
    let name_sizes: Vec<_> = items.iter().map(|item| format_entry(item, "").len() + 1).collect();
    let total_name_size: usize = name_sizes.iter().sum();
    let available_size = budget.saturating_sub(total_name_size);
    let lengths: Vec<_> = (1..=MAX_DESCRIPTION_CHARS).collect();
    let max_chars =
        lengths.partition_point(|&length| measure_descriptions(items, length) <= available_size);

    let mut size = 0;
    let mut texts = Vec::with_capacity(items.len());
    for (item, name_size) in items.iter().zip(name_sizes) {
        let text = truncate_description(item.text, max_chars);
        if size + name_size + text.len() > budget {
            texts.push(ListedText::Absent);
            continue;
        }
        size += name_size + text.len();
        texts.push(if text == item.text {
            ListedText::Full
        } else if text.is_empty() {
            ListedText::NameOnly
        } else {
            ListedText::Truncated(text.into())
        });
    }
    Listing {
        texts,
        budget: Some(budget),
        budget_source,
        required_size: total_name_size + measure_descriptions(items, MAX_DESCRIPTION_CHARS),
        size,
        unit: "bytes",
        is_exact: false,
    }
}

/// The budget in tokens, and its source.
fn compute_budget(settings: &BudgetSettings, context_window: Option<u64>) -> (u64, BudgetSource) {
    if let Some(tokens) = settings.max_tokens {
        return (tokens.min(MAX_BUDGET_TOKENS), BudgetSource::Setting("skills.max_context_tokens"));
    }
    let window = context_window.or(settings.context_window).unwrap_or(DEFAULT_CONTEXT_WINDOW);
    let source = BudgetSource::ContextWindow {
        percent: 2.0,
        window_tokens: window,
        units_per_token: BYTES_PER_TOKEN,
        unit: "bytes",
    };
    (window / 50, source)
}

fn measure_descriptions(items: &[ListingItem], max_chars: usize) -> usize {
    items.iter().map(|item| truncate_description(item.text, max_chars).len()).sum()
}

fn truncate_description(text: &str, max_chars: usize) -> Cow<'_, str> {
    let find_prefix = |char_count| text.char_indices().nth(char_count).map(|(end, _)| &text[..end]);
    match find_prefix(max_chars) {
        None => text.into(),
        Some(_) if max_chars == MAX_DESCRIPTION_CHARS => {
            format!("{}...", find_prefix(max_chars - 3).unwrap_or(text)).into()
        }
        Some(prefix) => prefix.into(),
    }
}
