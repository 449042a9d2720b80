//! The entries of a commit and its submodules as one tree, and which of them a request needs.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::sync::Arc;

use super::repository::{EntryKind, TreeEntry};
use super::submodule::GITMODULES;
use super::{RepositoryCache, submodule};
use crate::source::content_error::ContentError;
use crate::source::entry::EntryError;
use crate::source::error::{SubmoduleError, SubmoduleFailure};
use crate::source::hard_limits::HardLimitError;
use crate::source::{FetchError, entry, hard_limits, packs};

/// As on Linux, where a longer chain fails with `ELOOP`.
const MAX_SYMLINK_HOPS: usize = 40;

/// Which part of a commit to fetch.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The directory to search for skills.
    pub subpath: &'a str,
    /// The subpaths of the skills to fetch completely; `None` for all.
    pub skills: Option<&'a [String]>,
    /// Whether to fetch the submodules below `subpath` in order to search them.
    pub searches_submodules: bool,
}

/// An entry, by its index in the cache.
#[derive(Clone, Copy)]
pub struct Node {
    pub repository: usize,
    index: usize,
    /// The number of submodules that contain it.
    depth: usize,
}

/// The result of following symlinks from the requested directories.
#[derive(Default)]
pub struct Scope {
    /// The entries that discovery or a selected skill needs.
    pub required: BTreeSet<String>,
    /// The entries of all skills: the path by which a skill reaches each, and its real path.
    pub skill_entries: BTreeMap<String, String>,
    /// The same for the submodules outside any skill that are not mounted.
    pub submodules: BTreeMap<String, String>,
    pub skill_directories: BTreeSet<String>,
}

pub struct Workspace<'a> {
    pub cache: &'a mut RepositoryCache,
    nodes: BTreeMap<String, Node>,
    /// The target of each symlink that has been read.
    pub symlinks: BTreeMap<String, String>,
    /// Why an entry is unavailable, by its real path.
    pub errors: BTreeMap<String, EntryError>,
    pub submodule_errors: BTreeMap<String, SubmoduleFailure>,
    submodule_count: usize,
}

impl<'a> Workspace<'a> {
    pub fn new(cache: &'a mut RepositoryCache, repository: usize) -> Self {
        let mut workspace = Self {
            cache,
            nodes: BTreeMap::new(),
            symlinks: BTreeMap::new(),
            errors: BTreeMap::new(),
            submodule_errors: BTreeMap::new(),
            submodule_count: 0,
        };
        workspace.mount_repository("", repository, 0);
        workspace
    }

    fn mount_repository(&mut self, prefix: &str, repository: usize, depth: usize) {
        for (index, entry) in self.cache.repositories[repository].entries.iter().enumerate() {
            let path = join_paths(prefix, &entry.path);
            if path.contains(char::REPLACEMENT_CHARACTER) {
                self.errors.insert(path.clone(), EntryError::Unportable);
            } else if let Err(error) = entry::validate_path(&path) {
                self.errors.insert(path.clone(), error);
            }
            if self.nodes.insert(path.clone(), Node { repository, index, depth }).is_some() {
                self.errors.insert(path, EntryError::Repeated);
            }
        }
    }

    pub fn iter_paths(&self) -> impl Iterator<Item = &String> {
        self.nodes.keys()
    }

    /// The repository index and the entry of a path that this workspace returned.
    pub fn get_entry(&self, path: &str) -> (usize, &TreeEntry) {
        let node = self.nodes[path];
        (node.repository, &self.cache.repositories[node.repository].entries[node.index])
    }

    /// Fetches what `request` needs. Each blob or submodule can reveal more, so this iterates.
    pub fn fetch_request(&mut self, request: Request) -> Result<Scope, FetchError> {
        loop {
            self.read_symlinks()?;
            let scope = self.compute_scope(request)?;
            let (submodules, blobs): (Vec<_>, Vec<_>) = (scope.required.iter())
                .filter(|path| !self.errors.contains_key(*path))
                .filter(|path| self.get_entry(path).1.size.is_none())
                .partition(|path| self.get_entry(path).1.kind == EntryKind::Submodule);
            if submodules.is_empty() && blobs.is_empty() {
                return Ok(scope);
            }
            self.fetch_blobs(&blobs)?;
            for path in submodules {
                if let Err(cause) = self.mount_submodule(path) {
                    let cause = Arc::new(cause);
                    let error = ContentError::Submodule(cause.clone());
                    self.errors.insert(path.clone(), error.into());
                    let error = SubmoduleFailure { path: path.clone(), cause };
                    self.submodule_errors.insert(path.clone(), error);
                }
            }
        }
    }

    /// `paths` by the index of their repository.
    pub fn group_paths<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p String>,
    ) -> BTreeMap<usize, Vec<&'p String>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for path in paths {
            groups.entry(self.nodes[path].repository).or_default().push(path);
        }
        groups
    }

    fn fetch_blobs(&mut self, paths: &[&String]) -> Result<(), FetchError> {
        for (repository, paths) in self.group_paths(paths.iter().copied()) {
            let ids: Vec<_> = paths.iter().map(|path| self.get_entry(path).1.id.clone()).collect();
            let is_submodule = paths.iter().any(|path| self.nodes[*path].depth > 0);
            let cause = match self.cache.repositories[repository].fetch_blobs(&ids) {
                Ok(()) => ContentError::NotSent,
                // Skills that do not need these blobs are unaffected.
                Err(error) if error.is_rejection() || is_submodule => {
                    ContentError::Transfer(Arc::new(error))
                }
                Err(error) => return Err(error),
            };
            for path in paths {
                if self.get_entry(path).1.size.is_none() {
                    self.errors.insert(path.clone(), cause.clone().into());
                }
            }
        }
        Ok(())
    }

    fn mount_submodule(&mut self, path: &str) -> Result<(), SubmoduleError> {
        let depth = self.nodes[path].depth + 1;
        let (parent, gitlink) = self.get_entry(path);
        if depth > hard_limits::MAX_SUBMODULE_DEPTH {
            return Err(SubmoduleError::TooDeep);
        }
        if self.submodule_count >= hard_limits::MAX_SUBMODULES {
            return Err(SubmoduleError::TooMany);
        }
        let gitlink = gitlink.clone();
        self.submodule_count += 1;
        let url = submodule::find_url(&self.cache.repositories[parent], &gitlink.path)?;
        let repository = self.cache.fetch_revision(&url, Some(&gitlink.id))?;
        self.nodes.remove(path);
        self.mount_repository(path, repository, depth);
        Ok(())
    }

    fn read_symlinks(&mut self) -> Result<(), FetchError> {
        let mut unread = Vec::new();
        for path in self.nodes.keys() {
            let &TreeEntry { kind: EntryKind::Symlink, size: Some(size), .. } =
                self.get_entry(path).1
            else {
                continue;
            };
            if size > hard_limits::MAX_PATH_BYTES as u64 {
                self.errors.insert(path.clone(), EntryError::TooLong);
            } else if !self.symlinks.contains_key(path) && !self.errors.contains_key(path) {
                unread.push(path);
            }
        }
        hard_limits::check_entry_count(unread.len())?;
        let mut targets = Vec::new();
        for (repository, paths) in self.group_paths(unread) {
            let blobs: Vec<_> = paths.iter().map(|path| self.get_entry(path).1).collect();
            self.cache.repositories[repository].read_blobs(&blobs, |index, content| {
                let mut target = Vec::new();
                io::copy(content, &mut target)?;
                targets.push((paths[index].clone(), String::from_utf8_lossy(&target).into_owned()));
                Ok(())
            })?;
        }
        self.symlinks.extend(targets);
        Ok(())
    }

    fn compute_scope(&self, request: Request) -> Result<Scope, FetchError> {
        let mut scope = Scope::default();
        let mut visit_count = 0;
        let searched = self.list_reachable(request.subpath, &mut visit_count)?;
        for (path, real_path) in &searched {
            if let Some(directory) = entry::get_skill_directory(path) {
                scope.skill_directories.insert(directory.into());
                scope.required.insert((*real_path).into());
                let target =
                    self.resolve_path(real_path).filter(|path| self.nodes.contains_key(path));
                scope.required.extend(target);
            }
        }
        let selected: Option<HashSet<_>> = request.skills.map(|skills| skills.iter().collect());
        for directory in &scope.skill_directories {
            let is_selected = selected.as_ref().is_none_or(|skills| skills.contains(directory));
            for (path, real_path) in self.list_reachable(directory, &mut visit_count)? {
                scope.skill_entries.insert(path, real_path.into());
                if is_selected {
                    scope.required.insert(real_path.into());
                }
            }
        }
        for (path, real_path) in searched {
            if self.get_entry(real_path).1.kind != EntryKind::Submodule {
                continue;
            }
            if request.searches_submodules || path == request.subpath {
                scope.required.insert(real_path.into());
            }
            if !scope.skill_entries.contains_key(&path) {
                scope.submodules.insert(path, real_path.into());
            }
        }
        for path in self.nodes.keys() {
            let entry = self.get_entry(path).1;
            let is_manifest = packs::is_manifest(path.as_ref()) || path.contains(".claude-plugin/");
            if is_manifest || entry.kind == EntryKind::Symlink || entry.path == GITMODULES {
                scope.required.insert(path.clone());
            }
        }
        Ok(scope)
    }

    /// The entries at or below `start`, following symlinks: the path through them, and the real path.
    /// A submodule that contains `start` or a symlink's target is listed under that path.
    fn list_reachable(
        &self,
        start: &str,
        visit_count: &mut usize,
    ) -> Result<Vec<(String, &str)>, FetchError> {
        let mut reachable = Vec::new();
        let mut pending = vec![start.to_owned()];
        let mut followed_symlinks = HashSet::new();
        while let Some(path) = pending.pop() {
            let Some(target) = self.resolve_path(&path) else { continue };
            let ancestors = entry::iter_parent_directories(&target).chain([target.as_str()]);
            if let Some((real_path, _)) =
                ancestors.filter_map(|ancestor| self.nodes.get_key_value(ancestor)).next()
            {
                reachable.push((path.clone(), real_path.as_str()));
            }
            // A symlink to its own ancestor is a loop, which discovery rejects without its content.
            if path != start && entry::strip_directory_prefix(&path, &target).is_some() {
                continue;
            }
            let prefix = if target.is_empty() { target } else { target + "/" };
            for real_path in self.nodes.range(prefix.clone()..).map(|(real_path, _)| real_path) {
                let Some(rest) = real_path.strip_prefix(&prefix) else { break };
                *visit_count += 1;
                if *visit_count > hard_limits::MAX_VISITED_PATHS {
                    return Err(HardLimitError::VisitedPathCount.into());
                }
                let inner_path = join_paths(&path, rest);
                if self.symlinks.contains_key(real_path) && followed_symlinks.insert(real_path) {
                    pending.push(inner_path.clone());
                }
                reachable.push((inner_path, real_path.as_str()));
            }
        }
        Ok(reachable)
    }

    /// `path` with every symlink resolved; `None` if it leaves the tree or loops.
    fn resolve_path(&self, path: &str) -> Option<String> {
        let mut pending: Vec<_> = path.rsplit('/').collect();
        let mut resolved = Vec::new();
        let mut hop_count = 0;
        while let Some(name) = pending.pop() {
            match name {
                "" | "." => continue,
                ".." => _ = resolved.pop()?,
                _ => resolved.push(name),
            }
            if let Some(target) = self.symlinks.get(&resolved.join("/")) {
                hop_count += 1;
                if target.starts_with('/') || hop_count > MAX_SYMLINK_HOPS {
                    return None;
                }
                resolved.pop();
                pending.extend(target.rsplit('/'));
            }
        }
        Some(resolved.join("/"))
    }
}

pub fn join_paths(directory: &str, path: &str) -> String {
    if directory.is_empty() { path.into() } else { format!("{directory}/{path}") }
}
