//! OpenCode.

mod config;
mod parser;
mod permissions;

use std::path::{Path, PathBuf};

pub(super) use parser::{RepairStyle, is_timestamp, parse_skill};
pub(super) use permissions::{Permissions, remove_literal_rules};

use crate::agents::activation::{
    ActivationEdit, ActivationMode, ActivationOperation, InstallScope, JsonDialect, JsonEdit,
};
use crate::agents::config::{AgentConfig, ScanOptions};
use crate::agents::directories::AgentDirectories;
use crate::agents::listing::{ListingItem, format_xml_entry};
use crate::agents::load_result::LoadResult;
use crate::agents::model::AgentModel;
use crate::config::Environment;
use crate::skill::Skill;

pub struct OpenCodeModel;

impl AgentModel for OpenCodeModel {
    fn verified_version(&self) -> &'static str {
        "1.19.6"
    }

    fn scan_options(&self) -> ScanOptions {
        ScanOptions::RECURSIVE
    }

    fn load_skill(&self, skill: &Skill) -> LoadResult {
        parse_skill(skill, RepairStyle::LiteralBlock).unwrap_or_else(LoadResult::from_rejection)
    }

    fn load_config(
        &self,
        environment: &Environment,
        directories: &AgentDirectories,
    ) -> AgentConfig {
        config::load_config(environment, directories)
    }

    fn load_fallback_config(
        &self,
        environment: &Environment,
        _directories: &AgentDirectories,
        settings_file: &Path,
    ) -> AgentConfig {
        let mut config = AgentConfig::default();
        let mut layers = config::read_layers(environment, &mut config.warnings);
        for layer in layers.iter_mut().filter(|layer| layer.origin == settings_file) {
            remove_literal_rules(&mut layer.settings);
        }
        config::add_permission_rules(&mut config, &layers);
        config
    }

    /// The project's file with the highest precedence, which teams rarely commit.
    fn find_local_settings_path(&self, environment: &Environment) -> Option<PathBuf> {
        Some(environment.find_project_root().join(".opencode/opencode.jsonc"))
    }

    fn build_settings_edit(
        &self,
        environment: &Environment,
        scope: InstallScope,
        name: &str,
        _skill_file: &Path,
        mode: ActivationMode,
    ) -> Option<ActivationEdit> {
        let directory = match scope {
            InstallScope::Project => environment.find_project_root().into(),
            InstallScope::User => config::get_config_directory(environment),
        };
        let [json_path, jsonc_path] = config::get_config_paths(&directory);
        let edit = JsonEdit::Key {
            path: &["permission", "skill"],
            key: name.into(),
            value: Some(if mode.to_enabled_flag()? { "allow" } else { "deny" }),
            has_wildcard: true,
        };
        let operation = ActivationOperation::Json { dialect: JsonDialect::WithComments, edit };
        Some(ActivationEdit {
            file: if jsonc_path.exists() { jsonc_path } else { json_path },
            operation,
            is_private: scope == InstallScope::User,
        })
    }

    /// A key is a wildcard pattern in which `\` equals `/` and the home directory is expanded.
    /// The file's text is also searched for `{env:…}` and `{file:…}`.
    fn find_setting_syntax(&self, name: &str) -> Option<&'static str> {
        let infix =
            ["*", "?", "\\", "{env:", "{file:"].into_iter().find(|part| name.contains(part));
        infix.or_else(|| ["~", "$HOME"].into_iter().find(|prefix| name.starts_with(prefix)))
    }

    fn format_listing_entry(&self, item: &ListingItem, text: &str) -> String {
        format_xml_entry(item.name, text, &item.format_location())
    }
}
