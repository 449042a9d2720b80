//! Preserves a skill's activation when a new version replaces it. That version may have another
//! `name`, or more skills inside it, which the existing setting does not match.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::edits::is_same_setting;
use super::error::{ActivationError, MigrationError};
use super::key::{ActivationKey, check_can_disable, is_under_any};
use super::lazy::get_or_compute;
use super::resolver::ActivationResolver;
use crate::agents::{ActivationEdit, ActivationMode, AgentSpec, InstallScope};
use crate::catalog::{Catalog, CatalogOptions};
use crate::config::Environment;
use crate::skill::{SKILL_FILE, SkillFiles};
use crate::util::fs::canonicalize_existing;
use crate::util::paths;

#[derive(Debug, Default)]
pub struct ActivationMigration {
    /// The settings to add before the new files are written.
    pub additions: Vec<ActivationEdit>,
    /// The settings to remove after the old files are gone.
    pub removals: Vec<ActivationEdit>,
}

impl ActivationMigration {
    /// Combines the migrations of several skills. A setting that one of them adds is not removed.
    pub fn merge_all(migrations: impl IntoIterator<Item = Self>) -> Self {
        let mut merged = Self::default();
        for migration in migrations {
            merged.additions.extend(migration.additions);
            merged.removals.extend(migration.removals);
        }
        merged.removals.retain(|removal| {
            !merged.additions.iter().any(|addition| is_same_setting(removal, addition))
        });
        merged
    }
}

/// Migrates the skills of one skills directory. Each agent's catalog is loaded once, on first use.
pub struct ActivationMigrator<'a> {
    display_environment: &'a Environment,
    environment: Environment,
    scope: InstallScope,
    agents: Vec<(&'static AgentSpec, OnceLock<LoadedSkills>)>,
}

struct LoadedSkills {
    catalog: Catalog,
    /// The paths of its entries, with and without symlinks resolved.
    files: HashSet<PathBuf>,
}

impl LoadedSkills {
    fn load(environment: &Environment, agent: &'static AgentSpec) -> Self {
        let catalog = Catalog::load(environment, agent, &CatalogOptions::default());
        let mut files = HashSet::new();
        for entry in &catalog.entries {
            files.extend(entry.get_path().map(PathBuf::from));
            files.extend(entry.get_real_path().map(PathBuf::from));
        }
        Self { catalog, files }
    }
}

impl<'a> ActivationMigrator<'a> {
    /// `base_directory` is the project or subproject that contains the skills directory, since
    /// some agents load a project's skills only from there. It is ignored for the user scope.
    pub fn new(
        environment: &'a Environment,
        scope: InstallScope,
        base_directory: &Path,
        agents: &[&'static AgentSpec],
    ) -> io::Result<Self> {
        // A manifest may name a package whose directory does not exist yet.
        let base_directory =
            base_directory.ancestors().find(|path| path.exists()).unwrap_or(base_directory);
        let base_environment = match scope {
            InstallScope::Project => Environment::new(base_directory)?,
            InstallScope::User => environment.clone(),
        };
        let configurable_agents = agents.iter().filter(|agent| agent.has_activation_settings());
        Ok(Self {
            display_environment: environment,
            environment: base_environment,
            scope,
            agents: configurable_agents.map(|&agent| (agent, OnceLock::new())).collect(),
        })
    }

    /// The edits that keep the skill in `directory` in its mode, for every agent that loads it.
    /// Fails with [`ActivationError::Conflict`] if no edit can.
    pub fn migrate_activation(
        &self,
        directory: &Path,
        old_files: &SkillFiles,
        new_files: &SkillFiles,
    ) -> Result<ActivationMigration, Box<MigrationError>> {
        let mut migration = ActivationMigration::default();
        if old_files.find_skill_md().is_none() {
            return Ok(migration);
        }
        let name = paths::get_file_name(directory);
        let real_directory = canonicalize_existing(directory);
        let skill_file = real_directory.join(SKILL_FILE);
        let real_file = canonicalize_existing(&skill_file);
        for &(agent, ref cell) in &self.agents {
            let loaded = get_or_compute(cell, || LoadedSkills::load(&self.environment, agent));
            if !loaded.files.contains(&skill_file) && !loaded.files.contains(&real_file) {
                continue;
            }
            let collect_keys =
                |files| ActivationKey::collect_from_files(agent, &name, &real_directory, files);
            let (Ok(old_keys), Ok(new_keys)) = (collect_keys(old_files), collect_keys(new_files))
            else {
                continue;
            };
            let add_agent = |cause| Box::new(MigrationError { agent, cause });
            if old_keys[0].get_mode(&loaded.catalog.config) == ActivationMode::Off {
                check_can_disable(agent, new_files)
                    .map_err(|conflict| add_agent(conflict.into()))?;
            }
            if old_keys != new_keys {
                let resolver =
                    ActivationResolver::new(&self.environment, self.scope, &loaded.catalog)
                        .with_display_environment(self.display_environment);
                let change =
                    KeyChange { old_keys, new_keys, directories: [real_directory.clone()] };
                migration.additions.extend(change.build_additions(&resolver).map_err(add_agent)?);
                migration
                    .removals
                    .extend(change.build_removals(&resolver, self.scope).map_err(add_agent)?);
            }
        }
        Ok(migration)
    }
}

/// The keys of two versions of the skill in `directories`, the top skill's first.
struct KeyChange {
    old_keys: Vec<ActivationKey>,
    new_keys: Vec<ActivationKey>,
    directories: [PathBuf; 1],
}

impl KeyChange {
    /// A new key inherits the mode of the old key at its path, or else that of the top skill.
    fn build_additions(
        &self,
        resolver: &ActivationResolver,
    ) -> Result<Vec<ActivationEdit>, ActivationError> {
        let mut additions = Vec::new();
        for key in self.new_keys.iter().filter(|key| !self.old_keys.contains(key)) {
            let predecessor = self.old_keys.iter().find(|old_key| old_key.file == key.file);
            let mode = resolver.get_mode(predecessor.unwrap_or(&self.old_keys[0]));
            if mode == ActivationMode::On {
                continue;
            }
            if let Some(conflict) =
                resolver.find_activation_conflict(key, mode, &self.directories)?
            {
                return Err(conflict.into());
            }
            additions.push(resolver.build_edit(key, mode)?);
        }
        Ok(additions)
    }

    fn build_removals(
        &self,
        resolver: &ActivationResolver,
        scope: InstallScope,
    ) -> Result<Vec<ActivationEdit>, ActivationError> {
        let mut retained_edits = Vec::new();
        for key in &self.new_keys {
            retained_edits.push(resolver.build_unchecked_edit(key, ActivationMode::Off, scope)?);
        }
        let mut removals = Vec::new();
        for key in self.old_keys.iter().filter(|key| !self.new_keys.contains(key)) {
            if let Some(removal) =
                resolver.build_cleanup_edit(key, |entry| is_under_any(entry, &self.directories))?
                && !retained_edits.iter().any(|edit| is_same_setting(edit, &removal))
            {
                removals.push(removal);
            }
        }
        Ok(removals)
    }
}
