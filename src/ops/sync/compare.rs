//! Converts the differences between the manifest and the lockfiles to a desired state.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::obsolete::find_obsolete;
use crate::agents::{AgentSpec, find_agent, iter_agents};
use crate::config::{InstallScope, get_disabled_directory};
use crate::install::requests::{find_request, has_requested_source, list_agent_directories};
use crate::install::{
    AbsentSkills, ConflictResolution, DesiredContent, DesiredDirectory, DesiredSkill, EditPolicy,
    ExistingPolicy, InstallDirectory, InstallLocation, RestorePolicy, SkillTransfer, SourceCache,
    UpdateTarget, discovery,
};
use crate::lockfile::{LockEntry, LockedSource, LockfileError, SkillName};
use crate::manifest::{Manifest, RequestedSkill, is_writable_project_path};
use crate::ops::install::report_unknown_agents;
use crate::ops::{OpsContext, OpsError};
use crate::util::{fs, git, parallel, paths};

/// A path for which the manifest and the lockfile disagree.
pub struct Mismatch {
    pub path: PathBuf,
    pub kind: MismatchKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum MismatchKind {
    #[strum(to_string = "in skills.toml, but not in the lockfile")]
    Added,
    #[strum(to_string = "skills.toml has another source, ref or path")]
    Source,
    #[strum(to_string = "skills.toml has other agents")]
    Agents,
    #[strum(to_string = "skills.toml has another value of `enabled`")]
    Activation,
    #[strum(to_string = "in the lockfile, but not in skills.toml")]
    Deleted,
    #[strum(to_string = "the file has merge conflict markers")]
    Conflict,
    #[strum(to_string = "it was moved; its other changes need another sync")]
    Pending,
}

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("the entry has no `source`, and no lockfile records the skill")]
    NoSource,
    #[error("`{0}` is behind a symlink that leaves the project")]
    OutsideProject(String),
    #[error(transparent)]
    Other(#[from] OpsError),
}

/// The input of the reconciler for a sync.
#[derive(Default)]
pub(super) struct SyncState<'a> {
    pub directories: Vec<DesiredDirectory<'a>>,
    pub absent: AbsentSkills,
    /// The agents that get a new skill.
    pub agents: Vec<&'static AgentSpec>,
    pub mismatches: Vec<Mismatch>,
    /// The keys of the manifest entries that have a lock entry.
    pub locked_keys: HashSet<&'a String>,
    /// The new paths of the locked skills that only the manifest enables.
    pub enabled_paths: Vec<PathBuf>,
    /// The skills whose entry now names another package or other agents.
    pub transfers: Vec<SkillTransfer>,
    /// The invalid lock entries that a check has skipped.
    pub lockfile_errors: Vec<LockfileError>,
    /// By the skill's path.
    pub failures: Vec<(PathBuf, RequestError)>,
}

/// A locked skill, and its entry in the manifest.
struct SourceComparison<'a> {
    name: SkillName,
    request: Option<&'a RequestedSkill>,
    /// Whether the entry requests the locked source.
    is_requested: bool,
}

pub(super) struct ManifestComparer<'a> {
    pub context: &'a OpsContext,
    pub manifest: &'a Manifest,
    pub restore: RestorePolicy,
    /// Whether mismatches are only reported.
    pub is_locked: bool,
}

impl<'a> ManifestComparer<'a> {
    /// Fetches only the sources of the entries that are new.
    pub fn compare_all(&self, sources: &mut SourceCache) -> Result<SyncState<'a>, OpsError> {
        let OpsContext { environment, scope, .. } = self.context;
        let is_restricted = self.context.is_agent_explicit && !self.context.selects_all_agents;
        let agents =
            if is_restricted { self.context.agents.clone() } else { iter_agents().collect() };
        let mut requests: Vec<_> = self.manifest.skills.values().flatten().collect();
        requests.retain(|request| {
            let is_nearby = environment.cwd.starts_with(&request.base)
                || request.base.starts_with(&environment.cwd);
            (is_nearby || self.manifest.scope == InstallScope::User)
                && request.agents.iter().any(|agent| agents.contains(agent))
        });
        let mut locations = discovery::list_recursive(environment, *scope, &agents);
        // The search skips what git ignores, and the directories of agents that are not selected.
        let mut seen_paths = HashSet::new();
        for request in &requests {
            for (&agent, path) in request.agents.iter().zip(&request.directories) {
                if seen_paths.insert(path) {
                    locations.push(self.locate_directory(request, agent));
                }
            }
        }

        let mut state = SyncState::default();
        let mut deleted = Vec::new();
        for location in discovery::select_locked(locations) {
            let (mut directory, disputed_names) =
                self.open_directory(location, &mut state.lockfile_errors)?;
            report_unknown_agents(self.context, &directory);
            if directory.is_modified {
                state.add_mismatch(directory.location.get_lockfile_path(), MismatchKind::Conflict);
                directory.is_modified = !self.is_locked;
            }
            let is_listed = self.manifest.declares_skills
                && !directory.lockfile.is_legacy
                && self.manifest.covers_base(&directory.location.base);
            let escapes = self.has_untrusted_directory(&directory.location.path)
                || self.has_untrusted_symlink(&directory.location.get_lockfile_path());
            let mut skills = Vec::new();
            for SourceComparison { name, request, is_requested } in self.compare_sources(&directory)
            {
                let path = directory.get_skill_path(&name);
                state.locked_keys.extend(request.map(|request| &request.key));
                if escapes || self.has_untrusted_link(&directory, &name, request) {
                    let error = RequestError::OutsideProject(environment.format_path(&path));
                    state.failures.push((path, error));
                } else if let Some(request) = request {
                    let has_other_source = !is_requested || disputed_names.contains(&name);
                    skills.extend(self.compare_skill(
                        &mut state,
                        sources,
                        &mut directory,
                        request,
                        has_other_source,
                    ));
                } else if is_listed && !self.has_unreadable_entry(&name) {
                    deleted.push((state.directories.len(), name));
                } else {
                    skills
                        .push(DesiredSkill { name, content: DesiredContent::Locked(self.restore) });
                }
            }
            if is_listed && !escapes && !self.is_locked {
                for path in find_obsolete(&directory) {
                    let name = paths::get_file_name(&path);
                    if find_request(self.manifest, &directory, &name).is_none()
                        && !self.has_unreadable_entry(&name)
                    {
                        state.add_mismatch(path.clone(), MismatchKind::Deleted);
                        state.absent.paths.push(path);
                        state.absent.agents.push(directory.location.agent);
                    }
                }
            }
            state.directories.push(DesiredDirectory { directory, skills });
        }

        requests.retain(|request| !state.locked_keys.contains(&request.key));
        self.compare_unmatched(&mut state, sources, requests, deleted);
        Ok(state)
    }

    /// In parallel, since a local source outside the project is read from each skill's merge base.
    fn compare_sources(&self, directory: &InstallDirectory) -> Vec<SourceComparison<'a>> {
        let manifest = self.manifest;
        parallel::map(directory.lockfile.skills.iter().collect(), |(name, locked)| {
            let request = find_request(manifest, directory, name);
            let is_requested = request.is_some_and(|RequestedSkill { entry, spec, .. }| {
                has_requested_source(directory, name, locked, entry, spec.as_ref())
            });
            SourceComparison { name: name.clone(), request, is_requested }
        })
    }

    fn open_directory(
        &self,
        location: InstallLocation,
        errors: &mut Vec<LockfileError>,
    ) -> Result<(InstallDirectory<'a>, Vec<SkillName>), LockfileError> {
        let environment = &self.context.environment;
        match InstallDirectory::open_merged(environment, location.clone(), self.manifest) {
            Err(_) if self.restore == RestorePolicy::None => Ok((
                InstallDirectory::open_valid_entries(environment, location, errors)?,
                Vec::new(),
            )),
            result => result,
        }
    }

    /// Such an entry may be the one that requests a locked skill.
    fn has_unreadable_entry(&self, name: &str) -> bool {
        self.manifest.find_invalid_entry(name).is_some()
            || self.manifest.iter_named(name).any(|request| self.has_unknown_agent(request))
    }

    pub(super) fn has_unknown_agent(&self, request: &RequestedSkill) -> bool {
        self.manifest.iter_unknown_agent_ids(&request.entry).next().is_some()
    }

    pub(super) fn locate_directory(
        &self,
        request: &RequestedSkill,
        agent: &'static AgentSpec,
    ) -> InstallLocation {
        match self.manifest.scope {
            InstallScope::Project => InstallLocation::from_project_base(&request.base, agent),
            InstallScope::User => InstallLocation::from_home(&self.context.environment, agent),
        }
    }

    pub(super) fn is_outside_project(&self, path: &Path) -> bool {
        self.manifest.scope == InstallScope::Project
            && path.starts_with(&self.manifest.root)
            && !is_writable_project_path(&self.manifest.root, path)
    }

    /// A symlink that leaves the project is followed only if it did not come with the clone.
    fn has_untrusted_symlink(&self, path: &Path) -> bool {
        let mut ancestors = path.ancestors().take_while(|path| *path != self.manifest.root);
        self.is_outside_project(path)
            && ancestors.any(|symlink| {
                let args = ["ls-files", "--", &paths::get_file_name(symlink)];
                symlink.is_symlink()
                    && git::read_output(paths::get_parent(symlink), &args)
                        .is_none_or(|paths| !paths.is_empty())
            })
    }

    fn has_untrusted_directory(&self, skills_directory: &Path) -> bool {
        self.has_untrusted_symlink(skills_directory)
            || self.has_untrusted_symlink(&get_disabled_directory(skills_directory))
    }

    fn has_untrusted_link(
        &self,
        directory: &InstallDirectory,
        name: &str,
        request: Option<&RequestedSkill>,
    ) -> bool {
        let locked =
            directory.get_entry(name).map(|locked| list_agent_directories(directory, locked));
        let requested = request.into_iter().flat_map(|request| &request.directories);
        let mut paths = locked.iter().flatten().chain(requested);
        paths.any(|path| *path != directory.location.path && self.has_untrusted_directory(path))
    }

    /// Empty if the skill is left as it is.
    fn compare_skill(
        &self,
        state: &mut SyncState,
        sources: &mut SourceCache,
        directory: &mut InstallDirectory,
        request: &RequestedSkill,
        has_other_source: bool,
    ) -> Vec<DesiredSkill> {
        let RequestedSkill { name, entry, spec, .. } = request;
        let Some(locked) = directory.get_entry(name).cloned() else { return Vec::new() };
        let path = directory.get_skill_path(name);
        self.compare_agents(state, directory, request, &locked);
        let is_enabled = entry.is_enabled();
        let is_moved = is_enabled != locked.is_enabled;
        if is_moved {
            state.add_mismatch(path.clone(), MismatchKind::Activation);
        }
        if is_moved && is_enabled && !self.is_locked {
            state.enabled_paths.push(directory.location.path.join(&**name));
        }
        let mut content = DesiredContent::Locked(self.restore);
        if has_other_source {
            state.add_mismatch(path.clone(), MismatchKind::Source);
            let policy = EditPolicy::Merge(ConflictResolution::Stop);
            let is_copy = !entry.is_link() && !matches!(locked.source, LockedSource::Symlink(_));
            content = match spec {
                _ if self.is_locked => content,
                None => DesiredContent::Latest(policy),
                Some(spec) if is_copy && fs::is_real_directory(&path) => {
                    DesiredContent::Retargeted(UpdateTarget::Source(spec.clone().into()), policy)
                }
                Some(spec) => {
                    let result = self.resolve_request(
                        state,
                        sources,
                        directory,
                        request,
                        spec,
                        ExistingPolicy::Replace,
                    );
                    let result = result.map_err(|error| state.failures.push((path, error.into())));
                    return Vec::from_iter(result);
                }
            };
        }
        let mut contents = vec![content];
        if is_moved && !self.is_locked {
            if !matches!(contents[0], DesiredContent::Locked(_)) {
                contents.push(DesiredContent::Moved { is_enabled });
            } else if let Some(locked) = directory.lockfile.skills.get_mut(name) {
                // Restoring the skill then moves it, or fetches it if it is missing.
                locked.is_enabled = is_enabled;
                directory.is_modified = true;
            }
        }
        contents.into_iter().map(|content| DesiredSkill { name: name.clone(), content }).collect()
    }

    /// Edits the links in the lock entry. Restoring the skill then creates the new ones.
    fn compare_agents(
        &self,
        state: &mut SyncState,
        directory: &mut InstallDirectory,
        request: &RequestedSkill,
        locked: &LockEntry,
    ) {
        let own_path = directory.location.path.clone();
        let linked_paths = list_agent_directories(directory, locked);
        let is_link = |path: &&PathBuf| {
            fs::canonicalize_existing(path) != fs::canonicalize_existing(&own_path)
        };
        let dropped: Vec<_> = linked_paths
            .iter()
            .filter(|path| !request.directories.contains(path))
            .filter(is_link)
            .collect();
        let mut added = BTreeMap::new();
        for (agent, path) in request.agents.iter().zip(&request.directories) {
            if !linked_paths.contains(path) && is_link(&path) {
                added.insert(agent.id(), path);
            }
        }
        if dropped.is_empty() && added.is_empty() {
            return;
        }
        state.add_mismatch(directory.get_skill_path(&request.name), MismatchKind::Agents);
        if !self.is_locked
            && let Some(entry) = directory.lockfile.skills.get_mut(&request.name)
        {
            entry.linked_agents.retain(|id| {
                let locate = |agent| self.locate_directory(request, agent).path;
                find_agent(id).is_none_or(|agent| !dropped.contains(&&locate(agent)))
            });
            entry.linked_agents.extend(added.into_keys().map(String::from));
            entry.linked_agents.sort_unstable();
            directory.is_modified = true;
            for path in dropped {
                let parent =
                    if locked.is_enabled { path.clone() } else { get_disabled_directory(path) };
                state.absent.paths.push(parent.join(&*request.name));
            }
        }
    }
}

impl SyncState<'_> {
    pub fn add_mismatch(&mut self, path: PathBuf, kind: MismatchKind) {
        self.mismatches.push(Mismatch { path, kind });
    }
}
