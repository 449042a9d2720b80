//! A skills directory and its lockfile: the installed state that the reconciler reads.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::merge_base::MergeBase;
use crate::agents::{self, AgentSpec};
use crate::config::{Environment, InstallScope, StateDirectory, get_disabled_directory};
use crate::lockfile::{
    LockEntry, LockedPath, LockedRepository, LockedSource, Lockfile, LockfileError,
};
use crate::util::hash::compute_path_key;
use crate::util::{fs, paths, text};

/// The location of a skills directory, which may not exist yet.
#[derive(Clone, Debug)]
pub struct InstallLocation {
    /// The first of the agents that use this directory.
    pub agent: &'static AgentSpec,
    pub path: PathBuf,
    /// The directory that each agent's project directory is relative to, or the home directory.
    pub base: PathBuf,
    pub scope: InstallScope,
}

impl InstallLocation {
    pub fn from_project_base(base: &Path, agent: &'static AgentSpec) -> Self {
        let path = base.join(agent.project_directory());
        Self { agent, path, base: base.into(), scope: InstallScope::Project }
    }

    pub fn from_home(environment: &Environment, agent: &'static AgentSpec) -> Self {
        let path = agent.get_user_directory(environment);
        Self { agent, path, base: environment.home.clone(), scope: InstallScope::User }
    }

    /// The skills directory of `agent` with the same base and scope.
    pub fn for_agent(&self, environment: &Environment, agent: &'static AgentSpec) -> Self {
        match self.scope {
            InstallScope::User => Self::from_home(environment, agent),
            InstallScope::Project => Self::from_project_base(&self.base, agent),
        }
    }

    /// The skills directory, or its sibling for disabled skills.
    pub fn get_directory(&self, is_enabled: bool) -> PathBuf {
        if is_enabled { self.path.clone() } else { get_disabled_directory(&self.path) }
    }

    pub fn get_lockfile_path(&self) -> PathBuf {
        Lockfile::get_path(&self.path)
    }
}

/// Another agent's symlink to an installed skill, or its copy where symlinks are unavailable.
pub struct AgentLink {
    pub agent: &'static AgentSpec,
    pub path: PathBuf,
}

pub struct InstallDirectory<'a> {
    pub location: InstallLocation,
    pub lockfile: Lockfile,
    /// Whether `lockfile` was edited after it was read, so that any plan must write it.
    pub is_modified: bool,
    /// The text that `lockfile` was parsed from; `None` if the file does not exist.
    pub(super) lockfile_text: Option<String>,
    pub(super) state: StateDirectory,
    pub(super) environment: &'a Environment,
    /// By name, the local sources that the manifest requests. Read on first use.
    pub(super) requested_paths: OnceLock<HashMap<String, PathBuf>>,
}

impl<'a> InstallDirectory<'a> {
    pub fn open(
        environment: &'a Environment,
        location: InstallLocation,
    ) -> Result<Self, LockfileError> {
        let path = location.get_lockfile_path();
        let lockfile_text = text::read_text(&path)?.map(|(text, _)| text);
        let lockfile = Lockfile::parse(lockfile_text.as_deref().unwrap_or_default(), &path)?;
        Ok(Self::from_lockfile(environment, location, lockfile, lockfile_text))
    }

    /// For an operation that writes nothing. Omits each invalid entry, and adds it to `errors`.
    pub fn open_valid_entries(
        environment: &'a Environment,
        location: InstallLocation,
        errors: &mut Vec<LockfileError>,
    ) -> Result<Self, LockfileError> {
        let path = location.get_lockfile_path();
        let lockfile = Lockfile::read_valid_entries(&path, errors)?;
        let lockfile_text = text::read_text(&path)?.map(|(text, _)| text);
        Ok(Self::from_lockfile(environment, location, lockfile, lockfile_text))
    }

    pub(super) fn from_lockfile(
        environment: &'a Environment,
        location: InstallLocation,
        lockfile: Lockfile,
        lockfile_text: Option<String>,
    ) -> Self {
        let state = StateDirectory::locate(environment, location.scope);
        let requested_paths = OnceLock::new();
        Self {
            location,
            lockfile,
            is_modified: false,
            lockfile_text,
            state,
            environment,
            requested_paths,
        }
    }

    pub fn get_skill_path(&self, name: &str) -> PathBuf {
        let is_enabled = self.get_entry(name).is_none_or(|entry| entry.is_enabled);
        self.location.get_directory(is_enabled).join(name)
    }

    pub fn get_entry(&self, name: &str) -> Option<&LockEntry> {
        self.lockfile.skills.get(name)
    }

    /// The links that `entry` requires for the skill `name`, whether or not they exist. Agents that
    /// share a directory share one link.
    pub fn find_agent_links(&self, name: &str, entry: &LockEntry) -> Vec<AgentLink> {
        let mut links = self.find_link_per_agent(name, entry);
        if links.len() > 1 {
            let mut seen_paths = std::collections::HashSet::new();
            links.retain(|link| seen_paths.insert(fs::canonicalize_parent(&link.path)));
        }
        links
    }

    /// As [`Self::find_agent_links`], with a shared link repeated for each of its agents.
    pub fn find_link_per_agent(&self, name: &str, entry: &LockEntry) -> Vec<AgentLink> {
        let mut links = Vec::new();
        for agent in entry.linked_agents.iter().filter_map(|id| agents::find_agent(id)) {
            let path = self
                .location
                .for_agent(self.environment, agent)
                .get_directory(entry.is_enabled)
                .join(name);
            let skill_path = self.location.get_directory(entry.is_enabled).join(name);
            // Agents can share a directory, directly or through a symlink.
            if fs::canonicalize_parent(&path) != fs::canonicalize_parent(&skill_path) {
                links.push(AgentLink { agent, path });
            }
        }
        links
    }

    /// How the lockfile records the local source at `path`.
    pub(super) fn to_locked_path(&self, path: &Path) -> LockedPath {
        if !self.is_in_project(path) {
            return LockedPath::External;
        }
        let lockfile_directory = paths::get_parent(&self.location.path);
        let relative = paths::make_relative(&fs::canonicalize_existing(path), lockfile_directory);
        LockedPath::Project(paths::to_slash_string(&relative))
    }

    /// The absolute path of a local `source`. A path that leaves the project is not followed.
    pub(super) fn resolve_local_path(&self, source: &LockedSource) -> Option<PathBuf> {
        let lockfile_directory = paths::get_parent(&self.location.path);
        let path = paths::normalize_path(&lockfile_directory.join(source.get_project_path()?));
        self.is_in_project(&path).then_some(path)
    }

    /// Whether the lockfile alone locates `source`, as a sync requires.
    pub fn can_locate_source(&self, source: &LockedSource) -> bool {
        let is_remote = matches!(
            source,
            LockedSource::Https(_) | LockedSource::Git { repository: LockedRepository::Url(_), .. }
        );
        is_remote || self.resolve_local_path(source).is_some()
    }

    fn is_in_project(&self, path: &Path) -> bool {
        self.location.scope == InstallScope::Project
            && fs::canonicalize_existing(path).starts_with(&self.state.root)
    }

    pub(super) fn read_merge_base(&self, name: &str) -> Option<MergeBase> {
        MergeBase::read(&self.get_merge_base_path(name))
    }

    pub(super) fn get_merge_base_path(&self, name: &str) -> PathBuf {
        let key = compute_path_key(&self.state.to_portable_path(&self.location.path));
        self.state.path.join("pristine").join(key).join(format!("{name}.json"))
    }
}
