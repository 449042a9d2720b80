//! Writes a commit's files from git's object store.
//!
//! A checkout or `git archive` would convert line endings, run filters and apply `.gitattributes`.
//! Reading the blobs gives the bytes that were committed, the same on every machine.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use super::lfs::{MAX_POINTER_BYTES, Pointer};
use super::repository::{EntryKind, TreeEntry};
use super::workspace::{Request, Scope, Workspace, join_paths};
use super::{RepositoryCache, lfs};
use crate::skill::SKILL_FILE;
use crate::source::content_error::ContentError;
use crate::source::entry::EntryError;
use crate::source::error::SubmoduleFailure;
use crate::source::tree::SourceTree;
use crate::source::{FetchError, entry, hard_limits};
use crate::util::platform;

pub struct Checkout {
    pub tree: Arc<SourceTree>,
    /// The submodules that could not be searched for skills.
    pub submodule_errors: Vec<SubmoduleFailure>,
    /// Whether a request for everything below the same subpath would give the same tree.
    pub is_complete: bool,
}

/// Writes the skills below `request.subpath`. One that is not selected can have deferred entries.
pub fn unpack_commit(
    cache: &mut RepositoryCache,
    repository: usize,
    request: Request,
) -> Result<Checkout, FetchError> {
    let mut tree = SourceTree::create_temporary(cache.repositories[repository].runner.url.title())?;
    let mut workspace = Workspace::new(cache, repository);
    let scope = workspace.fetch_request(request)?;
    tree.committed_paths = Some(Arc::new(workspace.iter_paths().cloned().collect()));
    let paths = select_paths(&mut workspace, &scope)?;

    // Every directory exists before any symlink does, so nothing is written through a symlink.
    let directories: BTreeSet<_> =
        paths.iter().filter_map(|path| entry::iter_parent_directories(path).last()).collect();
    for directory in directories {
        fs_err::create_dir_all(tree.root.join(directory))?;
    }
    let submodule_errors = report_submodules(&workspace, &scope, &mut tree);
    let pointers = write_files(&mut workspace, &paths, &tree.root)?;
    write_lfs_objects(&mut workspace, &scope, &pointers, &tree.root)?;
    for path in paths {
        // Windows lets few users create symlinks.
        if let Some(target) = workspace.symlinks.get(path)
            && let Err(error) = platform::symlink_dir(target.as_ref(), &tree.root.join(path))
        {
            let is_duplicate = error.kind() == io::ErrorKind::AlreadyExists;
            let error = if is_duplicate { EntryError::Repeated } else { EntryError::Symlink };
            workspace.errors.insert(path.clone(), error);
        }
    }

    for (path, real_path) in &scope.skill_entries {
        tree.unwritten
            .extend(workspace.errors.get(real_path).map(|error| (path.clone(), error.clone())));
    }
    let is_complete = scope.submodules.values().all(|path| workspace.errors.contains_key(path))
        && tree.unwritten.iter().all(|(_, error)| !error.is_deferred());
    Ok(Checkout { tree: Arc::new(tree), submodule_errors, is_complete })
}

/// The real paths to write. The reason for omitting any other is added to `workspace.errors`.
fn select_paths<'s>(
    workspace: &mut Workspace,
    scope: &'s Scope,
) -> Result<Vec<&'s String>, FetchError> {
    let candidates: BTreeSet<_> =
        scope.required.iter().chain(scope.skill_entries.values()).collect();
    let mut paths = Vec::new();
    let mut sizes = Vec::new();
    for path in candidates {
        if workspace.errors.contains_key(path) {
            continue;
        }
        let error = match workspace.get_entry(path).1.size {
            None => ContentError::Deferred,
            Some(size) if size > hard_limits::MAX_FILE_BYTES => ContentError::TooLarge(size),
            Some(size) => {
                paths.push(path);
                sizes.push((path.as_str(), size));
                continue;
            }
        };
        workspace.errors.insert(path.clone(), error.into());
    }
    hard_limits::check_entry_count(paths.len())?;
    hard_limits::check_file_sizes(sizes)?;
    Ok(paths)
}

/// Returns the errors of the unavailable submodules outside any skill. One that is located where
/// skills are gets an unwritten `SKILL.md`, so that discovery finds it and rejects it by name.
fn report_submodules(
    workspace: &Workspace,
    scope: &Scope,
    tree: &mut SourceTree,
) -> Vec<SubmoduleFailure> {
    let mut errors = Vec::new();
    for (path, real_path) in &scope.submodules {
        let Some(failure) = workspace.submodule_errors.get(real_path) else { continue };
        errors.push(failure.clone());
        let parent = get_parent(path);
        let is_skill_location = path.split('/').any(|name| name == "skills")
            || scope.skill_directories.iter().any(|skill| get_parent(skill) == parent);
        if is_skill_location && path == real_path && !scope.skill_directories.is_empty() {
            let skill_file = join_paths(path, SKILL_FILE);
            let error =
                ContentError::InSubmodule { path: path.clone(), cause: failure.cause.clone() };
            tree.unwritten.push((skill_file, error.into()));
        }
    }
    errors
}

fn get_parent(path: &str) -> &str {
    entry::iter_parent_directories(path).last().unwrap_or_default()
}

/// Writes the regular files among `paths`, and returns those that are LFS pointers.
fn write_files(
    workspace: &mut Workspace,
    paths: &[&String],
    root: &Path,
) -> Result<BTreeMap<String, Pointer>, FetchError> {
    let mut pointers = BTreeMap::new();
    let mut duplicates = Vec::new();
    let files = paths.iter().copied().filter(|path| !workspace.symlinks.contains_key(*path));
    for (repository, paths) in workspace.group_paths(files) {
        let blobs: Vec<_> = paths.iter().map(|path| workspace.get_entry(path).1).collect();
        workspace.cache.repositories[repository].read_blobs(&blobs, |index, content| {
            let path = paths[index];
            match write_file(blobs[index], content, &root.join(path)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => duplicates.push(path),
                result => pointers.extend(result?.map(|pointer| (path.clone(), pointer))),
            }
            Ok(())
        })?;
    }
    workspace
        .errors
        .extend(duplicates.into_iter().map(|path| (path.clone(), EntryError::Repeated)));
    Ok(pointers)
}

fn write_file(
    blob: &TreeEntry,
    content: &mut dyn Read,
    path: &Path,
) -> io::Result<Option<Pointer>> {
    let mut file = fs_err::File::create_new(path)?;
    let mut start = Vec::new();
    (&mut *content).take(MAX_POINTER_BYTES).read_to_end(&mut start)?;
    file.write_all(&start)?;
    let remaining_bytes = io::copy(content, &mut file)?;
    if blob.kind == EntryKind::Executable {
        platform::set_executable(path, true)?;
    }
    Ok(if remaining_bytes == 0 { Pointer::parse(&start) } else { None })
}

fn write_lfs_objects(
    workspace: &mut Workspace,
    scope: &Scope,
    pointers: &BTreeMap<String, Pointer>,
    root: &Path,
) -> Result<(), FetchError> {
    let mut required = Vec::new();
    for (path, pointer) in pointers {
        if pointer.size > hard_limits::MAX_FILE_BYTES {
            workspace.errors.insert(path.clone(), ContentError::TooLarge(pointer.size).into());
        } else if scope.required.contains(path) {
            required.push(path);
        } else {
            workspace.errors.insert(path.clone(), ContentError::Deferred.into());
        }
    }
    hard_limits::check_file_sizes(
        required.iter().map(|&path| (path.as_str(), pointers[path].size)),
    )?;
    for (repository, paths) in workspace.group_paths(required) {
        let runner = &workspace.cache.repositories[repository].runner;
        let mut missing: Vec<_> = paths.iter().map(|&path| &pointers[path]).collect();
        missing.retain(|pointer| !pointer.is_fetched(runner));
        let result = if missing.is_empty() { Ok(()) } else { lfs::fetch_objects(runner, &missing) };
        let fetch_error = result.err().unwrap_or(ContentError::LfsNotSent);
        for path in paths {
            if !pointers[path].is_fetched(runner) {
                workspace.errors.insert(path.clone(), fetch_error.clone().into());
            } else if !pointers[path].copy_object(runner, &root.join(path))? {
                workspace.errors.insert(path.clone(), ContentError::LfsMismatch.into());
            }
        }
    }
    Ok(())
}
