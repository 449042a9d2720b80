//! Where Claude Code keeps its skills and settings.

use std::path::{Path, PathBuf};

use crate::agents::BaseDirectory;
use crate::config::Environment;
use crate::util::{git_directory, paths};

pub const HOME: BaseDirectory = BaseDirectory::from_variable("CLAUDE_CONFIG_DIR", ".claude");
pub const SKILLS_DIRECTORY: &str = ".claude/skills";

pub fn get_config_directory(environment: &Environment) -> PathBuf {
    HOME.resolve_path(environment)
}

/// The main checkout of `worktree`. `None` unless that is a linked worktree.
pub fn find_main_checkout(worktree: &Path) -> Option<PathBuf> {
    let common_directory = git_directory::find_common_directory(worktree)?;
    common_directory.ends_with(".git").then(|| paths::get_parent(&common_directory).into())
}
