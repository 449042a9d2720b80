//! Lexical path operations, which make no system call.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

/// Removes `.` and `..` components, without resolving symlinks.
pub fn normalize_path(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    for component in path.components() {
        match (component, normalized.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(normalized.pop()),
            _ => normalized.push(component),
        }
    }
    normalized
}

/// `path` relative to the directory `base`. Both must be absolute and normalized.
pub fn make_relative(path: &Path, base: &Path) -> PathBuf {
    pathdiff::diff_paths(path, base).unwrap_or_else(|| path.into())
}

/// A path with forward slashes, as archives, lockfiles and reports have on every platform.
pub fn to_slash_string(path: &Path) -> String {
    let text = path.to_string_lossy();
    match std::path::MAIN_SEPARATOR {
        '/' => text.into_owned(),
        separator => text.replace(separator, "/"),
    }
}

/// The last component, or an empty string for a root.
pub fn get_file_name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// The parent of `path`, or `path` itself for a root.
pub fn get_parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
