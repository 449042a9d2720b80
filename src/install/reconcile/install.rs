//! Compares a fetched version with what is at its path, and with each agent's settings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::changes::Changes;
use super::relocate::MovePlanner;
use crate::agents::{ActivationEdit, ActivationMode, AgentSpec, NameConflictPolicy, find_agent};
use crate::catalog::Catalog;
use crate::config::InstallScope;
use crate::install::activation::{
    ActivationError, ActivationKey, ActivationMigration, ActivationMigrator, ActivationResolver,
    is_in_project, is_under_any,
};
use crate::install::adoption::find_symlinks_to;
use crate::install::desired::{DesiredActivation, DesiredVersion, ExistingPolicy, Placement};
use crate::install::directory::InstallDirectory;
use crate::install::drafts;
use crate::install::error::RejectionReason;
use crate::install::plan::{
    AgentActivation, InstallAction, Installation, Notice, ReplacedPath, SkillId,
};
use crate::install::relocation::is_same_entry;
use crate::install::version::ResolvedSkill;
use crate::lockfile::{FileChecksums, scan_installed_files};
use crate::util::{fs, paths};

pub(super) struct VersionComparer<'a> {
    directory: &'a InstallDirectory<'a>,
    siblings: &'a [InstallDirectory<'a>],
    resolvers: Vec<ActivationResolver<'a>>,
    /// For the agents that are not selected, but may load a replaced skill.
    migrator: ActivationMigrator<'a>,
    real_directory: PathBuf,
}

/// One skill's planned settings in one agent.
struct SettingsPlanner<'a> {
    resolver: &'a ActivationResolver<'a>,
    /// The skill itself, then the skills inside it.
    keys: Vec<ActivationKey>,
    replaced_paths: &'a [PathBuf],
    edits: &'a mut Vec<ActivationEdit>,
}

impl<'a> VersionComparer<'a> {
    pub fn new(
        directory: &'a InstallDirectory<'a>,
        siblings: &'a [InstallDirectory<'a>],
        catalogs: &'a [Catalog],
        migrator: ActivationMigrator<'a>,
    ) -> Self {
        let build_resolver = |catalog| {
            ActivationResolver::new(directory.environment, directory.location.scope, catalog)
        };
        let resolvers = catalogs.iter().map(build_resolver).collect();
        let real_directory = fs::canonicalize_existing(&directory.location.path);
        Self { directory, siblings, resolvers, migrator, real_directory }
    }

    pub fn compare_version(&self, desired: DesiredVersion) -> Changes {
        let skill = SkillId::new(self.directory, &desired.skill.name);
        self.plan_installation(desired)
            .unwrap_or_else(|reason| Changes::from_rejection(skill, reason))
    }

    fn plan_installation(&self, desired: DesiredVersion) -> Result<Changes, RejectionReason> {
        let DesiredVersion { skill: mut version, placement, agents, activation, on_existing } =
            desired;
        let is_enabled = self.is_installed_enabled(&version, &placement, activation);
        let path = self.directory.location.get_directory(is_enabled).join(&*version.name);
        version.entry.is_enabled = is_enabled;
        version.entry.linked_agents = self.collect_linked_agents(&version.name, &agents);
        let replaced_paths = self.find_replaced_paths(&version);

        // Such a skill would be a personal one, which only the user scope can enable.
        let InstallDirectory { location, environment, .. } = self.directory;
        if !is_enabled
            && location.scope == InstallScope::Project
            && !is_in_project(environment, location.agent)
        {
            return Err(RejectionReason::NotAProject);
        }

        let mut real_path = self.real_directory.join(&*version.name);
        let mut patch = None;
        match (&placement, replaced_paths.first()) {
            // A draft of an installed skill is a change to it, and is reviewed as one.
            (Placement::Draft(draft), _) if path.is_dir() => {
                let installed =
                    FileChecksums::default().scan_installed(&path, &version.entry.files)?;
                let merged = drafts::merge_draft(draft, &version.files, &installed)?;
                version.files = merged.apply_to(&installed);
                version.entry.files = FileChecksums::from_files(&version.files)?;
                patch = Some(merged);
            }
            (Placement::Copy | Placement::Symlink(_), Some(existing))
                if on_existing == ExistingPolicy::Reject =>
            {
                return Err(self.build_exists_rejection(&version, existing));
            }
            (Placement::Symlink(target), _)
                if replaced_paths
                    .iter()
                    .any(|path| target.starts_with(fs::canonicalize_parent(path))) =>
            {
                return Err(RejectionReason::SymlinkToItself);
            }
            (Placement::Symlink(target), _) => real_path.clone_from(target),
            _ => {}
        }

        let mut skill_move = None;
        if activation == DesiredActivation::Enabled && !is_enabled {
            skill_move = MovePlanner::new(self.directory).plan_move(&version.name, true)?;
        }
        let mut changes = Changes::default();
        let mut edits = Vec::new();
        let mut activations = Vec::new();
        for resolver in self.resolvers.iter().filter(|resolver| agents.contains(&resolver.agent()))
        {
            let ResolvedSkill { name, files, .. } = &version;
            let keys =
                ActivationKey::collect_from_files(resolver.agent(), name, &real_path, files)?;
            let warning = self.check_name_conflicts(resolver, name, &keys[0], &replaced_paths)?;
            changes.warnings.extend(warning);
            if activation != DesiredActivation::Enabled {
                let is_enabled = is_enabled && resolver.get_mode(&keys[0]) != ActivationMode::Off;
                activations.push(AgentActivation {
                    agent: resolver.agent(),
                    is_enabled,
                    first_setting: None,
                });
                continue;
            }
            let planner = SettingsPlanner {
                resolver,
                keys,
                replaced_paths: &replaced_paths,
                edits: &mut edits,
            };
            activations.push(planner.plan_enabled(self.directory, &mut changes)?);
        }
        if is_enabled && replaced_paths.contains(&path) {
            let installed = scan_installed_files(&path);
            let migration = self.migrator.migrate_activation(&path, &installed, &version.files);
            match migration.map_err(|error| error.cause) {
                Err(ActivationError::Conflict(conflict)) => {
                    return Err(RejectionReason::ReplacementEnables(conflict));
                }
                migration => edits.extend(migration?.additions),
            }
        }

        edits.shrink_to_fit();
        activations.shrink_to_fit();
        changes.migrations = vec![ActivationMigration { additions: edits, removals: Vec::new() }];
        changes.reviews = vec![version.entry.files.compute_digest()];
        let skill = SkillId::new(self.directory, &version.name);
        let moved_links = self.find_moved_links(&version, &replaced_paths);
        let replaced =
            replaced_paths.into_iter().map(|path| ReplacedPath { path, backup: None }).collect();
        let installation =
            Installation { path, version, placement, replaced, activations, moved_links, patch };
        changes.actions = vec![InstallAction::Install(installation.into())];
        changes
            .actions
            .extend(skill_move.map(|planned| InstallAction::Move(skill, planned.into())));
        Ok(changes)
    }

    /// Whether `version` is written to the skills directory, rather than to its disabled sibling.
    fn is_installed_enabled(
        &self,
        version: &ResolvedSkill,
        placement: &Placement,
        activation: DesiredActivation,
    ) -> bool {
        let [enabled_path, disabled_path] = [true, false].map(|is_enabled| {
            self.directory.location.get_directory(is_enabled).join(&*version.name)
        });
        match (placement, activation) {
            // A draft changes a skill where it is.
            (Placement::Draft(_), _) if enabled_path.is_dir() => true,
            (Placement::Draft(_), _) if disabled_path.is_dir() => false,
            (_, DesiredActivation::Enabled) => true,
            (_, DesiredActivation::Disabled) => false,
            // Content from another source needs its own `enable`.
            (_, DesiredActivation::DisabledIfNew) => {
                fs::exists(&enabled_path) && self.directory.has_same_source(version, placement)
            }
        }
    }

    /// The existing paths of the skill and of its links, whether enabled or disabled.
    fn find_replaced_paths(&self, version: &ResolvedSkill) -> Vec<PathBuf> {
        let InstallDirectory { location, environment, .. } = self.directory;
        let agents = version.entry.linked_agents.iter().filter_map(|id| find_agent(id));
        let link_locations = agents.map(|agent| location.for_agent(environment, agent));
        let mut paths = Vec::new();
        for location in std::iter::once(location.clone()).chain(link_locations) {
            for is_enabled in [version.entry.is_enabled, !version.entry.is_enabled] {
                paths.push(location.get_directory(is_enabled).join(&*version.name));
            }
        }
        let mut seen_paths = BTreeSet::new();
        paths.retain(|path| fs::exists(path) && seen_paths.insert(fs::canonicalize_parent(path)));
        paths
    }

    /// The symlinks that no lockfile records, and that installing `version` would break.
    fn find_moved_links(
        &self,
        version: &ResolvedSkill,
        replaced_paths: &[PathBuf],
    ) -> Vec<(PathBuf, PathBuf)> {
        let InstallDirectory { location, environment, .. } = self.directory;
        let is_enabled = version.entry.is_enabled;
        let old_path = location.get_directory(!is_enabled).join(&*version.name);
        if !replaced_paths.contains(&old_path) {
            return Vec::new();
        }
        let mut links = Vec::new();
        for (location, from) in find_symlinks_to(environment, location.scope, &[old_path]) {
            let to = location.get_directory(is_enabled).join(&*paths::get_file_name(&from));
            if !replaced_paths.iter().any(|path| is_same_entry(path, &from))
                && (from == to || !fs::exists(&to))
            {
                links.push((from, to));
            }
        }
        links
    }

    /// The ids of `agents` after the first, and of those that link to a superseded entry.
    fn collect_linked_agents(&self, name: &str, agents: &[&AgentSpec]) -> Vec<String> {
        let mut ids: BTreeSet<&str> = agents.iter().map(|agent| agent.id()).collect();
        for directory in std::iter::once(self.directory).chain(self.siblings) {
            if let Some(entry) = directory.get_entry(name) {
                ids.extend(entry.linked_agents.iter().map(String::as_str));
            }
        }
        if let Some(owner) = agents.first() {
            ids.remove(owner.id());
        }
        ids.into_iter().map(String::from).collect()
    }

    fn build_exists_rejection(&self, version: &ResolvedSkill, path: &Path) -> RejectionReason {
        let locked = self.directory.get_entry(&version.name);
        RejectionReason::Exists {
            display_path: self.directory.environment.format_path(path),
            is_locked: locked.is_some(),
            is_identical: locked.is_some_and(|locked| {
                locked.files == version.entry.files
                    && locked.linked_agents == version.entry.linked_agents
            }),
        }
    }

    /// Rejects the name of a bundled skill, and warns about any other skill with the name of `key`.
    fn check_name_conflicts(
        &self,
        resolver: &ActivationResolver,
        directory_name: &str,
        key: &ActivationKey,
        replaced_paths: &[PathBuf],
    ) -> Result<Option<Notice>, RejectionReason> {
        if resolver.iter_named(&key.name).next().is_none() {
            return Ok(None);
        }
        let environment = self.directory.environment;
        let agent_directory = self.directory.location.for_agent(environment, resolver.agent()).path;
        let name = key.name.clone();
        let agent = resolver.agent().display_name();
        if resolver.iter_named(&name).any(|entry| entry.get_path().is_none())
            && !agent_directory.join(directory_name).exists()
        {
            return Err(RejectionReason::BundledName { name, agent });
        }
        let mut others =
            resolver.iter_named(&key.name).filter(|entry| !is_under_any(entry, replaced_paths));
        let Some(other_path) = others.find_map(|entry| entry.get_path()) else { return Ok(None) };
        let config = &resolver.catalog().config;
        let find_rank =
            |path: &Path| config.roots.iter().position(|root| path.starts_with(&root.directory));
        let other = environment.format_path(other_path);
        Ok(Some(match (config.name_conflict_policy, find_rank(other_path)) {
            (NameConflictPolicy::AllLoad, _) | (_, None) => {
                Notice::LoadsBoth { agent, name, other }
            }
            (NameConflictPolicy::Race, _) => Notice::LoadsEither { agent, name, other },
            (_, rank) if rank < find_rank(&agent_directory) => {
                Notice::Shadowed { agent, name, other }
            }
            _ => Notice::Shadows { name, other },
        }))
    }

    /// For each agent, where the settings that `actions` write are stored.
    pub fn find_setting_extents(&self, actions: &[InstallAction]) -> Vec<Notice> {
        let mut notices = Vec::new();
        for resolver in &self.resolvers {
            let extent = actions.iter().find_map(|action| {
                let InstallAction::Install(installation) = action else { return None };
                let mut activations = installation.activations.iter();
                let activation = activations.find(|other| other.agent == resolver.agent())?;
                let (key, mode) = activation.first_setting.as_ref()?;
                resolver.find_extent(key, *mode)
            });
            notices.extend(extent.map(Notice::SettingExtent));
        }
        notices
    }
}

impl SettingsPlanner<'_> {
    /// Enabling the skill must enable no other skill.
    fn plan_enabled(
        self,
        directory: &InstallDirectory,
        changes: &mut Changes,
    ) -> Result<AgentActivation, RejectionReason> {
        let Self { resolver, keys, replaced_paths, edits } = self;
        let mode = ActivationMode::On;
        let mut is_enabled = true;
        let mut first_setting = None;
        for (index, key) in keys.into_iter().enumerate() {
            if resolver.get_mode(&key) == mode {
                continue;
            }
            if let Some(conflict) = resolver.find_activation_conflict(&key, mode, replaced_paths)? {
                return Err(RejectionReason::CannotEnable(conflict));
            }
            let edit = resolver.build_edit(&key, mode)?;
            if let Some(file) = resolver.find_overriding_file(&key, &edit) {
                let display_path = directory.environment.format_path(file);
                changes.notes.push(Notice::StillDisabled { name: key.name.clone(), display_path });
                is_enabled &= index > 0;
            }
            edits.push(edit);
            first_setting.get_or_insert((key, mode));
        }
        Ok(AgentActivation { agent: resolver.agent(), is_enabled, first_setting })
    }
}
