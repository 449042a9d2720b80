//! Locates a checkout's git directories without running git.

use std::path::{Path, PathBuf};

use super::{paths, text};

/// The repository's uncommitted ignore file, relative to its common directory.
pub const EXCLUDE_FILE: &str = "info/exclude";

/// The git directory of `checkout`. In a linked worktree or a submodule, `.git` is a file that names it.
pub fn find_git_directory(checkout: &Path) -> Option<PathBuf> {
    let dot_git = checkout.join(".git");
    if dot_git.is_dir() {
        return Some(dot_git);
    }
    let directory = checkout.join(read_pointer_file(&dot_git)?.strip_prefix("gitdir:")?.trim());
    directory.join("HEAD").is_file().then(|| paths::normalize_path(&directory))
}

/// For a linked worktree, the git directory that it shares with the main checkout.
pub fn find_common_directory(checkout: &Path) -> Option<PathBuf> {
    read_common_directory(&find_git_directory(checkout)?)
}

/// As [`find_common_directory`], given the checkout's `git_directory`.
pub fn read_common_directory(git_directory: &Path) -> Option<PathBuf> {
    let relative_path = read_pointer_file(&git_directory.join("commondir"))?;
    Some(paths::normalize_path(&git_directory.join(relative_path.trim())))
}

/// The path of [`EXCLUDE_FILE`] for `checkout`. The file need not exist.
pub fn find_exclude_file(checkout: &Path) -> Option<PathBuf> {
    let git_directory = find_git_directory(checkout)?;
    Some(read_common_directory(&git_directory).unwrap_or(git_directory).join(EXCLUDE_FILE))
}

fn read_pointer_file(file: &Path) -> Option<String> {
    Some(text::read_text(file).ok()??.0)
}
