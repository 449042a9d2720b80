//! Compares the locked version of a skill with the installed files, or with its source.

use super::directory::InstallDirectory;
use super::error::RejectionReason;
use super::locked_files::LockedSkill;
use super::source_cache::{SourceCache, read_skill_files};
use super::version::get_update_spec;
use crate::lockfile::{FileChange, LockEntry};
use crate::skill::SkillFiles;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComparisonTarget {
    Installed,
    /// The latest version in the source.
    Upstream,
}

#[derive(Default)]
pub struct Comparison {
    /// The locked version, without its patch. Empty if there are no `changes`.
    pub old_files: SkillFiles,
    pub new_files: SkillFiles,
    pub changes: Vec<FileChange>,
}

pub fn compare_with_locked(
    directory: &InstallDirectory,
    name: &str,
    entry: &LockEntry,
    target: ComparisonTarget,
    sources: &mut SourceCache,
) -> Result<Comparison, RejectionReason> {
    let path = directory.get_skill_path(name);
    let installed = entry.get_expected_files().scan_installed(&path, &entry.files)?;
    let new_files = match target {
        ComparisonTarget::Installed if !path.is_dir() => return Err(RejectionReason::NotInstalled),
        ComparisonTarget::Installed => installed.clone(),
        ComparisonTarget::Upstream => {
            let spec = get_update_spec(directory, name, entry)?
                .ok_or_else(|| RejectionReason::NoSource(entry.source.to_string()))?;
            read_skill_files(&sources.find_skill(&spec, name, entry)?, name, entry)?
        }
    };
    let changes = entry.files.find_changes(&new_files)?;
    if changes.is_empty() {
        return Ok(Comparison::default());
    }
    let old_files = LockedSkill { directory, name, entry }.recover_files(&installed, sources)?;
    Ok(Comparison { old_files, new_files, changes })
}
