//! Finds what is removed together with a skill: the agents' links to it, and its settings.

use std::collections::HashSet;
use std::path::PathBuf;

use super::changes::Changes;
use crate::agents::{AGENTS, ActivationMode};
use crate::catalog::{Catalog, CatalogEntry, CatalogOptions, SearchExtent};
use crate::config::{Environment, InstallScope};
use crate::install::activation::{
    ActivationError, ActivationKey, ActivationMigration, ActivationResolver, is_under_any,
};
use crate::install::adoption::find_symlinks_to;
use crate::install::desired::AbsentSkills;
use crate::install::directory::InstallDirectory;
use crate::install::plan::{InstallAction, Notice, Removal};
use crate::install::relocation::is_same_entry;
use crate::skill::SKILL_FILE;
use crate::util::paths;

pub(super) fn compare_absent(
    environment: &Environment,
    scope: InstallScope,
    directories: &[&InstallDirectory],
    absent: AbsentSkills,
) -> Result<Changes, ActivationError> {
    let AbsentSkills { paths: mut removed_paths, retained_links, mut agents } = absent;
    let mut changes = Changes::default();
    if removed_paths.is_empty() {
        return Ok(changes);
    }
    let mut seen_paths = HashSet::new();
    removed_paths.retain(|path| seen_paths.insert(path.clone()));
    for directory in directories {
        for (name, entry) in &directory.lockfile.skills {
            if !seen_paths.contains(&directory.get_skill_path(name)) {
                continue;
            }
            for link in directory.find_link_per_agent(name, entry) {
                agents.push(link.agent);
                if seen_paths.insert(link.path.clone()) {
                    removed_paths.push(link.path);
                }
            }
        }
    }
    for (location, symlink) in find_symlinks_to(environment, scope, &removed_paths) {
        if !retained_links.iter().any(|link| is_same_entry(link, &symlink)) {
            agents.push(location.agent);
            removed_paths.push(symlink);
        }
    }
    let options = CatalogOptions { search_extent: SearchExtent::Nested, ..Default::default() };
    for agent in AGENTS {
        if agents.contains(&agent) && agent.has_activation_settings() {
            let catalog = Catalog::load(environment, agent, &options);
            let resolver = ActivationResolver::new(environment, scope, &catalog);
            changes.append(find_unused_settings(&resolver, &removed_paths)?);
        }
    }
    let removals = removed_paths.into_iter().map(|path| InstallAction::Remove(Removal { path }));
    changes.actions.extend(removals);
    Ok(changes)
}

/// Removes each setting that no remaining skill of the same name depends on.
fn find_unused_settings(
    resolver: &ActivationResolver,
    removed_paths: &[PathBuf],
) -> Result<Changes, ActivationError> {
    let is_removed = |entry: &CatalogEntry| is_under_any(entry, removed_paths);
    let entries = resolver.catalog().entries.iter().filter(|entry| is_removed(entry));
    let mut keys: Vec<_> = entries.map(ActivationKey::from_entry).collect();
    for path in removed_paths.iter().filter(|path| !path.exists()) {
        let name = paths::get_file_name(path).into();
        keys.push(ActivationKey { name, file: path.join(SKILL_FILE) });
    }
    let mut changes = Changes::default();
    let mut migration = ActivationMigration::default();
    let mut reported_names = HashSet::new();
    for key in keys {
        migration.removals.extend(resolver.build_cleanup_edit(&key, is_removed)?);
        if resolver.get_mode(&key) == ActivationMode::Off
            && resolver.applies_to_all_projects(&key)
            && reported_names.insert(key.name.clone())
        {
            let agent = resolver.agent().display_name();
            changes.notes.push(Notice::SharedSetting { agent, name: key.name });
        }
    }
    changes.migrations.push(migration);
    Ok(changes)
}
