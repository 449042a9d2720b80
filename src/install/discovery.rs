//! Finds the skills directories that an operation covers.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::directory::{InstallDirectory, InstallLocation};
use crate::agents::{AgentSpec, iter_agents};
use crate::catalog::repository_scan::scan_repository_bounded;
use crate::config::{Environment, InstallScope, get_enabled_directory};
use crate::lockfile::{Lockfile, LockfileError};

/// Where a new skill goes: the closest existing directory that `agent` reads, or else a new one at
/// the project root if `agent` reads that, or else a new one in the working directory.
pub fn select_location(
    environment: &Environment,
    scope: InstallScope,
    agent: &'static AgentSpec,
) -> InstallLocation {
    if scope == InstallScope::User {
        return InstallLocation::from_home(environment, agent);
    }
    let roots = agent.load_config(environment).roots;
    let to_location = |base: &Path| InstallLocation::from_project_base(base, agent);
    let ancestors = environment.iter_project_ancestors().map(to_location);
    ancestors
        .filter(|location| location.path.is_dir() || location.get_directory(false).is_dir())
        .chain([to_location(environment.find_project_root())])
        .find(|location| roots.iter().any(|root| root.directory == location.path))
        .unwrap_or_else(|| to_location(&environment.cwd))
}

/// Opens each directory of `agents` that has a lockfile, from the working directory up to the
/// project root, and in the directories below.
pub fn open_recursive<'a>(
    environment: &'a Environment,
    scope: InstallScope,
    agents: &[&'static AgentSpec],
) -> Result<Vec<InstallDirectory<'a>>, LockfileError> {
    open_locked(environment, list_recursive(environment, scope, agents))
}

/// The locations that [`open_recursive`] considers.
pub fn list_recursive(
    environment: &Environment,
    scope: InstallScope,
    agents: &[&'static AgentSpec],
) -> Vec<InstallLocation> {
    let nested_bases = match scope {
        InstallScope::Project => find_nested_bases(environment),
        InstallScope::User => Vec::new(),
    };
    list_locations(environment, scope, agents, &nested_bases)
}

/// Opens each directory of any agent that has a lockfile, from the working directory up to the
/// project root, and each that is the parent of one of `skill_paths`.
pub fn open_enclosing<'a>(
    environment: &'a Environment,
    scope: InstallScope,
    skill_paths: &[&Path],
) -> Result<Vec<InstallDirectory<'a>>, LockfileError> {
    let mut parents: Vec<_> = skill_paths.iter().filter_map(|path| path.parent()).collect();
    parents.dedup();
    let mut bases: Vec<_> = parents
        .into_iter()
        .flat_map(|parent| find_bases(&get_enabled_directory(parent)).collect::<Vec<_>>())
        .collect();
    bases.dedup();
    let agents: Vec<_> = iter_agents().collect();
    open_locked(environment, list_locations(environment, scope, &agents, &bases))
}

/// Opens the other agents' directories at the base of `location` that have a valid lockfile.
pub fn open_siblings<'a>(
    environment: &'a Environment,
    location: &InstallLocation,
) -> Vec<InstallDirectory<'a>> {
    let siblings = iter_agents().map(|agent| location.for_agent(environment, agent));
    let mut locations = select_locked(std::iter::once(location.clone()).chain(siblings));
    locations.retain(|other| other.path != location.path);
    locations.into_iter().flat_map(|other| InstallDirectory::open(environment, other)).collect()
}

/// Opens the `locations` that have a lockfile. Those that share a lockfile are opened once.
pub(super) fn open_locked(
    environment: &Environment,
    locations: impl IntoIterator<Item = InstallLocation>,
) -> Result<Vec<InstallDirectory<'_>>, LockfileError> {
    let locations = select_locked(locations).into_iter();
    locations.map(|location| InstallDirectory::open(environment, location)).collect()
}

/// The first of `locations` for each lockfile that exists.
pub fn select_locked(locations: impl IntoIterator<Item = InstallLocation>) -> Vec<InstallLocation> {
    let mut seen_paths = HashSet::new();
    let mut seen_lockfiles = HashSet::new();
    let mut selected = Vec::new();
    for location in locations {
        let path = location.get_lockfile_path();
        // Many agents share a path, and most paths do not exist.
        if seen_paths.insert(path.clone())
            && path.exists()
            && let Ok(lockfile) = path.canonicalize()
            && seen_lockfiles.insert(lockfile)
        {
            selected.push(location);
        }
    }
    selected
}

fn list_locations(
    environment: &Environment,
    scope: InstallScope,
    agents: &[&'static AgentSpec],
    extra_bases: &[PathBuf],
) -> Vec<InstallLocation> {
    let mut locations = Vec::new();
    let mut bases = Vec::new();
    match scope {
        InstallScope::Project => bases.extend(environment.iter_project_ancestors()),
        InstallScope::User => locations
            .extend(agents.iter().map(|agent| InstallLocation::from_home(environment, agent))),
    }
    for base in bases.into_iter().chain(extra_bases.iter().map(PathBuf::as_path)) {
        locations
            .extend(agents.iter().map(|agent| InstallLocation::from_project_base(base, agent)));
    }
    locations
}

/// The bases below the working directory that have a lockfile, except in other repositories.
fn find_nested_bases(environment: &Environment) -> Vec<PathBuf> {
    let scan = scan_repository_bounded(environment, &environment.cwd).unwrap_or_default();
    let mut bases = Vec::new();
    for lockfile in &scan.lockfiles {
        for agent in iter_agents() {
            let suffix = Lockfile::get_path(Path::new(agent.project_directory()));
            bases.extend(strip_path_suffix(lockfile, &suffix));
        }
    }
    bases.dedup();
    bases
        .retain(|base| environment.find_repository_root(base) == environment.repository.as_deref());
    bases
}

/// The bases for which `skills_directory` is some agent's project directory.
fn find_bases(skills_directory: &Path) -> impl Iterator<Item = PathBuf> {
    let suffixes = iter_agents().map(|agent| Path::new(agent.project_directory()));
    suffixes.filter_map(move |suffix| strip_path_suffix(skills_directory, suffix))
}

fn strip_path_suffix(path: &Path, suffix: &Path) -> Option<PathBuf> {
    let base = path.ancestors().nth(suffix.components().count())?;
    path.ends_with(suffix).then(|| base.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn base_is_found_for_project_directory_of_any_depth() {
        let path = Path::new("/project/.tool/agent/skills");
        let strip = |suffix: &str| strip_path_suffix(path, Path::new(suffix));
        assert_eq!(strip("skills"), Some("/project/.tool/agent".into()));
        assert_eq!(strip(".tool/agent/skills"), Some("/project".into()));
        assert_eq!(strip(".other/skills"), None);
    }
}
