//! What a skill costs in context at each of its three levels, in estimated tokens.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Catalog, CatalogEntry};
use crate::skill::is_skill_file;
use crate::skill::tokens::estimate_tokens;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct TokenCost {
    /// The entry in the listing, which is always loaded, before the budget drops anything.
    pub listing: usize,
    /// The body, loaded on use.
    pub body: usize,
    /// The other text files, loaded on demand.
    pub files: usize,
}

impl TokenCost {
    pub fn compute_total(self) -> usize {
        self.listing + self.body + self.files
    }
}

impl AddAssign for TokenCost {
    fn add_assign(&mut self, other: Self) {
        self.listing += other.listing;
        self.body += other.body;
        self.files += other.files;
    }
}

impl Catalog {
    /// The tokens of the entry in the listing, before the budget shortens it. Reads no file.
    pub fn compute_listing_tokens(&self, entry: &CatalogEntry) -> usize {
        let item = entry.to_listing_item();
        let text = if entry.is_over_budget() { Some(item.text) } else { entry.get_listed_text() };
        text.map_or(0, |text| estimate_tokens(&self.agent.format_listing_entry(&item, text)))
    }

    /// Reads all of `entry`'s files. A file that cannot be read counts as zero tokens.
    pub fn compute_cost(&self, entry: &CatalogEntry) -> TokenCost {
        let mut cost =
            TokenCost { listing: self.compute_listing_tokens(entry), ..TokenCost::default() };
        if let Ok(skill) = entry.read_skill() {
            cost.body = estimate_tokens(skill.get_body());
        }
        for file in entry.scan_files().files {
            if !is_skill_file(&file.path)
                && let Ok(Some(text)) = file.read_text()
            {
                cost.files += estimate_tokens(&text);
            }
        }
        cost
    }
}
