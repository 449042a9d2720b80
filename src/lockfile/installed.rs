//! The files of an installed skill, as its lockfile defines them.

use std::path::Path;

use super::Lockfile;
use crate::skill::SkillFiles;
use crate::skill::exclusion::Exclusion;
use crate::util::paths;

/// The files of an installed skill, including a credential file that its lockfile pins.
pub fn scan_installed_files(directory: &Path) -> SkillFiles {
    let mut files = SkillFiles::scan(directory, directory);
    // A lockfile or file that cannot be read leaves the credential file excluded.
    if files.excluded.iter().any(|(_, reason)| *reason == Exclusion::Secret)
        && let Ok(lockfile) = Lockfile::read(&Lockfile::get_path(paths::get_parent(directory)))
        && let Some(entry) = lockfile.skills.get(&*paths::get_file_name(directory))
    {
        let _ = entry.files.include_pinned_secrets(&mut files, directory);
    }
    files
}
