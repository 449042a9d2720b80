//! Finds the installed skills whose lock entry is gone.

use std::cell::LazyCell;
use std::path::PathBuf;

use crate::install::InstallDirectory;
use crate::util::git;

/// The unedited skills that were installed from a lock entry that has since been deleted, as by a
/// pull in a project that ignores its skills directories.
pub(super) fn find_obsolete(directory: &InstallDirectory) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for parent in [true, false].map(|is_enabled| directory.location.get_directory(is_enabled)) {
        let tracked_names = LazyCell::new(|| git::list_tracked_names(&parent));
        for entry in parent.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if directory.get_entry(&name).is_none()
                && directory.is_unedited_installation(&entry.path())
                && !tracked_names.contains(&name)
            {
                paths.push(entry.path());
            }
        }
    }
    paths.sort_unstable();
    paths
}
