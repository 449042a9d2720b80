//! One model for every agent whose behaviour fits in a table. [`definitions`] has the data.

pub mod definitions;
mod fields;
mod frontmatter;
mod listing;
mod parser;
mod path_filters;
mod roots;
mod settings;

use std::path::Path;

use self::listing::ListingRules;
use self::parser::Parser;
use self::roots::RootRules;
use self::settings::SettingsRules;
use crate::agents::activation::{ActivationEdit, ActivationMode, InstallScope};
use crate::agents::config::{AgentConfig, NameConflictPolicy, ScanOptions};
use crate::agents::directories::AgentDirectories;
use crate::agents::listing::{Listing, ListingItem};
use crate::agents::load_result::LoadResult;
use crate::agents::model::AgentModel;
use crate::agents::models::opencode::remove_literal_rules;
use crate::config::Environment;
use crate::skill::Skill;

pub struct DeclarativeModel {
    /// Empty for a model that is derived from documentation.
    verified_version: &'static str,
    parser: Parser,
    roots: RootRules,
    name_conflict_policy: NameConflictPolicy,
    settings: SettingsRules,
    listing: ListingRules,
    assumption: Option<&'static str>,
}

impl AgentModel for DeclarativeModel {
    fn verified_version(&self) -> &'static str {
        self.verified_version
    }

    fn scan_options(&self) -> ScanOptions {
        self.roots.default.scan_options
    }

    fn load_skill(&self, skill: &Skill) -> LoadResult {
        self.parser.parse_skill(skill)
    }

    fn load_config(
        &self,
        environment: &Environment,
        directories: &AgentDirectories,
    ) -> AgentConfig {
        let mut config = AgentConfig {
            roots: self.roots.build_roots(environment, directories),
            loads_nested: self.roots.loads_nested,
            name_conflict_policy: self.name_conflict_policy,
            assumption: self.assumption,
            ..AgentConfig::default()
        };
        let layers = self.settings.read_layers(environment, &mut config.warnings);
        let scan_options = self.roots.get_native_rules().scan_options;
        self.settings.add_roots(environment, &layers, scan_options, &mut config.roots);
        self.settings.add_overrides(&layers, &mut config);
        config
    }

    fn load_fallback_config(
        &self,
        environment: &Environment,
        _directories: &AgentDirectories,
        settings_file: &Path,
    ) -> AgentConfig {
        let mut config = AgentConfig::default();
        let mut layers = self.settings.read_layers(environment, &mut config.warnings);
        for layer in layers.iter_mut().filter(|layer| layer.file == settings_file) {
            remove_literal_rules(&mut layer.settings);
        }
        self.settings.add_overrides(&layers, &mut config);
        config
    }

    fn has_activation_settings(&self) -> bool {
        self.settings.disable_setting.is_some()
    }

    fn build_settings_edit(
        &self,
        environment: &Environment,
        scope: InstallScope,
        name: &str,
        skill_file: &Path,
        mode: ActivationMode,
    ) -> Option<ActivationEdit> {
        self.settings.build_edit(environment, scope, name, skill_file, mode.to_enabled_flag()?)
    }

    fn find_setting_syntax(&self, name: &str) -> Option<&'static str> {
        self.settings.find_syntax(name)
    }

    fn format_listing_entry(&self, item: &ListingItem, text: &str) -> String {
        self.listing.format_entry(item, text)
    }

    fn build_listing(
        &self,
        _environment: &Environment,
        _config: &AgentConfig,
        items: &[ListingItem],
        _context_window: Option<u64>,
    ) -> Listing {
        self.listing.build_listing(items)
    }
}
