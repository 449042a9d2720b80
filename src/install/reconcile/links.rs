//! Keeps each agent's path for a skill in only one lockfile.

use std::collections::HashSet;

use super::changes::Changes;
use crate::agents::{find_agent, iter_agents};
use crate::install::directory::{InstallDirectory, InstallLocation};
use crate::install::plan::InstallAction;
use crate::util::fs;

/// The other directories whose lockfile recorded a link that an installation in `directory`
/// replaces, with that link removed. Superseded directories lose the whole entry instead.
pub(super) fn remove_replaced_links<'a>(
    directory: &InstallDirectory<'a>,
    changes: &Changes,
) -> Vec<InstallDirectory<'a>> {
    let mut installations = Vec::new();
    for action in &changes.actions {
        if let InstallAction::Install(installation) = action
            && !installation.is_patch()
        {
            installations.push(installation);
        }
    }
    if installations.is_empty() {
        return Vec::new();
    }

    let resolve_paths = |location: &InstallLocation| {
        [&location.path, &location.get_lockfile_path()].map(|path| fs::canonicalize_existing(path))
    };
    let handled = changes.superseded_directories.iter().chain([&directory.location]);
    let mut seen_paths: HashSet<_> = handled.flat_map(resolve_paths).collect();
    let mut changed_directories = Vec::new();
    let locate = |agent| directory.location.for_agent(directory.environment, agent);
    let mut probed_paths = HashSet::new();
    for location in iter_agents().map(locate) {
        if !probed_paths.insert(location.path.clone())
            || !location.get_lockfile_path().exists()
            || !resolve_paths(&location).into_iter().all(|path| seen_paths.insert(path))
        {
            continue;
        }
        // An invalid lockfile of an agent that is not selected must not block the installation.
        let Ok(mut other) = InstallDirectory::open(directory.environment, location) else {
            continue;
        };
        let mut is_changed = false;
        for installation in &installations {
            let Some(entry) = other.lockfile.skills.get_mut(&*installation.version.name) else {
                continue;
            };
            let link_count = entry.linked_agents.len();
            for activation in &installation.activations {
                let replaced_path = locate(activation.agent).path;
                entry.linked_agents.retain(|id| {
                    find_agent(id).is_none_or(|agent| locate(agent).path != replaced_path)
                });
            }
            is_changed |= entry.linked_agents.len() != link_count;
        }
        if is_changed {
            changed_directories.push(other);
        }
    }
    changed_directories
}
