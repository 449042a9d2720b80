//! The earlier versions of some directories of a repository. The number of git processes does not
//! depend on the number of commits or directories.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::RepositoryCache;
use super::repository::{EntryKind, Repository, TreeEntry, join_lines};
use super::workspace::join_paths;
use crate::source::hard_limits::{MAX_HISTORY_BYTES, MAX_HISTORY_COMMITS, MAX_HISTORY_VERSIONS};
use crate::source::{FetchError, entry};
use crate::util::paths;

const TREE_MODE: &str = "040000";
const SYMLINK_MODE: &str = "120000";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HistoryExtent {
    /// Only the commits that have been fetched, which usually needs no request.
    Fetched,
    /// Every first parent, up to the hard limits.
    Complete,
}

pub struct History {
    /// For each requested subpath, newest first.
    pub versions: Vec<Vec<DirectoryVersion>>,
    /// Whether a hard limit excluded some versions.
    pub is_truncated: bool,
}

pub struct DirectoryVersion {
    /// The newest commit that has this version.
    pub commit: String,
    pub tree_id: String,
    pub files: Vec<VersionFile>,
}

pub struct VersionFile {
    /// Relative to the directory.
    pub path: String,
    pub content: Arc<[u8]>,
    /// Whether the directory contains the file only through a symlink.
    pub is_symlinked: bool,
}

/// A path's new mode and object id. A deletion has the mode `000000`.
struct PathChange {
    path: String,
    mode: String,
    id: String,
}

struct Commit {
    id: String,
    tree_id: String,
    changes: Vec<PathChange>,
}

/// A [`DirectoryVersion`] before its blobs are read.
struct Snapshot<'a> {
    commit: &'a str,
    tree_id: &'a str,
    /// The path, the blob id, and whether the path is through a symlink.
    files: Vec<(String, &'a str, bool)>,
}

type Blobs = HashMap<String, Arc<[u8]>>;

pub fn read_history(
    cache: &mut RepositoryCache,
    index: usize,
    subpaths: &[String],
    extent: HistoryExtent,
) -> Result<History, FetchError> {
    let repository = &mut cache.repositories[index];
    if extent == HistoryExtent::Complete {
        repository.fetch_ancestors(MAX_HISTORY_COMMITS)?;
    }
    let commits = list_commits(repository)?;
    let mut is_truncated = commits.len() >= MAX_HISTORY_COMMITS;

    let mut symlink_ids = BTreeSet::new();
    for change in commits.iter().flat_map(|commit| &commit.changes) {
        if change.mode == SYMLINK_MODE && is_under_any(&change.path, subpaths) {
            symlink_ids.insert(change.id.as_str());
        }
    }
    let symlinks = read_blobs(repository, symlink_ids.into_iter().collect())?;

    let mut all_snapshots = Vec::new();
    for subpath in subpaths {
        let mut snapshots = list_snapshots(&commits, subpath, &symlinks);
        is_truncated |= snapshots.len() > MAX_HISTORY_VERSIONS;
        snapshots.truncate(MAX_HISTORY_VERSIONS);
        all_snapshots.push(snapshots);
    }
    // Newest first, so that the size limit excludes the oldest versions.
    let mut blob_ids = Vec::new();
    let mut seen_ids = BTreeSet::new();
    for age in 0..MAX_HISTORY_VERSIONS {
        for snapshot in all_snapshots.iter().filter_map(|snapshots| snapshots.get(age)) {
            let ids = snapshot.files.iter().map(|(_, id, _)| *id);
            blob_ids.extend(ids.filter(|id| seen_ids.insert(*id)));
        }
    }
    let blobs = read_blobs(repository, blob_ids)?;
    is_truncated |= blobs.len() < seen_ids.len();

    let mut versions = Vec::new();
    for snapshots in all_snapshots {
        versions.push(
            snapshots.into_iter().filter_map(|snapshot| snapshot.into_version(&blobs)).collect(),
        );
    }
    Ok(History { versions, is_truncated })
}

impl Snapshot<'_> {
    fn into_version(self, blobs: &Blobs) -> Option<DirectoryVersion> {
        let mut files = Vec::new();
        for (path, id, is_symlinked) in self.files {
            files.push(VersionFile { path, content: blobs.get(id)?.clone(), is_symlinked });
        }
        Some(DirectoryVersion { commit: self.commit.into(), tree_id: self.tree_id.into(), files })
    }
}

/// The first parents, oldest first. The oldest adds every path.
fn list_commits(repository: &Repository) -> Result<Vec<Commit>, FetchError> {
    let runner = &repository.runner;
    let max_count = format!("--max-count={MAX_HISTORY_COMMITS}");
    let options = ["--first-parent", "--reverse", "--no-commit-header", "--format=%H %T"];
    let args = [&["rev-list", &max_count], &options[..], &[&repository.commit]].concat();
    let listing = runner.run_local(&args)?;
    let mut commits: Vec<Commit> = Vec::new();
    let mut pairs = Vec::new();
    for line in String::from_utf8_lossy(&listing).lines() {
        let Some((id, tree_id)) = line.split_once(' ') else { continue };
        pairs.push(commits.last().map_or(id.into(), |parent| format!("{id} {}", parent.id)));
        commits.push(Commit { id: id.into(), tree_id: tree_id.into(), changes: Vec::new() });
    }

    let mut command = runner.create_command();
    command.args(["diff-tree", "--stdin", "-r", "-t", "-z", "--root", "--no-renames"]);
    let stdin = runner.create_stdin(&join_lines(&pairs))?;
    let output = runner.run_command(command.stdin(stdin), u64::MAX)?;
    let output = String::from_utf8_lossy(&output);
    let mut records = output.split_terminator('\0');
    let mut index = 0;
    while let Some(record) = records.next() {
        let fields: Vec<_> = record.split(' ').collect();
        if let [_, mode, _, id, _] = fields[..] {
            let path = records.next().unwrap_or_default().into();
            commits[index].changes.push(PathChange { path, mode: mode.into(), id: id.into() });
        } else {
            index += commits[index..].iter().position(|commit| commit.id == record).unwrap_or(0);
        }
    }
    Ok(commits)
}

/// Replays `commits`, and returns each state of `subpath` and its symlinks' targets, newest first.
fn list_snapshots<'a>(commits: &'a [Commit], subpath: &str, symlinks: &Blobs) -> Vec<Snapshot<'a>> {
    let mut watched_paths = vec![subpath.to_owned()];
    for change in commits.iter().flat_map(|commit| &commit.changes) {
        if change.mode == SYMLINK_MODE && is_under_any(&change.path, &watched_paths[..1]) {
            watched_paths.extend(resolve_symlink(change, symlinks));
        }
    }
    let mut entries = BTreeMap::new();
    let mut tree_id = "";
    let mut snapshots: Vec<Snapshot> = Vec::new();
    for commit in commits {
        let mut is_changed = false;
        for change in
            commit.changes.iter().filter(|change| is_under_any(&change.path, &watched_paths))
        {
            is_changed = true;
            if change.mode == TREE_MODE && change.path == subpath {
                tree_id = &change.id;
            } else if change.mode.starts_with("100") || change.mode == SYMLINK_MODE {
                entries.insert(change.path.as_str(), change);
            } else {
                entries.remove(change.path.as_str());
            }
        }
        if is_changed {
            let tree_id = if subpath.is_empty() { &commit.tree_id } else { tree_id };
            let files = list_files(&entries, subpath, symlinks);
            snapshots.push(Snapshot { commit: &commit.id, tree_id, files });
        } else if let Some(snapshot) = snapshots.last_mut() {
            snapshot.commit = &commit.id;
        }
    }
    snapshots.retain(|snapshot| !snapshot.files.is_empty());
    snapshots.reverse();
    snapshots
}

/// Follows one symlink in each path.
fn list_files<'a>(
    entries: &BTreeMap<&str, &'a PathChange>,
    subpath: &str,
    symlinks: &Blobs,
) -> Vec<(String, &'a str, bool)> {
    let iter_entries = |directory: String| {
        entries.values().filter_map(move |&change| {
            Some((entry::strip_directory_prefix(&change.path, &directory)?, change))
        })
    };
    let mut files = Vec::new();
    for (path, change) in iter_entries(subpath.into()) {
        if change.mode != SYMLINK_MODE {
            files.push((path.to_owned(), change.id.as_str(), false));
        } else if let Some(target) = resolve_symlink(change, symlinks) {
            for (rest, file) in iter_entries(target).filter(|(_, file)| file.mode != SYMLINK_MODE) {
                files.push((join_paths(path, rest).trim_end_matches('/').into(), &file.id, true));
            }
        }
    }
    files
}

fn resolve_symlink(symlink: &PathChange, symlinks: &Blobs) -> Option<String> {
    let target = str::from_utf8(symlinks.get(&symlink.id)?).ok()?;
    let path = paths::get_parent(Path::new(&symlink.path)).join(target);
    Some(paths::to_slash_string(&paths::normalize_path(&path)))
}

fn is_under_any(path: &str, directories: &[String]) -> bool {
    directories.iter().any(|directory| entry::strip_directory_prefix(path, directory).is_some())
}

/// Reads the blobs `ids` in order, up to the size limit. One request fetches those that are missing.
fn read_blobs(repository: &mut Repository, ids: Vec<&str>) -> Result<Blobs, FetchError> {
    let mut blobs = Blobs::new();
    if ids.is_empty() {
        return Ok(blobs);
    }
    let mut entries = measure_blobs(repository, &ids)?;
    let missing = entries.iter().filter(|entry| entry.size.is_none());
    let missing_ids: Vec<_> = missing.map(|entry| entry.id.clone()).collect();
    if !missing_ids.is_empty() {
        repository.fetch_blobs(&missing_ids)?;
        entries = measure_blobs(repository, &ids)?;
    }
    let mut selected = Vec::new();
    let mut remaining_bytes = MAX_HISTORY_BYTES;
    for entry in &entries {
        if let Some(size) = entry.size.filter(|size| *size <= remaining_bytes) {
            remaining_bytes -= size;
            selected.push(entry);
        }
    }
    repository.read_blobs(&selected, |index, reader| {
        let mut content = Vec::new();
        reader.read_to_end(&mut content)?;
        blobs.insert(selected[index].id.clone(), content.into());
        Ok(())
    })?;
    Ok(blobs)
}

fn measure_blobs(repository: &Repository, ids: &[&str]) -> Result<Vec<TreeEntry>, FetchError> {
    let runner = &repository.runner;
    let mut command = runner.create_command();
    command.args(["cat-file", "--batch-check=%(objectsize)", "--buffer"]);
    let stdin = runner.create_stdin(&join_lines(ids))?;
    let output = runner.run_command(command.stdin(stdin), u64::MAX)?;
    let mut entries = Vec::new();
    for (&id, line) in ids.iter().zip(String::from_utf8_lossy(&output).lines()) {
        let size = line.parse().ok();
        entries.push(TreeEntry { path: id.into(), kind: EntryKind::File, id: id.into(), size });
    }
    Ok(entries)
}
