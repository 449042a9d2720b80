//! Discovers an agent's skills and resolves their names. Each gets a status and the reasons for it.
//!
//! `list`, `why`, `budget`, `prompt`, `match` and `serve` are all views of one [`Catalog`].

mod activation;
mod budget;
mod contents;
mod cost;
mod discovery;
mod entry;
mod layout_error;
mod path_patterns;
mod precedence;
mod reader;
mod reason;
pub mod repository_scan;
pub mod scan;
pub mod subagents;

use std::path::{Path, PathBuf};

pub use contents::ContentError;
pub use cost::TokenCost;
pub use entry::{CatalogEntry, Status};
pub use layout_error::LayoutError;
pub use path_patterns::matches_any;
pub use reason::{Note, NoteLevel, PrecedenceRule, Reason, ReasonCode, SkillReference};

use crate::agents::{AgentConfig, AgentSpec, Listing};
use crate::config::Environment;
use crate::util::text;

/// A shorter input is a substring of too many names to suggest one.
const MIN_SUBSTRING_LENGTH: usize = 3;

/// The inputs of a catalog besides the agent's own directories and settings.
#[derive(Clone, Debug, Default)]
pub struct CatalogOptions {
    /// Skills, or directories of skills, to load as if the agent read them.
    pub added_directories: Vec<PathBuf>,
    /// `SKILL.md` files that get an entry even if no scan finds them.
    pub named_files: Vec<PathBuf>,
    /// Files that the agent has opened.
    pub opened_files: Vec<PathBuf>,
    /// Whether a skill with `paths` loads without a matching file.
    pub ignores_path_patterns: bool,
    pub search_extent: SearchExtent,
    /// The model's context window in tokens. `None` for the agent's default.
    pub context_window: Option<u64>,
}

/// How much of the repository to scan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SearchExtent {
    /// Only what loads at startup, and what the opened files load.
    #[default]
    Loaded,
    /// Below the working directory, for nested skills directories.
    Nested,
    /// All of it, for skills that this agent never reads.
    Repository,
}

pub struct Catalog {
    pub agent: &'static AgentSpec,
    pub config: AgentConfig,
    /// In the agent's order of precedence.
    pub entries: Vec<CatalogEntry>,
    pub listing: Listing,
}

#[derive(Debug, thiserror::Error)]
#[error("there is no skill named `{name}`")]
pub struct UnknownSkillError {
    pub name: String,
    pub suggestion: Option<String>,
}

impl Catalog {
    /// Never fails: whatever cannot be read becomes an entry or a warning.
    pub fn load(
        environment: &Environment,
        agent: &'static AgentSpec,
        options: &CatalogOptions,
    ) -> Self {
        let mut config = agent.load_config(environment);
        let mut entries = discovery::discover_entries(environment, agent, &mut config, options);
        // No agent reads these, so they take part in no conflict and match no setting.
        let disabled_entries: Vec<_> =
            entries.extract_if(.., |entry| entry.is_in_disabled_directory()).collect();
        precedence::shadow_duplicate_files(environment, &mut entries);
        if options.ignores_path_patterns {
            entries.iter_mut().for_each(|entry| entry.path_patterns.clear());
        }
        activation::apply_conditions(environment, &options.opened_files, &mut entries);
        precedence::resolve_names(environment, agent, config.name_conflict_policy, &mut entries);
        activation::apply_settings(environment, &config, &mut entries);
        let listing =
            budget::apply_budget(environment, agent, &config, options.context_window, &mut entries);
        entries.extend(disabled_entries);
        Self { agent, config, entries, listing }
    }

    /// The skills that the model may invoke now.
    pub fn iter_invocable(&self) -> impl Iterator<Item = &CatalogEntry> {
        self.entries.iter().filter(|entry| entry.status == Status::Active)
    }

    /// Every entry whose name, directory name or frontmatter `name` is `name`.
    pub fn iter_copies(&self, name: &str) -> impl Iterator<Item = &CatalogEntry> {
        self.entries.iter().filter(move |entry| entry.has_name(name))
    }

    /// The copy that `name` resolves to.
    pub fn find_by_name(&self, name: &str) -> Result<&CatalogEntry, UnknownSkillError> {
        self.iter_copies(name)
            .min_by_key(|entry| (entry.name != name, entry.status.is_excluded()))
            .ok_or_else(|| UnknownSkillError {
                name: name.into(),
                suggestion: self.suggest_name(name).map(String::from),
            })
    }

    fn suggest_name(&self, input: &str) -> Option<&str> {
        let mut names = self.entries.iter().map(|entry| entry.name.as_str());
        text::find_closest(input, names.clone()).or_else(|| {
            names.find(|name| input.len() >= MIN_SUBSTRING_LENGTH && name.contains(input))
        })
    }

    /// The entry for a Markdown file, by this path or by any symlink to it.
    pub fn find_by_path(&self, file: &Path) -> Option<&CatalogEntry> {
        self.entries.iter().find(|entry| entry.get_path() == Some(file)).or_else(|| {
            let real_path = file.canonicalize().ok()?;
            self.entries.iter().find(|entry| entry.get_real_path() == Some(&real_path))
        })
    }

    /// The part of the listing's size that bundled skills take.
    pub fn compute_bundled_size(&self) -> usize {
        let mut size = 0;
        for entry in self.entries.iter().filter(|entry| entry.get_listed_text().is_some()) {
            let item = entry.to_listing_item();
            if let Some(description_length) = item.fixed_length {
                // An empty text would omit the separator. The placeholder stands for the newline.
                size += self.agent.format_listing_entry(&item, "x").len() + description_length;
            }
        }
        // The last line has no newline.
        size.saturating_sub(1)
    }

    /// The exact text that the model is shown for `entry`.
    pub fn format_listing_entry(&self, entry: &CatalogEntry) -> Option<String> {
        let listed_text = entry.get_listed_text()?;
        Some(self.agent.format_listing_entry(&entry.to_listing_item(), listed_text))
    }
}
