//! The location of this program's own state, which no agent loads and git ignores.

use std::path::{Path, PathBuf};

use super::{Environment, InstallScope};
use crate::util::hash::compute_path_key;
use crate::util::{fs, git_directory};

/// The state of one project, or of the user's personal skills. Locating it writes nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateDirectory {
    /// The project's root, or the home directory.
    pub(crate) root: PathBuf,
    pub(crate) path: PathBuf,
    /// Contains what must outlive the checkout. It differs from `path` only in a linked worktree,
    /// whose git directory is deleted by `git worktree remove`.
    persistent_directory: PathBuf,
    /// Identifies the project that the command runs in.
    pub(crate) project_key: String,
}

impl StateDirectory {
    pub fn locate(environment: &Environment, scope: InstallScope) -> Self {
        let project = environment.find_project_root();
        let project_key = compute_path_key(project);
        let repository = environment.repository.as_deref();
        let state_home = environment
            .get_path_variable("XDG_STATE_HOME")
            .unwrap_or_else(|| environment.home.join(".local/state"));
        let (root, path) = if scope == InstallScope::User || environment.is_home(project) {
            (environment.home.as_path(), state_home.join("skills/personal"))
        } else if let Some(git_directory) = repository.and_then(git_directory::find_git_directory) {
            (project, git_directory.join("skills-state"))
        } else {
            (project, state_home.join("skills/projects").join(&project_key))
        };
        let path = fs::canonicalize_existing(&path);
        let worktree_directory =
            if repository == Some(root) { find_worktree_directory(root) } else { None };
        let persistent_directory = worktree_directory.unwrap_or_else(|| path.clone());
        Self { root: fs::canonicalize_existing(root), path, persistent_directory, project_key }
    }

    /// The state directory at `path`, for the files below `root`.
    #[cfg(test)]
    pub(crate) fn from_paths(root: &Path, path: &Path) -> Self {
        let (root, path) = (fs::canonicalize_existing(root), fs::canonicalize_existing(path));
        Self {
            project_key: compute_path_key(&root),
            persistent_directory: path.clone(),
            root,
            path,
        }
    }

    pub(crate) fn is_linked_worktree(&self) -> bool {
        self.persistent_directory != self.path
    }

    /// The path of a persistent `entry`, or its path in release 0.1.0 if it exists there.
    pub(crate) fn locate_persistent(&self, entry: impl AsRef<Path>) -> PathBuf {
        let legacy_path = self.path.join(&entry);
        if self.is_linked_worktree() && legacy_path.exists() {
            return legacy_path;
        }
        self.persistent_directory.join(entry)
    }

    /// Contains one directory for each of an agent's proposals. It need not exist.
    pub fn get_drafts_directory(&self) -> PathBuf {
        self.locate_persistent("drafts")
    }

    /// Contains copies of content that exists nowhere else. They are never deleted.
    pub fn get_backup_directory(&self) -> PathBuf {
        self.persistent_directory.join("saved")
    }

    pub(crate) fn get_history_directory(&self) -> PathBuf {
        self.path.join("history")
    }

    /// The first `NAME.N` in the backup directory that neither exists nor `is_planned`.
    pub(crate) fn find_unused_backup_path(
        &self,
        name: &str,
        is_planned: impl Fn(&Path) -> bool,
    ) -> PathBuf {
        let directory = self.get_backup_directory();
        let mut candidates = (1_u64..).map(|number| directory.join(format!("{name}.{number}")));
        candidates.find(|path| !fs::exists(path) && !is_planned(path)).unwrap_or_default()
    }

    /// Whether `path` is internal state, which reports omit.
    pub fn is_internal_path(&self, path: &Path) -> bool {
        path.starts_with(&self.path)
            || path.starts_with(&self.persistent_directory)
            || path.ends_with(git_directory::EXCLUDE_FILE)
    }

    /// `path` relative to the root if it is below it, so that the history moves with the project.
    pub(crate) fn to_portable_path(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.root).unwrap_or(path).into()
    }
}

/// For a linked worktree, its own directory within the main checkout's state directory.
fn find_worktree_directory(checkout: &Path) -> Option<PathBuf> {
    let git_directory = git_directory::find_git_directory(checkout)?;
    let common_directory = git_directory::read_common_directory(&git_directory)?;
    let worktrees = common_directory.join("skills-state/worktrees");
    Some(fs::canonicalize_existing(&worktrees.join(git_directory.file_name()?)))
}
