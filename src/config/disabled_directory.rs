//! The sibling of a skills directory that holds its disabled skills. No agent reads it.

use std::path::{Path, PathBuf};

use crate::util::paths;

pub const DISABLED_DIRECTORY_NAME: &str = "skills-disabled";
const SUFFIX: &str = "-disabled";

pub fn get_disabled_directory(skills_directory: &Path) -> PathBuf {
    skills_directory.with_file_name(format!("{}{SUFFIX}", paths::get_file_name(skills_directory)))
}

/// The skills directory that `directory` is the sibling of, or else `directory` itself.
pub fn get_enabled_directory(directory: &Path) -> PathBuf {
    let name = paths::get_file_name(directory);
    name.strip_suffix(SUFFIX)
        .map_or_else(|| directory.into(), |name| directory.with_file_name(name))
}
