//! Validates one entry. Anyone may have written a project's manifest.

use std::path::{Path, PathBuf};

use super::error::EntryProblem;
use crate::agents::{self, AgentSpec};
use crate::config::{Environment, InstallScope, ManifestEntry};
use crate::lockfile::SkillName;
use crate::source::{SourceError, SourceLocation, SourceSpec};
use crate::util::{fs, paths};

/// A valid entry.
#[derive(Clone, Debug)]
pub struct RequestedSkill {
    pub key: String,
    pub name: SkillName,
    pub line: usize,
    pub entry: ManifestEntry,
    /// `None` if only the lockfile, or nothing, records the source.
    pub spec: Option<SourceSpec>,
    /// The directory that contains the agents' directories.
    pub base: PathBuf,
    /// Never empty. The first gets the files of a new skill, and the others get links.
    pub agents: Vec<&'static AgentSpec>,
    /// The skills directory of each of `agents`.
    pub directories: Vec<PathBuf>,
}

pub(super) struct RequestParser<'a> {
    pub environment: &'a Environment,
    pub root: &'a Path,
    pub scope: InstallScope,
    pub default_agents: &'a [&'static AgentSpec],
}

/// A problem, with the key of the field that has it. The key is empty for the whole entry.
type FieldProblem = (&'static str, EntryProblem);

impl RequestParser<'_> {
    /// `others` are the earlier entries for the same name.
    pub fn parse_entry(
        &self,
        key: &str,
        line: usize,
        entry: ManifestEntry,
        others: Option<&Vec<RequestedSkill>>,
    ) -> Result<RequestedSkill, FieldProblem> {
        let name = get_skill_name(key).parse::<SkillName>().map_err(|error| ("", error.into()))?;
        let spec = self.resolve_source(&entry)?;
        let base = self.resolve_base(&entry).map_err(|problem| ("directory", problem))?;
        let agents = match &entry.agents {
            Some(ids) => find_agents(ids).map_err(|problem| ("agents", problem))?,
            None => self.default_agents.to_vec(),
        };
        let get_directory = |agent: &&AgentSpec| match self.scope {
            InstallScope::Project => base.join(agent.project_directory()),
            InstallScope::User => agent.get_user_directory(self.environment),
        };
        let directories: Vec<_> = agents.iter().map(get_directory).collect();
        for other in others.into_iter().flatten() {
            if directories.iter().any(|directory| other.directories.contains(directory)) {
                return Err(("", EntryProblem::Duplicate(other.key.clone())));
            }
        }
        Ok(RequestedSkill { key: key.into(), name, line, entry, spec, base, agents, directories })
    }

    fn resolve_source(&self, entry: &ManifestEntry) -> Result<Option<SourceSpec>, FieldProblem> {
        let spec = parse_source(self.environment, entry).map_err(|error| {
            let field = match error {
                SourceError::Revision(_) | SourceError::NotGit if entry.revision.is_some() => "ref",
                SourceError::Subpath(..) if entry.path.is_some() => "path",
                _ => "source",
            };
            (field, error.into())
        })?;
        let Some(spec) = spec else {
            let field = [("ref", &entry.revision), ("path", &entry.path)]
                .into_iter()
                .find_map(|(field, value)| value.as_ref().map(|_| field));
            return field
                .map_or(Ok(None), |field| Err((field, EntryProblem::MissingSource(field))));
        };
        if entry.is_link() && !matches!(spec.location, SourceLocation::Local(_)) {
            return Err(("link", EntryProblem::LinkToFetched));
        }
        Ok(Some(spec))
    }

    fn resolve_base(&self, entry: &ManifestEntry) -> Result<PathBuf, EntryProblem> {
        let Some(directory) = &entry.directory else { return Ok(self.root.into()) };
        if self.scope == InstallScope::User {
            return Err(EntryProblem::PersonalDirectory);
        }
        let base = fs::canonicalize_existing(&paths::normalize_path(&self.root.join(directory)));
        let repository = self.environment.find_repository_root(&base);
        if directory.starts_with('~')
            || !is_writable_project_path(self.root, &base)
            || repository != self.environment.repository.as_deref()
        {
            return Err(EntryProblem::DirectoryOutsideProject(directory.clone()));
        }
        Ok(base)
    }
}

/// Whether `path`, with its symlinks resolved, is below `root` and not in a git directory.
pub fn is_writable_project_path(root: &Path, path: &Path) -> bool {
    let real_path = fs::canonicalize_existing(path);
    // What remains of a symlink after that is broken, and could point anywhere.
    real_path.strip_prefix(root).is_ok_and(|relative_path| {
        relative_path.iter().all(|name| !name.eq_ignore_ascii_case(".git") && name != "..")
            && !real_path.ancestors().take_while(|path| *path != root).any(Path::is_symlink)
    })
}

/// `NAME@LABEL` distinguishes several entries for one name.
pub(super) fn get_skill_name(key: &str) -> &str {
    key.split_once('@').map_or(key, |(name, _)| name)
}

/// The known agents, without duplicates. A teammate's release may know more, so an unknown id is an
/// error only if no other is known.
pub(super) fn find_agents(ids: &[String]) -> Result<Vec<&'static AgentSpec>, EntryProblem> {
    let mut agents = Vec::new();
    for agent in ids.iter().filter_map(|id| agents::find_agent(id)) {
        if !agents.contains(&agent) {
            agents.push(agent);
        }
    }
    if agents.is_empty() {
        return Err(ids
            .first()
            .cloned()
            .map_or(EntryProblem::NoAgents, EntryProblem::UnknownAgent));
    }
    Ok(agents)
}

/// A query in a manifest is public, since the file is committed.
pub(super) fn parse_source(
    environment: &Environment,
    entry: &ManifestEntry,
) -> Result<Option<SourceSpec>, SourceError> {
    let Some(source) = &entry.source else { return Ok(None) };
    let spec =
        SourceSpec::parse(source, entry.revision.as_deref(), entry.path.as_deref(), environment)?;
    Ok(Some(spec.with_public_query()))
}
