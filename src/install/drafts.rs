//! Skills that an agent has proposed. A draft is not yet the user's, so it has no undo history.

use std::io;
use std::path::{Path, PathBuf};

use super::merge::{Merge, MergeResult, MergeSide};
use super::merge_base::MergeBase;
use crate::config::{Environment, InstallScope, StateDirectory};
use crate::skill::SkillFiles;
use crate::transaction::disk;
use crate::util::{fs, paths, platform};

impl StateDirectory {
    /// The directory of each draft.
    pub fn list_drafts(&self) -> impl Iterator<Item = PathBuf> {
        let entries = self.get_drafts_directory().read_dir().into_iter().flatten().flatten();
        entries.map(|entry| entry.path())
    }

    /// Writes a draft atomically, replacing any earlier one, and returns its directory. `name` and
    /// the paths of `files` must have been validated. `base` is the skill as it is installed now.
    pub fn save_draft(
        &self,
        name: &str,
        files: &SkillFiles,
        base: &SkillFiles,
    ) -> io::Result<PathBuf> {
        disk::create_ignored_directory(&self.path)?;
        let temporary_directory = tempfile::tempdir_in(&self.path)?;
        let staging_directory = temporary_directory.path().join("new");
        for file in &files.files {
            let path = staging_directory.join(&file.path);
            fs_err::create_dir_all(paths::get_parent(&path))?;
            io::copy(&mut file.open_reader()?, &mut fs_err::File::create_new(&path)?)?;
            platform::set_executable(&path, file.executable)?;
        }
        let directory = self.get_drafts_directory().join(name);
        fs_err::create_dir_all(self.get_drafts_directory())?;
        if fs::exists(&directory) {
            disk::rename_path(&directory, &temporary_directory.path().join("old"))?;
        }
        let base_path = get_base_path(&directory);
        fs_err::create_dir_all(paths::get_parent(&base_path))?;
        MergeBase::from_files(base, None)?.write(&mut fs_err::File::create(&base_path)?)?;
        disk::rename_path(&staging_directory, &directory)?;
        Ok(directory)
    }
}

/// The file that stores the skill as it was when `draft` was made.
pub(super) fn get_base_path(draft: &Path) -> PathBuf {
    let file_name = format!("{}.json", paths::get_file_name(draft));
    paths::get_parent(draft).with_file_name("draft-bases").join(file_name)
}

/// Whether `path` is in the drafts directory of either scope.
pub(super) fn is_draft(environment: &Environment, path: &Path) -> bool {
    let path = fs::canonicalize_existing(path);
    // This runs for each imported skill, and locating a state directory takes many system calls.
    if !path.iter().any(|component| component == "drafts") {
        return false;
    }
    [InstallScope::Project, InstallScope::User].into_iter().any(|scope| {
        path.starts_with(StateDirectory::locate(environment, scope).get_drafts_directory())
    })
}

/// The changes that `draft`, which contains `proposed`, makes to the `installed` files.
pub(super) fn merge_draft(
    draft: &Path,
    proposed: &SkillFiles,
    installed: &SkillFiles,
) -> io::Result<MergeResult> {
    // Without a base, every file of the draft counts as proposed, and none as deleted.
    let base = MergeBase::read(&get_base_path(draft)).unwrap_or_default();
    let winner = Some(MergeSide::Theirs);
    Merge { base: &base.checksums, ours: installed, theirs: proposed, winner }
        .merge_files(|path, checksum| base.get_text(path, checksum.hash))
}
