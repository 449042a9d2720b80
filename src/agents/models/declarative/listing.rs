//! The listing's format and budget.

use crate::agents::listing::{ListedText, Listing, ListingItem, format_xml_entry};
use crate::util::text::escape_xml;

#[derive(Clone, Copy)]
pub struct ListingRules {
    pub format: ListingFormat,
    pub budget: Option<FirstLineBudget>,
}

#[derive(Clone, Copy)]
pub enum ListingFormat {
    Xml,
    /// As [`Self::Xml`], with the scope in place of the path.
    XmlWithScope,
    Markdown,
    Names,
}

/// A listing of more than `max_chars` keeps only the first line of each description.
#[derive(Clone, Copy)]
pub struct FirstLineBudget {
    pub max_chars: usize,
    /// The part that the agent's built-in skills take.
    pub bundled_chars: usize,
}

impl ListingRules {
    pub fn format_entry(&self, item: &ListingItem, text: &str) -> String {
        let location = match self.format {
            ListingFormat::Xml => item.format_location(),
            ListingFormat::XmlWithScope => "project".into(),
            ListingFormat::Markdown => return format!("- {}: {text}", item.name),
            ListingFormat::Names => return item.name.into(),
        };
        format_xml_entry(&escape_xml(item.name), &escape_xml(text), &location)
    }

    pub fn build_listing(&self, items: &[ListingItem]) -> Listing {
        let measure_listing = |get_text: for<'a> fn(&ListingItem<'a>) -> &'a str| {
            let entries = items.iter().map(|item| self.format_entry(item, get_text(item)));
            Listing::without_budget(entries)
        };
        let mut listing = measure_listing(|item| item.text);
        let Some(budget) = self.budget else { return listing };
        let available_chars = budget.max_chars.saturating_sub(budget.bundled_chars);
        listing.budget = Some(available_chars);
        if listing.required_size > available_chars {
            listing.size = measure_listing(get_first_line).size;
            for (item, listed_text) in items.iter().zip(&mut listing.texts) {
                if get_first_line(item) != item.text {
                    *listed_text = ListedText::Truncated(get_first_line(item).into());
                }
            }
        }
        listing
    }
}

/// Excludes the text that follows the description, such as `when_to_use`.
fn get_first_line<'a>(item: &ListingItem<'a>) -> &'a str {
    let description = item.description.filter(|description| item.text.starts_with(description));
    description.unwrap_or(item.text).lines().next().unwrap_or_default().trim()
}
