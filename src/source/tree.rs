//! A source's files on disk: the user's own directory, or a temporary one.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use tempfile::TempDir;

use super::entry::EntryError;
use crate::skill::exclusion::Exclusion;
use crate::util::platform;

#[derive(Debug, Default)]
pub struct SourceTree {
    pub root: PathBuf,
    /// The name for a skill in the root whose frontmatter gives no usable name.
    pub title: String,
    /// Whether `root` is named after the skill in it, as opposed to a repository or a temporary name.
    pub is_root_named: bool,
    /// Entries of a commit or an archive that were not written. Each rejects only the skill
    /// that contains it.
    pub unwritten: Vec<(String, EntryError)>,
    pub excluded: Vec<(String, Exclusion)>,
    /// For a git source, every path in the commit, including those that were not fetched.
    pub committed_paths: Option<Arc<HashSet<String>>>,
    temp_directory: Option<TempDir>,
}

impl SourceTree {
    pub fn from_directory(root: &Path) -> Self {
        Self {
            root: root.into(),
            title: crate::util::paths::get_file_name(root).into(),
            is_root_named: !root.join(".git").exists(),
            ..Self::default()
        }
    }

    /// An empty tree, deleted when it is dropped.
    pub fn create_temporary(title: &str) -> io::Result<Self> {
        let temp_directory = create_temp_directory()?;
        let root = temp_directory.path().join("files");
        fs_err::create_dir(&root)?;
        Ok(Self {
            root,
            title: title.into(),
            temp_directory: Some(temp_directory),
            ..Self::default()
        })
    }

    pub fn is_temporary(&self) -> bool {
        self.temp_directory.is_some()
    }
}

/// Every directory that [`create_temp_directory`] has created, including deleted ones.
static TEMP_DIRECTORIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Only its owner can read it, since it may contain a private repository.
pub fn create_temp_directory() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    if let Some(permissions) = platform::get_owner_only_permissions() {
        builder.permissions(permissions);
    }
    let mut directories = TEMP_DIRECTORIES.lock().unwrap_or_else(PoisonError::into_inner);
    builder
        .prefix("skills-")
        .tempdir()
        .inspect(|directory| directories.push(directory.path().into()))
}

/// Deletes every fetched file, for a process that exits without running destructors.
pub fn remove_temp_directories() {
    for directory in TEMP_DIRECTORIES.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
        let _ = std::fs::remove_dir_all(directory);
    }
}
