//! The catalogs of the agents that are in use.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::agents::{DEFAULT_AGENT, LoadScope, collect_agents_in_use};
use crate::catalog::{Catalog, CatalogEntry, SearchExtent, Status};
use crate::config::Environment;
use crate::lint::samples::is_inactive_directory;
use crate::ops::OpsContext;
use crate::ops::lookup::ScopeMatch;
use crate::util::{parallel, paths};

pub struct Inventory {
    /// Of the agents that are checked.
    pub(super) catalogs: Vec<Catalog>,
    /// Of the other agents that may read the same files. A fix must not affect them either.
    other_catalogs: Vec<Catalog>,
}

impl Inventory {
    /// Without `--agent`, an agent that is not detected is checked only for the sake of a skill
    /// that no other agent finds. A shared directory is no evidence that all its readers are used.
    pub fn load(context: &OpsContext) -> Self {
        let environment = &context.environment;
        let mut agents = context.agents.clone();
        let agents_in_use = collect_agents_in_use(environment).into_iter();
        agents.extend(agents_in_use.filter(|agent| !context.agents.contains(agent)));
        let options = context.build_catalog_options(SearchExtent::Loaded);
        let all_catalogs =
            parallel::map(agents, |agent| Catalog::load(environment, agent, &options));
        let (mut catalogs, mut other_catalogs): (Vec<_>, Vec<_>) =
            all_catalogs.into_iter().partition(|Catalog { agent, .. }| {
                if context.is_agent_explicit {
                    context.agents.contains(agent)
                } else {
                    *agent == DEFAULT_AGENT || agent.is_detected(environment)
                }
            });
        if !context.is_agent_explicit {
            let mut files: HashSet<PathBuf> =
                catalogs.iter().flat_map(iter_real_paths).map(PathBuf::from).collect();
            catalogs.extend(other_catalogs.extract_if(.., |catalog| {
                let known_count = files.len();
                files.extend(iter_real_paths(catalog).map(PathBuf::from));
                files.len() > known_count
            }));
        }
        catalogs.iter().for_each(|catalog| context.report_catalog_warnings(catalog));
        Self { catalogs, other_catalogs }
    }

    pub(super) fn iter_all_catalogs(&self) -> impl Iterator<Item = &Catalog> {
        self.catalogs.iter().chain(&self.other_catalogs)
    }

    pub(super) fn count_skills(&self, context: &OpsContext) -> usize {
        let entries = self.catalogs.iter().flat_map(|catalog| iter_checked(context, catalog));
        entries.map(|entry| &entry.directory_name).collect::<HashSet<_>>().len()
    }
}

fn iter_real_paths(catalog: &Catalog) -> impl Iterator<Item = &Path> {
    catalog.entries.iter().filter_map(CatalogEntry::get_real_path)
}

pub(super) fn is_checked(context: &OpsContext, entry: &CatalogEntry) -> bool {
    context.is_in_scope(entry, ScopeMatch::Visible) && !entry.is_in_disabled_directory()
}

pub(super) fn iter_checked<'a>(
    context: &OpsContext,
    catalog: &'a Catalog,
) -> impl Iterator<Item = &'a CatalogEntry> {
    catalog
        .entries
        .iter()
        .filter(|entry| is_checked(context, entry) && !is_archived(catalog, entry))
}

/// Whether `entry` is out of the agent's reach on purpose, as in `.old/` or `deprecated/`.
fn is_archived(catalog: &Catalog, entry: &CatalogEntry) -> bool {
    let Some(directory) = entry.get_directory().filter(|_| entry.status == Status::NotLoaded)
    else {
        return false;
    };
    let mut roots = catalog.config.roots.iter();
    let relative_path = roots.find_map(|root| directory.strip_prefix(&root.directory).ok());
    relative_path.into_iter().flat_map(Path::ancestors).any(|path| {
        paths::get_file_name(path).starts_with('.')
            || is_inactive_directory(paths::get_parent(path))
    })
}

/// Whether `entry` loads only in this project. A command has one scope wherever its file is.
pub(super) fn is_project_entry(environment: &Environment, entry: &CatalogEntry) -> bool {
    match entry.scope {
        LoadScope::Command => entry.get_path().is_some_and(|path| is_in_project(environment, path)),
        scope => scope == LoadScope::Project,
    }
}

pub(super) fn is_in_project(environment: &Environment, path: &Path) -> bool {
    let root = environment.find_project_root();
    path.starts_with(root) && !environment.contains_home(root)
}
