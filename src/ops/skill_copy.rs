//! The files of a catalog entry as they are copied out of its directory, for `export` and `new`.

use std::io;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::skill_validation::join_messages;
use crate::catalog::{CatalogEntry, ContentError};
use crate::config::Environment;
use crate::skill::files::{FileContent, SkillFile};
use crate::skill::{SKILL_FILE, SkillFiles};
use crate::source::{self, SkillFileError};
use crate::util::{paths, text};

#[derive(Debug, thiserror::Error)]
pub enum CopyError {
    #[error(transparent)]
    Content(#[from] ContentError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{}", join_messages(.0))]
    Files(Vec<SkillFileError>),
}

/// A file in a skill's directory that is not part of the skill.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ExcludedFile {
    /// The path within the skill.
    pub path: String,
    /// Why it is excluded.
    pub reason: String,
}

/// The files of `entry`, if all of them can be copied. A standalone file becomes a `SKILL.md`.
pub(super) fn collect_skill_files(
    entry: &CatalogEntry,
    environment: &Environment,
) -> Result<SkillFiles, CopyError> {
    let path = entry.get_path().ok_or_else(|| ContentError::Bundled(entry.name.clone()))?;
    let files = if let Some(directory) = entry.get_directory() {
        let real_directory = fs_err::canonicalize(directory)?;
        SkillFiles::scan(directory, find_symlink_boundary(&real_directory, environment))
    } else {
        let (_, size) = text::open_regular_file(path)?;
        let content = FileContent::Disk(path.into());
        let file = SkillFile { path: SKILL_FILE.into(), size, executable: false, content };
        SkillFiles::from_files([file])
    };
    let mut errors = source::find_file_errors(&files);
    errors.extend(source::find_lfs_pointers(&files));
    if errors.is_empty() { Ok(files) } else { Err(CopyError::Files(errors)) }
}

/// The directory that a symlink's target must be in: the repository, or else the skills directory.
fn find_symlink_boundary<'a>(directory: &'a Path, environment: &Environment) -> &'a Path {
    if let Some(root) = environment.find_repository_root(directory) {
        return root;
    }
    let parent = paths::get_parent(directory);
    if parent.ends_with("skills") { parent } else { directory }
}

pub(super) fn list_excluded_files(files: &SkillFiles) -> Vec<ExcludedFile> {
    let excluded = files.excluded.iter();
    excluded
        .map(|(path, reason)| ExcludedFile { path: path.clone(), reason: reason.to_string() })
        .collect()
}
