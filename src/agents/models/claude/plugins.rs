//! Claude Code's plugins: whether one is valid, and where it keeps its skills.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::schema;
use crate::agents::config::DeclaredCommand;
use crate::agents::json::{TextReader, iter_items, iter_members, iter_strings};
use crate::agents::warning::{AgentFileError, ManifestError};
use crate::agents::{BlockedReason, LoadScope, RootLayout, ScanOptions, SearchRoot, json};
use crate::skill::SKILL_FILE;
use crate::util::paths;

pub const MANIFEST: &str = ".claude-plugin/plugin.json";
pub const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
const COMPONENT_KEYS: [&str; 5] = ["skills", "commands", "agents", "hooks", "outputStyles"];

/// One plugin's directory, with the values of its manifest and its marketplace entry.
#[derive(Clone, Debug)]
pub struct Plugin {
    pub directory: PathBuf,
    /// The prefix of each skill's name.
    pub name: String,
    /// The `skills` paths of the manifest, as written.
    pub manifest_paths: Vec<String>,
    /// The `skills` paths of the marketplace entry, as written.
    pub entry_paths: Vec<String>,
    /// Null if the plugin has none.
    pub(super) manifest: Value,
    /// Null if no marketplace lists the plugin.
    pub(super) entry: Value,
    /// Whether the entry's paths replace `skills/` instead of adding to it.
    is_exclusive: bool,
    pub manifest_error: Option<ManifestError>,
}

impl Plugin {
    /// `entry` is null for a plugin that no marketplace lists.
    pub fn read(directory: &Path, entry: &Value) -> Self {
        Self::read_with(directory, entry, &json::read_saved_text)
    }

    /// As [`Self::read`], with the manifest that `read_text` returns.
    pub fn read_with(directory: &Path, entry: &Value, read_text: TextReader) -> Self {
        let file = directory.join(MANIFEST);
        let (manifest, error) = match json::read_strict_json_with::<Value>(&file, read_text) {
            Ok(Some(manifest)) if !manifest["name"].is_string() => {
                (manifest, Some(ManifestError::MissingName))
            }
            Ok(Some(manifest)) => {
                let violation = schema::MANIFEST.find_violation(&manifest);
                let error = violation.map(|keys| ManifestError::InvalidValue(keys.join(".")));
                (manifest, error)
            }
            Ok(None) => (Value::Null, None),
            Err(error) => (Value::Null, Some(ManifestError::Syntax(error))),
        };
        let name = manifest["name"].as_str().or(entry["name"].as_str());
        let entry_paths: Vec<_> = iter_strings(&entry["skills"]).map(String::from).collect();
        Self {
            directory: directory.into(),
            name: name.map_or_else(|| paths::get_file_name(directory).into(), String::from),
            manifest_paths: iter_strings(&manifest["skills"]).map(String::from).collect(),
            is_exclusive: !entry_paths.is_empty()
                && matches!(entry["source"].as_str(), Some("./" | ".")),
            entry_paths,
            manifest_error: error,
            entry: entry.clone(),
            manifest,
        }
    }

    /// The plugins that the marketplace in `directory` contains.
    pub fn read_marketplace(
        directory: &Path,
        read_text: TextReader,
    ) -> Result<Vec<Self>, AgentFileError> {
        let marketplace: Value =
            json::read_strict_json_with(&directory.join(MARKETPLACE), read_text)?
                .unwrap_or_default();
        let entries = iter_items(&marketplace["plugins"]);
        Ok(entries
            .filter_map(|entry| {
                let source = resolve_source_directory(directory, &marketplace, entry)?;
                Some(Self::read_with(&source, entry, read_text))
            })
            .collect())
    }

    /// Whether a skill directory that is a plugin loads when no setting names it.
    pub fn is_enabled_by_default(&self) -> bool {
        self.manifest["defaultEnabled"] != false
    }

    /// Why none of the plugin's skills load.
    pub(super) fn find_blocked_reason(&self) -> Option<BlockedReason> {
        if let Some(error) = &self.manifest_error {
            return Some(BlockedReason::InvalidManifest(error.clone()));
        }
        if self.entry["strict"] == false
            && !self.manifest.is_null()
            && COMPONENT_KEYS.iter().any(|key| !self.entry[key].is_null())
        {
            return Some(BlockedReason::ConflictingManifests);
        }
        let path = self.manifest_paths.iter().find(|path| is_fatal_path(path))?;
        Some(BlockedReason::InvalidSkillsPath(path.clone()))
    }

    /// The roots of its commands and its skills, highest precedence first.
    pub fn build_search_roots(&self) -> Vec<SearchRoot> {
        let mut roots = self.build_command_roots();
        for directory in self.collect_skill_directories() {
            roots.push(SearchRoot::from_skill_or_parent(
                &directory,
                LoadScope::Plugin,
                ScanOptions::ONE_LEVEL,
            ));
        }
        let blocked_reason = self.find_blocked_reason();
        for root in &mut roots {
            root.namespace = Some(self.name.clone());
            root.blocked_reason.clone_from(&blocked_reason);
        }
        roots
    }

    /// The manifest's `commands` replace `commands/`, and the entry's add to it.
    fn build_command_roots(&self) -> Vec<SearchRoot> {
        let build_root = |path| SearchRoot::new(path, LoadScope::Plugin, RootLayout::Commands);
        let mut roots = Vec::new();
        if self.manifest["commands"].is_null() {
            roots.push(build_root(self.directory.join("commands")));
        }
        for commands in [&self.manifest["commands"], &self.entry["commands"]] {
            let paths = iter_strings(commands).filter_map(|path| self.resolve_path(path));
            roots.extend(paths.map(build_root));
            for (name, command) in iter_members(commands) {
                let file = match command["source"].as_str() {
                    Some(path) => self.resolve_path(path),
                    None => Some(self.directory.join(MANIFEST)),
                };
                let description = command["description"].as_str().map(String::from);
                let declared_command = Some(DeclaredCommand { name: name.clone(), description });
                roots.extend(file.map(|file| SearchRoot { declared_command, ..build_root(file) }));
            }
        }
        roots
    }

    fn collect_skill_directories(&self) -> Vec<PathBuf> {
        let mut directories = Vec::new();
        if !self.is_exclusive {
            let default_directory = self.directory.join("skills");
            let is_single_skill =
                !default_directory.is_dir() && self.directory.join(SKILL_FILE).is_file();
            directories.push(if is_single_skill {
                self.directory.clone()
            } else {
                default_directory
            });
        }
        for path in self.manifest_paths.iter().chain(&self.entry_paths) {
            if let Some(directory) = self.resolve_path(path)
                && !directories.contains(&directory)
            {
                directories.push(directory);
            }
        }
        directories
    }

    /// `None` for a path that does not start with `./`, or that leaves the plugin's directory.
    fn resolve_path(&self, path: &str) -> Option<PathBuf> {
        let resolved_path = paths::normalize_path(&self.directory.join(path));
        let is_inside = resolved_path.starts_with(paths::normalize_path(&self.directory));
        (is_inside && !is_fatal_path(path)).then_some(resolved_path)
    }
}

/// Whether a manifest with this `skills` path is rejected entirely.
pub fn is_fatal_path(path: &str) -> bool {
    !path.starts_with("./") && path != "."
}

/// The marketplace in `directory`, or null if there is none.
pub fn read_marketplace(directory: &Path) -> Result<Value, AgentFileError> {
    Ok(json::read_strict_json(&directory.join(MARKETPLACE))?.unwrap_or_default())
}

/// The directory of a marketplace `entry` whose `source` is a path.
pub fn resolve_source_directory(
    marketplace_directory: &Path,
    marketplace: &Value,
    entry: &Value,
) -> Option<PathBuf> {
    let source = entry["source"].as_str()?;
    let plugin_root =
        if source.starts_with('.') { None } else { marketplace["metadata"]["pluginRoot"].as_str() };
    Some(paths::normalize_path(
        &marketplace_directory.join(plugin_root.unwrap_or(".")).join(source),
    ))
}
