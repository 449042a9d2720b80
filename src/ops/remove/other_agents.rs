//! Where agents share a directory, a removal cannot apply to exactly the selected ones.

use std::collections::HashSet;
use std::path::Path;

use crate::agents::find_agent;
use crate::catalog::Catalog;
use crate::install::requests::find_request;
use crate::install::{DesiredDirectory, InstallPlan, Notice, is_same_entry};
use crate::manifest::Manifest;
use crate::ops::OpsContext;
use crate::ops::lookup::ScopeMatch;
use crate::skill::SKILL_FILE;
use crate::util::paths;

/// The locked agents that are not selected, but whose directory has one of `removed_paths`.
pub(super) fn find_sharing_agents(
    context: &OpsContext,
    directories: &[DesiredDirectory],
    removed_paths: &[&Path],
) -> Vec<Notice> {
    let environment = &context.environment;
    let manifest = Manifest::open(environment, context.scope).ok();
    let mut notices = Vec::new();
    for DesiredDirectory { directory, .. } in directories {
        for path in removed_paths {
            let name = paths::get_file_name(path);
            let Some(entry) = directory.get_entry(&name) else { continue };
            // Only the manifest names the agent that has the files.
            let request =
                manifest.as_ref().and_then(|manifest| find_request(manifest, directory, &name));
            let mut agents = request.map(|request| request.agents.clone()).unwrap_or_default();
            if agents.is_empty() {
                agents.extend(entry.linked_agents.iter().filter_map(|id| find_agent(id)));
            }
            for agent in agents.into_iter().filter(|agent| !context.agents.contains(agent)) {
                let location = directory.location.for_agent(environment, agent);
                if is_same_entry(&location.get_directory(entry.is_enabled).join(&*name), path) {
                    let display_path = environment.format_path(path);
                    notices.push(Notice::SharedDirectory {
                        agent: agent.display_name(),
                        display_path,
                    });
                }
            }
        }
    }
    notices
}

/// The removed skills that a selected agent still loads from another agent's directory.
pub(super) fn find_remaining_copies(
    context: &OpsContext,
    catalogs: &[Catalog],
    plan: &InstallPlan,
) -> Vec<Notice> {
    let removed_paths: HashSet<_> = plan.iter_removals().map(|removal| &*removal.path).collect();
    let removed_files: HashSet<_> =
        removed_paths.iter().flat_map(|path| path.join(SKILL_FILE).canonicalize()).collect();
    let mut notices = Vec::new();
    for catalog in catalogs {
        for entry in &catalog.entries {
            let Some(path) = entry.get_directory() else { continue };
            if context.is_in_scope(entry, ScopeMatch::Installed)
                && !entry.is_in_disabled_directory()
                && entry.get_real_path().is_some_and(|file| removed_files.contains(file))
                && !removed_paths.iter().any(|removed| is_same_entry(removed, path))
            {
                let display_path = context.environment.format_path(path);
                notices.push(Notice::StillLoaded {
                    agent: catalog.agent.display_name(),
                    display_path,
                });
            }
        }
    }
    notices
}
