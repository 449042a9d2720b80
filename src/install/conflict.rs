//! The copy of conflicting files in which the user resolves them. No agent reads that copy.

use std::io;
use std::path::{Path, PathBuf};

use super::error::RejectionReason;
use super::merge::{MergeConflict, MergeResult, OURS_MARKER, THEIRS_MARKER};
use crate::config::StateDirectory;
use crate::lockfile::FileChecksums;
use crate::skill::files::SkillFiles;
use crate::transaction::disk;
use crate::util::hash::Hash;
use crate::util::{paths, platform};

/// The directory may not exist yet.
#[derive(Clone, Debug)]
pub struct ConflictCopy {
    pub directory: PathBuf,
}

impl ConflictCopy {
    /// The name covers both sides, so that the resolution of one conflict never applies to another.
    pub(super) fn locate(
        state: &StateDirectory,
        name: &str,
        ours: &FileChecksums,
        theirs: &FileChecksums,
    ) -> Self {
        let sides = [("ours", ours.compute_digest()), ("theirs", theirs.compute_digest())];
        let key = Hash::from_parts(sides).to_short_hex();
        Self { directory: state.locate_persistent(format!("conflicts/{name}-{}", &key[..8])) }
    }

    /// The copies of earlier conflicts in the same skill.
    pub fn find_outdated_copies(&self) -> Vec<PathBuf> {
        let get_skill_name =
            |copy: &Path| Some(paths::get_file_name(copy).rsplit_once('-')?.0.to_owned());
        let skill_name = get_skill_name(&self.directory);
        let entries = paths::get_parent(&self.directory).read_dir().into_iter().flatten().flatten();
        let copies = entries.map(|entry| entry.path());
        copies
            .filter(|copy| *copy != self.directory && get_skill_name(copy) == skill_name)
            .collect()
    }

    /// Does nothing if the copy exists, since the user may be editing it.
    pub(super) fn write(
        &self,
        state: &StateDirectory,
        conflicts: &[MergeConflict],
    ) -> io::Result<()> {
        if self.directory.exists() {
            return Ok(());
        }
        disk::create_ignored_directory(&state.path)?;
        let staging_directory = self.directory.with_extension("part");
        fs_err::create_dir_all(&staging_directory)?;
        // The user's side may come from a file that others cannot read.
        if let Some(permissions) = platform::get_owner_only_permissions() {
            fs_err::set_permissions(&staging_directory, permissions)?;
        }
        for file in conflicts.iter().filter_map(|conflict| conflict.marked_file.as_ref()) {
            let path = staging_directory.join(&file.path);
            fs_err::create_dir_all(paths::get_parent(&path))?;
            disk::write_file(&path, &file.read_bytes()?)?;
        }
        disk::rename_path(&staging_directory, &self.directory)
    }

    /// Replaces each conflicting file in `merged` with its copy. A deleted copy deletes the file.
    /// A file that `ours` excludes was never copied, and is preserved.
    pub(super) fn apply_resolutions(
        &self,
        merged: &mut MergeResult,
        ours: &SkillFiles,
    ) -> Result<(), RejectionReason> {
        for MergeConflict { path, marked_file, .. } in &merged.conflicts {
            if ours.is_excluded_or_unsupported(path) {
                continue;
            }
            merged.written.retain(|file| file.path != *path);
            merged.deleted.retain(|deleted| deleted != path);
            let copy = self.directory.join(path);
            let Some(marked_file) = marked_file.as_ref().filter(|_| copy.exists()) else {
                merged.deleted.push(path.clone());
                continue;
            };
            let bytes = fs_err::read(&copy)?;
            let resolved_file = marked_file.with_bytes(&bytes);
            if has_markers(&resolved_file.read_text()?.unwrap_or_default()) {
                return Err(RejectionReason::ConflictMarkers(copy));
            }
            // A binary file or a deletion has no markers, so it needs an edit or an acceptance.
            let acceptance = copy.with_added_extension("resolved");
            if bytes == *marked_file.read_bytes()? && !acceptance.exists() {
                return Err(RejectionReason::UnresolvedConflict { copy, acceptance });
            }
            merged.written.push(resolved_file);
        }
        Ok(())
    }
}

fn has_markers(text: &str) -> bool {
    text.lines().any(|line| line.starts_with(OURS_MARKER) || line.starts_with(THEIRS_MARKER))
}
