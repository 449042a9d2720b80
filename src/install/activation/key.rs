//! How an agent's settings identify a skill.

use std::io;
use std::path::{Path, PathBuf};

use super::error::ActivationConflict;
use crate::agents::{ActivationMode, ActivationOverride, AgentConfig, AgentSpec, ScanOptions};
use crate::catalog::{CatalogEntry, LayoutError, Status};
use crate::skill::capabilities::PLUGIN_MANIFEST;
use crate::skill::files::SkillFile;
use crate::skill::{SKILL_FILE, Skill, SkillFiles};

/// The name and the path that a setting matches.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ActivationKey {
    pub name: String,
    /// The skill's `SKILL.md`, with symlinks resolved. Empty for a bundled skill.
    pub file: PathBuf,
}

impl ActivationKey {
    pub fn from_entry(entry: &CatalogEntry) -> Self {
        // A nested skill's name depends on where the agent starts; its directory's name does not.
        let name = if entry.applies_to.is_some() { &entry.directory_name } else { &entry.name };
        Self { name: name.clone(), file: entry.get_real_path().unwrap_or(Path::new("")).into() }
    }

    /// The keys of the skills that `agent` would load from `files`, installed as `directory_name`
    /// and stored in `real_directory`. Never empty: the top skill precedes those inside it.
    pub fn collect_from_files(
        agent: &AgentSpec,
        directory_name: &str,
        real_directory: &Path,
        files: &SkillFiles,
    ) -> io::Result<Vec<Self>> {
        let build_key = |skill: Skill, path: &str| Self {
            name: agent
                .load_skill(&skill)
                .name
                .unwrap_or_else(|| skill.get_directory_name().into()),
            file: real_directory.join(path),
        };
        let options = agent.scan_options().unwrap_or(ScanOptions::ONE_LEVEL);
        let is_scanned =
            |(name, depth)| LayoutError::check_directory(options, name, depth, true).is_none();

        let mut keys = vec![build_key(files.parse_skill(directory_name)?, SKILL_FILE)];
        for file in &files.files {
            if let Some((directory, SKILL_FILE)) = file.path.rsplit_once('/')
                && directory.split('/').zip(2..).all(is_scanned)
            {
                let skill_md = SkillFile { path: SKILL_FILE.into(), ..file.clone() };
                let skill = SkillFiles::from_selected([skill_md])
                    .parse_skill(Path::new(directory_name).join(directory))?;
                keys.push(build_key(skill, &file.path));
            }
        }
        Ok(keys)
    }

    /// The setting in `config` that decides this skill's mode.
    pub fn find_override<'a>(&self, config: &'a AgentConfig) -> Option<&'a ActivationOverride> {
        config.path_overrides.get(&self.file).or_else(|| config.find_override(&self.name))
    }

    pub fn get_mode(&self, config: &AgentConfig) -> ActivationMode {
        self.find_override(config).map_or(ActivationMode::On, |setting| setting.mode)
    }
}

/// Whether a setting applies to `entry`. A plugin's skills follow the plugin's own setting.
pub fn is_configurable(entry: &CatalogEntry) -> bool {
    entry.status != Status::NotLoaded && entry.plugin.is_none() && !entry.is_in_disabled_directory()
}

/// Whether the path of `entry`, or its symlink target, is under one of `directories`.
pub fn is_under_any(entry: &CatalogEntry, directories: &[PathBuf]) -> bool {
    let mut files = entry.get_path().into_iter().chain(entry.get_real_path());
    files.any(|file| directories.iter().any(|directory| file.starts_with(directory)))
}

/// Fails if `agent` would load `files` regardless of the skill's setting.
pub fn check_can_disable(agent: &AgentSpec, files: &SkillFiles) -> Result<(), ActivationConflict> {
    if agent.supports_plugins() && files.get(PLUGIN_MANIFEST).is_some() {
        return Err(ActivationConflict::PluginManifest);
    }
    Ok(())
}
