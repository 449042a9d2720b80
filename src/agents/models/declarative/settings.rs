//! Reads and edits the settings that add search roots and disable skills.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::path_filters;
use super::roots::ProjectBases;
use crate::agents::activation::{
    ActivationEdit, ActivationMode, ActivationOperation, ActivationOverride, InstallScope,
    JsonDialect, JsonEdit, TomlListEdit,
};
use crate::agents::config::{AgentConfig, LoadScope, ScanOptions, SearchRoot};
use crate::agents::directories::{SHARED_USER_DIRECTORY, UserDirectory};
use crate::agents::json::{iter_members, iter_strings, read_lenient_json};
use crate::agents::model::AgentModel;
use crate::agents::models::opencode::{OpenCodeModel, Permissions};
use crate::agents::warning::{AgentFileError, ConfigWarning};
use crate::config::Environment;
use crate::util::fs::canonicalize_existing;
use crate::util::paths;

type KeyPath = &'static [&'static str];

/// Both lists of files are in increasing order of precedence. A file is TOML or JSON.
pub struct SettingsRules {
    pub user_files: &'static [UserDirectory],
    pub project_files: &'static [&'static str],
    pub project_bases: ProjectBases,
    /// The list of further skills directories.
    pub directories_key: Option<KeyPath>,
    /// Whether a project's file can add only directories inside the project.
    pub confines_project_directories: bool,
    pub disable_setting: Option<DisableSetting>,
}

#[derive(Clone, Copy)]
pub enum DisableSetting {
    /// A JSON list of names, which match in any case.
    NameList(KeyPath),
    /// A top-level TOML list of wildcard patterns, which match in any case.
    PatternList(&'static str),
    /// A JSON object that maps a name to `{"enabled": false}`.
    EnabledFlags(KeyPath),
    /// OpenCode's `permission.skill`.
    Permission,
    /// A JSON list of [`path_filters`]. A file applies only to the skills of its own scope.
    PathFilters(KeyPath),
}

pub struct SettingsLayer {
    pub file: PathBuf,
    scope: LoadScope,
    pub settings: Value,
}

impl SettingsLayer {
    fn get_value(&self, path: &[&str]) -> &Value {
        path.iter().fold(&self.settings, |value, key| &value[key])
    }

    fn build_disabling_override(&self) -> ActivationOverride {
        ActivationOverride { mode: ActivationMode::Off, file: self.file.clone() }
    }
}

impl SettingsRules {
    /// In increasing order of precedence.
    pub fn read_layers(
        &self,
        environment: &Environment,
        warnings: &mut Vec<ConfigWarning>,
    ) -> Vec<SettingsLayer> {
        let mut layers = Vec::new();
        let mut add_layer = |file: PathBuf, scope| {
            let settings = read_settings(environment, &file, warnings);
            layers.push(SettingsLayer { file, scope, settings });
        };
        for file in self.user_files {
            add_layer(file.resolve_path(environment), LoadScope::Personal);
        }
        for base in self.project_bases.collect_directories(environment).into_iter().rev() {
            for file in self.project_files {
                add_layer(base.join(file), LoadScope::Project);
            }
        }
        layers
    }

    pub fn add_roots(
        &self,
        environment: &Environment,
        layers: &[SettingsLayer],
        scan_options: ScanOptions,
        roots: &mut Vec<SearchRoot>,
    ) {
        let Some(key) = self.directories_key else { return };
        let has_filters = matches!(self.disable_setting, Some(DisableSetting::PathFilters(_)));
        for layer in layers.iter().rev() {
            for path in iter_strings(layer.get_value(key)) {
                let directory = if !has_filters || path.starts_with('~') {
                    environment.resolve_path(path)
                } else if path.starts_with(path_filters::PREFIXES) {
                    continue;
                } else {
                    environment.resolve_path(paths::get_parent(&layer.file).join(path))
                };
                let is_ignored = self.confines_project_directories
                    && layer.scope == LoadScope::Project
                    && !directory.starts_with(environment.find_project_root());
                if let Some(root) = roots.iter_mut().find(|root| root.directory == directory) {
                    root.blocked_reason = None;
                } else if !is_ignored {
                    let scope = LoadScope::Added;
                    roots.push(SearchRoot::from_skills_directory(directory, scope, scan_options));
                }
            }
        }
    }

    pub fn add_overrides(&self, layers: &[SettingsLayer], config: &mut AgentConfig) {
        let Some(disable_setting) = self.disable_setting else { return };
        let mut permissions = Permissions::default();
        for layer in layers {
            let setting = layer.build_disabling_override();
            match disable_setting {
                DisableSetting::NameList(key) => {
                    config.overrides_ignore_case = true;
                    for name in iter_strings(layer.get_value(key)) {
                        config.overrides.insert(name.trim().to_lowercase(), setting.clone());
                    }
                }
                // Such an agent loads only names in lower case.
                DisableSetting::PatternList(key) => {
                    for pattern in iter_strings(&layer.settings[key]) {
                        let pattern = pattern.trim().to_lowercase();
                        config.pattern_overrides.push(&pattern, setting.clone());
                    }
                }
                DisableSetting::EnabledFlags(key) => {
                    for (name, entry) in iter_members(layer.get_value(key)) {
                        if entry["enabled"] == false {
                            config.overrides.insert(name.clone(), setting.clone());
                        }
                    }
                }
                DisableSetting::Permission => {
                    permissions.merge_section(&layer.settings, &layer.file);
                }
                DisableSetting::PathFilters(key) => {
                    let mut filters: Vec<_> = iter_strings(layer.get_value(key)).collect();
                    filters.retain(|filter| filter.starts_with(path_filters::PREFIXES));
                    for root in config.roots.iter().filter(|root| root.scope == layer.scope) {
                        for file in path_filters::find_excluded_files(&root.directory, &filters) {
                            config.path_overrides.insert(file, setting.clone());
                        }
                    }
                }
            }
        }
        permissions.append_rules(&mut config.pattern_overrides);
    }

    pub fn build_edit(
        &self,
        environment: &Environment,
        mut scope: InstallScope,
        name: &str,
        skill_file: &Path,
        enabled: bool,
    ) -> Option<ActivationEdit> {
        let build_operation =
            |edit| ActivationOperation::Json { dialect: JsonDialect::WithComments, edit };
        let present = !enabled;
        let operation = match self.disable_setting? {
            DisableSetting::NameList(path) => build_operation(JsonEdit::Item {
                path,
                item: name.into(),
                present,
                ignores_case: true,
            }),
            DisableSetting::PatternList(key) => ActivationOperation::TomlList(TomlListEdit {
                key: key.into(),
                item: name.into(),
                present,
            }),
            DisableSetting::EnabledFlags(path) => {
                build_operation(JsonEdit::EnabledFlag { path, key: name.into(), enabled })
            }
            DisableSetting::Permission => {
                let mode = if enabled { ActivationMode::On } else { ActivationMode::Off };
                OpenCodeModel
                    .build_settings_edit(environment, scope, name, skill_file, mode)?
                    .operation
            }
            DisableSetting::PathFilters(path) => {
                if self.is_personal_skill(environment, skill_file) {
                    scope = InstallScope::User;
                }
                let item = path_filters::format_exclusion(skill_file);
                let edit = JsonEdit::Item { path, item, present, ignores_case: false };
                ActivationOperation::Json { dialect: JsonDialect::Strict, edit }
            }
        };
        let is_private = scope == InstallScope::User || self.project_files.is_empty();
        let files: Vec<_> = if is_private {
            self.user_files.iter().map(|file| file.resolve_path(environment)).collect()
        } else {
            let base = match self.project_bases {
                ProjectBases::WorkingDirectory => &environment.cwd,
                _ => environment.find_project_root(),
            };
            self.project_files.iter().map(|file| base.join(file)).collect()
        };
        let file = files.iter().rfind(|file| file.exists()).or(files.first())?.clone();
        Some(ActivationEdit { file, operation, is_private })
    }

    fn is_personal_skill(&self, environment: &Environment, skill_file: &Path) -> bool {
        let user_files = self.user_files.iter().map(|file| file.resolve_path(environment));
        let native_directories = user_files.map(|file| file.with_file_name("skills"));
        native_directories
            .chain([SHARED_USER_DIRECTORY.resolve_path(environment)])
            .any(|directory| skill_file.starts_with(canonicalize_existing(&directory)))
    }

    /// The part of `name` that the setting would interpret as a pattern or a substitution.
    pub fn find_syntax(&self, name: &str) -> Option<&'static str> {
        let syntax: &[_] = match self.disable_setting? {
            DisableSetting::NameList(_) => &["$"],
            DisableSetting::PatternList(_) => &["*", "?", "[", "re:"],
            DisableSetting::Permission => return OpenCodeModel.find_setting_syntax(name),
            DisableSetting::EnabledFlags(_) | DisableSetting::PathFilters(_) => &[],
        };
        syntax.iter().copied().find(|part| name.contains(part))
    }
}

/// An invalid file adds a warning, and is null.
fn read_settings(
    environment: &Environment,
    file: &Path,
    warnings: &mut Vec<ConfigWarning>,
) -> Value {
    if file.extension().is_none_or(|extension| extension != "toml") {
        return read_lenient_json(environment, file, warnings);
    }
    read_toml(environment, file).unwrap_or_else(|error| {
        let path = environment.format_path(file);
        warnings.push(ConfigWarning::UnreadableSettings { path, error });
        Value::Null
    })
}

fn read_toml(environment: &Environment, file: &Path) -> Result<Value, AgentFileError> {
    let source = environment.read_settings_text(file)?.unwrap_or_default();
    toml::from_str(&source).map_err(|error| AgentFileError::Toml(Arc::new(error)))
}
