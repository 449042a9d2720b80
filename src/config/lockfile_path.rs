//! The location of a lockfile, which the layers below the lockfile format also need.

use std::path::{Path, PathBuf};

use crate::util::paths;

pub const LOCKFILE_NAME: &str = "skills.lock";

/// The lockfile of `skills_directory` is in its parent directory.
pub fn get_lockfile_path(skills_directory: &Path) -> PathBuf {
    paths::get_parent(skills_directory).join(LOCKFILE_NAME)
}
