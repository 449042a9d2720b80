//! OpenCode's config files and search roots.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::permissions::Permissions;
use crate::agents::config::{
    AgentConfig, BlockedReason, LoadScope, NameConflictPolicy, ScanOptions, SearchRoot,
};
use crate::agents::directories::{AgentDirectories, BaseDirectory};
use crate::agents::json::{iter_strings, parse_json_with_comments};
use crate::agents::models::claude;
use crate::agents::warning::{AgentFileError, ConfigWarning};
use crate::config::Environment;
use crate::util::{paths, text};

/// Hidden directories are skipped in OpenCode's own directories, but not in other agents'.
const NATIVE_SCAN_OPTIONS: ScanOptions =
    ScanOptions { enters_hidden_directories: false, ..ScanOptions::RECURSIVE };
const PROJECT_CONFIG_VARIABLE: &str = "OPENCODE_DISABLE_PROJECT_CONFIG";
const CONTENT_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
const PERMISSION_VARIABLE: &str = "OPENCODE_PERMISSION";
const MANAGED_DIRECTORY: &str = cfg_select! {
    target_os = "macos" => "/Library/Application Support/opencode",
    windows => r"C:\ProgramData\opencode",
    _ => "/etc/opencode",
};

/// The settings of one file, or of a variable whose name is then `origin`.
pub struct ConfigLayer {
    pub origin: PathBuf,
    pub settings: Value,
}

pub fn get_config_directory(environment: &Environment) -> PathBuf {
    BaseDirectory::XDG_CONFIG.resolve_path(environment).join("opencode")
}

pub fn get_config_paths(directory: &Path) -> [PathBuf; 2] {
    ["opencode.json", "opencode.jsonc"].map(|name| directory.join(name))
}

pub fn load_config(environment: &Environment, directories: &AgentDirectories) -> AgentConfig {
    let mut config = AgentConfig {
        roots: build_search_roots(environment, directories),
        name_conflict_policy: NameConflictPolicy::Race,
        ..AgentConfig::default()
    };
    let layers = read_layers(environment, &mut config.warnings);
    let mut path_lists = layers.iter().rev().map(|layer| &layer.settings["skills"]["paths"]);
    for path in path_lists.find(|list| list.is_array()).into_iter().flat_map(iter_strings) {
        config.roots.push(build_native_root(environment.resolve_path(path), LoadScope::Added));
    }
    add_permission_rules(&mut config, &layers);
    config
}

/// The rules of the default agent are evaluated after the general ones.
pub fn add_permission_rules(config: &mut AgentConfig, layers: &[ConfigLayer]) {
    let agent_name = layers.iter().rev().find_map(|layer| layer.settings["default_agent"].as_str());
    let mut general = Permissions::default();
    let mut agent = Permissions::default();
    for ConfigLayer { origin, settings } in layers {
        general.merge_section(settings, origin);
        agent.merge_section(&settings["agent"][agent_name.unwrap_or("build")], origin);
    }
    general.append_rules(&mut config.pattern_overrides);
    agent.append_rules(&mut config.pattern_overrides);
}

/// Lowest precedence first.
pub fn read_layers(
    environment: &Environment,
    warnings: &mut Vec<ConfigWarning>,
) -> Vec<ConfigLayer> {
    let mut layers = Vec::new();
    let mut add_layer = |origin: PathBuf, result| match result {
        Ok(settings) => layers.push(ConfigLayer { origin, settings }),
        Err(error) => {
            let path = environment.format_path(&origin);
            warnings.push(ConfigWarning::UnreadableSettings { path, error });
        }
    };
    for file in collect_config_paths(environment) {
        add_layer(file.clone(), read_config_file(environment, &file));
    }
    if let Some(source) = environment.get_variable(CONTENT_VARIABLE) {
        add_layer(CONTENT_VARIABLE.into(), parse_config(environment, source, &environment.cwd));
    }
    for file in get_config_paths(Path::new(MANAGED_DIRECTORY)) {
        add_layer(file.clone(), read_config_file(environment, &file));
    }
    if let Some(source) = environment.get_variable(PERMISSION_VARIABLE) {
        let result = parse_json_with_comments(source).map(|rules| json!({ "permission": rules }));
        add_layer(PERMISSION_VARIABLE.into(), result);
    }
    layers
}

fn collect_config_paths(environment: &Environment) -> Vec<PathBuf> {
    let user_directory = get_config_directory(environment);
    let mut files = vec![user_directory.join("config.json")];
    files.extend(get_config_paths(&user_directory));
    files.extend(environment.get_path_variable("OPENCODE_CONFIG"));
    let mut directories = Vec::new();
    if !is_project_config_disabled(environment) {
        let project_directories = collect_project_directories(environment);
        directories.extend(project_directories.iter().rev().map(PathBuf::from));
        // Unlike the files beside them, an outer `.opencode` overrides an inner one.
        directories.extend(project_directories.iter().map(|directory| directory.join(".opencode")));
    }
    let home_directory = environment.home.join(".opencode");
    if !directories.contains(&home_directory) {
        directories.push(home_directory);
    }
    directories.extend(environment.get_path_variable("OPENCODE_CONFIG_DIR"));
    files.extend(directories.iter().flat_map(|directory| get_config_paths(directory)));
    files
}

fn read_config_file(environment: &Environment, file: &Path) -> Result<Value, AgentFileError> {
    let source = environment.read_settings_text(file)?.unwrap_or_default();
    parse_config(environment, &source, paths::get_parent(file))
}

/// Substitutes `{env:NAME}`, and `{file:PATH}` relative to `directory`, before parsing.
fn parse_config(
    environment: &Environment,
    source: &str,
    directory: &Path,
) -> Result<Value, AgentFileError> {
    let source = substitute_references(source, "{env:", |name| {
        environment.get_variable(name).unwrap_or_default().into()
    });
    let mut settings = parse_json_with_comments(&source)?;
    // Other settings refer to files such as API keys, which this program has no reason to read.
    if let Some(Value::Array(skill_paths)) = settings.pointer_mut("/skills/paths") {
        for skill_path in skill_paths {
            let Value::String(skill_path) = skill_path else { continue };
            *skill_path = substitute_references(skill_path, "{file:", |path| {
                let file = path
                    .strip_prefix("~/")
                    .map_or(directory.join(path), |rest| environment.home.join(rest));
                text::read_text(&file).ok().flatten().unwrap_or_default().0.trim().into()
            });
        }
    }
    Ok(settings)
}

/// Replaces each `<prefix>ARGUMENT}` in `source` with `resolve(ARGUMENT)`.
fn substitute_references(source: &str, prefix: &str, resolve: impl Fn(&str) -> String) -> String {
    let mut substituted = String::new();
    let mut rest = source;
    while let Some((before, reference)) = rest.split_once(prefix)
        && let Some((argument, after)) = reference.split_once('}')
    {
        substituted.extend([before, &resolve(argument)]);
        rest = after;
    }
    substituted + rest
}

/// This variable accepts fewer spellings of true than those for skills do.
fn is_project_config_disabled(environment: &Environment) -> bool {
    let value = environment.get_variable(PROJECT_CONFIG_VARIABLE).unwrap_or_default();
    value == "1" || value.eq_ignore_ascii_case("true")
}

/// The working directory and its parents, up to the repository root or the file system root.
fn collect_project_directories(environment: &Environment) -> Vec<&Path> {
    let root_parent = environment.find_ancestor_with(&[".git"]).and_then(Path::parent);
    environment.cwd.ancestors().take_while(|directory| Some(*directory) != root_parent).collect()
}

fn build_search_roots(
    environment: &Environment,
    directories: &AgentDirectories,
) -> Vec<SearchRoot> {
    let mut roots = Vec::new();
    let mut project_directories = collect_project_directories(environment);
    project_directories.retain(|directory| !environment.is_home(directory));
    // The project search path also applies to the home directory.
    let project_bases = project_directories.into_iter().map(|base| (base, LoadScope::Project));
    for (base, scope) in project_bases.chain([(&*environment.home, LoadScope::Personal)]) {
        for relative_path in directories.get_project_search_path() {
            let (scan_options, variable) = if relative_path.starts_with(".opencode/") {
                let is_blocked =
                    scope == LoadScope::Project && is_project_config_disabled(environment);
                (NATIVE_SCAN_OPTIONS, is_blocked.then_some(PROJECT_CONFIG_VARIABLE))
            } else {
                (ScanOptions::RECURSIVE, find_disabling_variable(environment, relative_path))
            };
            let root =
                SearchRoot::from_skills_directory(base.join(relative_path), scope, scan_options);
            roots
                .push(SearchRoot { blocked_reason: variable.map(BlockedReason::Variable), ..root });
        }
    }
    let mut user_directories = directories.resolve_user_search_path(environment);
    if let Some(directory) = environment.get_path_variable("OPENCODE_CONFIG_DIR") {
        user_directories.extend([directory.join("skills"), directory.join("skill")]);
    }
    for directory in user_directories {
        roots.push(build_native_root(directory, LoadScope::Personal));
    }
    roots
}

fn build_native_root(directory: PathBuf, scope: LoadScope) -> SearchRoot {
    SearchRoot::from_skills_directory(directory, scope, NATIVE_SCAN_OPTIONS)
}

/// The variable that excludes `relative_path`, a directory of another agent.
fn find_disabling_variable(environment: &Environment, relative_path: &str) -> Option<&'static str> {
    let mut variables = vec!["OPENCODE_DISABLE_EXTERNAL_SKILLS"];
    if relative_path == claude::SKILLS_DIRECTORY {
        variables.extend(["OPENCODE_DISABLE_CLAUDE_CODE_SKILLS", "OPENCODE_DISABLE_CLAUDE_CODE"]);
    }
    variables.into_iter().find(|variable| environment.is_flag_set(variable))
}
