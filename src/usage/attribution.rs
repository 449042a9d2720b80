//! Matches a call in a transcript to the copy of the skill that ran.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::transcript::SkillCall;
use crate::agents::{CLAUDE_CODE, LoadScope};
use crate::catalog::{Catalog, CatalogEntry};
use crate::config::Environment;
use crate::util::{fs, git_directory, paths};

/// Whether `entry` loads only in this project.
pub(super) fn is_project_entry(entry: &CatalogEntry) -> bool {
    !matches!(entry.scope, LoadScope::Managed | LoadScope::Personal | LoadScope::Plugin)
}

/// The state of a recorded directory on disk now.
#[derive(Clone)]
struct DirectoryInfo {
    real_path: PathBuf,
    exists: bool,
    is_in_project: bool,
    /// Its counterpart in this checkout, if it is in another worktree of this repository.
    checkout_path: Option<PathBuf>,
}

pub(super) struct Attributor<'a> {
    environment: &'a Environment,
    catalog: &'a Catalog,
    project_root: &'a Path,
    /// The git directory that all worktrees of the project share.
    common_directory: Option<PathBuf>,
    entries_by_directory: HashMap<&'a Path, &'a CatalogEntry>,
    /// The entry that a name resolves to comes first.
    entries_by_name: HashMap<&'a str, Vec<&'a CatalogEntry>>,
    directories: HashMap<PathBuf, DirectoryInfo>,
}

impl<'a> Attributor<'a> {
    pub fn new(environment: &'a Environment, catalog: &'a Catalog) -> Self {
        let mut entries_by_directory = HashMap::new();
        let mut entries_by_name = HashMap::<_, Vec<_>>::new();
        for entry in &catalog.entries {
            for directory in entry.iter_directories() {
                entries_by_directory.entry(directory).or_insert(entry);
            }
            let names = [Some(&entry.name), entry.alias.as_ref(), Some(&entry.directory_name)];
            for name in names.into_iter().flatten() {
                entries_by_name.entry(name.as_str()).or_default().push(entry);
            }
        }
        for (name, entries) in &mut entries_by_name {
            entries.sort_by_key(|entry| (entry.status.is_excluded(), entry.name != *name));
        }
        let project_root = environment.find_project_root();
        Self {
            environment,
            catalog,
            project_root,
            common_directory: find_common_directory(project_root),
            entries_by_directory,
            entries_by_name,
            directories: HashMap::new(),
        }
    }

    /// Whether `directory` is in this project, or in another worktree of it.
    pub fn is_in_project(&mut self, directory: &Path) -> bool {
        self.inspect_directory(directory).is_in_project
    }

    /// The real path of the Markdown file that `call` invoked, if that is in the catalog.
    pub fn find_file(&mut self, call: &SkillCall, is_in_other_project: bool) -> Option<&'a Path> {
        let entry = match &call.directory {
            Some(directory) => self.find_by_directory(directory, call.name.as_deref()),
            None => self.find_by_name(call, is_in_other_project),
        };
        entry?.get_real_path()
    }

    fn find_by_directory(
        &mut self,
        directory: &Path,
        name: Option<&str>,
    ) -> Option<&'a CatalogEntry> {
        if let Some(entry) = self.entries_by_directory.get(directory) {
            return Some(entry);
        }
        let info = self.inspect_directory(directory);
        for path in [Some(&info.real_path), info.checkout_path.as_ref()].into_iter().flatten() {
            if let Some(entry) = self.entries_by_directory.get(path.as_path()) {
                return Some(entry);
            }
        }
        // The skill may have moved since: by `disable --shared`, or to a plugin's next version.
        let directory_name = paths::get_file_name(directory);
        let mut entries = self.iter_named_entries(name.unwrap_or(&directory_name));
        if let Some(plugin_directory) = find_cached_plugin(directory) {
            entries.find(|entry| {
                entry.get_path().and_then(find_cached_plugin) == Some(plugin_directory)
            })
        } else if info.exists {
            None
        } else if self.is_in_personal_root(directory) {
            entries.find(|entry| entry.scope == LoadScope::Personal)
        } else if info.is_in_project {
            entries.find(|entry| is_project_entry(entry))
        } else {
            None
        }
    }

    fn find_by_name(
        &mut self,
        call: &SkillCall,
        is_in_other_project: bool,
    ) -> Option<&'a CatalogEntry> {
        let name = call.name.as_deref()?;
        let other_directory = call.invocation.working_directory.as_deref();
        let other_directory = other_directory.filter(|directory| !self.is_in_project(directory));
        let mut entries = self.iter_named_entries(name);
        if other_directory.is_none() && !is_in_other_project {
            return entries.next();
        }
        if other_directory.is_some_and(|directory| self.has_overriding_copy(directory, name)) {
            return None;
        }
        entries.find(|entry| match entry.scope {
            LoadScope::Command => {
                entry.get_path().is_some_and(|file| self.is_personal_command(file))
            }
            _ => !is_project_entry(entry),
        })
    }

    fn iter_named_entries(&self, name: &str) -> impl Iterator<Item = &'a CatalogEntry> {
        self.entries_by_name.get(name).into_iter().flatten().copied()
    }

    fn is_in_personal_root(&self, directory: &Path) -> bool {
        let mut roots = self.catalog.config.roots.iter();
        roots
            .any(|root| root.scope == LoadScope::Personal && directory.starts_with(&root.directory))
    }

    fn is_personal_command(&self, file: &Path) -> bool {
        file.starts_with(paths::get_parent(
            &self.catalog.agent.get_user_directory(self.environment),
        ))
    }

    /// Whether the project at `directory` has a skill `name` that overrides a personal one.
    fn has_overriding_copy(&self, directory: &Path, name: &str) -> bool {
        let agent = self.catalog.agent;
        let mut search_path = agent.get_project_search_path().iter();
        agent != CLAUDE_CODE
            && !self.environment.is_home(directory)
            && search_path.any(|skills| directory.join(skills).join(name).exists())
    }

    fn inspect_directory(&mut self, directory: &Path) -> DirectoryInfo {
        if let Some(info) = self.directories.get(directory) {
            return info.clone();
        }
        let absolute_path = self.environment.resolve_path(directory);
        let real_path = fs::canonicalize_existing(&absolute_path);
        let checkout_path = self.find_checkout_path(&real_path);
        // Every project is below the home directory, which is not a project of its own.
        let is_in_root = if self.environment.contains_home(self.project_root) {
            real_path == self.project_root
        } else {
            real_path.starts_with(self.project_root)
        };
        let is_in_project = is_in_root || checkout_path.is_some();
        let info =
            DirectoryInfo { exists: real_path.exists(), real_path, is_in_project, checkout_path };
        self.directories.insert(directory.into(), info.clone());
        info
    }

    fn find_checkout_path(&self, directory: &Path) -> Option<PathBuf> {
        let checkout = self.environment.find_repository_root(directory)?;
        let is_same_repository =
            find_common_directory(checkout)? == *self.common_directory.as_ref()?;
        let relative_path = directory.strip_prefix(checkout).ok()?;
        is_same_repository.then(|| self.project_root.join(relative_path))
    }
}

fn find_common_directory(checkout: &Path) -> Option<PathBuf> {
    let directory = git_directory::find_git_directory(checkout)?;
    git_directory::read_common_directory(&directory).unwrap_or(directory).canonicalize().ok()
}

/// The ancestor `plugins/cache/MARKETPLACE/PLUGIN` of `path`, which has a directory per version.
fn find_cached_plugin(path: &Path) -> Option<&Path> {
    path.ancestors().find(|directory| {
        directory.ancestors().nth(2).is_some_and(|cache| cache.ends_with("plugins/cache"))
    })
}
