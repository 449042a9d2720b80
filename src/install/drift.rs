//! How an installed skill differs from its lock entry. The comparison is offline.

use std::io;
use std::path::{Path, PathBuf};

use super::directory::{AgentLink, InstallDirectory};
use super::relocation::{SkillMove, is_same_entry};
use crate::agents::find_agent;
use crate::lockfile::{
    FileChange, FileChangeKind, FileChecksums, LockEntry, LockedSource, scan_installed_files,
};
use crate::skill::files::is_ignored_by_git;
use crate::skill::{SKILL_FILE, SkillFiles};
use crate::util::{fs, paths};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Drift {
    Missing,
    /// The unedited version of an earlier lockfile, or a checkout that lacks only ignored files.
    Stale(Vec<FileChange>),
    Edited(Vec<FileChange>),
    /// The path is not the symlink that the lockfile requires.
    NotLinked,
    /// A copy or a link in the skills directory of a disabled skill, or the reverse.
    Misplaced {
        is_edited: bool,
    },
}

impl Drift {
    /// Whether restoring the path could destroy the user's work.
    pub fn is_local_edit(&self) -> bool {
        matches!(self, Self::Edited(_) | Self::NotLinked | Self::Misplaced { is_edited: true })
    }
}

/// The directory of a skill, an agent's link to it, or its patch file, that differs from the lockfile.
#[derive(Clone, Debug)]
pub struct DriftedPath {
    pub path: PathBuf,
    pub drift: Drift,
}

/// The skill's own directory comes first.
pub(super) fn find_drift(
    directory: &InstallDirectory,
    name: &str,
    entry: &LockEntry,
) -> io::Result<Vec<DriftedPath>> {
    let skill_path = directory.get_skill_path(name);
    let own_drift = match &entry.source {
        source @ LockedSource::Symlink(_) => {
            find_symlink_drift(&skill_path, directory.resolve_local_path(source).as_deref())
        }
        _ => find_content_drift(directory, &skill_path, entry)?,
    };
    let mut drifted = Vec::new();
    drifted.extend(own_drift.map(|drift| DriftedPath { path: skill_path.clone(), drift }));
    let links = directory.find_agent_links(name, entry);
    let misplaced = find_misplaced(directory, name, entry, &links)?;
    for link in links {
        let drift = if fs::is_real_directory(&link.path) {
            find_content_drift(directory, &link.path, entry)?
        } else {
            find_symlink_drift(&link.path, Some(&skill_path))
        };
        drifted.extend(drift.map(|drift| DriftedPath { path: link.path, drift }));
    }
    drifted.extend(misplaced);
    let patch_drift =
        entry.patch.as_ref().and_then(|patch| directory.find_patch_drift(name, patch));
    let patch_path = || directory.get_patch_path(name);
    drifted.extend(patch_drift.map(|drift| DriftedPath { path: patch_path(), drift }));
    Ok(drifted)
}

/// A pull leaves the old copy in place if git ignores its directory.
fn find_misplaced(
    directory: &InstallDirectory,
    name: &str,
    entry: &LockEntry,
    links: &[AgentLink],
) -> io::Result<Vec<DriftedPath>> {
    let location = &directory.location;
    let own_path = location.get_directory(!entry.is_enabled).join(name);
    let link_paths = entry.linked_agents.iter().filter_map(|id| find_agent(id)).map(|agent| {
        location.for_agent(directory.environment, agent).get_directory(!entry.is_enabled).join(name)
    });
    let mut misplaced: Vec<DriftedPath> = Vec::new();
    for path in std::iter::once(own_path.clone()).chain(link_paths).filter(|path| fs::exists(path))
    {
        let skill_path = directory.get_skill_path(name);
        let known_paths = links.iter().map(|link| &link.path).chain([&skill_path]);
        let reported_paths = misplaced.iter().map(|drifted| &drifted.path);
        if known_paths.chain(reported_paths).any(|known| is_same_entry(known, &path)) {
            continue;
        }
        let is_edited = if path.is_symlink() {
            let is_target = |target: &Path| find_symlink_drift(&path, Some(target)).is_none();
            !is_target(&skill_path) && (path == own_path || !is_target(&own_path))
        } else if path.join(SKILL_FILE).exists() {
            entry.source == LockedSource::Draft
                || matches!(find_content_drift(directory, &path, entry)?, Some(Drift::Edited(_)))
        } else {
            continue;
        };
        misplaced.push(DriftedPath { path, drift: Drift::Misplaced { is_edited } });
    }
    Ok(misplaced)
}

/// The drift that remains after `skill_move`, with each directory at the path that it has now.
pub(super) fn find_drift_before_move(
    directory: &InstallDirectory,
    name: &str,
    entry: &LockEntry,
    skill_move: &SkillMove,
) -> io::Result<Vec<DriftedPath>> {
    let mut drifted = Vec::new();
    for (from, _) in skill_move.iter_directories() {
        if !matches!(entry.source, LockedSource::Symlink(_)) {
            let drift = find_content_drift(directory, from, entry)?;
            drifted.extend(drift.map(|drift| DriftedPath { path: from.into(), drift }));
        }
    }
    let others = find_drift(directory, name, entry)?.into_iter();
    drifted.extend(others.filter(|other| !skill_move.affects_path(&other.path)));
    Ok(drifted)
}

pub(super) fn find_content_drift(
    directory: &InstallDirectory,
    path: &Path,
    entry: &LockEntry,
) -> io::Result<Option<Drift>> {
    if !fs::exists(path) {
        return Ok(Some(Drift::Missing));
    }
    // A draft has no source to restore from, so edits to it are not drift.
    if entry.source == LockedSource::Draft {
        return Ok(None);
    }
    let expected = entry.get_expected_files();
    let installed = expected.scan_installed(path, &entry.files)?;
    if expected.find_changes(&installed)?.is_empty() {
        return Ok(None);
    }
    let previous = read_previous_checksums(directory, path);
    let installed = scan_with_previous(path, entry, &previous)?;
    let changes = expected.find_changes(&installed)?;
    // A deletion is an edit, unless the file never arrived because git ignores it.
    let is_omitted = |change: &FileChange| {
        change.kind == FileChangeKind::Deleted
            && !previous.0.contains_key(&change.path)
            && is_ignored_by_git(&path.join(&change.path))
    };
    let has_no_edits = installed.files.is_empty()
        || changes.iter().all(is_omitted)
        || !previous.is_empty() && previous.find_changes(&installed)?.is_empty();
    let is_blocked = path.is_symlink()
        || changes.iter().any(|change| installed.is_excluded_or_unsupported(&change.path));
    Ok(Some(if has_no_edits && !is_blocked {
        Drift::Stale(changes)
    } else {
        Drift::Edited(changes)
    }))
}

impl InstallDirectory<'_> {
    /// Whether `path` has only the files that were last installed under its name on this machine.
    pub fn is_unedited_installation(&self, path: &Path) -> bool {
        let previous = read_previous_checksums(self, path);
        !previous.is_empty()
            && fs::is_real_directory(path)
            && previous.covers_all(&scan_installed_files(path)).unwrap_or(false)
    }
}

/// The checksums of the version last installed at `path`. Git may have changed the lockfile since.
pub(super) fn read_previous_checksums(directory: &InstallDirectory, path: &Path) -> FileChecksums {
    directory.read_merge_base(&paths::get_file_name(path)).unwrap_or_default().checksums
}

/// Lists `path`, including the excluded files that `entry` or the `previous` version pins.
pub(super) fn scan_with_previous(
    path: &Path,
    entry: &LockEntry,
    previous: &FileChecksums,
) -> io::Result<SkillFiles> {
    let mut files = entry.get_expected_files().scan_installed(path, previous)?;
    previous.include_pinned_secrets(&mut files, path)?;
    Ok(files)
}

/// Without an `expected_target`, any symlink that is not broken is accepted.
fn find_symlink_drift(symlink: &Path, expected_target: Option<&Path>) -> Option<Drift> {
    let Ok(target) = symlink.read_link() else {
        return Some(if fs::exists(symlink) { Drift::NotLinked } else { Drift::Missing });
    };
    let parent = fs::canonicalize_existing(paths::get_parent(symlink));
    let target = fs::canonicalize_existing(&paths::normalize_path(&parent.join(target)));
    let is_linked = match expected_target {
        Some(expected) => target == fs::canonicalize_existing(expected),
        None => symlink.exists(),
    };
    (!is_linked).then_some(Drift::NotLinked)
}
