//! Derives the edits of the manifest from the lock entries that a plan changes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::compare::{
    find_local_source, find_request, has_requested_source, has_requested_version,
    list_agent_directories, resolve_source_path,
};
use crate::agents::{AgentSpec, find_agent, iter_agents};
use crate::config::{Environment, InstallScope, ManifestEntry};
use crate::install::desired::{Operation, Placement};
use crate::install::directory::InstallDirectory;
use crate::install::discovery;
use crate::install::error::InstallError;
use crate::install::plan::InstallAction;
use crate::lockfile::{LockEntry, LockedPath, LockedSource, Lockfile};
use crate::manifest::{Manifest, ManifestEditor, ManifestError, RequestedSkill};
use crate::transaction::Transaction;
use crate::util::{fs, paths};

/// Each of `directories` comes with whether the plan changes its lockfile. On a project's first
/// change, its other lockfiles are added, so that the manifest gets all its entries at once.
pub(in crate::install) fn stage_manifest<'a>(
    transaction: &mut Transaction,
    environment: &'a Environment,
    scope: InstallScope,
    operation: &Operation,
    directories: &mut Vec<(InstallDirectory<'a>, bool)>,
    actions: &[InstallAction],
) -> Result<(), InstallError> {
    let is_sync = matches!(operation, Operation::Sync);
    if !directories.iter().any(|(_, is_changed)| *is_changed) {
        return Ok(());
    }
    let open_manifest = if is_sync { Manifest::open_merged } else { Manifest::open };
    let manifest = open_manifest(environment, scope)?;
    let is_incomplete = |directory: &InstallDirectory| {
        manifest.covers_base(&directory.location.base)
            && (directory.lockfile.is_legacy || !manifest.declares_skills)
    };
    if directories.iter().any(|(directory, _)| is_incomplete(directory)) {
        add_other_directories(environment, &manifest, directories);
    }
    let mut recorder = Recorder::new(&manifest, actions, operation);
    let mut originals = Vec::new();
    for (directory, is_changed) in directories.iter_mut() {
        *is_changed |= is_incomplete(directory) && directory.lockfile_text.is_some();
        if *is_changed && manifest.covers_base(&directory.location.base) {
            // A conflicted lockfile was rebuilt from the manifest, so it has no change to record.
            let text = directory.lockfile_text.as_deref().unwrap_or_default();
            let original = Lockfile::parse(text, Path::new(""));
            originals.push((&*directory, original.unwrap_or_else(|_| directory.lockfile.clone())));
        }
    }
    // A skill that is already locked keeps its entry, even if a new one takes over an agent.
    for is_new in [false, true] {
        for (directory, original) in &originals {
            for (name, locked) in &directory.lockfile.skills {
                let previous = original.skills.get(name);
                if previous.is_none() == is_new {
                    recorder.record_skill(
                        directory,
                        name,
                        previous,
                        locked,
                        is_incomplete(directory),
                    )?;
                }
            }
        }
    }
    let mut removed_keys = Vec::new();
    for (directory, original) in originals.iter().filter(|_| !is_sync) {
        for name in original.skills.keys().filter(|name| directory.get_entry(name).is_none()) {
            let key = find_request(&manifest, directory, name).map(|request| request.key.as_str());
            removed_keys.extend(key.filter(|key| !recorder.entries.contains_key(*key)));
        }
    }
    recorder.entries.retain(|_, (previous, entry)| *previous != Some(&*entry));
    let original_text = manifest.original_text.as_deref();
    if recorder.entries.is_empty() && removed_keys.is_empty() {
        transaction.expect_text(&manifest.path, original_text);
        return Ok(());
    }
    let mut editor =
        ManifestEditor::new(&manifest.text, &removed_keys).map_err(ManifestError::from)?;
    for (key, (previous, entry)) in &recorder.entries {
        editor.set_entry(key, *previous, entry);
    }
    Ok(transaction.write_text(&manifest.path, original_text, &editor.into_text())?)
}

/// Adds the project's other directories that have a lockfile.
fn add_other_directories<'a>(
    environment: &'a Environment,
    manifest: &Manifest,
    directories: &mut Vec<(InstallDirectory<'a>, bool)>,
) {
    let mut root_environment = environment.clone();
    root_environment.cwd.clone_from(&manifest.root);
    let agents: Vec<_> = iter_agents().collect();
    let mut locations: Vec<_> =
        directories.iter().map(|(directory, _)| directory.location.clone()).collect();
    locations.extend(discovery::list_recursive(&root_environment, manifest.scope, &agents));
    for location in discovery::select_locked(locations) {
        // An invalid lockfile must not block a change to another.
        if directories.iter().all(|(directory, _)| directory.location.path != location.path)
            && let Ok(directory) = InstallDirectory::open(environment, location)
        {
            directories.push((directory, false));
        }
    }
}

struct Recorder<'a> {
    manifest: &'a Manifest,
    operation: &'a Operation,
    /// By key: the entry that the manifest has, and the one that it must have.
    entries: BTreeMap<String, (Option<&'a ManifestEntry>, ManifestEntry)>,
    /// The paths of the skills that the plan fetches.
    resolved_paths: HashSet<PathBuf>,
    /// By a new skill's path: its local source, which the state directory does not record yet.
    external_paths: HashMap<PathBuf, &'a Path>,
    oversize_paths: HashSet<PathBuf>,
}

impl<'a> Recorder<'a> {
    fn new(manifest: &'a Manifest, actions: &'a [InstallAction], operation: &'a Operation) -> Self {
        let mut resolved_paths = HashSet::new();
        let mut external_paths = HashMap::new();
        let mut oversize_paths = HashSet::new();
        for action in actions {
            let (path, version, placement) = match action {
                InstallAction::Install(new) => {
                    (new.path.clone(), &new.version, Some(&new.placement))
                }
                InstallAction::Adopt(new) => (new.get_path(), &new.version, Some(&Placement::Copy)),
                InstallAction::Update(update) => (update.skill.path.clone(), &update.version, None),
                _ => continue,
            };
            let external_path = match placement {
                Some(Placement::Symlink(target)) => Some(target),
                Some(_) => version.external_path.as_ref(),
                None => None,
            };
            external_paths.extend(external_path.map(|source| (path.clone(), source.as_path())));
            if !version.files.find_limit_violations(&manifest.config.limits).is_empty() {
                oversize_paths.insert(path.clone());
            }
            resolved_paths.insert(path);
        }
        let entries = BTreeMap::new();
        Self { manifest, operation, entries, resolved_paths, external_paths, oversize_paths }
    }

    /// Changes only the fields that the plan changes, so that an edit that awaits a sync is kept.
    fn record_skill(
        &mut self,
        directory: &InstallDirectory,
        name: &str,
        previous: Option<&LockEntry>,
        locked: &LockEntry,
        is_migration: bool,
    ) -> Result<(), ManifestError> {
        let describe_source = |entry: &LockEntry| (entry.source.to_string(), entry.subpath.clone());
        let path = directory.get_skill_path(name);
        let is_sync = matches!(self.operation, Operation::Sync);
        let is_source_changed = previous.map(describe_source) != Some(describe_source(locked))
            || self.external_paths.contains_key(&path);
        let are_agents_changed =
            previous.is_none_or(|old| old.linked_agents != locked.linked_agents);
        let is_oversize = self.oversize_paths.contains(&path);
        let is_activation_changed = previous.is_none_or(|old| old.is_enabled != locked.is_enabled);
        let is_changed =
            is_activation_changed || is_source_changed || are_agents_changed || is_oversize;
        let request = self.find_unused_request(directory, name, locked);
        if request.is_none()
            && let Some(invalid) = self.manifest.find_invalid_entry(name)
        {
            return if is_changed { Err(Box::new(invalid.clone()).into()) } else { Ok(()) };
        }
        if request.is_none() && !is_changed && !is_migration {
            return Ok(());
        }

        let mut entry = request.map(|request| request.entry.clone()).unwrap_or_default();
        // A sync changes the source only if the skill has moved within it.
        let is_moved_upstream =
            self.resolved_paths.contains(&path) && locked.source.get_address().is_some();
        if request.is_none() || is_source_changed && (!is_sync || is_moved_upstream) {
            self.set_source(directory, name, locked, &mut entry);
        }
        if request.is_none() || are_agents_changed && !is_sync {
            self.set_agents(directory, previous, locked, request, &mut entry);
        }
        if (request.is_none() || is_activation_changed && !is_sync)
            && entry.is_enabled() != locked.is_enabled
        {
            entry.enabled = (!locked.is_enabled).then_some(false);
        }
        if is_oversize {
            entry.allow_oversize = Some(true);
        }
        let key = match request {
            Some(request) => request.key.clone(),
            None => {
                let package = directory.location.base.strip_prefix(&self.manifest.root).ok();
                entry.directory =
                    package.map(paths::to_slash_string).filter(|path| !path.is_empty());
                self.select_key(name, entry.directory.as_deref(), directory.location.agent.id())
            }
        };
        self.entries.insert(key, (request.map(|request| &request.entry), entry));
        Ok(())
    }

    fn find_unused_request(
        &self,
        directory: &InstallDirectory,
        name: &str,
        locked: &LockEntry,
    ) -> Option<&'a RequestedSkill> {
        let agent_directories = list_agent_directories(directory, locked);
        let overlapping = self.manifest.iter_named(name).filter(|request| {
            request.directories.iter().any(|path| agent_directories.contains(path))
        });
        let mut requests =
            find_request(self.manifest, directory, name).into_iter().chain(overlapping);
        requests.find(|request| !self.entries.contains_key(&request.key))
    }

    fn select_key(&self, name: &str, package: Option<&str>, agent_id: &str) -> String {
        let label = package.unwrap_or(agent_id);
        let numbered = (2_u64..).map(|number| format!("{name}@{label}-{number}"));
        let mut keys = [name.into(), format!("{name}@{label}")].into_iter().chain(numbered);
        let is_unused = |key: &String| {
            !self.entries.contains_key(key)
                && self.manifest.iter_named(name).all(|request| request.key != *key)
        };
        keys.find(is_unused).unwrap_or_default()
    }

    /// Keeps as much of the user's spelling as still describes `locked`.
    fn set_source(
        &self,
        directory: &InstallDirectory,
        name: &str,
        locked: &LockEntry,
        entry: &mut ManifestEntry,
    ) {
        let external_path = self.external_paths.get(&directory.get_skill_path(name));
        let is_accurate = |entry: &ManifestEntry| {
            let Ok(Some(spec)) = self.manifest.parse_source(entry) else { return false };
            match external_path {
                Some(path) => {
                    resolve_source_path(&spec) == Some(fs::canonicalize_existing(path))
                        && has_requested_version(name, locked, entry, &spec)
                }
                None => has_requested_source(directory, name, locked, entry, Some(&spec)),
            }
        };
        if is_accurate(entry) {
            return;
        }
        entry.revision = locked.source.get_revision().map(String::from);
        if is_accurate(entry) {
            return;
        }
        let previous_source = entry.source.take();
        entry.path = Some(locked.subpath.to_string()).filter(|path| !path.is_empty());
        entry.link = matches!(locked.source, LockedSource::Symlink(_)).then_some(true);
        entry.source = match previous_source {
            // An update keeps its source, which the lockfile omits.
            Some(source)
                if matches!(self.operation, Operation::Update)
                    && locked.source.get_address().is_none() =>
            {
                source.split('#').next().map(String::from)
            }
            _ => self.format_source(directory, name, locked),
        };
        let Some(source) = &entry.source else {
            (entry.revision, entry.path, entry.link) = (None, None, None);
            return;
        };
        let shorthand =
            source.strip_prefix("https://github.com/").and_then(|path| path.strip_suffix(".git"));
        let short_entry = ManifestEntry { source: shorthand.map(String::from), ..entry.clone() };
        if is_accurate(&short_entry) {
            *entry = short_entry;
        }
    }

    /// `None` if the source has a secret, is a draft, or is a symlink that leaves the project.
    fn format_source(
        &self,
        directory: &InstallDirectory,
        name: &str,
        locked: &LockEntry,
    ) -> Option<String> {
        if let Some(url) = locked.source.get_url() {
            return (!url.has_private_query).then(|| url.url.clone());
        }
        let is_project = self.manifest.scope == InstallScope::Project;
        let path = match self.external_paths.get(&directory.get_skill_path(name)) {
            _ if locked.source == LockedSource::Draft => return None,
            _ if is_project && locked.source == LockedSource::Symlink(LockedPath::External) => {
                return None;
            }
            Some(path) => path.to_path_buf(),
            None if is_project => directory.resolve_local_path(&locked.source)?,
            None => find_local_source(directory, name, locked)?,
        };
        let is_relative = matches!(self.operation, Operation::Import { is_source_relative: true });
        Some(self.manifest.format_local_source(&path, is_relative))
    }

    fn set_agents(
        &self,
        directory: &InstallDirectory,
        previous: Option<&LockEntry>,
        locked: &LockEntry,
        request: Option<&RequestedSkill>,
        entry: &mut ManifestEntry,
    ) {
        // The lockfile does not record which of the agents that share its directory was selected.
        let location = &directory.location;
        let current = request.map_or(&self.manifest.default_agents, |request| &request.agents);
        let was_linked = |id: &str| {
            previous.is_some_and(|old| old.linked_agents.iter().any(|other| other == id))
        };
        let owner = current.iter().copied().find(|agent| {
            !was_linked(agent.id())
                && location.for_agent(directory.environment, agent).path == location.path
        });
        let mut agents = vec![owner.unwrap_or(location.agent)];
        for agent in locked.linked_agents.iter().filter_map(|id| find_agent(id)) {
            if !agents.contains(&agent) {
                agents.push(agent);
            }
        }
        let mut is_current =
            agents.len() == current.len() && agents.iter().all(|agent| current.contains(agent));
        // Another installer's layout shows only the directories, which agents may share.
        if matches!(self.operation, Operation::Adopt) {
            let collect_paths = |agents: &[&'static AgentSpec]| -> HashSet<_> {
                let locate = |&agent| location.for_agent(directory.environment, agent).path;
                agents.iter().map(locate).collect()
            };
            is_current = collect_paths(&agents) == collect_paths(current);
        }
        if !is_current {
            let mut ids: Vec<String> = agents.iter().map(|agent| agent.id().into()).collect();
            ids.extend(self.manifest.iter_unknown_agent_ids(entry).cloned());
            entry.agents = Some(ids);
        }
    }
}
