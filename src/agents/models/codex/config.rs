//! Codex's search roots and its `config.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use super::{parser, plugins};
use crate::agents::activation::{ActivationMode, ActivationOverride, PathBases};
use crate::agents::config::{
    AgentConfig, BlockedReason, BudgetSettings, LoadScope, NameConflictPolicy, ScanOptions,
    SearchRoot,
};
use crate::agents::directories::{AgentDirectories, BaseDirectory};
use crate::agents::warning::{AgentFileError, ConfigWarning};
use crate::config::Environment;
use crate::skill::Skill;
use crate::util::fs::canonicalize_existing;

pub const HOME: BaseDirectory = BaseDirectory::from_variable("CODEX_HOME", ".codex");

const ADMIN_DIRECTORY: &str = "/etc/codex/skills";
const BUNDLED_DIRECTORY: &str = "skills/.system";

pub const SCAN_OPTIONS: ScanOptions = ScanOptions {
    max_depth: 6,
    enters_hidden_directories: false,
    follows_file_symlinks: false,
    ..ScanOptions::RECURSIVE
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct ConfigFile {
    model_context_window: Option<u64>,
    project_root_markers: Option<Vec<String>>,
    features: FeaturesTable,
    plugins: BTreeMap<String, PluginTable>,
    skills: SkillsTable,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FeaturesTable {
    omit_skill_descriptions: Option<bool>,
    plugins: Option<bool>,
}

#[derive(Deserialize)]
struct PluginTable {
    enabled: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SkillsTable {
    max_context_tokens: Option<u64>,
    bundled: BundledTable,
    config: Vec<SkillEntry>,
}

#[derive(Default, Deserialize)]
struct BundledTable {
    enabled: Option<bool>,
}

#[derive(Deserialize)]
struct SkillEntry {
    name: Option<String>,
    path: Option<PathBuf>,
    enabled: bool,
}

pub fn get_config_path(environment: &Environment) -> PathBuf {
    HOME.resolve_path(environment).join("config.toml")
}

pub fn load_config(environment: &Environment, directories: &AgentDirectories) -> AgentConfig {
    let mut config = AgentConfig {
        overrides_apply_to_plugins: true,
        name_conflict_policy: NameConflictPolicy::AllLoad,
        ..AgentConfig::default()
    };
    let config_path = get_config_path(environment);
    let file = read_config_file(environment, &config_path).unwrap_or_else(|error| {
        let path = environment.format_path(&config_path);
        config.warnings.push(ConfigWarning::UnreadableSettings { path, error });
        ConfigFile::default()
    });
    config.roots = build_search_roots(environment, directories, &file);
    let bases =
        PathBases { home: environment.home.clone(), directory: HOME.resolve_path(environment) };
    for entry in file.skills.config {
        let mode = if entry.enabled { ActivationMode::On } else { ActivationMode::Off };
        let setting = ActivationOverride { mode, file: config_path.clone() };
        match (entry.path, entry.name) {
            (Some(path), None) => {
                config.path_overrides.insert(bases.resolve_path(&path), setting);
            }
            (None, Some(name)) => {
                // The last matching entry applies, whether it has a path or a name.
                let name = name.trim();
                config.path_overrides.retain(|path, earlier| {
                    earlier.mode == mode || read_skill_name(path).as_deref() != Some(name)
                });
                config.overrides.insert(name.into(), setting);
            }
            // Codex ignores an entry with both selectors, or with neither.
            _ => {}
        }
    }
    config.budget = BudgetSettings {
        context_window: file.model_context_window,
        max_tokens: file.skills.max_context_tokens,
        names_only: file.features.omit_skill_descriptions.unwrap_or(true),
        ..BudgetSettings::default()
    };
    config
}

fn read_skill_name(file: &Path) -> Option<String> {
    let name = parser::parse_skill(&Skill::read_head(file).ok()?).ok()?.name?;
    Some(match plugins::find_namespace(file.ancestors().skip(1)) {
        Some(namespace) => format!("{namespace}:{name}"),
        None => name,
    })
}

fn build_search_roots(
    environment: &Environment,
    directories: &AgentDirectories,
    file: &ConfigFile,
) -> Vec<SearchRoot> {
    let mut roots = Vec::new();
    let mut add_root = |directory: PathBuf, scope| {
        let real_directory = directory.canonicalize().ok();
        let inherited_namespace =
            real_directory.and_then(|path| plugins::find_namespace(path.ancestors()));
        let root = SearchRoot::from_skills_directory(directory, scope, SCAN_OPTIONS);
        roots.push(SearchRoot { inherited_namespace, ..root });
    };
    let user_directories = directories.resolve_user_search_path(environment);
    let real_user_directories: Vec<_> =
        user_directories.iter().map(|path| canonicalize_existing(path)).collect();
    // Parent directories are searched only up to one that has a marker.
    let project_root = match &file.project_root_markers {
        Some(markers) => environment.find_ancestor_with(markers),
        None => environment.find_ancestor_with(&[".git"]),
    };
    let project_root = project_root.unwrap_or(&environment.cwd);
    for ancestor in environment.cwd.ancestors().take_while(|path| path.starts_with(project_root)) {
        for relative_path in directories.get_project_search_path() {
            let directory = ancestor.join(relative_path);
            if !environment.is_home(ancestor)
                || !real_user_directories.contains(&canonicalize_existing(&directory))
            {
                add_root(directory, LoadScope::Project);
            }
        }
    }
    for directory in user_directories {
        add_root(directory, LoadScope::Personal);
    }
    if Path::new(ADMIN_DIRECTORY).is_dir() {
        add_root(ADMIN_DIRECTORY.into(), LoadScope::Managed);
    }
    for (id, plugin) in &file.plugins {
        if plugin.enabled != Some(false) && file.features.plugins != Some(false) {
            let directories = plugins::find_skills_directories(&HOME.resolve_path(environment), id);
            for directory in directories.unwrap_or_default() {
                add_root(directory, LoadScope::Plugin);
            }
        }
    }
    // Codex unpacks its bundled skills here when it starts.
    let directory = HOME.resolve_path(environment).join(BUNDLED_DIRECTORY);
    let blocked_reason = (file.skills.bundled.enabled == Some(false)).then(|| {
        let display_path = environment.format_path(&get_config_path(environment));
        BlockedReason::FalseSetting { key: "skills.bundled.enabled", display_path }
    });
    let root = SearchRoot::from_skills_directory(directory, LoadScope::Bundled, SCAN_OPTIONS);
    roots.push(SearchRoot { blocked_reason, ..root });
    roots
}

fn read_config_file(environment: &Environment, path: &Path) -> Result<ConfigFile, AgentFileError> {
    let source = environment.read_settings_text(path)?.unwrap_or_default();
    toml::from_str(&source).map_err(|error| AgentFileError::Toml(Arc::new(error)))
}
