//! The sources of installed skills, for operations that only read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{FileChange, LockEntry, LockedSource, Lockfile, LockfileError, scan_installed_files};
use crate::config::get_enabled_directory;
use crate::util::paths;

/// The lockfiles of some skills directories, each read once.
#[derive(Debug, Default)]
pub struct Provenance {
    /// By skills directory.
    lockfiles: BTreeMap<PathBuf, Lockfile>,
    /// One for each lockfile or entry that could not be read.
    pub errors: Vec<LockfileError>,
}

#[derive(Clone, Debug)]
pub struct ImportedSkill<'a> {
    pub entry: &'a LockEntry,
    directory: PathBuf,
}

impl Provenance {
    /// Reads the lockfiles that cover `skill_directories`. For a symlinked skill, pass its target
    /// too, since the lockfile may belong to that.
    pub fn load<'a>(skill_directories: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut provenance = Self::default();
        let mut parents: Vec<_> = skill_directories.into_iter().map(paths::get_parent).collect();
        parents.dedup_by_key(|parent| parent.as_os_str());
        for parent in parents {
            // A lockfile does not cover its other siblings, such as `commands`.
            if !get_enabled_directory(parent).ends_with("skills")
                || provenance.lockfiles.contains_key(parent)
            {
                continue;
            }
            let path = Lockfile::get_path(parent);
            let result = Lockfile::read_valid_entries(&path, &mut provenance.errors);
            let lockfile = result.unwrap_or_else(|error| {
                provenance.errors.push(error);
                Lockfile::default()
            });
            provenance.lockfiles.insert(parent.into(), lockfile);
        }
        provenance
    }

    /// `None` if the skill in `directory` was not imported.
    pub fn get(&self, directory: &Path) -> Option<ImportedSkill<'_>> {
        let lockfile = self.lockfiles.get(paths::get_parent(directory))?;
        let entry = lockfile.skills.get(&*paths::get_file_name(directory))?;
        Some(ImportedSkill { entry, directory: directory.into() })
    }
}

impl ImportedSkill<'_> {
    /// How the installed files differ from the imported ones with their patch. This reads every file.
    pub fn find_changes(&self) -> Vec<FileChange> {
        if matches!(self.entry.source, LockedSource::Symlink(_)) {
            return Vec::new();
        }
        let installed = scan_installed_files(&self.directory);
        self.entry.get_expected_files().find_changes(&installed).unwrap_or_default()
    }
}
