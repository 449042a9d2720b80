//! Compares installed skills with the exact files that the lockfile pins.

use std::io;

use super::changes::Changes;
use super::relocate::MovePlanner;
use crate::install::desired::RestorePolicy;
use crate::install::directory::InstallDirectory;
use crate::install::drift::{Drift, DriftedPath, find_drift, find_drift_before_move};
use crate::install::error::RejectionReason;
use crate::install::locked_files::LockedSkill;
use crate::install::patch::{PatchError, create_patch};
use crate::install::plan::{InstallAction, RejectedSkill, Restoration, SkillId, SkipReason};
use crate::install::source_cache::SourceCache;
use crate::install::version::{ResolvedSkill, get_locked_spec, pin_spec};
use crate::lockfile::{LockEntry, LockedSource, SkillName};
use crate::transaction::compute_path_digest;
use crate::util::{fs, parallel};

/// Fetches only the sources of the skills that are restored.
pub(super) fn compare_locked(
    directory: &InstallDirectory,
    move_planner: &MovePlanner,
    skills: Vec<(SkillName, RestorePolicy)>,
    sources: &mut SourceCache,
) -> io::Result<Changes> {
    let comparisons = parallel::map(skills, |(name, policy)| {
        let entry = directory.get_entry(&name)?;
        let drifted = find_drift(directory, &name, entry);
        Some((name, entry, policy, drifted))
    });
    let mut changes = Changes::default();
    let mut moves = Changes::default();
    let mut restorations = Vec::new();
    for (name, entry, policy, drifted) in comparisons.into_iter().flatten() {
        let mut drifted = drifted?;
        let skill_path = directory.get_skill_path(&name);
        let is_missing = drifted
            .first()
            .is_some_and(|own| own.path == skill_path && own.drift == Drift::Missing);
        if is_missing && matches!(policy, RestorePolicy::Unedited | RestorePolicy::All) {
            let planned = move_planner.compare_location(&name, entry.is_enabled);
            if let Some(InstallAction::Move(_, skill_move)) = planned.actions.first() {
                drifted = find_drift_before_move(directory, &name, entry, skill_move)?;
            } else if !planned.rejected.is_empty() {
                drifted.clear();
            }
            moves.append(planned);
        }
        let (restored, preserved): (Vec<_>, Vec<_>) =
            drifted.into_iter().partition(|drifted| match policy {
                RestorePolicy::None => false,
                RestorePolicy::Links => !is_missing && is_missing_link(directory, &name, drifted),
                RestorePolicy::Unedited => !drifted.drift.is_local_edit(),
                RestorePolicy::All => true,
            });
        if !preserved.is_empty() {
            let skill = SkillId::new(directory, &name);
            changes.append(Changes::from_skip(skill, SkipReason::Drifted(preserved)));
        }
        for DriftedPath { path, .. } in &restored {
            changes.compared_digests.push((path.clone(), compute_path_digest(path)?));
        }
        if !restored.is_empty() {
            restorations.push((name, entry, restored));
        }
    }
    let mut specs = Vec::new();
    for (name, entry, restored) in &restorations {
        if restored.iter().any(|drifted| drifted.path == directory.get_skill_path(name))
            && let Ok(Some(spec)) = get_locked_spec(directory, name, entry)
        {
            specs.extend(pin_spec(&spec, entry).ok());
        }
    }
    sources.prefetch_sources(&specs);
    for (name, entry, restored) in restorations {
        let skill = SkillId::new(directory, &name);
        match plan_restoration(directory, &skill, entry, &restored, sources) {
            Ok(restoration) => {
                changes.actions.push(InstallAction::Restore(restoration.into()));
            }
            Err(reason) => {
                let drifted_paths = restored.into_iter().map(|drifted| drifted.path).collect();
                changes.rejected.push(RejectedSkill { skill, reason, drifted_paths });
            }
        }
    }
    // A move takes the restored files with it.
    changes.append(moves);
    Ok(changes)
}

fn is_missing_link(directory: &InstallDirectory, name: &str, drifted: &DriftedPath) -> bool {
    drifted.drift == Drift::Missing && drifted.path != directory.get_patch_path(name)
}

fn plan_restoration(
    directory: &InstallDirectory,
    skill: &SkillId,
    entry: &LockEntry,
    restored: &[DriftedPath],
    sources: &mut SourceCache,
) -> Result<Restoration, RejectionReason> {
    let name = &skill.name;
    let version = fetch_needed_version(directory, skill, entry, restored, sources)?;
    let mut patched_files = None;
    let mut patch_text = None;
    if let Some(locked) = &entry.patch {
        let patch_path = directory.get_patch_path(name);
        if let Some(version) = &version {
            patched_files = Some(directory.apply_patch_file(name, locked, &version.files)?);
        } else if restored.iter().any(|drifted| drifted.path == patch_path) {
            // The installed files reproduce the patch file, unless they have been edited since.
            directory.check_patch_path(name)?;
            let installed = locked.files.scan_installed(&skill.path, &entry.files)?;
            let base = LockedSkill { directory, name, entry }.recover_files(&installed, sources)?;
            let patch = create_patch(&entry.files, &base, &installed)?
                .filter(|patch| patch.locked == *locked)
                .ok_or_else(|| {
                    PatchError::Modified(directory.environment.format_path(&patch_path))
                })?;
            patch_text = Some(patch.text);
        }
    }
    let paths = restored.iter().map(|drifted| (drifted.clone(), None)).collect();
    Ok(Restoration { skill: skill.clone(), paths, version, patched_files, patch_text })
}

/// `None` if only symlinks or the patch file are `restored`.
fn fetch_needed_version(
    directory: &InstallDirectory,
    skill: &SkillId,
    entry: &LockEntry,
    restored: &[DriftedPath],
    sources: &mut SourceCache,
) -> Result<Option<ResolvedSkill>, RejectionReason> {
    let build_no_source = || RejectionReason::NoSource(entry.source.to_string());
    let restores_skill = restored.iter().any(|drifted| drifted.path == skill.path);
    if matches!(entry.source, LockedSource::Symlink(_)) {
        if restores_skill
            && !directory.resolve_local_path(&entry.source).ok_or_else(build_no_source)?.is_dir()
        {
            return Err(RejectionReason::Gone);
        }
        return Ok(None);
    }
    let restores_copy = restored.iter().any(|drifted| {
        fs::is_real_directory(&drifted.path) && !matches!(drifted.drift, Drift::Misplaced { .. })
    });
    if !restores_skill && !restores_copy {
        return Ok(None);
    }
    let name = &skill.name;
    let spec = get_locked_spec(directory, name, entry)?.ok_or_else(build_no_source)?;
    let files = LockedSkill { directory, name, entry }.fetch_files(&spec, sources)?;
    Ok(Some(ResolvedSkill {
        name: name.clone(),
        files,
        entry: entry.clone(),
        external_path: entry
            .source
            .get_address()
            .map_or_else(|| directory.find_requested_path(name), |_| None),
        private_query: None,
    }))
}
