//! Claude Code.

mod directories;
pub mod fields;
mod installed_plugins;
mod listing;
mod loader;
mod parse;
pub mod plugins;
#[cfg(test)]
mod property_tests;
mod roots;
pub mod schema;
pub mod settings;

use std::path::Path;

pub use directories::{HOME, SKILLS_DIRECTORY, get_config_directory};
pub use listing::MAX_ENTRY_LENGTH;
pub use loader::{
    check_directory_name, expand_braces, is_api_name_issue, is_true, parse_path_patterns,
    split_tools,
};
pub use parse::{ParsedDocument, parse_document};
pub use roots::BUNDLED_SKILLS;

use crate::agents::directories::AgentDirectories;
use crate::agents::model::AgentModel;
use crate::agents::{
    ActivationEdit, ActivationMode, ActivationOperation, AgentConfig, InstallScope, JsonDialect,
    JsonEdit, Listing, ListingItem, LoadResult, ScanOptions,
};
use crate::config::Environment;
use crate::skill::Skill;

pub struct ClaudeCodeModel;

impl AgentModel for ClaudeCodeModel {
    fn load_skill(&self, skill: &Skill) -> LoadResult {
        loader::load_skill(skill)
    }

    fn scan_options(&self) -> ScanOptions {
        ScanOptions::ONE_LEVEL
    }

    fn verified_version(&self) -> &'static str {
        "2.1.361"
    }

    fn load_config(&self, environment: &Environment, _: &AgentDirectories) -> AgentConfig {
        roots::load_config(environment)
    }

    fn build_settings_edit(
        &self,
        environment: &Environment,
        scope: InstallScope,
        name: &str,
        _: &Path,
        mode: ActivationMode,
    ) -> Option<ActivationEdit> {
        let file = settings::get_settings_path(environment, scope);
        let value = Some(settings::get_override_value(mode));
        let edit = JsonEdit::Key {
            path: &["skillOverrides"],
            key: name.into(),
            value,
            has_wildcard: false,
        };
        let operation = ActivationOperation::Json { dialect: JsonDialect::Strict, edit };
        Some(ActivationEdit { file, operation, is_private: true })
    }

    fn load_fallback_config(
        &self,
        environment: &Environment,
        _: &AgentDirectories,
        file: &Path,
    ) -> AgentConfig {
        AgentConfig {
            overrides: settings::Settings::load_lower_precedence(environment, file).overrides,
            ..AgentConfig::default()
        }
    }

    fn format_listing_entry(&self, item: &ListingItem, text: &str) -> String {
        listing::format_entry(item, text)
    }

    fn build_listing(
        &self,
        environment: &Environment,
        config: &AgentConfig,
        items: &[ListingItem],
        context_window: Option<u64>,
    ) -> Listing {
        listing::build_listing(environment, &config.budget, items, context_window)
    }
}
