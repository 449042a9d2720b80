//! Builds search roots from an agent's directories.

use std::path::{Path, PathBuf};

use crate::agents::config::{BlockedReason, LoadScope, ScanOptions, SearchRoot};
use crate::agents::directories::{AgentDirectories, SHARED_DIRECTORY};
use crate::agents::models::claude;
use crate::config::Environment;

pub struct RootRules {
    pub default: DirectoryRules,
    /// Replaces `default` for every directory except `.agents/skills` and `.claude/skills`.
    pub native: Option<DirectoryRules>,
    pub precedence: RootPrecedence,
    pub loads_nested: bool,
    /// The setting that must list a project directory before the agent reads it.
    pub project_opt_in_key: Option<&'static str>,
    pub variables: &'static [(&'static str, VariableEffect)],
}

/// The roots that take precedence over the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RootPrecedence {
    Project,
    Personal,
    /// The agent's own directories (in the home directory, the project, then the config directory),
    /// then those of other agents. Of a project's directories, the outermost is first.
    Native,
}

#[derive(Clone, Copy)]
pub struct DirectoryRules {
    pub bases: ProjectBases,
    pub scan_options: ScanOptions,
}

/// The directories to which project paths are relative.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ProjectBases {
    None,
    WorkingDirectory,
    /// The repository root, or else the working directory.
    RepositoryRoot,
    /// From the working directory up to the repository root, or else the file system root.
    Ancestors,
    /// As [`Self::Ancestors`] in a repository, and otherwise the working directory.
    RepositoryAncestors,
}

/// What an environment variable does when it is set.
#[derive(Clone, Copy)]
pub enum VariableEffect {
    /// Adds this path, relative to the variable's value.
    AddsRoot(&'static str),
    /// Excludes the personal directories that end with this path.
    ExcludesPersonal(&'static str),
    /// If the value means true, excludes the directories that end with this path.
    FlagExcludes(&'static str),
}

impl ProjectBases {
    /// Closest first.
    pub fn collect_directories(self, environment: &Environment) -> Vec<&Path> {
        let repository = environment.repository.as_deref();
        let mut directories = match self {
            Self::None => Vec::new(),
            Self::RepositoryRoot => vec![repository.unwrap_or(&environment.cwd)],
            Self::Ancestors | Self::RepositoryAncestors if repository.is_some() => {
                environment.iter_project_ancestors().collect()
            }
            Self::WorkingDirectory | Self::RepositoryAncestors => vec![&*environment.cwd],
            Self::Ancestors => environment.cwd.ancestors().collect(),
        };
        directories.retain(|directory| !environment.is_home(directory));
        directories
    }
}

fn is_shared_directory(directory: &Path) -> bool {
    directory.ends_with(SHARED_DIRECTORY) || directory.ends_with(claude::SKILLS_DIRECTORY)
}

impl RootRules {
    pub fn get_native_rules(&self) -> DirectoryRules {
        self.native.unwrap_or(self.default)
    }

    fn get_rules(&self, directory: &Path) -> DirectoryRules {
        if is_shared_directory(directory) { self.default } else { self.get_native_rules() }
    }

    pub fn build_roots(
        &self,
        environment: &Environment,
        directories: &AgentDirectories,
    ) -> Vec<SearchRoot> {
        let mut roots = Vec::new();
        for relative_path in directories.get_project_search_path() {
            let bases = self.get_rules(Path::new(relative_path)).bases;
            let mut bases = bases.collect_directories(environment);
            if self.precedence == RootPrecedence::Native {
                bases.reverse();
            }
            for base in bases {
                let root = self.build_root(base.join(relative_path), LoadScope::Project);
                let blocked_reason =
                    self.project_opt_in_key.map(|key| BlockedReason::UnlistedDirectory { key });
                roots.push(SearchRoot { blocked_reason, ..root });
            }
        }
        let project_root_count = roots.len();
        for directory in directories.resolve_user_search_path(environment) {
            roots.push(self.build_root(directory, LoadScope::Personal));
        }
        match self.precedence {
            RootPrecedence::Project => {}
            RootPrecedence::Personal => roots.rotate_left(project_root_count),
            RootPrecedence::Native => roots.sort_by_key(|root| {
                let is_in_home = root.directory.ancestors().nth(2) == Some(&environment.home);
                let is_shared = is_shared_directory(&root.directory);
                (is_shared, is_shared || !is_in_home)
            }),
        }
        for &(variable, effect) in self.variables {
            let Some(value) = environment.get_path_variable(variable) else { continue };
            let (suffix, is_flag) = match effect {
                VariableEffect::AddsRoot(path) => {
                    roots.push(self.build_root(value.join(path), LoadScope::Personal));
                    continue;
                }
                VariableEffect::ExcludesPersonal(suffix) => (suffix, false),
                VariableEffect::FlagExcludes(suffix) => (suffix, true),
            };
            for root in roots.iter_mut().filter(|root| root.directory.ends_with(suffix)) {
                let is_personal = root.scope == LoadScope::Personal;
                if is_flag && environment.is_flag_set(variable) || !is_flag && is_personal {
                    root.blocked_reason = Some(BlockedReason::Variable(variable));
                }
            }
        }
        roots
    }

    fn build_root(&self, directory: PathBuf, scope: LoadScope) -> SearchRoot {
        let mut scan_options = self.get_rules(&directory).scan_options;
        // Agents confine only the symlinks of a project, which may be untrusted.
        scan_options.follows_external_symlinks |= scope == LoadScope::Personal;
        SearchRoot::from_skills_directory(directory, scope, scan_options)
    }
}
