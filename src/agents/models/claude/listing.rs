//! The lines that Claude Code shows the model, and the budget that shortens their descriptions.

use std::borrow::Cow;
use std::time::SystemTime;

use unicode_width::UnicodeWidthChar;

use super::settings::UserState;
use crate::agents::config::BudgetSettings;
use crate::agents::{BudgetSource, ListedText, Listing, ListingItem};
use crate::config::Environment;
use crate::util::text;
use crate::util::text::{truncate_utf16, utf16_len};

/// UTF-16 units of one skill's text, unless `skillListingMaxDescChars` says otherwise.
pub const MAX_ENTRY_LENGTH: usize = 1536;
const BUDGET_VARIABLE: &str = "SLASH_COMMAND_TOOL_CHAR_BUDGET";
const SMALL_WINDOW: u64 = 200_000;
const DEFAULT_FRACTION: f64 = 0.01;
/// The width of the `: ` before a description.
const SEPARATOR_WIDTH: usize = 2;
/// Below this common width, descriptions are dropped instead of shortened.
const MIN_SHORTENED_WIDTH: usize = 4;
/// The bundled skills whose descriptions compete for the budget. The others stay whole.
const SHORTENABLE_BUNDLED_SKILLS: [&str; 2] = ["init", "security-review"];

/// Removes escape sequences and invisible characters, and escapes angle brackets.
pub fn sanitize_description(description: &str) -> String {
    let is_private = |character: char| matches!(character as u32, 0xe000..=0xf8ff | 0xf0000..);
    let is_unusual = |character: char| {
        !matches!(character, ' '..='~') && (text::is_invisible(character) || is_private(character))
    };
    let is_plain = text::is_printable_ascii(description) || !description.contains(is_unusual);
    if is_plain && memchr::memchr2(b'<', b'>', description.as_bytes()).is_none() {
        return description.into();
    }
    let stripped = strip_escapes(description);
    let mut invisible_offsets =
        text::find_invisible_characters(&stripped).map(|(index, _)| index).peekable();
    let mut cleaned = String::with_capacity(stripped.len());
    let mut was_invisible = false;
    for (index, character) in stripped.char_indices() {
        let is_invisible = invisible_offsets.next_if_eq(&index).is_some() || is_private(character);
        match character {
            _ if is_invisible && was_invisible => {}
            _ if is_invisible => cleaned.push(' '),
            '<' => cleaned.push_str("&lt;"),
            '>' => cleaned.push_str("&gt;"),
            _ => cleaned.push(character),
        }
        was_invisible = is_invisible;
    }
    cleaned
}

/// Removes terminal escape sequences.
pub fn strip_escapes(text: &str) -> Cow<'_, str> {
    if memchr::memchr2(0x1b, 0x9b, text.as_bytes()).is_none() {
        return text.into();
    }
    let mut stripped = String::new();
    let mut chars = text.chars();
    while let Some(character) = chars.next() {
        let introducer = match character {
            '\x1b' => chars.next(),
            '\u{9b}' => Some('['),
            _ => {
                stripped.push(character);
                continue;
            }
        };
        match introducer {
            Some('[') => {
                chars.find(|terminator| matches!(terminator, '@'..='~'));
            }
            Some(']' | 'P' | 'X' | '^' | '_') => {
                chars.find(|terminator| matches!(terminator, '\x07' | '\\'));
            }
            _ => {}
        }
    }
    stripped.into()
}

/// The first `units` UTF-16 units. Half of a split pair shows as a space.
pub fn truncate_entry(text: &str, units: usize) -> String {
    let start = truncate_utf16(text, units);
    format!("{start}{}", if utf16_len(start) < units.min(utf16_len(text)) { " " } else { "" })
}

pub fn format_entry(item: &ListingItem, text: &str) -> String {
    let label = get_label(item).map(|alias| format!(" ({alias})")).unwrap_or_default();
    let colon = if text.is_empty() { "" } else { ": " };
    format!("- {}{label}{colon}{text}", item.name)
}

fn get_label<'a>(item: &ListingItem<'a>) -> Option<&'a str> {
    item.alias.filter(|alias| !alias.contains([' ', ',', '/', '(', ')', '<', '>']))
}

pub fn build_listing(
    environment: &Environment,
    settings: &BudgetSettings,
    items: &[ListingItem],
    window: Option<u64>,
) -> Listing {
    let (budget, budget_source) = compute_budget(settings, window);
    let max_length = settings.max_entry_length.unwrap_or(MAX_ENTRY_LENGTH).max(1);
    let mut texts: Vec<_> =
        items.iter().map(|item| truncate_to_length(item.text, max_length)).collect();
    let measure_name = |item: &ListingItem| {
        2 + text::measure_width(item.name)
            + get_label(item).map_or(0, |alias| text::measure_width(alias) + 3)
    };
    let measure_text =
        |(item, listed_text): (&ListingItem, &ListedText)| match (item.fixed_length, listed_text) {
            (Some(chars), _) => SEPARATOR_WIDTH + chars.min(max_length),
            (None, ListedText::Truncated(text)) => SEPARATOR_WIDTH + text::measure_width(text),
            (None, _) if item.text.is_empty() => 0,
            (None, _) => SEPARATOR_WIDTH + text::measure_width(item.text),
        };
    // Deferred skills are sent in a later message, which has its own budget.
    let iter_initial_indices = || (0..items.len()).filter(|&index| !items[index].is_deferred);
    let text_widths: Vec<_> = items.iter().zip(&texts).map(measure_text).collect();
    let required_size = iter_initial_indices()
        .map(|index| measure_name(&items[index]) + text_widths[index] + 1)
        .sum::<usize>()
        .saturating_sub(1);
    let mut size = required_size;
    if required_size > budget {
        let mut candidates: Vec<_> = iter_initial_indices()
            .filter(|&index| {
                let item = &items[index];
                text_widths[index] > 0
                    && (item.fixed_length.is_none()
                        || SHORTENABLE_BUNDLED_SKILLS.contains(&item.name))
            })
            .collect();
        size -= candidates.iter().map(|&index| text_widths[index]).sum::<usize>();
        for index in sort_by_usage(environment, items, &candidates) {
            if size + text_widths[index] <= budget {
                size += text_widths[index];
                candidates.retain(|&candidate| candidate != index);
            }
        }
        let widths = candidates.iter().map(|&index| text_widths[index]).collect();
        let common_width = compute_common_width(widths, budget.saturating_sub(size));
        let is_shortened = common_width >= SEPARATOR_WIDTH + MIN_SHORTENED_WIDTH;
        for index in candidates {
            let (item, width) = (&items[index], text_widths[index]);
            if is_shortened && width > common_width && item.fixed_length.is_none() {
                let text = match &texts[index] {
                    ListedText::Truncated(text) => text,
                    _ => item.text,
                };
                let text = shorten_description(text, common_width - SEPARATOR_WIDTH);
                size += SEPARATOR_WIDTH + text::measure_width(&text);
                texts[index] = ListedText::Shortened(text);
            } else if is_shortened {
                size += width.min(common_width);
            } else if size + width <= budget {
                size += width;
            } else {
                texts[index] = ListedText::NameOnly;
            }
        }
    }
    Listing {
        texts,
        budget: Some(budget),
        budget_source,
        required_size,
        size,
        unit: "characters",
        is_exact: true,
    }
}

/// The `indices` of the items that have been used, the highest usage score first.
fn sort_by_usage(
    environment: &Environment,
    items: &[ListingItem],
    indices: &[usize],
) -> Vec<usize> {
    let usage = UserState::read(environment).skill_usage;
    let now = SystemTime::now();
    let mut scores: Vec<_> = indices
        .iter()
        .filter_map(|&index| Some((index, usage.get(items[index].name)?.compute_score(now))))
        .filter(|(_, score)| *score > 0.0)
        .collect();
    scores.sort_by(|(_, left), (_, right)| right.total_cmp(left));
    scores.into_iter().map(|(index, _)| index).collect()
}

/// The greatest limit on each of `widths` at which their sum is at most `available_width`.
fn compute_common_width(mut widths: Vec<usize>, mut available_width: usize) -> usize {
    widths.sort_unstable();
    for (index, &width) in widths.iter().enumerate() {
        let share = available_width / (widths.len() - index);
        if width > share {
            return share;
        }
        available_width -= width;
    }
    usize::MAX
}

/// Cuts `text` to `max_width` columns, at the last space if that is in the second half.
fn shorten_description(text: &str, max_width: usize) -> String {
    let mut width = 0;
    let mut head: String = text
        .chars()
        .take_while(|character| {
            width += character.width().unwrap_or(0);
            width <= max_width
        })
        .collect();
    match head.rfind(' ').filter(|&offset| utf16_len(&head[..offset]) > utf16_len(&head) / 2) {
        Some(offset) => head.truncate(offset),
        None => drop(head.pop()),
    }
    format!("{}…", head.trim_end())
}

fn truncate_to_length(text: &str, max_length: usize) -> ListedText {
    if text.len() <= max_length || utf16_len(text) <= max_length {
        ListedText::Full
    } else {
        ListedText::Truncated(truncate_entry(text, max_length - 1) + "…")
    }
}

/// Overrides `settings` with the environment variables that affect the budget.
pub fn apply_budget_variables(
    environment: &Environment,
    settings: BudgetSettings,
) -> BudgetSettings {
    let chars =
        environment.get_variable(BUDGET_VARIABLE).and_then(|value| value.trim().parse().ok());
    BudgetSettings {
        max_chars: chars.filter(|&chars| chars > 0),
        model: Some(resolve_model(environment, settings.model.as_deref())),
        context_window: environment
            .is_flag_set("CLAUDE_CODE_DISABLE_1M_CONTEXT")
            .then_some(SMALL_WINDOW),
        ..settings
    }
}

/// The selected model, with an alias replaced by the model that a variable maps it to.
fn resolve_model(environment: &Environment, setting: Option<&str>) -> String {
    let model = environment.get_variable("ANTHROPIC_MODEL").or(setting).unwrap_or("default");
    let alias = model.trim_end_matches("[1m]");
    let variable = match alias {
        "default" | "opus" => "ANTHROPIC_DEFAULT_OPUS_MODEL",
        "sonnet" | "opusplan" => "ANTHROPIC_DEFAULT_SONNET_MODEL",
        "haiku" => "ANTHROPIC_DEFAULT_HAIKU_MODEL",
        _ => return model.into(),
    };
    format!("{}{}", environment.get_variable(variable).unwrap_or(alias), &model[alias.len()..])
}

fn compute_budget(settings: &BudgetSettings, window: Option<u64>) -> (usize, BudgetSource) {
    if let Some(chars) = settings.max_chars {
        return (chars, BudgetSource::Setting(BUDGET_VARIABLE));
    }
    let model = settings.model.as_deref().unwrap_or_default();
    // Models before 4.7 have the older tokenizer, and a small window unless asked for more.
    let is_legacy_model = ["-3-", "-4-", "-4@"].iter().any(|marker| model.contains(marker))
        && !["-4-7", "-4-8", "-4-9"].iter().any(|marker| model.contains(marker));
    let model_window =
        if is_legacy_model && !model.ends_with("[1m]") { SMALL_WINDOW } else { 1_000_000 };
    let window = window.or(settings.context_window).unwrap_or(model_window);
    let fraction = settings.fraction.unwrap_or(DEFAULT_FRACTION);
    let chars_per_token = if is_legacy_model { 4 } else { 3 };
    let source = BudgetSource::ContextWindow {
        percent: (fraction * 1e4).round() / 100.0,
        window_tokens: window,
        units_per_token: chars_per_token,
        unit: "characters",
    };
    ((window as f64 * chars_per_token as f64 * fraction) as usize, source)
}
