//! Read-only file system queries, and file contents as plain data.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{paths, platform};

const ARTIFACT_NAMES: [&str; 5] = [".git", ".DS_Store", "__MACOSX", "__pycache__", "Thumbs.db"];
const MAX_SYMLINK_DEPTH: usize = 40;

#[derive(Clone, Debug)]
pub enum FileContent {
    Disk(PathBuf),
    Memory(Arc<[u8]>),
}

/// A file to write below some directory.
#[derive(Clone, Debug)]
pub struct FileEntry {
    pub relative_path: PathBuf,
    pub is_executable: bool,
    pub content: FileContent,
}

/// Whether a tool or the operating system generates entries named `name`. The digests in stored
/// journals skip these entries, so a change to the list needs a new journal version.
pub fn is_artifact(name: &str) -> bool {
    ARTIFACT_NAMES.iter().any(|artifact| name.eq_ignore_ascii_case(artifact))
        || name.starts_with("._")
}

/// The metadata of `path` itself, without following a symlink; `None` if it does not exist.
pub fn read_metadata(path: &Path) -> io::Result<Option<std::fs::Metadata>> {
    match fs_err::symlink_metadata(path) {
        Ok(metadata) => Ok((platform::CASE_SENSITIVE || has_exact_case(path)).then_some(metadata)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// Distinguishes `README.md` from `readme.md` on a case-insensitive file system.
fn has_exact_case(path: &Path) -> bool {
    path.is_symlink() || path.canonicalize().is_ok_and(|real| real.file_name() == path.file_name())
}

/// Unlike [`Path::exists`], this is true for a broken symlink.
pub fn exists(path: &Path) -> bool {
    matches!(read_metadata(path), Ok(Some(_)))
}

/// Whether `path` is a directory, and not a symlink to one.
pub fn is_real_directory(path: &Path) -> bool {
    path.is_dir() && !path.is_symlink()
}

/// Resolves the symlinks in the longest prefix of `path` that exists.
pub fn canonicalize_existing(path: &Path) -> PathBuf {
    for ancestor in path.ancestors() {
        if let Ok(real_ancestor) = ancestor.canonicalize()
            && let Ok(suffix) = path.strip_prefix(ancestor)
        {
            return real_ancestor.components().chain(suffix.components()).collect();
        }
    }
    path.into()
}

/// As [`canonicalize_existing`], but does not resolve the last component.
pub fn canonicalize_parent(path: &Path) -> PathBuf {
    canonicalize_existing(paths::get_parent(path)).join(path.file_name().unwrap_or_default())
}

/// The file that a write to `file` modifies or creates, even through a broken symlink.
pub fn resolve_write_target(file: &Path) -> PathBuf {
    let mut target = canonicalize_parent(file);
    for _ in 0..MAX_SYMLINK_DEPTH {
        let Ok(next) = target.read_link() else { break };
        target = canonicalize_parent(&paths::get_parent(&target).join(next));
    }
    target
}
