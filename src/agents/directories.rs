//! An agent's skills directories, as data.

use std::fmt;
use std::path::PathBuf;

use crate::config::Environment;

/// The directory that most agents read.
pub(super) const SHARED_DIRECTORY: &str = ".agents/skills";
pub(super) const SHARED_USER_DIRECTORY: UserDirectory = BaseDirectory::HOME.join(SHARED_DIRECTORY);

/// A directory under the home directory, which an environment variable may relocate.
#[derive(Clone, Copy, Debug)]
pub struct BaseDirectory {
    variable: Option<&'static str>,
    /// Relative to the home directory.
    default_path: &'static str,
}

impl BaseDirectory {
    pub const HOME: Self = Self { variable: None, default_path: "" };
    pub const XDG_CONFIG: Self = Self::from_variable("XDG_CONFIG_HOME", ".config");

    /// The directory that `variable` names, or `~/<default_path>` if it is unset.
    pub const fn from_variable(variable: &'static str, default_path: &'static str) -> Self {
        Self { variable: Some(variable), default_path }
    }

    pub const fn join(self, path: &'static str) -> UserDirectory {
        UserDirectory { base: self, path }
    }

    /// The value of the variable, if it is set.
    pub fn find_override(&self, environment: &Environment) -> Option<PathBuf> {
        environment.get_path_variable(self.variable?)
    }

    pub fn resolve_path(&self, environment: &Environment) -> PathBuf {
        self.find_override(environment).unwrap_or_else(|| environment.home.join(self.default_path))
    }
}

/// A skills directory that applies to every project.
#[derive(Clone, Copy, Debug)]
pub struct UserDirectory {
    base: BaseDirectory,
    path: &'static str,
}

impl UserDirectory {
    pub fn resolve_path(&self, environment: &Environment) -> PathBuf {
        self.base.resolve_path(environment).join(self.path)
    }

    /// The environment variable that relocates it.
    pub fn get_variable(&self) -> Option<&'static str> {
        self.base.variable
    }
}

/// The default location, as in `~/.config/goose/skills`.
impl fmt::Display for UserDirectory {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let parts = ["~", self.base.default_path, self.path];
        formatter
            .write_str(&Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("/"))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct AgentDirectories {
    /// Where a project skill is installed, relative to the project root.
    pub(super) project: &'static str,
    /// Where a personal skill is installed. `None` if the agent has no personal skills.
    pub(super) user: Option<UserDirectory>,
    /// Every project directory that is read, highest precedence first. `None` means `project`.
    pub(super) project_search_path: Option<&'static [&'static str]>,
    /// Every user directory that is read, highest precedence first. `None` means `user`.
    pub(super) user_search_path: Option<&'static [UserDirectory]>,
}

impl AgentDirectories {
    pub(super) fn get_project_search_path(&self) -> &[&'static str] {
        self.project_search_path.unwrap_or(std::slice::from_ref(&self.project))
    }

    pub(super) fn resolve_user_search_path(&self, environment: &Environment) -> Vec<PathBuf> {
        let directories = self.get_user_search_path().iter();
        directories.map(|directory| directory.resolve_path(environment)).collect()
    }

    fn get_user_search_path(&self) -> &[UserDirectory] {
        self.user_search_path.unwrap_or(self.user.as_slice())
    }

    /// The `.name` of every directory with the form `.name/skills` or `~/.name/skills`.
    pub(super) fn iter_parent_names(&self) -> impl Iterator<Item = &'static str> {
        let get_parent = |path: &'static str| path.rsplit_once('/').map(|(parent, _)| parent);
        let project_parents = self.get_project_search_path().iter().copied().filter_map(get_parent);
        let user_parents = self.get_user_search_path().iter().filter_map(move |directory| {
            match (directory.base.default_path, get_parent(directory.path)) {
                ("", parent) => parent,
                (base, None) => Some(base),
                _ => None,
            }
        });
        project_parents
            .chain(user_parents)
            .filter(|name| name.starts_with('.') && !name.contains('/'))
    }
}
