//! Resolves NAME arguments (a name, a path or a glob) to catalog entries, for one or more agents.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use super::{Diagnostic, ErrorKind, Hint, OpsContext, OpsError};
use crate::agents::{AgentSpec, InstallScope, LoadScope};
use crate::catalog::{
    Catalog, CatalogEntry, CatalogOptions, SearchExtent, Status, UnknownSkillError,
};
use crate::skill::pattern::PatternError;
use crate::skill::{discovery, pattern};
use crate::util::text;

#[derive(Debug, thiserror::Error)]
pub enum LookupError {
    #[error("{error}")]
    Unknown { error: UnknownSkillError, agent: &'static AgentSpec },
}

impl Diagnostic for LookupError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Rejected
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        let Self::Unknown { error, agent } = self;
        if let Some(name) = &error.suggestion {
            return vec![Hint::DidYouMean(name.clone())];
        }
        let command = context.build_agent_command("list", &[*agent]).with_flag("--all");
        vec![Hint::from_command(command, "list every skill that is visible from here")]
    }
}

impl Diagnostic for PatternError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Invalid { .. } => ErrorKind::InvalidInput,
            Self::NoMatch(_) => ErrorKind::Rejected,
        }
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        let command = context.build_agent_command("list", &context.agents);
        vec![Hint::from_command(command, "list the skills")]
    }
}

/// How an entry must relate to the project scope. The user scope has only personal skills.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeMatch {
    /// It can be read or configured from the project, wherever its files are.
    Visible,
    /// Its files are in one of the project's skills directories.
    Installed,
}

/// Who invokes a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invoker {
    Model,
    User,
}

impl OpsContext {
    /// The same options with another scope selected.
    pub fn with_scope(&self, scope: InstallScope) -> Self {
        let mut context = self.clone();
        context.scope = scope;
        context
    }

    /// Whether `entry` belongs to the selected scope.
    pub fn is_in_scope(&self, entry: &CatalogEntry, scope_match: ScopeMatch) -> bool {
        match (self.scope, scope_match) {
            (InstallScope::User, _) => entry.scope == LoadScope::Personal,
            (InstallScope::Project, ScopeMatch::Visible) => entry.scope != LoadScope::Bundled,
            (InstallScope::Project, ScopeMatch::Installed) => {
                matches!(entry.scope, LoadScope::Project | LoadScope::Nested)
            }
        }
    }

    /// A catalog in which [`Self::find_skill`] can look up each of `names`, a name or a path.
    pub fn load_catalog_for_names(
        &self,
        agent: &'static AgentSpec,
        names: &[String],
        mut options: CatalogOptions,
    ) -> Catalog {
        options.named_files =
            names.iter().filter_map(|name| self.resolve_skill_file(name)).collect();
        // Most names resolve without a scan of the repository.
        if options.search_extent != SearchExtent::Repository {
            let catalog = Catalog::load(&self.environment, agent, &options);
            if names.iter().all(|name| self.find_skill(&catalog, name).is_ok()) {
                self.report_catalog_warnings(&catalog);
                return catalog;
            }
        }
        options.search_extent = SearchExtent::Repository;
        self.load_catalog(agent, &options)
    }

    /// One catalog for each agent, in which `names` can be looked up.
    pub fn load_catalogs(&self, names: &[String], options: &CatalogOptions) -> Vec<Catalog> {
        self.agents
            .iter()
            .map(|&agent| self.load_catalog_for_names(agent, names, options.clone()))
            .collect()
    }

    /// The skill that `name`, a name or a path, resolves to. The user scope prefers a personal copy.
    pub fn find_skill<'a>(
        &self,
        catalog: &'a Catalog,
        name: &str,
    ) -> Result<&'a CatalogEntry, OpsError> {
        if self.scope == InstallScope::User
            && let Some(entry) =
                catalog.iter_copies(name).find(|entry| entry.scope == LoadScope::Personal)
        {
            return Ok(entry);
        }
        catalog.find_by_name(name).or_else(|error| {
            let entry = self.resolve_skill_file(name).and_then(|file| catalog.find_by_path(&file));
            entry.ok_or_else(|| LookupError::Unknown { error, agent: catalog.agent }.into())
        })
    }

    /// The Markdown file of the skill at `input`, which is a directory or the file itself.
    pub(super) fn resolve_skill_file(&self, input: &str) -> Option<PathBuf> {
        let path = self.environment.resolve_path(input);
        if !path.is_file() {
            return discovery::find_skill_file(&path);
        }
        path.extension()?.eq_ignore_ascii_case("md").then_some(path)
    }

    /// `inputs` without duplicates, with each glob replaced by the `candidates` that it matches.
    /// An input that is the name or path of a skill in `catalogs` is not a glob.
    pub fn expand_globs<'a>(
        &self,
        inputs: &[String],
        catalogs: &[Catalog],
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<String>, OpsError> {
        let is_glob = |input: &String| {
            pattern::is_glob(input)
                && catalogs.iter().all(|catalog| self.find_skill(catalog, input).is_err())
        };
        let mut sorted_candidates = BTreeSet::new();
        if inputs.iter().any(is_glob) {
            sorted_candidates.extend(candidates);
        }
        let mut names = Vec::new();
        for input in inputs {
            if !is_glob(input) {
                names.push(input.as_str());
                continue;
            }
            let matches = pattern::select_by_name(input, sorted_candidates.clone(), |name| name);
            names.extend(matches?);
        }
        let mut seen_names = HashSet::new();
        Ok(names.into_iter().filter(|name| seen_names.insert(*name)).map(String::from).collect())
    }

    /// The names that a glob may match in a command that only reads skills.
    pub fn iter_readable_names<'a>(
        &self,
        catalogs: &'a [Catalog],
    ) -> impl Iterator<Item = &'a str> {
        let entries = catalogs.iter().flat_map(|catalog| &catalog.entries);
        entries.filter(|entry| self.is_in_scope(entry, ScopeMatch::Visible)).flat_map(get_names)
    }

    /// The distinct skills that `name` resolves to. It fails only if no agent has one.
    pub fn find_in_all<'a>(
        &self,
        catalogs: &'a [Catalog],
        name: &str,
    ) -> Result<Vec<&'a CatalogEntry>, OpsError> {
        let mut entries = Vec::new();
        let mut first_error = None;
        for catalog in catalogs {
            match self.find_skill(catalog, name) {
                Ok(entry) => entries.push(entry),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        // A copy that one agent loads takes precedence over one that another agent does not read.
        if entries.iter().any(|entry| entry.scope != LoadScope::Elsewhere) {
            entries.retain(|entry| entry.scope != LoadScope::Elsewhere);
        }
        let mut seen_paths = HashSet::new();
        entries.retain(|entry| seen_paths.insert(entry.get_real_path()));
        match first_error {
            Some(error) if entries.is_empty() => Err(error),
            _ => Ok(entries),
        }
    }
}

/// The name that the agent uses for `entry`, and that of its directory.
pub fn get_names(entry: &CatalogEntry) -> [&str; 2] {
    [&entry.name, &entry.directory_name]
}

/// Whether `invoker` may invoke `entry` now, and it has a file to read.
pub fn is_invocable_by(entry: &CatalogEntry, invoker: Invoker) -> bool {
    let is_allowed = match invoker {
        Invoker::Model => entry.status == Status::Active,
        Invoker::User => {
            matches!(entry.status, Status::Active | Status::Manual) && entry.user_invocable
        }
    };
    is_allowed && entry.get_path().is_some()
}

/// The one of `entries` with this name or alias. `name` is never a path, and a suggestion comes
/// only from `entries`, so a caller that is not trusted learns nothing about other skills.
pub fn find_among<'a>(
    entries: impl Iterator<Item = &'a CatalogEntry> + Clone,
    name: &str,
) -> Result<&'a CatalogEntry, UnknownSkillError> {
    let by_name = entries.clone().find(|entry| entry.name == name);
    let entry =
        by_name.or_else(|| entries.clone().find(|entry| entry.alias.as_deref() == Some(name)));
    entry.ok_or_else(|| UnknownSkillError {
        name: name.into(),
        suggestion: text::find_closest(name, entries.map(|entry| entry.name.as_str()))
            .map(String::from),
    })
}
