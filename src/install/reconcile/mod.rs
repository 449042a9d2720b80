//! Compares the desired state with the installed state, then stages the differences.

mod changes;
mod install;
mod links;
mod patch;
mod relocate;
mod remove;
mod restore;
mod stage;
#[cfg(test)]
mod tests;
mod update;

use std::path::Path;

use changes::Changes;
use install::VersionComparer;
use relocate::MovePlanner;
use stage::Stager;

use super::activation::{
    ActivationMigration, ActivationMigrator, add_activation_edits, add_cleanup_edits,
};
use super::desired::{
    DesiredActivation, DesiredContent, DesiredDirectory, DesiredSkill, DesiredState, Operation,
    Placement,
};
use super::directory::InstallDirectory;
use super::discovery;
use super::error::InstallError;
use super::plan::{InstallAction, InstallPlan, Notice};
use super::requests::{find_request, stage_manifest};
use super::source_cache::SourceCache;
use crate::agents::{AGENTS, ActivationMode, AgentSpec};
use crate::catalog::Catalog;
use crate::config::{Environment, InstallScope, Limits};
use crate::manifest::Manifest;
use crate::skill::SKILL_FILE;
use crate::skill::files::is_ignored_by_git;
use crate::transaction::Transaction;
use crate::util::text::format_names;
use crate::util::{fs, parallel};

pub struct Reconciler<'a> {
    pub environment: &'a Environment,
    pub scope: InstallScope,
    /// One for each agent that a desired version names.
    pub catalogs: &'a [Catalog],
    /// The limits for a version that the reconciler fetches as an update.
    pub limits: Limits,
    pub sources: &'a mut SourceCache,
}

impl<'a> Reconciler<'a> {
    /// Writes nothing. A problem with one skill rejects only that skill.
    pub fn reconcile(mut self, desired: DesiredState<'a>) -> Result<InstallPlan, InstallError> {
        let mut transaction = Transaction::new("");
        if !matches!(desired.operation, Operation::Sync) {
            self.expect_settings_unchanged(&mut transaction);
        }
        let mut compared = Vec::new();
        for DesiredDirectory { directory, skills } in desired.directories {
            let changes = self.compare_directory(&desired.operation, &directory, skills)?;
            compared.push((directory, changes));
        }
        let directories: Vec<_> = compared.iter().map(|(directory, _)| directory).collect();
        let removals =
            remove::compare_absent(self.environment, self.scope, &directories, desired.absent)?;
        self.build_plan(transaction, &desired.operation, compared, removals)
    }

    fn compare_directory(
        &mut self,
        operation: &Operation,
        directory: &InstallDirectory,
        skills: Vec<DesiredSkill>,
    ) -> Result<Changes, InstallError> {
        let mut versions = Vec::new();
        let mut latest = Vec::new();
        let mut locked = Vec::new();
        let mut adopted = Vec::new();
        let mut patched = Vec::new();
        let mut moved = Vec::new();
        for DesiredSkill { name, content } in skills {
            match content {
                DesiredContent::Version(version) => versions.push(version),
                DesiredContent::Latest(policy) => latest.push((name, None, policy)),
                DesiredContent::Retargeted(target, policy) => {
                    latest.push((name, Some(target), policy))
                }
                DesiredContent::Adopted(adoption) => adopted.push(InstallAction::Adopt(adoption)),
                DesiredContent::Locked(policy) => locked.push((name, policy)),
                DesiredContent::Moved { is_enabled } => moved.push((name, is_enabled)),
                DesiredContent::Patched => patched.push(name),
            }
        }
        let mut changes = Changes::default();
        changes.actions.append(&mut adopted);
        if !versions.is_empty() {
            // In a sync, the manifest decides about the other directories' entries.
            let siblings = match operation {
                Operation::Sync => Vec::new(),
                _ => self.open_siblings(directory)?,
            };
            let mut other_agents = AGENTS.to_vec();
            if versions.iter().any(|version| version.activation == DesiredActivation::Enabled) {
                other_agents
                    .retain(|&agent| self.catalogs.iter().all(|other| other.agent != agent));
            }
            let migrator = self.build_migrator(directory, &other_agents)?;
            let comparer = VersionComparer::new(directory, &siblings, self.catalogs, migrator);
            for result in parallel::map(versions, |version| comparer.compare_version(*version)) {
                changes.append(result);
            }
            changes.notes.extend(comparer.find_setting_extents(&changes.actions));
            changes.warnings.extend(find_ignored_files(self.environment, &changes.actions));
            changes.superseded_directories =
                siblings.into_iter().map(|sibling| sibling.location).collect();
        }
        if !latest.is_empty() {
            let migrator = self.build_migrator(directory, &AGENTS)?;
            let manifest = Manifest::open_merged(self.environment, self.scope)?;
            let unlimited = self.limits.without_size_limits();
            let mut comparer = update::LatestComparer {
                directory,
                migrator,
                limits: &self.limits,
                sources: self.sources,
                review_log: directory.state.open_review_log(),
            };
            for (name, target, policy) in latest {
                let request = find_request(&manifest, directory, &name);
                let allows_oversize =
                    request.is_some_and(|request| request.entry.allows_oversize());
                comparer.limits = if allows_oversize { &unlimited } else { &self.limits };
                changes.append(comparer.compare_latest(&name, target, policy));
            }
        }
        for name in patched {
            changes.append(patch::compare_edits(directory, &name, self.sources));
        }
        let move_planner = MovePlanner::new(directory);
        for (name, is_enabled) in moved {
            changes.append(move_planner.compare_location(&name, is_enabled));
        }
        changes.append(restore::compare_locked(directory, &move_planner, locked, self.sources)?);
        Ok(changes)
    }

    /// Safety depends on this order. Wherever the commit is interrupted, no agent finds a skill
    /// without the setting that disables it, and no lockfile pins files that are not yet installed.
    fn build_plan(
        &self,
        mut transaction: Transaction,
        operation: &Operation,
        mut compared: Vec<(InstallDirectory<'a>, Changes)>,
        mut all_changes: Changes,
    ) -> Result<InstallPlan, InstallError> {
        let actions = compared.iter().flat_map(|(_, changes)| &changes.actions);
        transaction.set_title(format_title(operation, actions));
        let mut migrations = std::mem::take(&mut all_changes.migrations);
        for (_, changes) in &mut compared {
            migrations.append(&mut changes.migrations);
        }
        let settings = ActivationMigration::merge_all(migrations);

        // 1. The settings that disable a skill.
        add_activation_edits(&mut transaction, self.environment, settings.additions)?;

        // 2. The files.
        let removed_paths = stage::stage_removals(&mut transaction, &all_changes.actions)?;
        let mut directories = Vec::new();
        let mut private_queries = Vec::new();
        let mut superseded = Vec::new();
        for (mut directory, mut changes) in compared {
            for (path, digest) in &changes.compared_digests {
                transaction.expect_digest(path, *digest);
            }
            let mut stager = Stager::new(&mut transaction, &mut directory);
            stager.forget_removed(&removed_paths);
            for action in &mut changes.actions {
                if let InstallAction::Move(_, skill_move) = action {
                    skill_move.exclude_removed(&removed_paths);
                }
                stager.stage_action(action)?;
            }
            private_queries.append(&mut stager.private_queries);
            let is_changed = stager.is_lockfile_changed || directory.is_modified;
            let unlinked = match operation {
                Operation::Sync => Vec::new(),
                _ => links::remove_replaced_links(&directory, &changes),
            };
            directories.push((directory, is_changed));
            directories.extend(unlinked.into_iter().map(|other| (other, true)));
            superseded.append(&mut changes.superseded_directories);
            all_changes.append(changes);
        }
        for location in superseded {
            let is_same = |(other, _): &(InstallDirectory, _)| other.location.path == location.path;
            let index = directories.iter().position(is_same).unwrap_or(directories.len());
            if index == directories.len() {
                directories.push((InstallDirectory::open(self.environment, location)?, false));
            }
            let (sibling, is_changed) = &mut directories[index];
            let mut stager = Stager::new(&mut transaction, sibling);
            stager.forget_superseded(&all_changes.actions);
            *is_changed |= stager.is_lockfile_changed;
        }

        // 3. The settings that no remaining skill needs.
        add_cleanup_edits(&mut transaction, self.environment, settings.removals)?;

        // 4. The manifest and the lockfiles. One that was only read becomes a precondition.
        stage_manifest(
            &mut transaction,
            self.environment,
            self.scope,
            operation,
            &mut directories,
            &all_changes.actions,
        )?;
        for (directory, is_changed) in &directories {
            let path = directory.location.get_lockfile_path();
            let original = directory.lockfile_text.as_deref();
            if *is_changed {
                transaction.write_text(&path, original, &stage::format_lockfile(directory)?)?;
            } else {
                transaction.expect_text(&path, original);
            }
        }

        let Changes { actions, skipped, rejected, conflicts, reviews, warnings, notes, .. } =
            all_changes;
        Ok(InstallPlan {
            actions,
            skipped,
            rejected,
            conflicts,
            reviews,
            warnings,
            notes,
            transaction,
            private_queries,
        })
    }

    /// A setting that changes during a fetch or the confirmation could leave a skill enabled, or be
    /// removed unseen. Any agent may load a skill that is updated, replaced or removed.
    fn expect_settings_unchanged(&self, transaction: &mut Transaction) {
        for agent in AGENTS {
            for scope in [InstallScope::Project, InstallScope::User] {
                let mode = ActivationMode::Off;
                let edit =
                    agent.build_settings_edit(self.environment, scope, "", Path::new(""), mode);
                if let Ok(edit) = edit {
                    // Planning gets no setting from an unreadable file, so it does not depend on one.
                    let _ = transaction.expect_file_unchanged(&edit.file);
                }
            }
        }
    }

    /// The other directories with a lockfile that the selected agents have at the same base.
    fn open_siblings(
        &self,
        directory: &InstallDirectory,
    ) -> Result<Vec<InstallDirectory<'a>>, InstallError> {
        let own_lockfile = fs::canonicalize_existing(&directory.location.get_lockfile_path());
        let own_path = fs::canonicalize_existing(&directory.location.path);
        let mut locations = Vec::new();
        for catalog in self.catalogs {
            let location = directory.location.for_agent(self.environment, catalog.agent);
            if fs::canonicalize_existing(&location.path) != own_path
                && fs::canonicalize_existing(&location.get_lockfile_path()) != own_lockfile
            {
                locations.push(location);
            }
        }
        Ok(discovery::open_locked(self.environment, locations)?)
    }

    fn build_migrator(
        &self,
        directory: &InstallDirectory,
        agents: &[&'static AgentSpec],
    ) -> Result<ActivationMigrator<'a>, InstallError> {
        Ok(ActivationMigrator::new(self.environment, self.scope, &directory.location.base, agents)?)
    }
}

/// The new files that a commit would omit. A project may ignore whole skills, and sync them.
fn find_ignored_files(environment: &Environment, actions: &[InstallAction]) -> Option<Notice> {
    let mut display_paths = Vec::new();
    for action in actions {
        let InstallAction::Install(installation) = action else { continue };
        let files = &installation.version.files.files;
        if !matches!(installation.placement, Placement::Copy)
            || files.len() == 1
            || is_ignored_by_git(&installation.path.join(SKILL_FILE))
        {
            continue;
        }
        let paths = files.iter().map(|file| installation.path.join(&file.path));
        let ignored_paths = paths.filter(|path| is_ignored_by_git(path));
        display_paths.extend(ignored_paths.map(|path| environment.format_path(&path)));
    }
    (!display_paths.is_empty()).then_some(Notice::IgnoredFiles { display_paths })
}

fn format_title<'a>(
    operation: &Operation,
    actions: impl Iterator<Item = &'a InstallAction>,
) -> String {
    let mut changed_names = Vec::new();
    for action in actions {
        match action {
            InstallAction::Install(installation) => changed_names.push(&installation.version.name),
            InstallAction::Adopt(adoption) => changed_names.push(&adoption.version.name),
            InstallAction::Update(update) => changed_names.push(&update.skill.name),
            InstallAction::Patch(change) => changed_names.push(&change.skill.name),
            InstallAction::Restore(restoration) => changed_names.push(&restoration.skill.name),
            InstallAction::Move(..) | InstallAction::Remove(_) => {}
        }
    }
    match operation {
        Operation::Import { .. } => format!("import {}", format_names(&changed_names)),
        Operation::Adopt => format!("adopt {}", format_names(&changed_names)),
        Operation::Update => format!("update {}", format_names(&changed_names)),
        Operation::Patch => format!("patch {}", format_names(&changed_names)),
        Operation::Sync => "sync".into(),
        Operation::Remove { names } => format!("remove {}", format_names(names)),
    }
}
