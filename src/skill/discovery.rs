//! The rules that every search for skills shares.

use std::path::{Path, PathBuf};

use super::{SKILL_FILE, Skill, exclusion, is_skill_file};
use crate::util::paths;

/// The `SKILL.md` in `directory`, in any letter case, preferring the exact name. It reads the
/// directory's entries, because a file system may ignore case.
pub fn find_skill_file(directory: &Path) -> Option<PathBuf> {
    let entries = directory.read_dir().ok()?.flatten();
    entries
        .filter(|entry| is_skill_file(&entry.file_name().to_string_lossy()))
        .min_by_key(|entry| entry.file_name() != SKILL_FILE)
        .map(|entry| entry.path())
}

/// Whether `file` makes its directory a skill. A `skill.md` in another letter case may be a page
/// about skills, so it counts only at `skills/<name>/`, or with a `name` and a `description`.
pub fn is_skill_document(file: &Path) -> bool {
    if !is_skill_file(&paths::get_file_name(file)) {
        return false;
    }
    if file.ends_with(SKILL_FILE) || paths::get_parent(paths::get_parent(file)).ends_with("skills")
    {
        return true;
    }
    // A symlink in a fetched source may point anywhere, so it is not read.
    !file.is_symlink()
        && Skill::read_head(file)
            .is_ok_and(|skill| skill.get("name").is_some() && skill.get("description").is_some())
}

/// Whether a directory named `name` holds generated files or installed dependencies.
pub fn is_skipped_directory(name: &str) -> bool {
    matches!(name, "node_modules" | ".venv") || exclusion::is_artifact(name)
}
