//! Removes skills, with their lock entries, other agents' links and settings.

mod other_agents;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use self::other_agents::{find_remaining_copies, find_sharing_agents};
use super::enable::PluginSkillError;
use super::install::reconcile_offline;
use super::lookup::{self, ScopeMatch};
use super::{Diagnostic, ErrorKind, Hint, OpsContext, OpsError};
use crate::agents::{AgentSpec, LoadScope, RootLayout};
use crate::catalog::{Catalog, CatalogEntry, SearchExtent};
use crate::config::{InstallScope, get_enabled_directory};
use crate::install::{
    AbsentSkills, DesiredDirectory, DesiredState, InstallDirectory, InstallPlan, Notice, Operation,
    SkillTransfer, discovery,
};
use crate::skill::discovery::is_skill_document;
use crate::util::paths;

pub struct RemoveOptions {
    /// Names, paths or globs.
    pub names: Vec<String>,
}

pub struct RemovePlan {
    pub plan: InstallPlan,
    /// The requested names, with globs expanded.
    pub names: Vec<String>,
    /// By removed path.
    pub descriptions: HashMap<PathBuf, String>,
    /// The agents whose own copy of a skill cannot be removed, although another agent's can.
    pub skipped_agents: Vec<(&'static AgentSpec, OpsError)>,
}

/// The result of `skills remove`.
#[derive(Serialize, JsonSchema)]
pub struct RemoveReport {
    /// The absolute paths of the removed directories, symlinks and files.
    pub removed: Vec<String>,
    /// Whether nothing was written.
    pub dry_run: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum RemoveError {
    #[error("`{name}` is built into the agent")]
    Bundled { name: String, agent: &'static AgentSpec },
    #[error("`{0}` is installed by your organization's policy")]
    Managed(String),
    #[error("`{0}` is a personal skill, which every project loads")]
    Personal(String),
    #[error("`{0}` is this project's, not a personal skill")]
    Project(String),
    #[error("`{0}` is a file, and not a skill")]
    NotASkill(String),
    #[error("`{0}` is a directory that contains this project or its skills")]
    ContainsProject(String),
    #[error("`{name}` is not in a directory that {agent} reads")]
    NotLoaded { name: String, agent: &'static str, display_path: String },
}

impl Diagnostic for RemoveError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Rejected
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        vec![match self {
            Self::Bundled { name, agent } => {
                let command = context.build_agent_command("disable", &[*agent]);
                Hint::from_command(command.with_operand(name), "disable it")
            }
            Self::Personal(_) => Hint::from_text("add `-g` to remove it"),
            Self::Project(_) => Hint::from_text("omit `-g` to remove it"),
            Self::ContainsProject(_) => Hint::from_text("delete the skill's files manually"),
            Self::NotLoaded { display_path, .. } => {
                Hint::Text(format!("name it by its path, {display_path}, or with its `--agent`"))
            }
            Self::Managed(_) | Self::NotASkill(_) => return Vec::new(),
        }]
    }
}

pub fn plan_remove(context: &OpsContext, options: &RemoveOptions) -> Result<RemovePlan, OpsError> {
    let environment = &context.environment;
    let directories = discovery::open_enclosing(environment, context.scope, &[])?;
    let deleted_paths = find_locked_skills(&directories, |path| !path.exists());
    let locked_paths = find_locked_skills(&directories, |_| !context.is_agent_explicit);
    let catalog_options = context.build_catalog_options(SearchExtent::Nested);
    let catalogs = context.load_catalogs(&options.names, &catalog_options);
    let removable = catalogs.iter().flat_map(|catalog| &catalog.entries).filter(|entry| {
        context.is_in_scope(entry, ScopeMatch::Installed) && entry.plugin.is_none()
    });
    let candidates = removable.flat_map(lookup::get_names).chain(deleted_paths.keys().copied());
    let names = context.expand_globs(&options.names, &catalogs, candidates)?;

    let mut paths = Vec::new();
    let mut descriptions = HashMap::new();
    let mut skipped_agents = Vec::new();
    for name in &names {
        if let Some(path) = deleted_paths.get(name.as_str()) {
            paths.push(path.as_path());
            continue;
        }
        let mut errors = Vec::new();
        for catalog in &catalogs {
            match find_target(context, catalog, name) {
                Ok((path, entry)) => {
                    paths.push(path);
                    descriptions.extend(entry.description.clone().map(|text| (path.into(), text)));
                }
                Err(error) => errors.push((catalog, error)),
            }
        }
        let has_skill = |catalog: &Catalog| {
            catalog.iter_copies(name).any(|entry| entry.scope != LoadScope::Elsewhere)
        };
        // A name fails only if it fails for every agent. One that has the skill gives the reason.
        if errors.len() == catalogs.len() {
            // It may be installed only for agents other than the default.
            if let Some(path) = locked_paths.get(name.as_str()) {
                paths.push(path.as_path());
                continue;
            }
            let index = errors.iter().position(|(catalog, _)| has_skill(catalog)).unwrap_or(0);
            return Err(errors.swap_remove(index).1);
        }
        errors.retain(|(catalog, _)| has_skill(catalog));
        skipped_agents.extend(errors.into_iter().map(|(catalog, error)| (catalog.agent, error)));
    }

    let mut desired_directories = Vec::new();
    for directory in discovery::open_enclosing(environment, context.scope, &paths)? {
        desired_directories.push(DesiredDirectory { directory, skills: Vec::new() });
    }
    let mut notes = Vec::new();
    let mut transfers = Vec::new();
    if context.is_agent_explicit && !context.selects_all_agents {
        notes = find_sharing_agents(context, &desired_directories, &paths);
        for path in &paths {
            transfers.extend(SkillTransfer::plan(&mut desired_directories, path, &paths)?);
        }
    }
    let paths = paths.into_iter().map(PathBuf::from).collect();
    let retained_links = transfers.iter().flat_map(SkillTransfer::iter_retained_links);
    let desired = DesiredState {
        operation: Operation::Remove { names: names.clone() },
        directories: desired_directories,
        absent: AbsentSkills {
            paths,
            retained_links: retained_links.cloned().collect(),
            agents: context.agents.clone(),
        },
    };
    let mut plan = reconcile_offline(context, &[], desired)?;
    for transfer in &transfers {
        transfer.add_to_plan(&mut plan, &context.locate_state_directory().root)?;
        let [from, to] = [&transfer.from, &transfer.to].map(|path| environment.format_path(path));
        notes.push(Notice::Transferred { from, to });
    }
    if context.is_agent_explicit {
        notes.extend(find_remaining_copies(context, &catalogs, &plan));
    }
    plan.notes.append(&mut notes);
    Ok(RemovePlan { plan, names, descriptions, skipped_agents })
}

/// By name, the closest locked skill whose directory `is_selected`.
fn find_locked_skills<'a>(
    directories: &'a [InstallDirectory],
    is_selected: impl Fn(&Path) -> bool,
) -> HashMap<&'a str, PathBuf> {
    let mut paths = HashMap::new();
    for directory in directories {
        for name in directory.lockfile.skills.keys() {
            let path = directory.get_skill_path(name);
            if is_selected(&path) {
                paths.entry(&**name).or_insert(path);
            }
        }
    }
    paths
}

/// The path to remove for `input`: the copy in the selected scope, even if another shadows it.
fn find_target<'a>(
    context: &OpsContext,
    catalog: &'a Catalog,
    input: &str,
) -> Result<(&'a Path, &'a CatalogEntry), OpsError> {
    let environment = &context.environment;
    let copies = catalog.iter_copies(input);
    let in_scope = copies.filter(|entry| context.is_in_scope(entry, ScopeMatch::Installed));
    // The agent may also read another agent's directory, whose copy is not its own to remove.
    let own_directory = match context.scope {
        InstallScope::Project => catalog.agent.project_directory().into(),
        InstallScope::User => catalog.agent.get_user_directory(environment),
    };
    let is_own = |entry: &CatalogEntry| {
        let parent = entry.get_directory().map(paths::get_parent);
        parent.is_some_and(|parent| get_enabled_directory(parent).ends_with(&own_directory))
    };
    let copies: Vec<_> = in_scope.collect();
    let entry = match copies.iter().min_by_key(|entry| entry.directory_name != input) {
        Some(&first) => {
            let mut links =
                copies.iter().filter(|entry| entry.get_real_path() == first.get_real_path());
            links.find(|entry| is_own(entry)).unwrap_or(&first)
        }
        None => context.find_skill(catalog, input)?,
    };
    if let Some(error) = PluginSkillError::from_entry(catalog.agent, entry, "uninstall") {
        return Err(error.into());
    }
    let name = entry.name.clone();
    let Some(file) = entry.get_path() else {
        return Err(RemoveError::Bundled { name, agent: catalog.agent }.into());
    };
    // Removing a file that is directly in a skills directory must not remove that directory.
    let contains_others = |directory: &Path| {
        let mut roots =
            catalog.config.roots.iter().filter(|root| root.layout != RootLayout::Single);
        environment.find_project_root().starts_with(directory)
            || roots.any(|root| root.directory.starts_with(directory))
    };
    let path =
        entry.get_directory().filter(|directory| !contains_others(directory)).unwrap_or(file);
    let error = match (entry.scope, context.scope) {
        (LoadScope::Managed, _) => RemoveError::Managed(name),
        (LoadScope::Personal, InstallScope::Project) => RemoveError::Personal(name),
        (LoadScope::Project | LoadScope::Nested, InstallScope::User) => RemoveError::Project(name),
        (LoadScope::Elsewhere, _) if entry.is_standalone_file() || !is_skill_document(file) => {
            RemoveError::NotASkill(input.into())
        }
        (LoadScope::Elsewhere, _) if path == file => RemoveError::ContainsProject(name),
        (LoadScope::Elsewhere, _) if !file.starts_with(environment.resolve_path(input)) => {
            let display_path = environment.format_path(path);
            RemoveError::NotLoaded { name, agent: catalog.agent.display_name(), display_path }
        }
        _ => return Ok((path, entry)),
    };
    Err(error.into())
}
