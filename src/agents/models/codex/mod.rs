//! OpenAI Codex.

mod budget;
mod config;
mod parser;
mod plugins;
mod policy;

use std::path::Path;

pub use config::HOME;

use crate::agents::activation::{
    ActivationEdit, ActivationMode, ActivationOperation, InstallScope, PathBases, TomlSkillEdit,
};
use crate::agents::config::{AgentConfig, ScanOptions, SearchRoot};
use crate::agents::directories::AgentDirectories;
use crate::agents::listing::{Listing, ListingItem};
use crate::agents::load_result::LoadResult;
use crate::agents::model::AgentModel;
use crate::config::Environment;
use crate::skill::Skill;

pub struct CodexModel;

impl AgentModel for CodexModel {
    fn verified_version(&self) -> &'static str {
        "0.182.0"
    }

    fn scan_options(&self) -> ScanOptions {
        config::SCAN_OPTIONS
    }

    fn load_skill(&self, skill: &Skill) -> LoadResult {
        parser::parse_skill(skill).unwrap_or_else(LoadResult::from_rejection)
    }

    fn reads_whole_file(&self) -> bool {
        true
    }

    fn find_namespace(&self, real_file: &Path, root: &SearchRoot) -> Option<String> {
        let directories = real_file.ancestors().skip(1);
        if !real_file.starts_with(&root.directory) {
            return plugins::find_namespace(directories);
        }
        plugins::find_namespace(directories.take_while(|directory| *directory != root.directory))
            .or_else(|| root.inherited_namespace.clone())
    }

    fn load_config(
        &self,
        environment: &Environment,
        directories: &AgentDirectories,
    ) -> AgentConfig {
        config::load_config(environment, directories)
    }

    /// Codex has only a user config file; an entry's path restricts it to one project.
    fn build_settings_edit(
        &self,
        environment: &Environment,
        _scope: InstallScope,
        name: &str,
        skill_file: &Path,
        mode: ActivationMode,
    ) -> Option<ActivationEdit> {
        let operation = ActivationOperation::Toml(TomlSkillEdit {
            name: name.into(),
            path: skill_file.into(),
            bases: PathBases {
                home: environment.home.clone(),
                directory: HOME.resolve_path(environment),
            },
            enabled: mode.to_enabled_flag()?,
        });
        let file = config::get_config_path(environment);
        Some(ActivationEdit { file, operation, is_private: true })
    }

    fn format_listing_entry(&self, item: &ListingItem, text: &str) -> String {
        budget::format_entry(item, text)
    }

    fn build_listing(
        &self,
        _environment: &Environment,
        config: &AgentConfig,
        items: &[ListingItem],
        context_window: Option<u64>,
    ) -> Listing {
        budget::build_listing(&config.budget, items, context_window)
    }
}
