//! One agent's activation settings: their current values, and the effects of changing one.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::edits::{check_project_scope, is_matched_by_path};
use super::error::{ActivationConflict, ActivationError};
use super::key::{ActivationKey, is_configurable, is_under_any};
use super::lazy::get_or_compute;
use super::subproject::{SubprojectSkill, find_subproject_skills};
use crate::agents::claude::settings;
use crate::agents::{
    ActivationEdit, ActivationMode, AgentConfig, AgentSpec, InstallScope, JsonEdit, LoadScope,
    NonLiteralName,
};
use crate::catalog::{Catalog, CatalogEntry};
use crate::config::Environment;
use crate::util::paths;

pub struct ActivationResolver<'a> {
    environment: &'a Environment,
    /// The environment to which the paths in a conflict are relative.
    display_environment: &'a Environment,
    scope: InstallScope,
    catalog: &'a Catalog,
    entries_by_name: HashMap<String, Vec<&'a CatalogEntry>>,
    /// Lazy, because it walks the repository.
    subproject_skills: OnceLock<HashMap<String, Vec<SubprojectSkill>>>,
    /// The settings that apply once a key is removed. Only enabling needs them.
    fallback_config: OnceLock<AgentConfig>,
}

/// A skill that a setting matches.
pub struct AffectedSkill<'a> {
    pub entry: &'a CatalogEntry,
    /// Its current mode, in the directory from which it loads.
    pub mode: ActivationMode,
    /// Whether it loads only from another directory of the repository.
    pub is_in_subproject: bool,
}

/// Where a setting is stored, and to whom it applies.
#[derive(Clone, Debug)]
pub struct SettingExtent {
    pub agent: &'static AgentSpec,
    pub display_path: String,
    pub audience: SettingAudience,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingAudience {
    User,
    Team,
    AllProjects,
}

impl fmt::Display for SettingExtent {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let audience = match self.audience {
            SettingAudience::User => "you alone",
            SettingAudience::Team => "everyone who has that file",
            SettingAudience::AllProjects => "every skill of that name, in every project",
        };
        write!(
            formatter,
            "the setting is in {}, which only {} reads; it applies to {audience}",
            self.display_path,
            self.agent.display_name()
        )
    }
}

impl<'a> ActivationResolver<'a> {
    /// `catalog` must have been loaded in `environment`. Edits go to the settings of `scope`.
    pub fn new(environment: &'a Environment, scope: InstallScope, catalog: &'a Catalog) -> Self {
        let mut entries_by_name = HashMap::<_, Vec<_>>::new();
        for entry in catalog.entries.iter().filter(|entry| is_configurable(entry)) {
            entries_by_name.entry(ActivationKey::from_entry(entry).name).or_default().push(entry);
        }
        Self {
            environment,
            display_environment: environment,
            scope,
            catalog,
            entries_by_name,
            subproject_skills: OnceLock::new(),
            fallback_config: OnceLock::new(),
        }
    }

    pub(super) fn with_display_environment(self, display_environment: &'a Environment) -> Self {
        Self { display_environment, ..self }
    }

    pub fn agent(&self) -> &'static AgentSpec {
        self.catalog.agent
    }

    pub fn catalog(&self) -> &'a Catalog {
        self.catalog
    }

    /// The current mode of `key`.
    pub fn get_mode(&self, key: &ActivationKey) -> ActivationMode {
        key.get_mode(&self.catalog.config)
    }

    /// The skills that the agent knows by `name`, bundled ones included, in order of precedence.
    pub fn iter_named(&self, name: &str) -> impl Iterator<Item = &'a CatalogEntry> + use<'a, '_> {
        self.entries_by_name.get(name).into_iter().flatten().copied()
    }

    /// Fails if the agent's settings would interpret the name of `key` as a pattern.
    pub fn check_name(&self, key: &ActivationKey) -> Result<(), NonLiteralName> {
        let Some(syntax) = self.agent().find_setting_syntax(&key.name) else { return Ok(()) };
        Err(NonLiteralName { agent: self.agent().display_name(), name: key.name.clone(), syntax })
    }

    /// The edit that puts `key` in `mode`. Fails if the agent would not read it as intended.
    pub fn build_edit(
        &self,
        key: &ActivationKey,
        mode: ActivationMode,
    ) -> Result<ActivationEdit, ActivationError> {
        self.check_name(key).map_err(ActivationConflict::from)?;
        let mut edit = self.build_unchecked_edit(key, mode, self.scope)?;
        let mut removes_setting = false;
        if mode == ActivationMode::On
            && let Some(JsonEdit::Key { value, .. }) = edit.operation.as_json_edit_mut()
        {
            // Removing the key is enough, unless another rule would then apply.
            let fallback_config = self
                .fallback_config
                .get_or_init(|| self.agent().load_fallback_config(self.environment, &edit.file));
            if key.get_mode(fallback_config) == ActivationMode::On {
                *value = None;
                let current = key.find_override(&self.catalog.config);
                removes_setting = current.is_some_and(|setting| setting.file == edit.file);
            }
        }
        if self.scope == InstallScope::Project && !removes_setting {
            check_project_scope(self.environment, self.agent(), &edit.file)?;
        }
        Ok(edit)
    }

    pub(super) fn build_unchecked_edit(
        &self,
        key: &ActivationKey,
        mode: ActivationMode,
        scope: InstallScope,
    ) -> Result<ActivationEdit, ActivationError> {
        Ok(self.agent().build_settings_edit(self.environment, scope, &key.name, &key.file, mode)?)
    }

    /// The edit that removes the setting of `key`. `None` if it has none in this scope's file, or
    /// if a skill for which `is_removed` is false may depend on it.
    pub fn build_cleanup_edit(
        &self,
        key: &ActivationKey,
        is_removed: impl Fn(&CatalogEntry) -> bool,
    ) -> Result<Option<ActivationEdit>, ActivationError> {
        let Some(setting) = key.find_override(&self.catalog.config) else { return Ok(None) };
        // A setting whose key equals a non-literal name is the user's own pattern.
        if self.check_name(key).is_err() {
            return Ok(None);
        }
        let mut edit = self.build_unchecked_edit(key, ActivationMode::On, self.scope)?;
        if edit.file != setting.file || self.applies_to_all_projects(key) {
            return Ok(None);
        }
        if let Some(JsonEdit::Key { value, .. }) = edit.operation.as_json_edit_mut() {
            *value = None;
        }
        // A project's `on` was set for its own skill, and must not keep a personal one enabled.
        let ignores_personal =
            setting.mode == ActivationMode::On && self.scope == InstallScope::Project;
        let is_unused = self.find_affected_skills(key, &edit).iter().all(|skill| {
            is_removed(skill.entry) || ignores_personal && skill.entry.scope == LoadScope::Personal
        });
        Ok(is_unused.then_some(edit))
    }

    /// The skills besides `key` that `edit` matches, since most agents match by name.
    pub fn find_other_affected_skills(
        &self,
        key: &ActivationKey,
        edit: &ActivationEdit,
    ) -> Vec<AffectedSkill<'_>> {
        let mut skills = self.find_affected_skills(key, edit);
        skills.retain(|skill| skill.entry.get_real_path() != Some(&key.file));
        skills
    }

    fn find_affected_skills(
        &self,
        key: &ActivationKey,
        edit: &ActivationEdit,
    ) -> Vec<AffectedSkill<'_>> {
        let loaded_skills = self.iter_named(&key.name).map(|entry| AffectedSkill {
            entry,
            mode: self.get_mode(&ActivationKey::from_entry(entry)),
            is_in_subproject: false,
        });
        if is_matched_by_path(edit) {
            return loaded_skills
                .filter(|skill| skill.entry.get_real_path() == Some(&key.file))
                .collect();
        }
        let mut skills: Vec<_> =
            loaded_skills.filter(|skill| skill.entry.scope != LoadScope::Bundled).collect();
        let subproject_skills = get_or_compute(&self.subproject_skills, || {
            find_subproject_skills(self.environment, self.scope, self.catalog)
        });
        for skill in subproject_skills.get(&key.name).into_iter().flatten() {
            if skill.settings_file == edit.file {
                let SubprojectSkill { entry, mode, .. } = skill;
                skills.push(AffectedSkill { entry, mode: *mode, is_in_subproject: true });
            }
        }
        skills
    }

    /// Why `key` cannot be put in `mode` without changing another skill. The skills under
    /// `replaced_directories` are about to be removed, and are ignored.
    pub fn find_activation_conflict(
        &self,
        key: &ActivationKey,
        mode: ActivationMode,
        replaced_directories: &[PathBuf],
    ) -> Result<Option<ActivationConflict>, ActivationError> {
        if mode == ActivationMode::On && !self.agent().has_activation_settings() {
            return Ok(None);
        }
        if let Err(error) = self.check_name(key) {
            return Ok(Some(error.into()));
        }
        let edit = self.build_edit(key, mode)?;
        if let Some(file) = self.find_overriding_file(key, &edit) {
            // A skill that stays disabled is harmless, and the caller reports it.
            if mode == ActivationMode::On || self.get_mode(key) == mode {
                return Ok(None);
            }
            let display_path = self.display_environment.format_path(file);
            return Ok(Some(ActivationConflict::Overridden { display_path }));
        }
        for skill in self.find_other_affected_skills(key, &edit) {
            if skill.mode != mode
                && !is_under_any(skill.entry, replaced_directories)
                && let Some(path) = skill.entry.get_path()
            {
                let display_path = self.display_environment.format_path(path);
                return Ok(Some(ActivationConflict::SharedName { mode, display_path }));
            }
        }
        Ok(None)
    }

    /// The settings file whose setting for `key` takes precedence over `edit`.
    pub fn find_overriding_file(
        &self,
        key: &ActivationKey,
        edit: &ActivationEdit,
    ) -> Option<&'a Path> {
        let file = &key.find_override(&self.catalog.config)?.file;
        // Of a `.json` and a `.jsonc` file, the edit goes to the one that takes precedence.
        if file.with_extension("") == edit.file.with_extension("") {
            return None;
        }
        let edit_directory = paths::get_parent(&edit.file);
        let is_nested = file.ancestors().skip(2).any(|directory| directory == edit_directory)
            && !self.environment.contains_home(edit_directory);
        let takes_precedence = self.scope == InstallScope::User
            || is_nested
            || file.starts_with(settings::get_managed_directory(self.environment))
            // Lists of disabled skills are concatenated, so one cannot remove a name from another.
            || matches!(edit.operation.as_json_edit(), Some(JsonEdit::Item { present: false, .. }));
        takes_precedence.then_some(file)
    }

    /// Whether the agent has one setting for the name of `key` in all projects.
    pub fn applies_to_all_projects(&self, key: &ActivationKey) -> bool {
        let build_edit = |scope| self.build_unchecked_edit(key, ActivationMode::Off, scope);
        match (build_edit(InstallScope::Project), build_edit(InstallScope::User)) {
            (Ok(project), Ok(user)) => project.file == user.file && !is_matched_by_path(&project),
            _ => false,
        }
    }

    /// The extent of the setting that puts `key` in `mode`. `None` for enabling within one
    /// project, which needs no explanation.
    pub fn find_extent(&self, key: &ActivationKey, mode: ActivationMode) -> Option<SettingExtent> {
        let edit = self.build_edit(key, mode).ok()?;
        let audience = if self.applies_to_all_projects(key) {
            SettingAudience::AllProjects
        } else if mode == ActivationMode::On {
            return None;
        } else if edit.is_private {
            SettingAudience::User
        } else {
            SettingAudience::Team
        };
        let display_path = self.display_environment.format_path(&edit.file);
        Some(SettingExtent { agent: self.agent(), display_path, audience })
    }
}

#[cfg(test)]
mod tests;
