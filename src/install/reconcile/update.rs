//! Compares an installed skill with the latest version in its source.

use std::cell::LazyCell;

use super::changes::Changes;
use crate::agents::find_agent;
use crate::config::Limits;
use crate::install::activation::{ActivationError, ActivationMigrator, MigrationError};
use crate::install::conflict::ConflictCopy;
use crate::install::desired::{ConflictResolution, EditPolicy, UpdateTarget};
use crate::install::directory::InstallDirectory;
use crate::install::error::RejectionReason;
use crate::install::locked_files::LockedSkill;
use crate::install::merge::{ConflictReason, Merge, MergeSide};
use crate::install::patch::{CreatedPatch, create_patch};
use crate::install::plan::{InstallAction, SkillId, SkillUpdate, SkipReason};
use crate::install::review_log::ReviewLog;
use crate::install::source_cache::{SourceCache, read_skill_files};
use crate::install::version::{ResolvedSkill, get_locked_spec, get_update_spec};
use crate::lockfile::checksums::read_plain_text;
use crate::lockfile::{FileChecksums, LockEntry, LockedSource, SkillName};
use crate::skill::SkillFiles;
use crate::skill::exclusion::Exclusion;
use crate::source::{self, SourceError, SourceSpec};
use crate::transaction::compute_path_digest;

pub(super) struct LatestComparer<'a> {
    pub directory: &'a InstallDirectory<'a>,
    pub migrator: ActivationMigrator<'a>,
    pub limits: &'a Limits,
    pub sources: &'a mut SourceCache,
    pub review_log: ReviewLog,
}

impl LatestComparer<'_> {
    pub fn compare_latest(
        &mut self,
        name: &SkillName,
        target: Option<UpdateTarget>,
        policy: EditPolicy,
    ) -> Changes {
        let skill = SkillId::new(self.directory, name);
        self.plan_update(skill.clone(), target, policy)
            .unwrap_or_else(|reason| Changes::from_rejection(skill, reason))
    }

    fn plan_update(
        &mut self,
        skill: SkillId,
        target: Option<UpdateTarget>,
        policy: EditPolicy,
    ) -> Result<Changes, RejectionReason> {
        let directory = self.directory;
        let name = &skill.name;
        let Some(entry) = directory.get_entry(name) else {
            return Ok(Changes::from_skip(skill, SkipReason::NoSource));
        };
        if matches!(entry.source, LockedSource::Symlink(_)) || skill.path.is_symlink() {
            return Ok(Changes::from_skip(skill, SkipReason::Symlink));
        }
        if !skill.path.is_dir() {
            let is_restorable = !matches!(get_locked_spec(directory, name, entry), Ok(None));
            return Ok(Changes::from_skip(skill, SkipReason::NotInstalled { is_restorable }));
        }
        let mut target_entry = entry.clone();
        let is_retargeted = target.is_some();
        let has_new_address = matches!(target, Some(UpdateTarget::Source(_)));
        let Some(spec) = resolve_target(directory, name, &mut target_entry, target)? else {
            return Ok(Changes::from_skip(skill, SkipReason::NoSource));
        };
        let mut version = self.fetch_latest(&spec, name, &target_entry)?;
        let is_source_changed = has_new_address
            || is_retargeted && version.entry.source.to_string() != entry.source.to_string();
        // Git may have converted the line endings of a source in the project.
        let has_locked_files = version.entry.files == entry.files
            || matches!(entry.source, LockedSource::Local(_))
                && entry.files.find_changes(&version.files)?.is_empty();
        let is_current =
            !is_source_changed && has_locked_files && version.entry.subpath == entry.subpath;
        let is_overwrite = matches!(policy, EditPolicy::Overwrite(_));
        let commit = version.entry.source.get_commit().cloned();
        if is_current && !is_overwrite {
            return Ok(Changes::from_skip(skill, SkipReason::Current(commit)));
        }
        let compared_digest = compute_path_digest(&skill.path)?;
        let installed_files =
            entry.get_expected_files().scan_for_update(&skill.path, &version.entry.files)?;
        let local_edits = entry.files.find_changes(&installed_files)?;
        let discards_edits = is_overwrite && !local_edits.is_empty();
        if !is_current {
            let violations = version.files.find_limit_violations(self.limits);
            if !violations.is_empty() {
                return Err(RejectionReason::OverLimits(violations));
            }
        } else if !discards_edits {
            return Ok(Changes::from_skip(skill, SkipReason::Current(commit)));
        }

        let installed_checksums = FileChecksums::from_files(&installed_files)?;
        // With the installed files as the base, every difference is a change in the source.
        let base = if is_overwrite { &installed_checksums } else { &entry.files };
        let winner = match policy {
            EditPolicy::Overwrite(side) | EditPolicy::Merge(ConflictResolution::Take(side)) => {
                Some(side)
            }
            EditPolicy::Merge(_) => None,
        };
        let merge_base = LazyCell::new(|| directory.read_merge_base(name).unwrap_or_default());
        let merge = Merge { base, ours: &installed_files, theirs: &version.files, winner };
        let mut patch = merge.merge_files(|path, checksum| {
            let stored_text = merge_base.get_text(path, checksum.hash);
            stored_text.or_else(|| {
                let locked = LockedSkill { directory, name, entry };
                read_plain_text(&locked.recover_file(path, &checksum, self.sources).ok()?).ok()?
            })
        })?;

        let conflict_copy = ConflictCopy::locate(
            &directory.state,
            name,
            &installed_checksums,
            &version.entry.files,
        );
        let has_conflicts = !patch.conflicts.is_empty();
        // Without the base, our whole file would win, and the source's other changes would be lost.
        let lacks_base =
            patch.conflicts.iter().any(|conflict| conflict.reason == ConflictReason::MissingBase);
        let mut is_resolved =
            !has_conflicts || winner.is_some_and(|side| side == MergeSide::Theirs || !lacks_base);
        if has_conflicts
            && policy == EditPolicy::Merge(ConflictResolution::Manual)
            && conflict_copy.directory.is_dir()
        {
            conflict_copy.apply_resolutions(&mut patch, &installed_files)?;
            is_resolved = true;
        }
        let mut merged_files = patch.apply_to(&installed_files);
        merged_files.source.clone_from(&version.files.source);
        for change in version.entry.files.find_changes(&merged_files)? {
            if entry.drafted_files.contains(&change.path) {
                version.entry.drafted_files.insert(change.path);
            }
        }
        let mut agents = vec![directory.location.agent];
        agents.extend(entry.linked_agents.iter().filter_map(|id| find_agent(id)));
        let mut update = SkillUpdate {
            agents,
            skill: skill.clone(),
            locked_subpath: entry.subpath.clone(),
            version,
            installed_files,
            merged_files,
            local_edits,
            overwrites_edits: discards_edits || has_conflicts && winner != Some(MergeSide::Ours),
            backup: None,
            conflict_copy,
            patch,
            patch_text: None,
            had_patch: entry.patch.is_some(),
        };
        if !is_resolved {
            return Ok(Changes { conflicts: vec![update], ..Changes::default() });
        }
        if let Some(refreshed) = self.refresh_patch(&update, entry, winner)? {
            update.patch_text = Some(refreshed.text);
            update.version.entry.patch = Some(refreshed.locked);
        }
        let mut changes = self.accept_update(update, &installed_checksums)?;
        changes.compared_digests.push((skill.path, compared_digest));
        Ok(changes)
    }

    /// Fails if the merged files must not replace the installed ones.
    fn accept_update(
        &self,
        update: SkillUpdate,
        installed_checksums: &FileChecksums,
    ) -> Result<Changes, RejectionReason> {
        let SkillUpdate { skill, installed_files, merged_files, patch, .. } = &update;
        if let Some((ours, theirs)) = patch.find_collision(installed_files) {
            return Err(RejectionReason::PathCollision { ours, theirs });
        }
        // A pinned path is part of the skill, so `export` would publish the user's ignored file.
        for (path, exclusion) in &installed_files.excluded {
            if *exclusion == Exclusion::Ignored
                && update.version.files.get(path).is_some()
                && merged_files.get(path).is_none()
            {
                return Err(RejectionReason::IgnoredFileCollision(path.clone()));
            }
        }
        if has_valid_frontmatter(installed_files) && !has_valid_frontmatter(merged_files) {
            return Err(RejectionReason::InvalidFrontmatter);
        }
        let file_errors = source::find_file_errors(merged_files);
        if !file_errors.is_empty() {
            return Err(RejectionReason::InvalidFiles(file_errors));
        }
        let mut changes = Changes::default();
        let migration =
            self.migrator.migrate_activation(&skill.path, installed_files, merged_files);
        match migration.map_err(|error| *error) {
            Err(MigrationError { agent, cause: ActivationError::Conflict(conflict) }) => {
                return Err(RejectionReason::UpdateEnables { agent, conflict });
            }
            migration => changes.migrations.push(migration.map_err(|error| error.cause)?),
        }
        // A diff completes a review only if its old side was reviewed.
        if self.review_log.contains(installed_checksums.compute_digest()) {
            changes.reviews.push(FileChecksums::from_files(merged_files)?.compute_digest());
        }
        changes.actions.push(InstallAction::Update(update.into()));
        Ok(changes)
    }

    fn fetch_latest(
        &mut self,
        spec: &SourceSpec,
        name: &SkillName,
        entry: &LockEntry,
    ) -> Result<ResolvedSkill, RejectionReason> {
        let source_skill = self.sources.find_skill(spec, name, entry)?;
        let files = read_skill_files(&source_skill, name, entry)?;
        let mut version = ResolvedSkill::new(self.directory, &source_skill, name.clone(), files)?;
        version.entry.linked_agents.clone_from(&entry.linked_agents);
        version.entry.is_enabled = entry.is_enabled;
        version.entry.omitted_files.clone_from(&entry.omitted_files);
        version.entry.renamed_from.clone_from(&entry.renamed_from);
        Ok(version)
    }

    /// The accepted edits on top of the new version. Edits that were never accepted stay out.
    fn refresh_patch(
        &mut self,
        update: &SkillUpdate,
        entry: &LockEntry,
        winner: Option<MergeSide>,
    ) -> Result<Option<CreatedPatch>, RejectionReason> {
        let Some(locked) = &entry.patch else { return Ok(None) };
        let SkillUpdate { skill, version, installed_files, merged_files, .. } = update;
        let (directory, name) = (self.directory, &*skill.name);
        directory.check_patch_path(name)?;
        if locked.files.find_changes(installed_files)?.is_empty() {
            return Ok(create_patch(&version.entry.files, &version.files, merged_files)?);
        }
        let base =
            LockedSkill { directory, name, entry }.recover_files(installed_files, self.sources)?;
        let ours = &directory.apply_patch_file(name, locked, &base)?;
        let merge = Merge { base: &entry.files, ours, theirs: &version.files, winner };
        let mut result = merge.merge_files(|path, _| read_plain_text(base.get(path)?).ok()?)?;
        // Such a file has the resolution that the installed skill gets.
        for conflict in std::mem::take(&mut result.conflicts) {
            if winner.is_none() {
                result.written.retain(|file| file.path != conflict.path);
                result.written.extend(merged_files.get(&conflict.path).cloned());
                result.deleted.push(conflict.path);
            }
        }
        Ok(create_patch(&version.entry.files, &version.files, &result.apply_to(ours))?)
    }
}

/// The source to update from. Changes the ref or the subpath of `entry` to those of `target`.
fn resolve_target(
    directory: &InstallDirectory,
    name: &str,
    entry: &mut LockEntry,
    target: Option<UpdateTarget>,
) -> Result<Option<SourceSpec>, RejectionReason> {
    match (target, &mut entry.source) {
        (None, _) => {}
        (Some(UpdateTarget::Revision(requested)), LockedSource::Git { revision, .. }) => {
            *revision = requested;
        }
        (Some(UpdateTarget::Revision(_)), _) => return Err(SourceError::NotGit.into()),
        (Some(UpdateTarget::Source(mut spec)), _) => {
            if !spec.subpath.is_empty() {
                entry.subpath = std::mem::take(&mut spec.subpath).parse()?;
            }
            return Ok(Some(*spec));
        }
    }
    get_update_spec(directory, name, entry)
}

fn has_valid_frontmatter(files: &SkillFiles) -> bool {
    let skill = files.parse_skill("");
    skill.is_ok_and(|skill| skill.frontmatter.is_yaml && skill.get_description().is_some())
}
