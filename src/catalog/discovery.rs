//! Collects the entries of every search root, in order of precedence.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::entry::{CatalogEntry, SkillLocation, Status};
use super::reader::{EntryReader, get_base_directory};
use super::reason::Reason;
use super::repository_scan::{RepositoryScan, scan_repository_bounded};
use super::{CatalogOptions, SearchExtent};
use crate::agents::claude::plugins::Plugin;
use crate::agents::claude::settings::UserState;
use crate::agents::{
    AgentConfig, AgentSpec, BlockedReason, BundledSkill, LoadScope, ScanOptions, SearchRoot,
};
use crate::config::{Environment, get_disabled_directory, get_enabled_directory};
use crate::util::{git, text};

/// Also adds the added, nested and plugin roots to `config.roots`.
pub fn discover_entries(
    environment: &Environment,
    agent: &'static AgentSpec,
    config: &mut AgentConfig,
    options: &CatalogOptions,
) -> Vec<CatalogEntry> {
    let scan = match options.search_extent {
        SearchExtent::Repository => {
            scan_repository_bounded(environment, environment.find_project_root())
        }
        SearchExtent::Nested if config.loads_nested => {
            scan_repository_bounded(environment, &environment.cwd)
        }
        _ => None,
    };
    add_search_roots(environment, agent, config, options, scan.as_ref());

    let is_full_scan = options.search_extent == SearchExtent::Repository;
    let reader = EntryReader { environment, agent, scans_inside_skills: is_full_scan };
    let is_project_trusted =
        LazyCell::new(|| UserState::read(environment).is_trusted(&environment.cwd));
    let mut entries = Vec::new();
    let mut plugin_roots = Vec::new();
    let mut plugin_entries = Vec::new();
    for root in &config.roots {
        let root_entries = reader.read_root(root);
        for plugin_root in find_plugin_roots(config, &root_entries) {
            let is_allowed = root.scope == LoadScope::Personal || *is_project_trusted;
            for mut entry in reader.read_root(&plugin_root) {
                if !is_allowed && plugin_root.blocked_reason.is_none() {
                    entry.mark_not_loaded(Reason::UntrustedProject { agent });
                }
                plugin_entries.push(entry);
            }
            plugin_roots.push(plugin_root);
        }
        // The bundled skills may be in a hidden directory of an earlier root.
        if root.scope == LoadScope::Bundled && !root_entries.is_empty() {
            entries.retain(|entry: &CatalogEntry| {
                entry.get_path().is_none_or(|path| !path.starts_with(&root.directory))
            });
        }
        // Usually one root has nearly every entry, and its vector is reused.
        if entries.is_empty() {
            entries = root_entries;
        } else {
            entries.extend(root_entries);
        }
        entries.extend(reader.read_singular_directory(root, &config.roots));
        entries.extend(read_disabled_entries(&reader, root));
    }
    // A skill that is too deep for the skills directory may still load through its plugin.
    let plugin_paths: FxHashSet<_> = plugin_entries.iter().map(CatalogEntry::get_path).collect();
    entries.retain(|entry| {
        entry.status != Status::NotLoaded || !plugin_paths.contains(&entry.get_path())
    });
    entries.extend(plugin_entries);
    config.roots.extend(plugin_roots);
    entries.extend(config.bundled_skills.iter().map(|skill| build_bundled_entry(agent, skill)));

    let scan = if is_full_scan { scan.unwrap_or_default() } else { RepositoryScan::default() };
    let unread_entries =
        reader.read_unloaded_skills(scan, &options.named_files, &config.roots, &entries);
    entries.extend(unread_entries);
    entries
}

fn read_disabled_entries(reader: &EntryReader, root: &SearchRoot) -> Vec<CatalogEntry> {
    if !matches!(root.scope, LoadScope::Personal | LoadScope::Project | LoadScope::Nested) {
        return Vec::new();
    }
    let directory = get_disabled_directory(&root.directory);
    let mut entries = reader.read_root(&SearchRoot::new(directory, root.scope, root.layout));
    for entry in &mut entries {
        entry.set_status(Status::Disabled, Reason::DisabledDirectory);
    }
    entries
}

fn add_search_roots(
    environment: &Environment,
    agent: &AgentSpec,
    config: &mut AgentConfig,
    options: &CatalogOptions,
    scan: Option<&RepositoryScan>,
) {
    let scan_options = agent.scan_options().unwrap_or(ScanOptions::ONE_LEVEL);
    let added_roots = options.added_directories.iter().map(|directory| {
        SearchRoot::from_skill_or_parent(directory, LoadScope::Added, scan_options)
    });
    let first_command = config.roots.iter().position(|root| root.scope >= LoadScope::Command);
    let index = first_command.unwrap_or(config.roots.len());
    config.roots.splice(index..index, added_roots);
    if config.loads_nested {
        for directory in find_nested_directories(environment, agent, &options.opened_files, scan) {
            let root =
                SearchRoot::from_skills_directory(directory, LoadScope::Nested, scan_options);
            config.roots.push(root);
        }
    }
}

fn find_nested_directories(
    environment: &Environment,
    agent: &AgentSpec,
    opened_files: &[PathBuf],
    scan: Option<&RepositoryScan>,
) -> Vec<PathBuf> {
    let skills_directory = agent.project_directory();
    let mut directories = scan.map(|scan| scan.skills_directories.clone()).unwrap_or_default();
    for directory in &mut directories {
        *directory = get_enabled_directory(directory);
    }
    directories.retain(|directory| directory.ends_with(skills_directory));
    let is_nested = |directory: &PathBuf| {
        let base = get_base_directory(directory);
        base.starts_with(&environment.cwd) && base != environment.cwd && !environment.is_home(base)
    };
    directories.retain(is_nested);
    let parents: BTreeSet<_> =
        opened_files.iter().flat_map(|file| file.ancestors().skip(1)).collect();
    let mut opened_directories = Vec::new();
    for parent in parents {
        let directory = parent.join(skills_directory);
        if is_nested(&directory)
            && let Ok(real_path) = directory.canonicalize()
        {
            // The scan does not follow symlinks, and it may have found this one by another path.
            directories.retain(|scanned| *scanned != directory && *scanned != real_path);
            if !is_ignored_by_git(environment, parent) {
                opened_directories.push(directory);
            }
        }
    }
    directories.extend(opened_directories);
    directories.sort();
    directories.dedup();
    directories
}

/// Only git knows every source of ignore patterns, and that a tracked directory is not ignored.
fn is_ignored_by_git(environment: &Environment, directory: &Path) -> bool {
    let args = ["check-ignore", "--quiet", "--", &directory.to_string_lossy()];
    git::read_output(&environment.cwd, &args).is_some()
}

/// The search roots of the skill directories among `entries` that are also plugins.
fn find_plugin_roots(config: &AgentConfig, entries: &[CatalogEntry]) -> Vec<SearchRoot> {
    let mut directories: Vec<_> =
        entries.iter().filter_map(|entry| entry.plugin_directory.as_ref()).collect();
    directories.dedup();
    let mut roots = Vec::new();
    for directory in directories {
        let plugin = Plugin::read(directory, &serde_json::Value::Null);
        let id = format!("{}@skills-dir", plugin.name);
        let is_enabled = config.enabled_plugins.get(&id).copied();
        let blocked_reason = if config.blocks_directory_plugins {
            Some(BlockedReason::MarketplacePolicy)
        } else {
            let is_enabled = is_enabled.unwrap_or_else(|| plugin.is_enabled_by_default());
            (!is_enabled).then_some(BlockedReason::DisabledPlugin)
        };
        for root in plugin.build_search_roots() {
            // Its own `SKILL.md` loads as a plain skill, so a path of `./` adds nothing.
            if root.directory != *directory {
                let blocked_reason = blocked_reason.clone().or(root.blocked_reason);
                roots.push(SearchRoot { plugin: Some(id.clone()), blocked_reason, ..root });
            }
        }
    }
    roots
}

fn build_bundled_entry(agent: &AgentSpec, skill: &BundledSkill) -> CatalogEntry {
    let location = SkillLocation::Bundled { description_length: skill.description_length };
    let mut entry = CatalogEntry::new(skill.name.into(), location, LoadScope::Bundled);
    entry.model_invocable = skill.description_length.is_some();
    entry.listing_text = skill.description_length.map(|length| {
        let length = text::format_thousands(length);
        format!("({}'s own text, {length} characters)", agent.display_name())
    });
    if let Some(setting) = skill.disabled_by {
        entry.set_status(Status::Disabled, Reason::BundledDisabled { setting });
    }
    entry
}
