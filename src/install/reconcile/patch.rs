//! Compares the local edits of a skill with its accepted patch.

use super::changes::Changes;
use crate::install::directory::InstallDirectory;
use crate::install::drift::{self, Drift};
use crate::install::error::RejectionReason;
use crate::install::locked_files::LockedSkill;
use crate::install::patch::create_patch;
use crate::install::plan::{InstallAction, Notice, PatchChange, SkillId, SkipReason};
use crate::install::source_cache::SourceCache;
use crate::install::version::ResolvedSkill;
use crate::lockfile::{LockedSource, SkillName};
use crate::skill::files::is_ignored_by_git;
use crate::transaction::compute_path_digest;

pub(super) fn compare_edits(
    directory: &InstallDirectory,
    name: &SkillName,
    sources: &mut SourceCache,
) -> Changes {
    let skill = SkillId::new(directory, name);
    plan_patch(directory, skill.clone(), sources)
        .unwrap_or_else(|reason| Changes::from_rejection(skill, reason))
}

fn plan_patch(
    directory: &InstallDirectory,
    skill: SkillId,
    sources: &mut SourceCache,
) -> Result<Changes, RejectionReason> {
    let name = &skill.name;
    let Some(entry) = directory.get_entry(name).filter(|entry| entry.source != LockedSource::Draft)
    else {
        return Ok(Changes::from_skip(skill, SkipReason::NoSource));
    };
    if matches!(entry.source, LockedSource::Symlink(_)) || skill.path.is_symlink() {
        return Ok(Changes::from_skip(skill, SkipReason::Symlink));
    }
    directory.check_patch_path(name)?;
    let compared_digest = compute_path_digest(&skill.path)?;
    let is_file_intact =
        entry.patch.as_ref().is_none_or(|patch| directory.find_patch_drift(name, patch).is_none());
    match drift::find_content_drift(directory, &skill.path, entry)? {
        None if is_file_intact => return Ok(Changes::from_skip(skill, SkipReason::Current(None))),
        Some(Drift::Missing) => return Err(RejectionReason::NotInstalled),
        // A pull does not update ignored files, so the patch would revert a teammate's change.
        Some(Drift::Stale(changes))
            if changes.iter().any(|change| is_ignored_by_git(&skill.path.join(&change.path))) =>
        {
            return Err(RejectionReason::Stale);
        }
        _ => {}
    }
    let installed_files = entry.get_expected_files().scan_installed(&skill.path, &entry.files)?;
    let base = LockedSkill { directory, name, entry }.recover_files(&installed_files, sources)?;
    let (text, locked) = create_patch(&entry.files, &base, &installed_files)?
        .map(|patch| (patch.text, patch.locked))
        .unzip();

    let mut changes = Changes::default();
    let path = directory.get_patch_path(name);
    if text.is_some() && is_ignored_by_git(&path) {
        let display_paths = vec![directory.environment.format_path(&path)];
        changes.warnings.push(Notice::IgnoredFiles { display_paths });
    }
    let edits = entry.files.find_changes(&installed_files)?;
    let mut version = ResolvedSkill {
        name: name.clone(),
        files: base,
        entry: entry.clone(),
        external_path: directory.read_merge_base(name).and_then(|base| base.external_path),
        private_query: None,
    };
    version.entry.patch = locked;
    changes.compared_digests.push((skill.path.clone(), compared_digest));
    let change = PatchChange { skill, path, text, edits, installed_files, version };
    changes.actions.push(InstallAction::Patch(change.into()));
    Ok(changes)
}
