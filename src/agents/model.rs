//! The behaviour of an agent beyond its directories.

use std::path::{Path, PathBuf};

use super::activation::{ActivationEdit, ActivationMode, InstallScope};
use super::config::{AgentConfig, ScanOptions, SearchRoot};
use super::directories::AgentDirectories;
use super::listing::{Listing, ListingItem};
use super::load_result::LoadResult;
use crate::config::Environment;
use crate::skill::Skill;

/// What an agent was observed to do. The conformance cases test each implementation.
pub trait AgentModel: Sync {
    /// The release on which the behaviour was observed.
    fn verified_version(&self) -> &'static str;

    /// How the agent scans a skills directory.
    fn scan_options(&self) -> ScanOptions;

    /// Parses `skill` as the agent does.
    fn load_skill(&self, skill: &Skill) -> LoadResult;

    /// Whether content after the frontmatter can prevent a skill from loading.
    fn reads_whole_file(&self) -> bool {
        false
    }

    /// The prefix of the name of the skill at `real_file`, which was found through `root`.
    fn find_namespace(&self, _real_file: &Path, _root: &SearchRoot) -> Option<String> {
        None
    }

    /// The search roots and the merged settings that apply in the working directory.
    fn load_config(&self, environment: &Environment, directories: &AgentDirectories)
    -> AgentConfig;

    /// The settings that apply to a skill name after its key is removed from `settings_file`.
    fn load_fallback_config(
        &self,
        _environment: &Environment,
        _directories: &AgentDirectories,
        _settings_file: &Path,
    ) -> AgentConfig {
        AgentConfig::default()
    }

    /// Whether the agent has a setting that disables a skill.
    fn has_activation_settings(&self) -> bool {
        true
    }

    /// The settings edit that puts a skill in `mode`, or `None` if the agent lacks that mode.
    fn build_settings_edit(
        &self,
        environment: &Environment,
        scope: InstallScope,
        name: &str,
        skill_file: &Path,
        mode: ActivationMode,
    ) -> Option<ActivationEdit>;

    /// A settings file for one person and one checkout, if an edit's own file is not one.
    fn find_local_settings_path(&self, _environment: &Environment) -> Option<PathBuf> {
        None
    }

    /// The part of `name` that the settings would interpret as a pattern or a substitution.
    fn find_setting_syntax(&self, _name: &str) -> Option<&'static str> {
        None
    }

    /// The listing entry for `item`, with `text` as its description.
    fn format_listing_entry(&self, item: &ListingItem, text: &str) -> String;

    /// Applies the budget, if the agent has one. `context_window` overrides the configured size.
    fn build_listing(
        &self,
        _environment: &Environment,
        _config: &AgentConfig,
        items: &[ListingItem],
        _context_window: Option<u64>,
    ) -> Listing {
        Listing::without_budget(items.iter().map(|item| self.format_listing_entry(item, item.text)))
    }
}
