//! Resolves the manifest entries that no lock entry matches.

use std::collections::HashSet;

use super::compare::{ManifestComparer, MismatchKind, RequestError, SyncState};
use crate::config::get_disabled_directory;
use crate::install::requests::{has_requested_source, list_agent_directories};
use crate::install::{
    DesiredActivation, DesiredDirectory, DesiredSkill, ExistingPolicy, InstallDirectory,
    SkillTransfer, SourceCache,
};
use crate::lockfile::SkillName;
use crate::manifest::RequestedSkill;
use crate::ops::OpsError;
use crate::ops::import::{self, ImportError, ImportOptions, LinkMode, RejectionPolicy};
use crate::source::SourceSpec;
use crate::util::fs;

/// A lock entry without a manifest entry: the index of its directory, and its name.
type DeletedEntry = (usize, SkillName);

impl<'a> ManifestComparer<'a> {
    /// Adds `requests` and removes `deleted`. A name that is in both has moved.
    pub(super) fn compare_unmatched(
        &self,
        state: &mut SyncState<'a>,
        sources: &mut SourceCache,
        mut requests: Vec<&'a RequestedSkill>,
        mut deleted: Vec<DeletedEntry>,
    ) {
        let get_path = |request: &RequestedSkill| {
            let location = self.locate_directory(request, request.agents[0]);
            location.get_directory(request.entry.is_enabled()).join(&*request.name)
        };
        // The skill may have moved to a package or an agent that this sync does not cover.
        for request in deleted.iter().flat_map(|(_, name)| self.manifest.iter_named(name)) {
            if !fs::is_real_directory(&get_path(request))
                && !state.locked_keys.contains(&request.key)
                && requests.iter().all(|other| other.key != request.key)
            {
                requests.push(request);
            }
        }
        // Such a skill's lock entry is invalid, or in the directory of an unknown agent.
        requests.retain(|request| {
            state.lockfile_errors.is_empty() && !self.has_unknown_agent(request)
                || !get_path(request).exists()
        });
        if !self.is_locked {
            let is_new =
                |request: &&&RequestedSkill| deleted.iter().all(|(_, name)| *name != request.name);
            sources
                .prefetch_sources(requests.iter().filter(is_new).flat_map(|request| &request.spec));
        }
        let mut failed_names = HashSet::new();
        for request in requests {
            let path = get_path(request);
            let result = if self.is_locked {
                Ok(false)
            } else {
                self.transfer_skill(state, request, &mut deleted)
            };
            let result = result.and_then(|is_transferred| {
                if is_transferred {
                    return Ok(());
                }
                state.add_mismatch(path.clone(), MismatchKind::Added);
                if self.is_locked {
                    Ok(())
                } else {
                    self.add_skill(state, sources, request, &deleted)
                }
            });
            if let Err(error) = result {
                state.failures.push((path, error));
                failed_names.insert(&request.name);
            }
        }
        for (index, name) in deleted {
            let directory = &state.directories[index].directory;
            let (path, agent) = (directory.get_skill_path(&name), directory.location.agent);
            state.add_mismatch(path.clone(), MismatchKind::Deleted);
            // A skill that cannot be installed in its new directory stays in its old one.
            if !self.is_locked && !failed_names.contains(&name) {
                state.absent.paths.push(path);
                state.absent.agents.push(agent);
            }
        }
    }

    /// Moves one of the `deleted` skills to the directories of `request`, if that is possible.
    fn transfer_skill(
        &self,
        state: &mut SyncState<'a>,
        request: &RequestedSkill,
        deleted: &mut Vec<DeletedEntry>,
    ) -> Result<bool, RequestError> {
        let RequestedSkill { name, entry, spec, .. } = request;
        let Some(position) = deleted.iter().position(|(_, other)| other == name) else {
            return Ok(false);
        };
        self.check_destinations(request)?;
        let index = deleted[position].0;
        let old = &state.directories[index].directory;
        let is_complete = old.get_skill_path(name).exists()
            && old.get_entry(name).is_some_and(|locked| {
                locked.is_enabled == entry.is_enabled()
                    && has_requested_source(old, name, locked, entry, spec.as_ref())
            });
        let locations: Vec<_> =
            request.agents.iter().map(|agent| self.locate_directory(request, agent)).collect();
        let transfer =
            SkillTransfer::plan_to_locations(&mut state.directories, index, name, &locations);
        let Some(transfer) = transfer.map_err(OpsError::from)? else { return Ok(false) };
        deleted.remove(position);
        if !is_complete {
            state.add_mismatch(transfer.to.clone(), MismatchKind::Pending);
        }
        state.transfers.push(transfer);
        Ok(true)
    }

    fn check_destinations(&self, request: &RequestedSkill) -> Result<(), RequestError> {
        let mut paths = request.directories.clone();
        paths.extend(request.directories.iter().map(|path| get_disabled_directory(path)));
        paths.push(self.locate_directory(request, request.agents[0]).get_lockfile_path());
        match paths.iter().find(|path| self.is_outside_project(path)) {
            Some(path) => {
                Err(RequestError::OutsideProject(self.context.environment.format_path(path)))
            }
            None => Ok(()),
        }
    }

    /// A skill that replaces one of the `deleted` entries keeps its commit.
    fn add_skill(
        &self,
        state: &mut SyncState<'a>,
        sources: &mut SourceCache,
        request: &RequestedSkill,
        deleted: &[DeletedEntry],
    ) -> Result<(), RequestError> {
        self.check_destinations(request)?;
        let location = self.locate_directory(request, request.agents[0]);
        let mut spec = request.spec.clone().ok_or(RequestError::NoSource)?;
        let mut on_existing = ExistingPolicy::Reject;
        for (index, name) in deleted.iter().filter(|(_, name)| *name == request.name) {
            let old = &state.directories[*index].directory;
            let Some(locked) = old.get_entry(name) else { continue };
            if list_agent_directories(old, locked).contains(&location.path) {
                on_existing = ExistingPolicy::Replace;
            }
            if let Some(commit) = locked.source.get_commit()
                && has_requested_source(old, name, locked, &request.entry, Some(&spec))
            {
                spec = spec.clone().with_commit(commit).unwrap_or(spec);
            }
        }
        let environment = &self.context.environment;
        let index = DesiredDirectory::find_or_open(&mut state.directories, environment, location)
            .map_err(OpsError::from)?;
        let mut desired = state.directories.remove(index);
        let result =
            self.resolve_request(state, sources, &desired.directory, request, &spec, on_existing);
        let result = result.map(|skill| desired.skills.push(skill));
        state.directories.insert(index, desired);
        Ok(result?)
    }

    pub(super) fn resolve_request(
        &self,
        state: &mut SyncState,
        sources: &mut SourceCache,
        directory: &InstallDirectory,
        request: &RequestedSkill,
        spec: &SourceSpec,
        on_existing: ExistingPolicy,
    ) -> Result<DesiredSkill, OpsError> {
        let RequestedSkill { name, entry, .. } = request;
        let source_name = spec.skill.as_deref().unwrap_or(name);
        let fetched = sources.fetch_requested(spec, source_name, &request.agents)?;
        let top_skill = fetched.find_top_skill().filter(|_| spec.skill.is_none());
        let skill = fetched.find_by_name(source_name).or(top_skill).ok_or_else(|| {
            ImportError::UnknownSkill { name: source_name.into(), suggestion: None }
        })?;
        let limits = self.manifest.config.limits;
        let options = ImportOptions {
            rename: Some(name.to_string()),
            link_mode: if entry.is_link() { LinkMode::Symlink } else { LinkMode::Copy },
            on_existing,
            on_rejection: RejectionPolicy::Continue,
            activation: if entry.is_enabled() {
                DesiredActivation::Enabled
            } else {
                DesiredActivation::Disabled
            },
            is_source_relative: false,
            limits: if entry.allows_oversize() { limits.without_size_limits() } else { limits },
        };
        let mut context = self.context.clone();
        context.agents.clone_from(&request.agents);
        context.agents.sort_by_key(|agent| {
            self.locate_directory(request, agent).path != directory.location.path
        });
        for agent in &context.agents {
            if !state.agents.contains(agent) {
                state.agents.push(agent);
            }
        }
        Ok(import::build_desired_skill(&context, directory, skill, &options)?)
    }
}
