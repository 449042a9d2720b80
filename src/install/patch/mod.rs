//! Accepted local edits, stored as a git-style patch file beside the lockfile.

mod apply;
mod binary;
mod format;
#[cfg(test)]
mod tests;
mod whitespace;

use std::io;
use std::path::PathBuf;

use super::directory::InstallDirectory;
use super::drift::Drift;
use crate::config::InstallScope;
use crate::lockfile::checksums::{FileChecksum, convert_line_endings, read_plain_text};
use crate::lockfile::{FileChecksums, IdentifierError, LockedPatch};
use crate::skill::SkillFiles;
use crate::skill::files::{FileContent, SkillFile};
use crate::source::{self, SkillFileError};
use crate::util::text::format_byte_size;
use crate::util::{fs, paths, text};

/// Bounds both a patch file and the sum of its decompressed binary files.
const MAX_PATCH_BYTES: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum PatchError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the patch file {0} is missing; restore it from git")]
    Missing(String),
    #[error("the patch file {0} differs from the lockfile; restore it from git")]
    Modified(String),
    #[error("{0} is a symlink, and a patch file is never read or written through one")]
    SymlinkedFile(String),
    #[error("the patch exceeds the hard limit of {}", format_byte_size(MAX_PATCH_BYTES))]
    TooLarge,
    #[error("the patch is malformed: {0}")]
    Syntax(#[from] diffy::patch_set::PatchSetParseError),
    #[error("in the patch, {0}")]
    Path(#[from] IdentifierError),
    #[error("the patch renames or copies `{0}`, or makes it a symlink or a submodule")]
    UnsupportedOperation(String),
    #[error("`{0}` is a secret, a generated file or a symlink, which a patch cannot contain")]
    Excluded(String),
    #[error("the patch does not apply to `{0}`")]
    Inapplicable(String),
    #[error("the patch does not produce the locked `{0}`")]
    ChecksumMismatch(String),
    #[error("the patched skill is invalid: {0}")]
    InvalidResult(SkillFileError),
}

/// A patch file's content, and what the lock entry records about it.
pub(super) struct CreatedPatch {
    pub text: String,
    pub locked: LockedPatch,
}

/// The patch from `base`, which has the checksums `locked`, to `edited`. `None` if they are equal.
pub(super) fn create_patch(
    locked: &FileChecksums,
    base: &SkillFiles,
    edited: &SkillFiles,
) -> Result<Option<CreatedPatch>, PatchError> {
    let changes = locked.find_changes(edited)?;
    if changes.is_empty() {
        return Ok(None);
    }
    check_files(edited)?;
    let mut text = String::new();
    let mut files = locked.clone();
    let mut total_size = 0;
    for change in changes {
        let path = change.path;
        let (old_file, new_file) = (base.get(&path), edited.get(&path));
        if new_file.is_none() && edited.is_excluded_or_unsupported(&path) {
            return Err(PatchError::Excluded(path));
        }
        total_size += old_file.into_iter().chain(new_file).map(|file| file.size).sum::<u64>();
        if total_size > MAX_PATCH_BYTES {
            return Err(PatchError::TooLarge);
        }
        let new_file =
            new_file.map(|file| revert_checkout_conversion(file, old_file)).transpose()?;
        text += &format::format_file_patch(&path, old_file, new_file.as_ref())?;
        match new_file {
            Some(file) => files.0.insert(path, FileChecksum::from_file(&file)?),
            None => files.0.remove(&path),
        };
    }
    if text.len() as u64 > MAX_PATCH_BYTES {
        return Err(PatchError::TooLarge);
    }
    let checksum = whitespace::compute_patch_checksum(&text)?;
    Ok(Some(CreatedPatch { text, locked: LockedPatch { checksum, files } }))
}

/// `file` with the line endings of `base`, so that a patch is the same in every checkout.
fn revert_checkout_conversion(file: &SkillFile, base: Option<&SkillFile>) -> io::Result<SkillFile> {
    let mut file = file.clone();
    let Some(base) = base else { return Ok(file) };
    if !crate::util::platform::HAS_EXECUTABLE_BIT {
        file.executable = base.executable;
    }
    if let (Some(base_text), Some(text)) = (read_plain_text(base)?, read_plain_text(&file)?) {
        let newline = text::detect_newline(&base_text);
        if base_text.contains('\n') && convert_line_endings(&base_text, newline) == base_text {
            return Ok(file.with_bytes(convert_line_endings(&text, newline).as_bytes()));
        }
    }
    Ok(file)
}

fn check_files(files: &SkillFiles) -> Result<(), PatchError> {
    match source::find_file_errors(files).into_iter().next() {
        Some(error) => Err(PatchError::InvalidResult(error)),
        None => Ok(()),
    }
}

impl InstallDirectory<'_> {
    /// A sibling of the skills directory, so that no agent reads it.
    fn get_patch_directory(&self) -> PathBuf {
        let name = paths::get_file_name(&self.location.path);
        self.location.path.with_file_name(format!("{name}-patches"))
    }

    pub(super) fn get_patch_attributes_path(&self) -> PathBuf {
        self.get_patch_directory().join(".gitattributes")
    }

    pub fn get_patch_path(&self, name: &str) -> PathBuf {
        self.get_patch_directory().join(format!("{name}.patch"))
    }

    /// A clone could point a symlink anywhere. A user's own dotfiles may be symlinked.
    pub(super) fn check_patch_path(&self, name: &str) -> Result<(), PatchError> {
        for path in [self.get_patch_directory(), self.get_patch_path(name)] {
            if self.location.scope == InstallScope::Project && path.is_symlink() {
                return Err(PatchError::SymlinkedFile(self.environment.format_path(&path)));
            }
        }
        Ok(())
    }

    /// The content of the patch file, if it has the checksum in `locked`.
    fn read_patch(&self, name: &str, locked: &LockedPatch) -> Result<Vec<u8>, PatchError> {
        self.check_patch_path(name)?;
        let path = self.get_patch_path(name);
        let display_path = self.environment.format_path(&path);
        if !fs::exists(&path) {
            return Err(PatchError::Missing(display_path));
        }
        let size = text::get_regular_file_size(&path)?;
        if size > MAX_PATCH_BYTES {
            return Err(PatchError::TooLarge);
        }
        let content = FileContent::Disk(path);
        let file = SkillFile { path: String::new(), size, executable: false, content };
        whitespace::verify_patch(&file, &locked.checksum)?.ok_or(PatchError::Modified(display_path))
    }

    /// How the patch file differs from `locked`.
    pub(super) fn find_patch_drift(&self, name: &str, locked: &LockedPatch) -> Option<Drift> {
        match self.read_patch(name, locked) {
            Ok(_) => None,
            Err(PatchError::Missing(_)) => Some(Drift::Missing),
            Err(_) => Some(Drift::Edited(Vec::new())),
        }
    }

    /// Applies the patch file to `base`. The result has the checksums in `locked`.
    pub(super) fn apply_patch_file(
        &self,
        name: &str,
        locked: &LockedPatch,
        base: &SkillFiles,
    ) -> Result<SkillFiles, PatchError> {
        let mut files = apply::apply_patch(&self.read_patch(name, locked)?, base)?;
        // The added lines of a trimmed patch have lost their carriage returns.
        for file in &mut files.files {
            if let Some(checksum) = locked.files.0.get(&file.path)
                && let Some(exact_file) = checksum.to_exact_file(file)?
            {
                *file = exact_file;
            }
        }
        check_files(&files)?;
        match locked.files.find_changes(&files)?.into_iter().next() {
            Some(change) => Err(PatchError::ChecksumMismatch(change.path)),
            None => Ok(files),
        }
    }
}
