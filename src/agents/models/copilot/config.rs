//! Copilot CLI's search roots, settings files and plugins.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::activation::{ActivationMode, ActivationOverride};
use crate::agents::config::{AgentConfig, LoadScope, RootLayout, ScanOptions, SearchRoot};
use crate::agents::directories::{AgentDirectories, BaseDirectory};
use crate::agents::json::{iter_items, iter_strings, read_lenient_json};
use crate::agents::warning::ConfigWarning;
use crate::config::Environment;
use crate::util::fs::canonicalize_existing;
use crate::util::paths;

pub const HOME: BaseDirectory = BaseDirectory::from_variable("COPILOT_HOME", ".copilot");

pub const SCAN_OPTIONS: ScanOptions = ScanOptions {
    enters_hidden_directories: false,
    enters_skills: false,
    reads_root_file: false,
    ..ScanOptions::RECURSIVE
};
const TRUST_ASSUMPTION: &str = "Copilot CLI may ask you to trust a directory before it reads \
    project skills; this assumes that you do";
const SHARED_SETTINGS_FILE: &str = ".github/copilot/settings.json";
const LOCAL_SETTINGS_FILE: &str = ".github/copilot/settings.local.json";
const MANIFEST_PATHS: [&str; 4] = [
    ".plugin/plugin.json",
    "plugin.json",
    ".github/plugin/plugin.json",
    ".claude-plugin/plugin.json",
];

pub fn get_user_settings_path(environment: &Environment) -> PathBuf {
    HOME.resolve_path(environment).join("settings.json")
}

/// The settings file of this checkout. It is read only in a trusted directory.
pub fn get_local_settings_path(environment: &Environment) -> PathBuf {
    get_settings_root(environment).join(LOCAL_SETTINGS_FILE)
}

fn get_settings_root(environment: &Environment) -> &Path {
    environment.repository.as_ref().unwrap_or(&environment.cwd)
}

pub fn load_config(environment: &Environment, directories: &AgentDirectories) -> AgentConfig {
    let mut config = AgentConfig {
        assumption: Some(TRUST_ASSUMPTION),
        overrides_apply_to_plugins: true,
        ..AgentConfig::default()
    };
    let state_file = HOME.resolve_path(environment).join("config.json");
    let state = read_lenient_json(environment, &state_file, &mut config.warnings);
    let mut files = vec![get_user_settings_path(environment)];
    let is_trusted = iter_strings(&state["trustedFolders"])
        .any(|directory| environment.cwd.starts_with(canonicalize_existing(Path::new(directory))));
    if is_trusted {
        files.push(get_settings_root(environment).join(SHARED_SETTINGS_FILE));
        files.push(get_local_settings_path(environment));
    }
    let mut layers = Vec::new();
    for file in files {
        let settings = read_lenient_json(environment, &file, &mut config.warnings);
        let setting = ActivationOverride { mode: ActivationMode::Off, file };
        for name in iter_strings(&settings["disabledSkills"]) {
            config.overrides.insert(name.into(), setting.clone());
        }
        layers.push(settings);
    }

    config.roots = build_search_roots(environment, directories, &layers[0]["skillDirectories"]);
    for plugin in iter_items(&state["installedPlugins"]) {
        if is_plugin_enabled(plugin, &layers)
            && let Some(directory) = plugin["cache_path"].as_str()
        {
            let directory = environment.resolve_path(directory);
            config.roots.extend(build_plugin_roots(environment, &directory, &mut config.warnings));
        }
    }
    config
}

/// The working directory and its parents, up to the repository root, or without a repository up
/// to the home directory. The home directory is excluded where it ends the search.
fn collect_project_directories(environment: &Environment) -> Vec<&Path> {
    let root = environment.find_ancestor_with(&[".git"]);
    let mut directories = Vec::new();
    for directory in environment.cwd.ancestors() {
        let is_home = environment.is_home(directory);
        let is_last = root.map_or(is_home, |root| directory == root);
        if !(is_home && is_last) || directory == environment.cwd {
            directories.push(directory);
        }
        if is_last {
            break;
        }
    }
    directories
}

fn build_search_roots(
    environment: &Environment,
    directories: &AgentDirectories,
    added_directories: &Value,
) -> Vec<SearchRoot> {
    let project_directories = collect_project_directories(environment);
    let mut roots = Vec::new();
    let mut add_root = |directory, scope| {
        roots.push(SearchRoot::from_skills_directory(directory, scope, SCAN_OPTIONS));
    };
    // The search path's order takes precedence over distance from the working directory.
    for relative_path in directories.get_project_search_path() {
        for directory in &project_directories {
            if !environment.is_home(directory) || relative_path.starts_with(".github/") {
                add_root(directory.join(relative_path), LoadScope::Project);
            }
        }
    }
    let mut user_directories = directories.resolve_user_search_path(environment);
    if HOME.find_override(environment).is_some() {
        // `COPILOT_HOME` also excludes the directory that is shared with other agents.
        user_directories.truncate(1);
    }
    for directory in user_directories {
        add_root(directory, LoadScope::Personal);
    }
    let variable = environment.get_variable("COPILOT_SKILLS_DIRS");
    let variable_paths = variable.into_iter().flat_map(|list| list.split(','));
    for path in variable_paths.chain(iter_strings(added_directories)) {
        let directory = environment.resolve_path(path.trim());
        roots.push(SearchRoot::from_skill_or_parent(&directory, LoadScope::Added, SCAN_OPTIONS));
    }
    for directory in project_directories.iter().filter(|path| !environment.is_home(path)) {
        let directory = directory.join(".claude/commands");
        roots.push(SearchRoot::new(directory, LoadScope::Command, RootLayout::FlatCommands));
    }
    roots
}

/// `layers` are the settings files, lowest precedence first.
fn is_plugin_enabled(plugin: &Value, layers: &[Value]) -> bool {
    let get_text = |key| plugin[key].as_str().unwrap_or_default();
    let id = format!("{}@{}", get_text("name"), get_text("marketplace"));
    let setting =
        layers.iter().rev().find_map(|settings| settings["enabledPlugins"][&id].as_bool());
    // Once the settings list any plugins, the flag in the install record is ignored.
    let has_setting = layers.iter().any(|settings| settings["enabledPlugins"].is_object());
    setting.unwrap_or(!has_setting && plugin["enabled"] == true)
}

fn build_plugin_roots(
    environment: &Environment,
    directory: &Path,
    warnings: &mut Vec<ConfigWarning>,
) -> Vec<SearchRoot> {
    let file = MANIFEST_PATHS.iter().map(|path| directory.join(path)).find(|file| file.is_file());
    let manifest =
        file.map(|file| read_lenient_json(environment, &file, warnings)).unwrap_or_default();
    let mut relative_paths: Vec<_> = iter_strings(&manifest["skills"]).collect();
    if relative_paths.is_empty() {
        relative_paths.push("skills");
    }
    let build_root = |path| {
        let directory = paths::normalize_path(&directory.join(path));
        SearchRoot::from_skill_or_parent(&directory, LoadScope::Plugin, SCAN_OPTIONS)
    };
    relative_paths.into_iter().map(build_root).collect()
}
