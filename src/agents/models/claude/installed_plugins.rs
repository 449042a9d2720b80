//! Decides which of the installed plugins load in the working directory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use semver::{Version, VersionReq};
use serde_json::Value;

use super::directories::{find_main_checkout, get_config_directory};
use super::plugins::{MARKETPLACE, Plugin, resolve_source_directory};
use super::schema;
use super::settings::Settings;
use crate::agents::json::{iter_items, iter_members};
use crate::agents::warning::{ConfigWarning, ManifestError};
use crate::agents::{BlockedReason, SearchRoot, json};
use crate::config::Environment;

struct InstalledPlugin<'a> {
    /// `name@marketplace`.
    id: &'a str,
    marketplace_name: &'a str,
    plugin: Plugin,
    blocked_reason: Option<BlockedReason>,
}

/// The roots of every plugin that is enabled and has an install record that applies here.
pub fn find_plugin_roots(
    environment: &Environment,
    settings: &Settings,
    warnings: &mut Vec<ConfigWarning>,
) -> Vec<SearchRoot> {
    if !settings.plugins.values().any(|&is_enabled| is_enabled) {
        return Vec::new();
    }
    let plugins_directory = environment
        .get_path_variable("CLAUDE_CODE_PLUGIN_CACHE_DIR")
        .unwrap_or_else(|| get_config_directory(environment).join("plugins"));
    let mut read_file = |path: PathBuf| match json::read_strict_json::<Value>(&path) {
        Ok(value) => value.unwrap_or_default(),
        Err(error) => {
            let path = environment.format_path(&path);
            warnings.push(ConfigWarning::UnreadablePluginFile { path, error });
            Value::Null
        }
    };
    let install_records = read_file(plugins_directory.join("installed_plugins.json"));
    let known_marketplaces = read_file(plugins_directory.join("known_marketplaces.json"));
    let mut marketplaces = BTreeMap::new();
    let mut plugins = Vec::new();
    for (id, records) in iter_members(&install_records["plugins"]) {
        if settings.plugins.get(id) != Some(&true) {
            continue;
        }
        let Some(record) = iter_items(records).find(|record| is_applicable(environment, record))
        else {
            continue;
        };
        let (name, marketplace_name) = id.rsplit_once('@').unwrap_or((id, ""));
        let registration = &known_marketplaces[marketplace_name];
        let location = Path::new(registration["installLocation"].as_str().unwrap_or_default());
        let marketplace = &*marketplaces.entry(marketplace_name).or_insert_with(|| {
            if registration.is_null() { Value::Null } else { read_file(location.join(MARKETPLACE)) }
        });
        let listed_entry = iter_items(&marketplace["plugins"]).find(|entry| entry["name"] == name);
        let default_entry = serde_json::json!({ "name": name });
        let entry = listed_entry.unwrap_or(&default_entry);
        // A marketplace that is a local directory is read directly, not from the cache.
        let directory = if registration["source"]["source"] == "directory"
            && let Some(directory) = resolve_source_directory(location, marketplace, entry)
        {
            directory
        } else if let Some(path) = record["installPath"].as_str() {
            path.into()
        } else {
            continue;
        };
        let plugin = Plugin::read(&directory, entry);
        let blocked_reason = if !settings.allows_marketplace(&registration["source"]) {
            Some(BlockedReason::MarketplacePolicy)
        } else if listed_entry.is_none() {
            Some(BlockedReason::UnlistedPlugin { marketplace: marketplace_name.into() })
        } else if let Some(keys) = schema::MARKETPLACE.find_violation(marketplace) {
            Some(BlockedReason::InvalidManifest(ManifestError::InvalidMarketplace(keys.join("."))))
        } else {
            plugin.find_blocked_reason()
        };
        plugins.push(InstalledPlugin { id, marketplace_name, plugin, blocked_reason });
    }
    block_unmet_dependencies(&mut plugins);
    let mut roots = Vec::new();
    for InstalledPlugin { id, plugin, blocked_reason, .. } in plugins {
        for root in plugin.build_search_roots() {
            let blocked_reason = blocked_reason.clone();
            roots.push(SearchRoot { plugin: Some(id.into()), blocked_reason, ..root });
        }
    }
    roots
}

/// A project's record applies in every directory and every worktree of its repository.
fn is_applicable(environment: &Environment, record: &Value) -> bool {
    let Some(project) = record["projectPath"].as_str().map(Path::new) else { return true };
    let identify_project = |directory: &Path| match environment.find_repository_root(directory) {
        Some(root) => find_main_checkout(root).unwrap_or_else(|| root.into()),
        None => directory.into(),
    };
    record["scope"] == "user" || identify_project(project) == identify_project(&environment.cwd)
}

/// Repeats until nothing changes, because a blocked plugin blocks those that depend on it.
fn block_unmet_dependencies(plugins: &mut [InstalledPlugin]) {
    while let Some((index, dependency)) = plugins
        .iter()
        .enumerate()
        .filter(|(_, dependent)| dependent.blocked_reason.is_none())
        .find_map(|(index, dependent)| Some((index, find_unmet_dependency(dependent, plugins)?)))
    {
        plugins[index].blocked_reason = Some(BlockedReason::UnmetDependency(dependency));
    }
}

/// The id of the first dependency that does not load, or whose version is out of range.
fn find_unmet_dependency(
    dependent: &InstalledPlugin,
    plugins: &[InstalledPlugin],
) -> Option<String> {
    let Plugin { manifest, entry, .. } = &dependent.plugin;
    let declaration = if manifest.is_null() { entry } else { manifest };
    iter_items(&declaration["dependencies"]).find_map(|dependency| {
        let mut parts = dependency.as_str().or(dependency["name"].as_str())?.split('@');
        let name = parts.next()?;
        let marketplace = parts.next().filter(|part| !part.starts_with('^'));
        let marketplace = marketplace.or(dependency["marketplace"].as_str());
        let id = format!("{name}@{}", marketplace.unwrap_or(dependent.marketplace_name));
        let range = dependency["version"].as_str();
        let is_met = plugins.iter().any(|candidate| {
            let version = candidate.plugin.manifest["version"].as_str();
            let version = version.and_then(|text| Version::parse(text).ok());
            candidate.id == id
                && candidate.blocked_reason.is_none()
                && range.zip(version).is_none_or(|(range, version)| is_in_range(&version, range))
        });
        (!is_met).then_some(id)
    })
}

/// In npm's `range` syntax, spaces separate comparators and a bare version is exact.
fn is_in_range(version: &Version, range: &str) -> bool {
    range.split("||").any(|alternative| {
        alternative.split_whitespace().all(|comparator| {
            let is_bare = comparator.starts_with(|character: char| character.is_ascii_digit());
            let operator = if is_bare { "=" } else { "" };
            let requirement = VersionReq::parse(&format!("{operator}{comparator}"));
            requirement.ok().is_none_or(|requirement| requirement.matches(version))
        })
    })
}
