//! Which skills the selected profiles include and exclude.

use std::collections::BTreeMap;

use globset::{Glob, GlobMatcher};

use crate::agents::LoadScope;
use crate::catalog::CatalogEntry;
use crate::config::ProfileConfig;
use crate::util::text::find_closest;

#[derive(Debug, thiserror::Error)]
pub enum SelectionError {
    #[error("skills.toml has no profile named `{name}`")]
    UnknownProfile { name: String, suggestion: Option<String> },
    #[error("`{pattern}` in `profiles.{profile}.skills` is not a valid glob: {cause}")]
    InvalidPattern { profile: String, pattern: String, cause: globset::ErrorKind },
}

/// The `skills` of one profile.
pub struct ProfilePatterns(Vec<GlobMatcher>);

impl ProfilePatterns {
    pub fn new(name: &str, profile: &ProfileConfig) -> Result<Self, SelectionError> {
        let mut matchers = Vec::new();
        for pattern in &profile.skills {
            let glob = Glob::new(pattern).map_err(|error| SelectionError::InvalidPattern {
                profile: name.into(),
                pattern: pattern.clone(),
                cause: error.kind().clone(),
            })?;
            matchers.push(glob.compile_matcher());
        }
        Ok(Self(matchers))
    }

    pub fn matches_entry(&self, entry: &CatalogEntry) -> bool {
        self.0.iter().any(|matcher| matches_entry(matcher, entry))
    }
}

/// Agents take a skill's name from different sources, so a pattern may match any of them.
fn matches_entry(matcher: &GlobMatcher, entry: &CatalogEntry) -> bool {
    let mut names = [&entry.name, &entry.directory_name].into_iter().chain(&entry.declared_name);
    entry.scope != LoadScope::Bundled && names.any(|name| matcher.is_match(name))
}

pub struct ProfileSelection {
    selected: Vec<ProfilePatterns>,
    unselected: Vec<ProfilePatterns>,
}

impl ProfileSelection {
    pub fn new(
        profiles: &BTreeMap<String, ProfileConfig>,
        selected_names: &[String],
    ) -> Result<Self, SelectionError> {
        if let Some(name) = selected_names.iter().find(|name| !profiles.contains_key(*name)) {
            let suggestion =
                find_closest(name, profiles.keys().map(String::as_str)).map(String::from);
            return Err(SelectionError::UnknownProfile { name: name.clone(), suggestion });
        }
        let mut selection = Self { selected: Vec::new(), unselected: Vec::new() };
        for (name, profile) in profiles {
            let group = if selected_names.contains(name) {
                &mut selection.selected
            } else {
                &mut selection.unselected
            };
            group.push(ProfilePatterns::new(name, profile)?);
        }
        Ok(selection)
    }

    pub fn includes_entry(&self, entry: &CatalogEntry) -> bool {
        self.selected.iter().any(|patterns| patterns.matches_entry(entry))
    }

    /// A skill that no profile names is neither included nor excluded.
    pub fn excludes_entry(&self, entry: &CatalogEntry) -> bool {
        !self.includes_entry(entry)
            && self.unselected.iter().any(|patterns| patterns.matches_entry(entry))
    }

    /// The patterns of the selected profiles that match none of `entries`.
    pub fn find_unmatched_patterns(&self, entries: &[&CatalogEntry]) -> Vec<&str> {
        let matchers = self.selected.iter().flat_map(|patterns| &patterns.0);
        let unmatched =
            matchers.filter(|matcher| !entries.iter().any(|entry| matches_entry(matcher, entry)));
        unmatched.map(|matcher| matcher.glob().glob()).collect()
    }
}
