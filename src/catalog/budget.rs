//! Applies the agent's listing budget to the entries that the model is shown.

use super::entry::{CatalogEntry, ListingState, Status};
use super::reason::Reason;
use crate::agents::{AgentConfig, AgentSpec, ListedText, Listing};
use crate::config::Environment;

/// `context_window` is in tokens, and `None` for the agent's default.
pub fn apply_budget(
    environment: &Environment,
    agent: &AgentSpec,
    config: &AgentConfig,
    context_window: Option<u64>,
    entries: &mut [CatalogEntry],
) -> Listing {
    let mut listed: Vec<_> = entries.iter_mut().filter(|entry| is_listed(config, entry)).collect();
    if config.budget.names_only {
        for entry in &mut listed {
            entry.listing_text = Some(String::new());
        }
    }
    let items: Vec<_> = listed.iter().map(|entry| entry.to_listing_item()).collect();
    let listing = agent.build_listing(environment, config, &items, context_window);
    for (entry, text) in listed.into_iter().zip(&listing.texts) {
        record_listed_text(entry, text);
    }
    listing
}

/// A deny rule for one name leaves that skill in the listing, with the status `manual`.
fn is_listed(config: &AgentConfig, entry: &CatalogEntry) -> bool {
    matches!(entry.status, Status::Active | Status::Manual)
        && entry.model_invocable
        && entry.listing_text.is_some()
        && config.all_denied.is_none()
}

fn record_listed_text(entry: &mut CatalogEntry, text: &ListedText) {
    entry.listing_state = match text {
        ListedText::Full => ListingState::Full,
        ListedText::Truncated(text) => {
            entry.add_note(Reason::DescriptionTruncated { char_count: text.chars().count() });
            ListingState::Truncated(text.clone())
        }
        ListedText::Shortened(text) => {
            // The cause is the whole listing, which is reported once.
            entry.add_detail(Reason::DescriptionTruncated { char_count: text.chars().count() });
            ListingState::Shortened(text.clone())
        }
        ListedText::NameOnly => {
            entry.add_note(Reason::DescriptionDropped);
            ListingState::DescriptionDropped
        }
        ListedText::Absent => {
            entry.add_note(Reason::SkillDropped);
            ListingState::SkillDropped
        }
    };
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::LoadScope;
    use crate::catalog::ReasonCode;

    fn create_entry() -> CatalogEntry {
        CatalogEntry::from_test_directory("/skills/tea", LoadScope::Project)
    }

    #[test]
    fn listed_text_and_note_follow_budget_result() {
        let truncated = ListedText::Truncated("Brews".into());
        for (text, expected_text, expected_code) in [
            (ListedText::Full, Some("Brews tea."), None),
            (truncated, Some("Brews"), Some(ReasonCode::DescriptionTruncated)),
            (ListedText::NameOnly, Some(""), Some(ReasonCode::DescriptionDropped)),
            (ListedText::Absent, None, Some(ReasonCode::SkillDropped)),
        ] {
            let mut entry = create_entry();
            record_listed_text(&mut entry, &text);
            assert_eq!(entry.get_listed_text(), expected_text);
            assert_eq!(entry.collect_codes(), Vec::from_iter(expected_code));
        }
    }

    #[test]
    fn denied_skill_is_listed_unless_all_are_denied() {
        let mut entry = create_entry();
        entry.status = Status::Manual;
        let mut config = AgentConfig::default();
        assert!(is_listed(&config, &entry));
        config.all_denied = Some("/settings.json".into());
        assert!(!is_listed(&config, &entry));
    }
}
