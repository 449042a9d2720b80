//! `list`: the skills that each selected agent finds, filtered.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobMatcher};
use schemars::JsonSchema;
use serde::Serialize;

use super::lookup::get_names;
use super::origin::{TracedEntry, load_origins};
use super::skill_row::SkillRow;
use super::{Diagnostic, ErrorKind, Hint, OpsContext, OpsError};
use crate::agents::{AgentSpec, InstallScope, LoadScope};
use crate::catalog::{Catalog, CatalogEntry, CatalogOptions, SearchExtent, Status};
use crate::config::{CommandLine, Ownership};
use crate::skill::Owner;
use crate::util::paths;

#[derive(Clone, Debug, Default)]
pub struct ListOptions {
    pub filter: SkillFilter,
    /// Absolute paths of files that the agent is assumed to have opened.
    pub opened_files: Vec<PathBuf>,
    /// In tokens. `None` for the agent's default.
    pub context_window: Option<u64>,
}

/// An empty list or `None` matches everything.
#[derive(Clone, Debug, Default)]
pub struct SkillFilter {
    /// Whether to include shadowed, bundled and `elsewhere` skills that no filter names.
    pub includes_hidden: bool,
    pub name_glob: Option<String>,
    pub scopes: Vec<LoadScope>,
    pub statuses: Vec<Status>,
    pub owner: Option<Owner>,
    pub category: Option<String>,
}

impl SkillFilter {
    /// Whether any criterion is set.
    pub fn is_restrictive(&self) -> bool {
        self.name_glob.is_some()
            || self.owner.is_some()
            || self.category.is_some()
            || !self.scopes.is_empty()
            || !self.statuses.is_empty()
    }

    /// Tests every criterion but `name_glob`.
    fn matches_attributes(&self, entry: &CatalogEntry, ownership: &Ownership) -> bool {
        let matches_scope = if self.scopes.is_empty() {
            self.includes_hidden
                || !matches!(entry.scope, LoadScope::Bundled | LoadScope::Elsewhere)
        } else {
            self.scopes.contains(&entry.scope)
        };
        let matches_status = if self.statuses.is_empty() {
            self.includes_hidden || entry.status != Status::Shadowed
        } else {
            self.statuses.contains(&entry.status)
        };
        let matches_category = self.category.as_ref().is_none_or(|requested| {
            entry.category.as_ref().is_some_and(|category| category.eq_ignore_ascii_case(requested))
        });
        matches_scope
            && matches_status
            && matches_category
            && self.owner.is_none_or(|owner| owner == entry.get_owner(ownership))
    }
}

impl ListOptions {
    /// The command that explains a skill's status under the same assumptions as the list.
    #[track_caller]
    pub fn build_why_command(&self, context: &OpsContext, agents: &[&AgentSpec]) -> CommandLine {
        let files = self.opened_files.iter().map(|file| context.environment.format_path(file));
        context
            .build_agent_command("why", agents)
            .with_operand("NAME")
            .with_options("--file", files)
            .with_options("--context-window", self.context_window)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ListError {
    #[error(transparent)]
    InvalidGlob(#[from] globset::Error),
    #[error("`{}` is not a directory", .0.display())]
    NotADirectory(PathBuf),
}

impl Diagnostic for ListError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::InvalidInput
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        let Self::NotADirectory(path) = self else { return Vec::new() };
        if path.components().count() > 1 {
            return Vec::new();
        }
        let command = context.build_agent_command("list", &context.agents);
        let command = command.with_option("--name", &path.to_string_lossy());
        vec![Hint::from_command(command, "filter by that name")]
    }
}

/// One catalog for each selected agent, with the filter to view them through.
pub struct SkillList {
    pub catalogs: Vec<Catalog>,
    filter: SkillFilter,
    name_matcher: Option<GlobMatcher>,
    scope: InstallScope,
    ownership: Ownership,
}

pub fn list_skills(context: &OpsContext, options: &ListOptions) -> Result<SkillList, OpsError> {
    let filter = options.filter.clone();
    let name_glob = filter.name_glob.as_deref().map(Glob::new).transpose();
    let name_matcher = name_glob.map_err(ListError::from)?.map(|glob| glob.compile_matcher());
    let search_extent = if filter.includes_hidden || filter.scopes.contains(&LoadScope::Elsewhere) {
        SearchExtent::Repository
    } else {
        SearchExtent::Nested
    };
    let catalog_options = CatalogOptions {
        opened_files: options.opened_files.clone(),
        context_window: options.context_window,
        ..context.build_catalog_options(search_extent)
    };
    let catalogs =
        context.agents.iter().map(|&agent| context.load_catalog(agent, &catalog_options)).collect();
    let ownership = context.load_ownership().clone();
    Ok(SkillList { catalogs, filter, name_matcher, scope: context.scope, ownership })
}

impl SkillList {
    /// The entries of `catalog` that pass the filter, in order of precedence.
    pub fn select_entries<'a>(&self, catalog: &'a Catalog) -> Vec<&'a CatalogEntry> {
        catalog.entries.iter().filter(|entry| self.is_selected(entry)).collect()
    }

    /// For each catalog, its selected entries with their origins.
    pub fn load_selections(&self, context: &OpsContext) -> Vec<AgentSelection<'_>> {
        let load_selection = |catalog| AgentSelection {
            catalog,
            skills: load_origins(context, self.select_entries(catalog)),
        };
        self.catalogs.iter().map(load_selection).collect()
    }

    /// For each skill, its entry in each catalog. Agents name a skill differently, so the key is
    /// the name of its directory.
    pub fn build_matrix(&self) -> BTreeMap<&str, Vec<Option<&CatalogEntry>>> {
        let mut rows = BTreeMap::<_, Vec<Option<&CatalogEntry>>>::new();
        for (column, catalog) in self.catalogs.iter().enumerate() {
            for entry in self.select_entries(catalog) {
                let is_plugin = entry.scope == LoadScope::Plugin;
                let key = if is_plugin { &entry.name } else { &entry.directory_name };
                let row =
                    rows.entry(key.as_str()).or_insert_with(|| vec![None; self.catalogs.len()]);
                if row[column]
                    .is_none_or(|other| other.status.is_excluded() && !entry.status.is_excluded())
                {
                    row[column] = Some(entry);
                }
            }
        }
        rows
    }

    fn is_selected(&self, entry: &CatalogEntry) -> bool {
        let matches_name =
            |matcher: &GlobMatcher| get_names(entry).into_iter().any(|name| matcher.is_match(name));
        (self.scope == InstallScope::Project || entry.scope == LoadScope::Personal)
            && self.filter.matches_attributes(entry, &self.ownership)
            && self.name_matcher.as_ref().is_none_or(matches_name)
    }
}

pub struct AgentSelection<'a> {
    pub catalog: &'a Catalog,
    pub skills: Vec<TracedEntry<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum ListReport<'a> {
    SingleAgent {
        /// The agent's id.
        agent: &'a str,
        /// In order of precedence.
        skills: Vec<SkillRow<'a>>,
        /// Problems in the agent's settings.
        warnings: Vec<String>,
    },
    MultipleAgents {
        /// The agents' ids.
        agents: Vec<&'a str>,
        /// One row for each skill and agent.
        skills: Vec<AgentSkillRow<'a>>,
    },
}

#[derive(Serialize, JsonSchema)]
pub struct AgentSkillRow<'a> {
    /// The agent's id.
    agent: &'a str,
    #[serde(flatten)]
    row: SkillRow<'a>,
}

impl<'a> ListReport<'a> {
    pub fn new(selections: &'a [AgentSelection]) -> Self {
        if let [AgentSelection { catalog, skills }] = selections {
            return Self::SingleAgent {
                agent: catalog.agent.id(),
                skills: skills.iter().map(SkillRow::new).collect(),
                warnings: catalog.config.warnings.iter().map(ToString::to_string).collect(),
            };
        }
        let mut agents = Vec::new();
        let mut rows = Vec::new();
        for AgentSelection { catalog, skills } in selections {
            let agent = catalog.agent.id();
            agents.push(agent);
            rows.extend(
                skills.iter().map(|skill| AgentSkillRow { agent, row: SkillRow::new(skill) }),
            );
        }
        Self::MultipleAgents { agents, skills: rows }
    }
}

/// A directory of skills that the agent does not read.
pub struct UnreadDirectory {
    pub path: PathBuf,
    pub skill_count: usize,
}

/// The repository's directories of skills that `agent` does not read, largest first.
pub fn find_unread_directories(
    context: &OpsContext,
    agent: &'static AgentSpec,
) -> Vec<UnreadDirectory> {
    let options = context.build_catalog_options(SearchExtent::Repository);
    let catalog = Catalog::load(&context.environment, agent, &options);
    let mut skill_counts = BTreeMap::<&Path, usize>::new();
    for entry in &catalog.entries {
        if entry.scope == LoadScope::Elsewhere
            && let Some(file) = entry.get_path()
        {
            *skill_counts.entry(paths::get_parent(paths::get_parent(file))).or_default() += 1;
        }
    }
    let mut directories: Vec<_> = skill_counts
        .into_iter()
        .map(|(path, skill_count)| UnreadDirectory { path: path.into(), skill_count })
        .collect();
    directories.sort_by_key(|directory| Reverse(directory.skill_count));
    directories
}
