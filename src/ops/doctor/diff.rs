//! `doctor --diff`: how the copies of a skill differ.

use super::copies::{CopyGroup, find_copy_groups};
use super::inventory::Inventory;
use crate::lockfile::{FileChange, FileChecksums};
use crate::ops::{Diagnostic, ErrorKind, OpsContext, OpsError};
use crate::skill::{SkillFiles, pattern};

/// The changes from a skill's first version to another.
pub struct CopyDiff {
    pub name: String,
    /// The two directories, formatted for display.
    pub display_paths: [String; 2],
    pub files: [SkillFiles; 2],
    /// Empty if only excluded files differ.
    pub changes: Vec<FileChange>,
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` matches no skill whose copies differ")]
pub struct NotDivergedError(String);

impl Diagnostic for NotDivergedError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Rejected
    }
}

/// `inputs` are names, paths or globs. Empty for every diverged skill.
pub fn compare_copies(
    context: &OpsContext,
    inventory: &Inventory,
    inputs: &[String],
) -> Result<Vec<CopyDiff>, OpsError> {
    let mut groups = find_copy_groups(context, inventory);
    groups.retain(|group| group.versions.len() > 1);
    let is_selected = |group: &CopyGroup, input: &String| {
        let path = context.environment.resolve_path(input);
        group.iter_copies().any(|copy| {
            copy.entry.iter_directories().any(|directory| path.starts_with(directory))
                || pattern::select_by_name(input, [group.name, &copy.entry.name], |name| name)
                    .is_ok()
        })
    };
    for input in inputs {
        if !groups.iter().any(|group| is_selected(group, input)) {
            return Err(NotDivergedError(input.clone()).into());
        }
    }
    groups
        .retain(|group| inputs.is_empty() || inputs.iter().any(|input| is_selected(group, input)));

    let mut diffs = Vec::new();
    for CopyGroup { name, versions } in &groups {
        for version in &versions[1..] {
            let directories = [&versions[0][0].directory, &version[0].directory];
            let files = directories.map(|directory| SkillFiles::scan(directory, directory));
            diffs.push(CopyDiff {
                name: (*name).into(),
                display_paths: directories.map(|path| context.environment.format_path(path)),
                changes: FileChecksums::from_files(&files[0])?.find_changes(&files[1])?,
                files,
            });
        }
    }
    Ok(diffs)
}
