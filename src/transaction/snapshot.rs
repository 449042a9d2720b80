//! Hashes of the tree at a path, to detect later changes to it.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use crate::util::hash::Hash;
use crate::util::{fs, paths, platform};

/// Every entry at and below a path, sorted by relative path. Empty if the path does not exist.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Snapshot(Vec<(String, Hash)>);

impl Snapshot {
    /// Follows no symlink, and skips generated files such as `__pycache__`.
    pub fn from_path(root: &Path) -> io::Result<Self> {
        if fs::read_metadata(root)?.is_none() {
            return Ok(Self::default());
        }
        let mut entries = Vec::new();
        let walker = WalkDir::new(root).follow_root_links(false).into_iter();
        for entry in walker.filter_entry(|entry| !is_skipped(entry)) {
            let entry = entry?;
            let relative_path = entry.path().strip_prefix(root).unwrap_or(entry.path());
            entries.push((paths::to_slash_string(relative_path), hash_entry(&entry)?));
        }
        entries.sort_unstable();
        Ok(Self(entries))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `None` if the path does not exist.
    pub fn compute_digest(&self) -> Option<Hash> {
        let parts = self.0.iter().map(|(path, hash)| (path.as_str(), *hash));
        (!self.is_empty()).then(|| Hash::from_parts(parts))
    }

    /// The first entry in which the current tree at `root` differs from this snapshot.
    pub fn find_first_change(&self, root: &Path) -> io::Result<Option<PathBuf>> {
        let current = Self::from_path(root)?;
        let changed = current.find_entry_not_in(self).or_else(|| self.find_entry_not_in(&current));
        Ok(changed.map(|path| root.iter().chain(path).collect()))
    }

    fn find_entry_not_in(&self, other: &Self) -> Option<&Path> {
        let (path, _) = self.0.iter().find(|entry| other.0.binary_search(entry).is_err())?;
        Some(Path::new(path))
    }
}

/// The digest of the current tree at `path`; `None` if it does not exist.
pub fn compute_path_digest(path: &Path) -> io::Result<Option<Hash>> {
    Ok(Snapshot::from_path(path)?.compute_digest())
}

/// A `.git` directory is not skipped, because it may contain the user's work.
fn is_skipped(entry: &DirEntry) -> bool {
    let name = paths::get_file_name(entry.path());
    entry.depth() > 0 && name != ".git" && fs::is_artifact(&name)
}

/// The tags are inputs to stored hashes, and must not change.
fn hash_entry(entry: &DirEntry) -> io::Result<Hash> {
    let path = entry.path();
    let file_type = entry.file_type();
    let tagged_hash = if file_type.is_file() {
        let is_executable = platform::is_executable(&walkdir::metadata(path)?);
        let tag = if is_executable { "program" } else { "file" };
        (tag, Hash::from_reader(fs_err::File::open(path)?)?)
    } else if file_type.is_symlink() {
        ("link", Hash::from_bytes(fs_err::read_link(path)?.as_os_str().as_encoded_bytes()))
    } else {
        (if file_type.is_dir() { "folder" } else { "special" }, Hash::from_bytes([]))
    };
    Ok(Hash::from_parts([tagged_hash]))
}
